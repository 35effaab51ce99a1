"""How the risk changes with each of the top predictors."""

from functools import partial

import numpy as np
import pandas as pd

from cadrisk.analyses.common.displays import which_question
from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.arrays import Array, sample_rows
from cadrisk.columns.column import Column
from cadrisk.config.schema import Count, Few
from cadrisk.evaluation.study import Study
from cadrisk.explain.effects import ale, grid, ice
from cadrisk.explain.explainer import Explainer, HeldOut
from cadrisk.plots import explanations as plots

_SINGLE_CURVES = 30


def analyse(study: Study, explainer: Explainer, patients: Count, top: Few) -> Section | None:
    exhibits = []
    for model in study.explained:
        held_out = explainer.held_out(model, patients)
        ranked = explainer.attribution(model).top(top)
        if positions := [position for position in ranked if not np.isnan(held_out.X[:, position]).all()]:
            exhibits.append(_partial_dependence(study, model, held_out, positions))
            exhibits.append(_local_effects(study, model, held_out, positions))
    if not exhibits:
        return None
    text = [
        "Partial dependence gives every patient each value in turn, even a value unlikely for them. "
        "Accumulated local effects move a patient only a little, so they hold when predictors are "
        "correlated. Neither shows causes."
    ]
    return Section("Effects of the predictors", text + which_question(study), exhibits)


def _partial_dependence(study: Study, model: str, held_out: HeldOut, positions: list[int]) -> Exhibit:
    shown = sample_rows(np.arange(len(held_out.rows)), _SINGLE_CURVES, study.config.seed)
    frames = []
    for position in positions:
        column = study.cohort.columns[position]
        points = grid(column, held_out.X[:, position])
        curves = ice(held_out.risk, held_out.X, position, points)
        singles = {f"ice_{number}": curves[:, row] for number, row in enumerate(shown, 1)}
        frames.append(_frame(column, points, effect=curves.mean(axis=1), **singles))
    caption = (
        f"{study.labels[model]}: partial dependence over {held_out.note}, "
        f"and {len(shown)} of them singly in grey (ICE)."
    )
    return Exhibit(
        f"pdp_{model}", caption, pd.concat(frames), partial(plots.effects, ylabel="Predicted risk")
    )


def _local_effects(study: Study, model: str, held_out: HeldOut, positions: list[int]) -> Exhibit:
    frames = []
    for position in positions:
        column = study.cohort.columns[position]
        points, effect = ale(held_out.risk, held_out.X, position, categorical=bool(column.levels))
        frames.append(_frame(column, points, effect=effect))
    draw = partial(plots.effects, ylabel="Change in predicted risk")
    return Exhibit(
        f"ale_{model}", f"{study.labels[model]}: accumulated local effects.", pd.concat(frames), draw
    )


def _frame(column: Column, points: Array, **values: Array) -> pd.DataFrame:
    level = [column.show(point) for point in points] if column.levels else ""
    return pd.DataFrame({"predictor": column.title, "value": points, "level": level, **values})
