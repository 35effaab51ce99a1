"""Exhibits and phrases that more than one analysis shows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cadrisk.analyses.common.section import Exhibit
from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.columns.column import Column
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.plots import performance
from cadrisk.privacy import FEW_PATIENTS, band_of
from cadrisk.stats.sample import Predicted

_CURVE_POINTS = 60


def summary_table(cohort: Cohort, groups: dict[str, Array]) -> pd.DataFrame:
    """Each predictor in each group of rows: median and quartiles, or counts."""
    rows = [["Rows", *(f"{mask.sum():,}" for mask in groups.values()), ""]]
    for column, values in zip(cohort.columns, cohort.X.T, strict=True):
        is_missing = np.isnan(values)
        parts = [values[mask & ~is_missing] for mask in groups.values()]
        if column.levels or len(column.codes) == 2:
            levels = range(len(column.levels)) or column.codes
            shown = levels[1:] if len(levels) == 2 else levels  # of two, one says it all
            lines = [
                [column.describe(level), *(_count(part == level) for part in parts), ""] for level in shown
            ]
        else:
            lines = [[column.title, *(_quartiles(column, part) for part in parts), ""]]
        lines[0][-1] = _count(is_missing) if is_missing.any() else "0"
        rows += lines
    return pd.DataFrame(rows, columns=["Characteristic", *groups, "Missing values"])


def _count(mask: Array) -> str:
    return f"{mask.sum():,} ({mask.mean():.0%})" if len(mask) else ""


def _quartiles(column: Column, values: Array) -> str:
    if len(values) < FEW_PATIENTS:
        return "too few" if len(values) else ""  # their quartiles would be their own values
    median, low, high = map(column.show, np.quantile(values, [0.5, 0.25, 0.75]))
    return f"{median} ({low} to {high})"


def about(cohort: Cohort, position: int, value: float) -> str:
    """An example patient's predictor, with a number given as its band: `Age 58 to 62 years`."""
    column = cohort.columns[position]
    if column.levels or np.isnan(value):
        return column.describe(value)
    low, high = map(column.show, band_of(value, cohort.X[:, position]))
    band = low if low == high else f"{low} to {high}"
    return f"{column.label} {band} {column.unit}".strip()


def confusion(evaluation: Evaluation, caption: str) -> Exhibit:
    names = evaluation.cohort.outcome.names
    counts = evaluation.observed.sample(evaluation.primary_repeats[0]).confusion[..., 0]
    table = pd.DataFrame(counts.round().astype(int), columns=[f"called {name}" for name in names])
    table.insert(0, "observed", names)
    caption = f"{evaluation.primary_label}: {caption}"
    if evaluation.cohort.times:
        caption += " Patients whose outcome is known are weighted to stand for the censored."
    if len(evaluation.primary_repeats) > 1:
        caption += " Counts are from the first repeat."
    return Exhibit("confusion_matrix", caption, table, performance.confusion)


def pooled(evaluation: Evaluation, repeats: Sequence[Predicted], question: int = 0) -> pd.DataFrame:
    """The `risk`, `answer` and `weight` of every row in every repeat."""
    return pd.concat(
        pd.DataFrame({"risk": sample.risk, "answer": sample.y, "weight": sample.weights[:, 0]})
        for sample in evaluation.samples(repeats, question=question)
    )


def calibration_points(
    evaluation: Evaluation, panel: str, repeats: Sequence[Predicted], question: int = 0
) -> pd.DataFrame:
    """A smooth curve with its band, and the observed share in each tenth of risk."""
    rows = pooled(evaluation, repeats, question)
    risk = rows["risk"].to_numpy()
    grid = np.linspace(np.quantile(risk, 0.01), np.quantile(risk, 0.99), _CURVE_POINTS)
    band = evaluation.estimate(
        lambda sample: sample.calibration_curve(grid), repeats, question=question
    ).table.clip(0, 1)
    curve = pd.DataFrame(band, columns=["observed", "low", "high"]).assign(kind="curve", predicted=grid)

    tenth = np.searchsorted(np.quantile(risk, np.linspace(0.1, 0.9, 9)), risk)
    means = rows.assign(events=rows["answer"] * rows["weight"]).groupby(tenth).mean()
    tenths = pd.DataFrame(
        {"kind": "tenth", "predicted": means["risk"], "observed": means["events"] / means["weight"]}
    )
    points = pd.concat([curve, tenths]).assign(panel=panel)
    return points[["panel", "kind", "predicted", "observed", "low", "high"]]


def which_question(evaluation: Evaluation) -> list[str]:
    """A sentence for the analyses that ask a yes/no question of grades."""
    if evaluation.cohort.outcome.graded:
        return ["The outcome here is any disease against none."]
    return []
