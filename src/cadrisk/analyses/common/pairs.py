"""Paired differences between predictions for the same patients on the same folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from cadrisk.evaluation.records import fold_values
from cadrisk.outcomes.observed import Observed
from cadrisk.stats.bootstrap import Bootstrap, Estimates
from cadrisk.stats.inference import bootstrap_p, corrected_difference, holm
from cadrisk.stats.metrics import find_metric
from cadrisk.stats.sample import Predicted

UNDECIDED = "cannot be told apart"
SIGNIFICANT = 0.05


@dataclass(frozen=True, eq=False)
class Side:
    label: str
    repeats: list[Predicted]


def method(*, k_fold: bool) -> str:
    if k_fold:
        return "Nadeau and Bengio's corrected t-test of their mean over the folds"
    return "a paired bootstrap of patients"


def paired_differences(
    pairs: Sequence[tuple[Side, Side]], observed: Observed, bootstrap: Bootstrap, *, k_fold: bool
) -> pd.DataFrame:
    """The first side of each pair minus the second, on the outcome's headline metrics."""

    @cache
    def estimate(side: Side, metric: str) -> Estimates:
        return bootstrap.estimate(find_metric(metric).formula, [observed.sample(one) for one in side.repeats])

    def difference(first: Side, second: Side, metric: str) -> Sequence[float]:
        if k_fold:
            by_fold = fold_values([metric], observed, first.repeats) - fold_values(
                [metric], observed, second.repeats
            )
            return corrected_difference(by_fold[0], test_to_train=1 / first.repeats[0].fold.max())
        gap = estimate(first, metric) - estimate(second, metric)
        return (*gap.table[0], bootstrap_p(gap.draws[0]))

    rows = [
        (first.label, second.label, metric, *difference(first, second, metric))
        for metric in observed.headline
        for first, second in pairs
    ]
    return pd.DataFrame(rows, columns=["model", "against", "metric", "estimate", "low", "high", "p"])


def with_verdicts(table: pd.DataFrame) -> pd.DataFrame:
    """Holm's correction runs over the pairs, for each metric."""
    adjusted = table.groupby("metric")["p"].transform(lambda p: holm(p.fillna(1).to_numpy()))
    gain = table["estimate"] * [find_metric(metric).direction for metric in table["metric"]]
    direction = np.where(gain > 0, "better", "worse")
    return table.assign(p_holm=adjusted, verdict=np.where(adjusted < SIGNIFICANT, direction, UNDECIDED))
