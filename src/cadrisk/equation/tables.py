"""An equation as tables. Their numbers are text, so that a page shows every digit that the file has."""

import pandas as pd

from cadrisk.columns.column import Column
from cadrisk.equation.equation import Equation
from cadrisk.equation.naming import level_text, quantity_text, term_text
from cadrisk.equation.terms import Effect, all_printed, printed
from cadrisk.reading.text import fold


def sum_names(equation: Equation, heading: str) -> list[str]:
    """A heading for each sum."""
    if len(equation.intercepts) == 1:
        return [heading]
    return [f"{heading}_{equation.link.sum_name(number)}" for number in range(len(equation.intercepts))]


def terms_table(equation: Equation) -> pd.DataFrame:
    rows = [["1", *all_printed(equation.intercepts)]]
    for effect in equation.effects:
        for term, coefficients in zip(effect.terms, effect.coefficients, strict=True):
            rows.append([term_text(term, effect.quantity, equation.columns), *all_printed(coefficients)])
    return pd.DataFrame(rows, columns=["term", *sum_names(equation, "coefficient")])


def inputs_table(equation: Equation) -> pd.DataFrame:
    """What each quantity is, and what stands in for it when it is missing."""
    rows = []
    for effect in equation.effects:
        column = equation.column_of(effect.quantity)
        name = quantity_text(effect.quantity, equation.columns)
        rows.append([name, meaning(column), fill_text(effect, column), *all_printed(effect.if_missing)])
    table = pd.DataFrame(rows, columns=["predictor", "meaning", "if_missing", *sum_names(equation, "add")])
    return table[["predictor", "meaning"]] if equation.needs_every_value else table


def fill_text(effect: Effect, column: Column) -> str:
    return level_text(column, int(effect.fill)) if column.levels else printed(effect.fill)


def meaning(column: Column) -> str:
    if not column.levels:
        return column.title
    levels = [
        name if fold(level) == fold(name) else f"{level or 'blank'} = {name}"
        for level, name in zip(column.levels, column.level_names, strict=True)
    ]
    return f"{column.label}: {'; '.join(levels)}"


def recalibration_table(equation: Equation) -> pd.DataFrame:
    """Of the recalibration that the coefficients do not hold. Grades are numbered from 0."""
    decision = equation.decision
    if decision.calibration == "platt":
        parts = [
            pd.DataFrame([all_printed(curve)], columns=["intercept", "slope"]) for curve in decision.curves
        ]
    else:
        parts = [
            pd.DataFrame({"input": all_printed(inputs), "risk": all_printed(risks)})
            for inputs, risks in decision.curves
        ]
    if len(parts) == 1:
        return parts[0]
    return pd.concat(dict(enumerate(parts, 1)), names=["grade"]).reset_index("grade")
