"""What the model would say if one high-risk patient's modifiable predictors were different."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.config.schema import Few
from cadrisk.evaluation.study import Study
from cadrisk.explain.explainer import Explainer, HeldOut
from cadrisk.explain.pareto import modifiable, pareto_front
from cadrisk.plots.drawing import BLUE, single
from cadrisk.privacy import band_of

_TO_CHOOSE_FROM = 1000
_HIGH_BUT_NOT_CERTAIN = 0.8


def analyse(
    study: Study, explainer: Explainer, generations: Few, population: Annotated[int, Field(ge=4, le=1000)]
) -> Section:
    columns = study.cohort.columns
    model = study.explained[0]
    held_out = explainer.held_out(model, _TO_CHOOSE_FROM)
    patient = _example(study.cohort, held_out)
    x = _typical_of(study.cohort, held_out.X[patient])
    if not modifiable(columns, x):
        return Section(
            "What if", ["No predictor is marked as modifiable. Set dataset.columns.NAME.modifiable=true."], []
        )

    _, fitted = held_out.models[held_out.fold[patient]]
    spread = np.nanstd(study.cohort.X, axis=0)
    versions, change, risk = pareto_front(
        fitted.risk,
        x,
        columns,
        spread,
        generations=generations,
        population=population,
        seed=study.config.seed,
    )
    table = pd.DataFrame({"change": change, "risk": risk})
    for position in modifiable(columns, x):
        column = columns[position]
        table[f"With {column.title}"] = [column.show(value) for value in versions[:, position]]
    text = [
        "This shows how the model behaves. It is not treatment advice: the model learned associations, and "
        "changing a value in a patient need not change their risk, or may do so in the other direction.",
        "The first row is a held-out patient, with each number moved to the middle of its tenth of the "
        "cohort. Change is the sum of the moves in standard deviations.",
    ]
    caption = f"{study.labels[model]}: the lowest predicted risk found for each amount of change (NSGA-II)."
    return Section("What if", text, [Exhibit("pareto", caption, table, _draw, show_table=True)])


def _example(cohort: Cohort, held_out: HeldOut) -> int:
    """A high-risk patient among those with the most to change."""
    free = np.array([len(modifiable(cohort.columns, x)) for x in held_out.X])
    candidates = np.flatnonzero(free == free.max())
    risks = held_out.as_recorded()[candidates]
    aim = min(np.quantile(risks, 0.75), _HIGH_BUT_NOT_CERTAIN)
    return int(candidates[np.argmin(np.abs(risks - aim))])


def _typical_of(cohort: Cohort, x: Array) -> Array:
    typical = x.copy()
    for position, column in enumerate(cohort.columns):
        if not column.levels and not np.isnan(x[position]):
            typical[position] = np.mean(band_of(x[position], cohort.X[:, position]))
    return typical


def _draw(figure: Any, table: pd.DataFrame) -> None:
    axes = single(figure, height=3, width=5)
    axes.plot(table["change"], table["risk"], "o-", color=BLUE, drawstyle="steps-post", markersize=4)
    axes.set(xlabel="Change (standard deviations)", ylabel="Predicted risk")
