"""cadrisk's own learners. Each leaves what it learned in `predictor_`."""

from operator import neg
from typing import Any

from cadrisk.arrays import Array
from cadrisk.families.family import QUICK_COST, Family, Params, Prefixes
from cadrisk.model.predictors.predictor import Predictor
from cadrisk.outcomes.layouts import TrainingRows


def _predictor(fitted: Any, rows: TrainingRows) -> Predictor:
    return fitted.predictor_


def _output(fitted: Any, Z: Array) -> Array:
    return fitted.predictor_.output(Z)


def _own(**facts: Any) -> Family:
    return Family(scale="log_odds", describe=_predictor, output=_output, **facts)


def _group_penalty(params: Params) -> str:
    share_of_lasso = params.get("l1_ratio", 1)
    kind = "group lasso" if share_of_lasso == 1 else f"{share_of_lasso:.0%} group lasso and otherwise ridge"
    return (
        f"with a {kind} penalty that kept or dropped each predictor whole, "
        "given as a share of the penalty that dropped all"
    )


FAMILIES = {
    "GroupLasso": _own(
        cost=QUICK_COST,
        prefixes=Prefixes(
            "penalty",
            frozenset({"l1_ratio"}),
            lambda fitted, Z, size: fitted.predictor_at(size).output(Z),
            size_type=float,
            reach=neg,
        ),
        words=_group_penalty,
        takes_groups=True,
        selects=True,
    ),
    "TotalOfPoints": _own(
        cost=QUICK_COST,
        words=lambda params: "with risks from a logistic regression on the total, whose slope was shrunk",
        takes_groups=True,
        takes_points=True,
        selects=True,
    ),
    "OrdinalLogistic": _own(
        cost=QUICK_COST,
        words=lambda params: "with proportional odds and a ridge penalty",
        needs_ordered_classes=True,
        inverse_penalty="C",
    ),
    "CoxRegression": _own(
        cost=QUICK_COST,
        words=lambda params: "with a ridge penalty, over all of the follow-up",
        takes_outcome=True,
        only_for="follow_up",
        inverse_penalty="C",
    ),
    "Average": _own(cost=QUICK_COST, takes_outcome=True, averages=True),
    "FunnelMLP": _own(needs="torch"),
}
