"""What the model would say if one high-risk patient's modifiable predictors were different."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.evaluation.evaluation import Development
from cadrisk.explain.held_out import held_out
from cadrisk.explain.pareto import modifiable, pareto_front
from cadrisk.explain.shapley import risk_of
from cadrisk.plots.drawing import BLUE, single


def analyse(
    evaluation: Development, generations: PositiveInt, population: Annotated[int, Field(ge=4)]
) -> Section:
    columns, model, title = evaluation.cohort.columns, evaluation.explained[0], "What if"
    sample = held_out(evaluation, model, 1000)
    free = np.array([len(modifiable(columns, x)) for x in sample.X])
    if not free.any():
        return Section(
            title, ["No predictor is marked as modifiable. Set dataset.columns.NAME.modifiable=true."], []
        )
    candidates = np.flatnonzero(free == free.max())
    risks = sample.risk(sample.X[None])[0][candidates]
    patient = candidates[
        np.argmin(np.abs(risks - min(np.quantile(risks, 0.75), 0.8)))
    ]  # high, but not certain
    x, predict = sample.X[patient], risk_of(sample.models[sample.fold[patient]][1])
    spread = np.nanstd(evaluation.cohort.X, axis=0)
    versions, change, risk = pareto_front(
        predict, x, columns, spread, generations, population, evaluation.config.seed
    )
    table = pd.DataFrame({"change": change, "risk": risk})
    for at in modifiable(columns, x):
        table[f"With {columns[at].title}"] = [columns[at].show(value) for value in versions[:, at]]
    text = [
        "This shows how the model behaves. It is not treatment advice: the model learned associations, and "
        "changing a value in a patient need not change their risk, or may do so in the other direction.",
        "The first row is the patient as recorded. Change is the sum of the moves in standard deviations.",
    ]
    caption = (
        f"{evaluation.labels[model]}: the lowest predicted risk found for each amount of change (NSGA-II)."
    )
    return Section(title, text, [Exhibit("pareto", caption, table, _draw, show_table=True)])


def _draw(figure: Any, table: pd.DataFrame) -> None:
    axes = single(figure, 3, 5)
    axes.plot(table["change"], table["risk"], "o-", color=BLUE, drawstyle="steps-post", markersize=4)
    axes.set(xlabel="Change (standard deviations)", ylabel="Predicted risk")
