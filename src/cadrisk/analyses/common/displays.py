"""Exhibits that more than one analysis shows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cadrisk.analyses.common.section import Exhibit
from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.plots.drawing import BLUE, GREY, heatmap, panels, single, wrap
from cadrisk.stats.sample import Predicted


def summary_table(cohort: Cohort, groups: dict[str, Array]) -> pd.DataFrame:
    """Each predictor in each group of rows: median and quartiles, or counts."""
    rows = [["Rows", *(f"{mask.sum():,}" for mask in groups.values()), ""]]
    for column, values in zip(cohort.columns, cohort.X.T, strict=True):
        parts = [values[mask & ~np.isnan(values)] for mask in groups.values()]
        missing = (
            f"{np.isnan(values).sum():,} ({np.isnan(values).mean():.0%})" if np.isnan(values).any() else "0"
        )
        if not column.levels:
            quartiles = [
                map(column.show, np.quantile(p, [0.5, 0.25, 0.75])) if len(p) else None for p in parts
            ]
            rows.append(
                [column.title, *("{} ({} to {})".format(*q) if q else "" for q in quartiles), missing]
            )
        for level in range(len(column.levels) == 2, len(column.levels)):
            counts = [f"{(p == level).sum():,} ({(p == level).mean():.0%})" if len(p) else "" for p in parts]
            rows.append([column.describe(level), *counts, missing])
            missing = ""
    return pd.DataFrame(rows, columns=["Characteristic", *groups, "Missing values"])


def confusion(evaluation: Evaluation, caption: str) -> Exhibit:
    cohort, predicted = evaluation.cohort, evaluation.predictions[evaluation.primary][0]
    counts = np.zeros((cohort.classes, cohort.classes), int)
    np.add.at(counts, (cohort.y[predicted.rows], predicted.call), 1)
    table = pd.DataFrame(counts, columns=[f"called {name}" for name in cohort.outcome.names])
    table.insert(0, "observed", cohort.outcome.names)
    first = " Counts are from the first repeat." * (len(evaluation.predictions[evaluation.primary]) > 1)
    return Exhibit(
        "confusion_matrix",
        f"{evaluation.labels[evaluation.primary]}: {caption}{first}",
        table,
        _draw_confusion,
    )


def _draw_confusion(figure: Any, table: pd.DataFrame) -> None:
    axes, counts = single(figure, 3.2, 4.2), table.set_index("observed")
    heatmap(axes, counts.set_axis(counts.index, axis=1), ",.0f", vmin=0)
    axes.set(xlabel="Called", ylabel="Observed")


def calibration_points(
    evaluation: Evaluation, panel: str, repeats: Sequence[Predicted], cut: int = 0
) -> pd.DataFrame:
    """A smooth curve with its band, and the observed share in each tenth of risk."""
    risk = np.concatenate([repeat.risks[:, cut] for repeat in repeats])
    sick = np.concatenate([evaluation.cohort.y[repeat.rows] > cut for repeat in repeats])
    grid = np.linspace(np.quantile(risk, 0.01), np.quantile(risk, 0.99), 60)
    band = evaluation.bootstrap.estimate(
        lambda sample: sample.cuts[cut].calibration_curve(grid), repeats
    ).table
    curve = pd.DataFrame(
        {"kind": "curve", "predicted": grid, "observed": band[:, 0], "low": band[:, 1], "high": band[:, 2]}
    )
    tenth = np.searchsorted(np.quantile(risk, np.linspace(0.1, 0.9, 9)), risk)
    tenths = pd.DataFrame({"predicted": risk, "observed": sick}).groupby(tenth).mean().assign(kind="tenth")
    return pd.concat([curve, tenths]).assign(panel=panel)[["panel", *curve]]


def draw_calibration(figure: Any, table: pd.DataFrame) -> None:
    parts = list(table.groupby("panel", sort=False))
    height = {1: 4.0, 2: 3.2, 4: 3.0}.get(len(parts), 2.2)
    for axes, (title, part) in zip(panels(figure, len(parts), height), parts, strict=True):
        curve, tenths = part[part["kind"] == "curve"], part[part["kind"] == "tenth"]
        axes.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=0.8)
        axes.fill_between(curve["predicted"], curve["low"], curve["high"], color=BLUE, alpha=0.2, linewidth=0)
        axes.plot(curve["predicted"], curve["observed"], color=BLUE)
        axes.scatter(tenths["predicted"], tenths["observed"], 12, "black", zorder=3, clip_on=False)
        top = min(1.0, 1.1 * np.nanmax(part[["predicted", "observed", "high"]].to_numpy(float)))
        axes.set(xlim=(0, top), ylim=(0, top), title=wrap(title, 30))
    figure.supxlabel("Predicted risk")
    figure.supylabel("Observed share")


def of_any_grade(evaluation: Evaluation) -> list[str]:
    """A sentence for the analyses that ask a yes/no question of a graded outcome."""
    return ["The outcome here is any disease against none."] if evaluation.cohort.outcome.graded else []
