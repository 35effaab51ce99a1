"""How the risk changes with each of the top predictors."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from cadrisk.analyses.common.displays import of_any_grade
from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.arrays import Array, sample_rows
from cadrisk.columns.column import Column
from cadrisk.evaluation.evaluation import Development
from cadrisk.explain.effects import ale, grid, ice
from cadrisk.explain.held_out import attribution, held_out
from cadrisk.plots.drawing import BLUE, GREY, name_levels, panels, wrap

_LINES = 30


def analyse(evaluation: Development, patients: PositiveInt, top: PositiveInt) -> Section | None:
    exhibits = []
    for model in evaluation.explained:
        sample, partials, local = held_out(evaluation, model, patients), [], []
        shown = sample_rows(np.arange(len(sample.rows)), _LINES, evaluation.config.seed)
        for at in attribution(evaluation, model).top(top):
            column = evaluation.cohort.columns[at]
            if len(points := grid(column, sample.X[:, at])):
                curves = ice(sample.risk, sample.X, at, points)
                lines = {f"ice_{number}": curves[:, row] for number, row in enumerate(shown, 1)}
                partials.append(_frame(column, points, effect=curves.mean(axis=1), **lines))
                points, effect = ale(sample.risk, sample.X, at, bool(column.levels))
                local.append(_frame(column, points, effect=effect))
        if partials:
            label = evaluation.labels[model]
            caption = (
                f"{label}: partial dependence over {sample.note}, and "
                f"{len(shown)} of them singly in grey (ICE)."
            )
            exhibits.append(
                Exhibit(f"pdp_{model}", caption, pd.concat(partials), partial(_draw, ylabel="Predicted risk"))
            )
            draw = partial(_draw, ylabel="Change in predicted risk")
            exhibits.append(
                Exhibit(f"ale_{model}", f"{label}: accumulated local effects.", pd.concat(local), draw)
            )
    text = [
        "Partial dependence gives every patient each value in turn, "
        "even a value unlikely for them. Accumulated local "
        "effects move a patient only a little, so they hold when "
        "predictors are correlated. Neither shows causes."
    ]
    return (
        Section("Effects of the predictors", text + of_any_grade(evaluation), exhibits) if exhibits else None
    )


def _frame(column: Column, points: Array, **values: Array) -> pd.DataFrame:
    level = [column.show(point) for point in points] if column.levels else ""
    return pd.DataFrame({"predictor": column.title, "value": points, "level": level, **values})


def _draw(figure: Any, table: pd.DataFrame, ylabel: str) -> None:
    parts = list(table.groupby("predictor", sort=False))
    for axes, (name, part) in zip(panels(figure, len(parts), 1.95, sharey=True), parts, strict=True):
        x, lines, levels = part["value"].to_numpy(), part.filter(like="ice_").to_numpy(), part["level"].any()
        if lines.size:
            axes.plot(x, lines, color=GREY, alpha=0.22, linewidth=0.5)
        else:
            axes.axhline(0, color=GREY, linewidth=0.8)
        axes.plot(x, part["effect"], "o" if levels else "-", color=BLUE, linewidth=2, markersize=5)
        if levels:
            name_levels(axes, x.tolist(), part["level"].tolist())
        axes.set_title(wrap(name, 30))
    figure.supylabel(ylabel)
