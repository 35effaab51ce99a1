"""cadrisk's own learners. Each leaves what it learned in `predictor_`."""

from typing import Any

from cadrisk.arrays import Array
from cadrisk.families.family import QUICK_COST, Family
from cadrisk.model.predictors.predictor import Predictor
from cadrisk.outcomes.layouts import TrainingRows


def _predictor(fitted: Any, rows: TrainingRows) -> Predictor:
    return fitted.predictor_


def _output(fitted: Any, Z: Array) -> Array:
    return fitted.predictor_.output(Z)


def _own(**facts: Any) -> Family:
    return Family(scale="log_odds", describe=_predictor, output=_output, **facts)


FAMILIES = {
    "OrdinalLogistic": _own(
        cost=QUICK_COST,
        words=lambda params: "with proportional odds and a ridge penalty",
        needs_ordered_classes=True,
    ),
    "CoxRegression": _own(
        cost=QUICK_COST,
        words=lambda params: "with a ridge penalty, over all of the follow-up",
        takes_outcome=True,
        only_for="follow_up",
    ),
    "Average": _own(cost=QUICK_COST, takes_outcome=True, averages=True),
    "FunnelMLP": _own(needs="torch"),
}
