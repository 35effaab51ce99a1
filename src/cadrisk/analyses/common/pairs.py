"""Paired differences between predictions for the same patients on the same folds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.outcomes.observed import Observed
from cadrisk.stats.bootstrap import Bootstrap, Statistic, averaged
from cadrisk.stats.inference import bootstrap_p, corrected_difference, holm
from cadrisk.stats.metrics import find_metric
from cadrisk.stats.sample import Predicted, Sample

UNDECIDED = "cannot be told apart"
SIGNIFICANT = 0.05


@dataclass(frozen=True, eq=False)
class Side:
    label: str
    repeats: list[Predicted]


def method(*, k_fold: bool) -> str:
    if k_fold:
        return "Nadeau and Bengio's corrected t-test over the folds"
    return "a paired bootstrap of patients"


def paired_differences(
    pairs: Sequence[tuple[Side, Side]], observed: Observed, bootstrap: Bootstrap, *, k_fold: bool
) -> pd.DataFrame:
    """The first side of each pair minus the second, on the outcome's headline metrics."""
    rows = []
    for metric in observed.headline:
        for first, second in pairs:
            sides = [list(map(observed.sample, side.repeats)) for side in (first, second)]
            gap = difference(find_metric(metric).formula, *sides, bootstrap=None if k_fold else bootstrap)
            rows.append((first.label, second.label, metric, *gap))
    return pd.DataFrame(rows, columns=["model", "against", "metric", "estimate", "low", "high", "p"])


def difference(
    statistic: Statistic, first: list[Sample], second: list[Sample], *, bootstrap: Bootstrap | None
) -> Sequence[float]:
    """One side's figure minus the other's, its interval and p: by `bootstrap`, or else over the folds."""
    if bootstrap:
        gap = bootstrap.estimate(statistic, first) - bootstrap.estimate(statistic, second)
        return (*gap.table[0], bootstrap_p(gap.draws[0]))
    estimate = (averaged(statistic, first) - averaged(statistic, second)).item()
    by_fold = _by_fold(statistic, first) - _by_fold(statistic, second)
    return corrected_difference(estimate, by_fold, test_to_train=1 / max(1, first[0].predicted.fold.max()))


def _by_fold(statistic: Statistic, repeats: list[Sample]) -> Array:
    folds = [
        one.take(one.predicted.fold == fold) for one in repeats for fold in np.unique(one.predicted.fold)
    ]
    return np.array([averaged(statistic, [fold]).item() for fold in folds])


def ruled_out(metric: str, low: float, high: float) -> str:
    """What a difference without a verdict still tells."""
    if not low < 0 < high:
        return ""
    gain, loss = (high, -low) if find_metric(metric).direction > 0 else (-low, high)
    return f"being better by more than {_rounded_up(gain)}, or worse by more than {_rounded_up(loss)}"


def _rounded_up(difference: float) -> str:
    return f"{np.ceil(difference * 1000) / 1000:.3f}"


def with_verdicts(table: pd.DataFrame) -> pd.DataFrame:
    """Holm's correction runs over the pairs, for each metric."""
    adjusted = table.groupby("metric")["p"].transform(lambda p: holm(p.fillna(1).to_numpy()))
    gain = table["estimate"] * [find_metric(metric).direction for metric in table["metric"]]
    direction = np.where(gain > 0, "better", "worse")
    return table.assign(
        p_holm=adjusted,
        verdict=np.where(adjusted < SIGNIFICANT, direction, UNDECIDED),
        ruled_out=[ruled_out(row.metric, row.low, row.high) for row in table.itertuples()],
    )
