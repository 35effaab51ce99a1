"""The first model by sex, age band or any column."""

import re
from functools import partial

import pandas as pd

from cadrisk.analyses.common.displays import of_any_grade
from cadrisk.analyses.common.groups import MOST_GROUPS, groups_by, measure_within
from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.config.settings import Texts
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.plots.drawing import forest
from cadrisk.reading.text import name_key, words
from cadrisk.stats.metrics import BINARY

_METRICS = ("roc_auc", "observed_expected", "recall", "specificity", "accuracy")
_USUAL = {
    "sex": re.compile(r"(patient )?(sex|gender|male|female)( .*)?"),
    "age": re.compile(r"(patient )?age( .*)?"),
}


def analyse(evaluation: Evaluation, by: Texts, cuts: dict[str, list[float]]) -> Section | None:
    cohort, edges = evaluation.cohort, {name_key(name): own for name, own in cuts.items()}
    chosen = {name: edges.get(name_key(name), []) for name in by}
    for key, pattern in () if by else _USUAL.items():
        usual = [
            c.name
            for c in cohort.columns
            if pattern.fullmatch(words(c.name)) and len(c.levels) <= MOST_GROUPS
        ]
        chosen |= {name: edges.get(name_key(name), edges.get(key, [])) for name in usual[:1]}
    if not chosen:
        return None
    rows = []
    for name, own in chosen.items():
        label, groups = groups_by(cohort, name, own, "analyses.subgroups.by")
        rows += [
            {"group": f"{label}: {g}"} | measure_within(evaluation, mask, _METRICS)[0]
            for g, mask in groups.items()
        ]
    table = pd.DataFrame(rows)
    off = table[
        (table["note"] == "")
        & ((table["observed_expected_low"] > 1.05) | (table["observed_expected_high"] < 0.95))
    ]
    concerns = [
        f"Risks are too {'low' if row.observed_expected > 1 else 'high'} in the group '{row.group}' "
        f"(observed:expected {row.observed_expected:.2f})."
        for row in off.itertuples()
    ]
    measures = {m: (BINARY[m].label, 1.0 if m == "observed_expected" else None) for m in _METRICS[:4]}
    caption = f"{evaluation.labels[evaluation.primary]} in each subgroup. Hollow points are small groups."
    exhibit = Exhibit(
        "subgroups", caption, table, partial(forest, names="group", measures=measures), show_table=True
    )
    text = ["One model and one threshold serve all groups. With several groups, some differ by chance."]
    return Section("Subgroups", text + of_any_grade(evaluation), [exhibit], concerns=concerns)
