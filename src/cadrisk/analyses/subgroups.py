"""The first model by sex, age band or any column."""

import math
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import norm

from cadrisk.analyses.common.displays import which_question
from cadrisk.analyses.common.groups import groups_by, measure_within, usual_column
from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.cohort.cohort import Cohort
from cadrisk.config.settings import Texts
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.plots.drawing import forest
from cadrisk.reading.text import name_key
from cadrisk.stats.bootstrap import Estimates
from cadrisk.stats.metrics import BINARY

_METRICS = ("roc_auc", "observed_expected", "recall", "specificity", "accuracy")
_PLOTTED = {"roc_auc": None, "observed_expected": 1.0, "recall": None, "specificity": None}
_TOLERATED = 0.05  # of observed:expected around 1
_WIDE_GAP = 0.15  # in sensitivity
_GAP_BY_CHANCE = 0.01


def analyse(evaluation: Evaluation, by: Texts, cuts: dict[str, list[float]]) -> Section | None:
    rows = []
    concerns = []
    for name, edges in _columns(evaluation.cohort, by, cuts).items():
        label, groups = groups_by(evaluation.cohort, name, edges, "analyses.subgroups.by")
        comparable = {}
        for group, mask in groups.items():
            row, estimates = measure_within(evaluation, mask, _METRICS, evaluation.primary_repeats)
            rows.append({"group": f"{label}: {group}"} | row)
            if estimates and not row["note"]:
                comparable[f"{label}: {group}"] = estimates
        concerns += _unequal_sensitivity(comparable)
    if not rows:
        return None
    table = pd.DataFrame(rows)
    measures = {metric: (BINARY[metric].label, reference) for metric, reference in _PLOTTED.items()}
    caption = f"{evaluation.primary_label} in each subgroup. Hollow points are small groups."
    exhibit = Exhibit(
        "subgroups", caption, table, partial(forest, names="group", measures=measures), show_table=True
    )
    text = ["One model and one threshold serve all groups. With several groups, some differ by chance."]
    return Section(
        "Subgroups", text + which_question(evaluation), [exhibit], concerns=concerns + _miscalibrated(table)
    )


def _columns(cohort: Cohort, by: tuple[str, ...], cuts: dict[str, list[float]]) -> dict[str, list[float]]:
    """The columns to divide by, each with its cuts."""
    edges = {name_key(name): values for name, values in cuts.items()}
    if by:
        return {name: edges.get(name_key(name), []) for name in by}
    usual = {kind: usual_column(cohort, kind) for kind in ("sex", "age")}
    return {name: edges.get(name_key(name), edges.get(kind, [])) for kind, name in usual.items() if name}


def _unequal_sensitivity(groups: dict[str, Estimates]) -> list[str]:
    """One threshold for all finds fewer of the cases in a group whose risks are lower."""
    if len(groups) < 2:
        return []
    recall = _METRICS.index("recall")
    worst, *_, best = sorted(groups, key=lambda name: groups[name].value[recall])
    gap = groups[best] - groups[worst]
    pairs = math.comb(len(groups), 2)
    is_clear = gap.value[recall] > norm.isf(_GAP_BY_CHANCE / 2 / pairs) * np.nanstd(gap.draws[recall])
    if gap.value[recall] < _WIDE_GAP or not is_clear:
        return []
    return [
        f"Sensitivity is {groups[worst].value[recall]:.0%} in the group '{worst}' and "
        f"{groups[best].value[recall]:.0%} in '{best}': at this threshold, the model misses far more of the "
        "first group's cases."
    ]


def _miscalibrated(table: pd.DataFrame) -> list[str]:
    too_low = table["observed_expected_low"] > 1 + _TOLERATED
    too_high = table["observed_expected_high"] < 1 - _TOLERATED
    return [
        f"Risks are too {'low' if row.observed_expected > 1 else 'high'} in the group '{row.group}' "
        f"(observed:expected {row.observed_expected:.2f})."
        for row in table[(table["note"] == "") & (too_low | too_high)].itertuples()
    ]
