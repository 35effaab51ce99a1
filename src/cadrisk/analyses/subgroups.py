"""The first model by sex, age band or any column."""

from functools import partial

import pandas as pd

from cadrisk.analyses.common.displays import which_question
from cadrisk.analyses.common.groups import groups_by, measure_within, usual_column
from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.cohort.cohort import Cohort
from cadrisk.config.settings import Texts
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.plots.drawing import forest
from cadrisk.reading.text import name_key
from cadrisk.stats.metrics import BINARY

_METRICS = ("roc_auc", "observed_expected", "recall", "specificity", "accuracy")
_PLOTTED = {"roc_auc": None, "observed_expected": 1.0, "recall": None, "specificity": None}
_TOLERATED = 0.05  # of observed:expected around 1


def analyse(evaluation: Evaluation, by: Texts, cuts: dict[str, list[float]]) -> Section | None:
    rows = []
    for name, edges in _columns(evaluation.cohort, by, cuts).items():
        label, groups = groups_by(evaluation.cohort, name, edges, "analyses.subgroups.by")
        for group, mask in groups.items():
            row, _ = measure_within(evaluation, mask, _METRICS)
            rows.append({"group": f"{label}: {group}"} | row)
    if not rows:
        return None
    table = pd.DataFrame(rows)
    measures = {metric: (BINARY[metric].label, reference) for metric, reference in _PLOTTED.items()}
    caption = f"{evaluation.primary_label} in each subgroup. Hollow points are small groups."
    exhibit = Exhibit(
        "subgroups", caption, table, partial(forest, names="group", measures=measures), show_table=True
    )
    text = ["One model and one threshold serve all groups. With several groups, some differ by chance."]
    return Section("Subgroups", text + which_question(evaluation), [exhibit], concerns=_miscalibrated(table))


def _columns(cohort: Cohort, by: tuple[str, ...], cuts: dict[str, list[float]]) -> dict[str, list[float]]:
    """The columns to divide by, each with its cuts."""
    edges = {name_key(name): values for name, values in cuts.items()}
    if by:
        return {name: edges.get(name_key(name), []) for name in by}
    usual = {kind: usual_column(cohort, kind) for kind in ("sex", "age")}
    return {name: edges.get(name_key(name), edges.get(kind, [])) for kind, name in usual.items() if name}


def _miscalibrated(table: pd.DataFrame) -> list[str]:
    too_low = table["observed_expected_low"] > 1 + _TOLERATED
    too_high = table["observed_expected_high"] < 1 - _TOLERATED
    return [
        f"Risks are too {'low' if row.observed_expected > 1 else 'high'} in the group '{row.group}' "
        f"(observed:expected {row.observed_expected:.2f})."
        for row in table[(table["note"] == "") & (too_low | too_high)].itertuples()
    ]
