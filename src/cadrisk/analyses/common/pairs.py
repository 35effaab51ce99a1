"""Paired differences between predictions for the same patients on the same folds."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.evaluation.records import fold_values
from cadrisk.stats.bootstrap import Bootstrap, Estimates
from cadrisk.stats.inference import bootstrap_p, corrected_difference, holm
from cadrisk.stats.metrics import find_metric, headline_metrics
from cadrisk.stats.sample import Predicted

UNDECIDED = "cannot be told apart"
METHODS = {
    True: "Nadeau and Bengio's corrected t-test of their mean over the folds",
    False: "a paired bootstrap of patients",
}


def paired_differences(
    pairs: Sequence[tuple[str, list[Predicted], str, list[Predicted]]],
    y: Array,
    bootstrap: Bootstrap,
    k_fold: bool,
) -> pd.DataFrame:
    """For each (name, predictions, other name, other predictions): the first minus the other."""
    rows, metrics = [], headline_metrics(pairs[0][1][0].risks.shape[1] + 1)
    for metric in metrics:
        known: dict[int, Estimates] = {}
        for name, own, other_name, other in pairs:
            if k_fold:
                differences = fold_values(metric, y, own) - fold_values(metric, y, other)
                *estimate, p = corrected_difference(differences, 1 / own[0].fold.max())
            else:
                for side in (own, other):
                    known[id(side)] = known.get(id(side)) or bootstrap.estimate(
                        find_metric(metric).formula, side
                    )
                difference = known[id(own)] - known[id(other)]
                estimate, p = difference.table[0].tolist(), bootstrap_p(difference.draws[0])
            rows.append((name, other_name, metric, *estimate, float(p)))
    return pd.DataFrame(rows, columns=["model", "against", "metric", "estimate", "low", "high", "p"])


def with_verdicts(table: pd.DataFrame) -> pd.DataFrame:
    """Holm's correction runs over the pairs, for each metric."""
    adjusted = table.groupby("metric")["p"].transform(lambda p: holm(p.fillna(1).to_numpy()))
    gain = table["estimate"] * [find_metric(metric).direction for metric in table["metric"]]
    return table.assign(
        p_holm=adjusted, verdict=np.where(adjusted < 0.05, np.where(gain > 0, "better", "worse"), UNDECIDED)
    )
