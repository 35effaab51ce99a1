"""A validation's patients beside those that the model was developed on."""

import numpy as np
import pandas as pd

from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.arrays import ratio
from cadrisk.cohort.cohort import Cohort
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.store.case_mix import FILE, case_mix
from cadrisk.store.runs import Run
from cadrisk.words import in_words, signed

_TITLE = "Beside the training cohort"
_NOT_KEPT = "The run kept no means of its cohort. Run the study again to compare."
_MARKED = 0.5  # Cohen's medium difference
_MOST_NAMED = 5


def analyse(evaluation: Evaluation, validated: Run | None) -> Section | None:
    if validated is None:
        return None
    if not (validated.folder / FILE).is_file():
        return Section(_TITLE, [_NOT_KEPT], [])
    cohort = evaluation.cohort
    training = validated.read(FILE).fillna({"predictor": ""}).astype({"predictor": str})
    both = case_mix(cohort).merge(training, on=["predictor", "level"], suffixes=("", "_training"))
    spread = np.sqrt((both["sd"] ** 2 + both["sd_training"] ** 2) / 2).to_numpy()
    rows = [_as_shown(cohort, row) for row in both.to_dict("records")]
    table = pd.DataFrame(
        rows, columns=["characteristic", "training", "validation", "missing_in_training", "missing_here"]
    )
    table.insert(
        3, "standardised_difference", ratio((both["mean"] - both["mean_training"]).to_numpy(), spread)
    )

    caption = "Mean (SD), or the share of those with a value. The difference is validation minus training."
    text = [
        "A standardised difference over 0.1 is more than a trifle. The more the cohorts differ, the more "
        "this validation tests whether the model travels, and not just whether it can be reproduced."
    ]
    return Section(_TITLE, text, [Exhibit("case_mix", caption, table)], summary=_marked(table))


def _as_shown(cohort: Cohort, row: dict[str, float]) -> tuple[str, ...]:
    sides = [(row["mean_training"], row["sd_training"]), (row["mean"], row["sd"])]
    gaps = [f"{row[key]:.0%}" for key in ("missing_training", "missing")]
    shares = ["" if np.isnan(mean) else f"{mean:.1%}" for mean, _ in sides]
    if not row["predictor"]:
        return f"Outcome: {cohort.outcome.label}", *shares, *gaps
    column = cohort.columns[cohort.position(str(row["predictor"]), FILE)]
    if column.levels:
        return column.describe(row["level"]), *shares, *gaps
    means = ["" if np.isnan(mean) else f"{column.show(mean)} ({column.show(sd)})" for mean, sd in sides]
    return column.title, *means, *gaps


def _marked(table: pd.DataFrame) -> list[str]:
    differences = table.set_index("characteristic")["standardised_difference"].dropna()
    marked = differences[differences.abs() > _MARKED].sort_values(key=abs, ascending=False).head(_MOST_NAMED)
    if marked.empty:
        return []
    named = in_words([f"{name} ({signed(value, '+.1f')})" for name, value in marked.items()])
    return [f"These patients differ markedly from the training cohort's, in standard deviations: {named}."]
