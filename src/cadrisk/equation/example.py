"""A worked example, for a patient who does not exist."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.equation.equation import Equation
from cadrisk.equation.tables import sum_names


def made_up_patient(columns: Iterable[Column], rows: Array) -> Array:
    """The commonest levels and round middling numbers of some plausible rows."""
    return np.array(
        [_usual(column, values[~np.isnan(values)]) for column, values in zip(columns, rows.T, strict=True)]
    )


def _usual(column: Column, values: Array) -> float:
    if not len(values):
        return np.nan
    if column.levels:
        return float(np.bincount(values.astype(int)).argmax())
    middle = float(np.median(values))
    decimals = 1 - int(np.floor(np.log10(values.std() or 1) + 0.5))
    return float(column.show(round(middle, decimals if column.decimal_mark else min(decimals, 0))))


def example_table(equation: Equation, patient: Array, risk_names: list[str]) -> pd.DataFrame:
    """Each step from a patient's values to their risks."""

    def shown(numbers: Array) -> list[str]:
        return [f"{number + 0.0:.6f}" for number in numbers]

    row = patient[None]
    rows = [["Intercept", "", *shown(equation.intercepts)]]
    for effect in equation.effects:
        values = effect.quantity.values(row)
        column = equation.column_of(effect.quantity)
        value = column.show(values[0])
        if effect.quantity.position is None:
            inputs = [
                equation.columns[position].describe(patient[position])
                for position in effect.quantity.positions
            ]
            value = f"{values[0]:.7g}, from {'; '.join(inputs)}"
        rows.append([column.title, value, *shown(effect.of(values)[0])])
    rows.append(["Sum", "", *shown(equation.sums(row)[0])])
    for name, risk in zip(risk_names, shown(equation.risks(row)[0]), strict=True):
        rows.append([name, risk, *[""] * len(equation.intercepts)])
    return pd.DataFrame(rows, columns=["step", "value", *sum_names(equation, "adds")])
