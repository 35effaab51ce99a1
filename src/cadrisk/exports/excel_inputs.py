"""Reading a patient's cells in a spreadsheet as `predict` reads them, but refusing what it would doubt."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_col_to_name

from cadrisk.columns.column import Column
from cadrisk.columns.encode import LARGEST
from cadrisk.equation.equation import Equation
from cadrisk.equation.terms import Quantity
from cadrisk.exports.excel_formulas import number, translate
from cadrisk.exports.excel_sheets import Constants, Working
from cadrisk.reading.text import MISSING, fold

PATIENTS = "Patients"
_MISSING = "missing"
_INVALID = "invalid"
_GRID = 3000  # of values, among which those that `predict` would flag are looked for
_LONGEST_PROMPT = 255  # that Excel takes


@dataclass(frozen=True)
class Inputs:
    values: dict[Quantity, str]  # cells that hold a number, unless the value is missing
    usable: str  # a cell that is empty unless the row gets a risk
    flags: str


def read_inputs(equation: Equation, working: Working, lists: Constants, *, first_column: int) -> Inputs:
    """The equation's predictors stand side by side on the patients' sheet, from `first_column` on."""
    columns = [equation.columns[position] for position in equation.positions]
    letters = [f"${xl_col_to_name(first_column + offset)}" for offset in range(len(columns))]
    typed = [f"INDEX({PATIENTS}!{letter}:{letter},{working.OWN_ROW})" for letter in letters]
    whole_row = f"INDEX({PATIENTS}!{letters[0]}:{letters[-1]},{working.OWN_ROW},0)"
    working.only_if(working.add("In use", f'IF(COUNTA({whole_row})>0,1,"")'))

    lists.heading("Predictor", "Text", "Is read as")
    read = [
        working.add(column.name, _value(column, cell, lists))
        for column, cell in zip(columns, typed, strict=True)
    ]
    by_position = dict(zip(equation.positions, read, strict=True))
    values = {}
    last = read[-1]
    for quantity in (effect.quantity for effect in equation.effects):
        if quantity.position is None:
            values[quantity] = last = working.add(quantity.name, _derived(quantity, by_position))
        else:
            values[quantity] = by_position[quantity.position]

    predictors = f"{read[0]}:{read[-1]}"
    unsaid = [cell for column, cell in zip(columns, typed, strict=True) if column.blank_is_no]
    known = "-".join([f"COUNT({predictors})", *(f'(TRIM({cell})="")' for cell in unsaid)])
    no_risk = f'IF(IFERROR({known}>0,TRUE),"","no predictor has a value")'
    if equation.needs_every_value:
        no_risk = f'IF(COUNTIF({read[0]}:{last},"{_MISSING}")=0,"","this model needs every value")'
    invalid = f'INDEX($1:$1,MATCH("{_INVALID}",{working.OWN_ROW}:{last},0))&" is not valid"'
    why_not = working.add("Why there is no risk", f"IFERROR({invalid},{no_risk})")
    notes = _notes(columns, predictors, working, lists)
    flags = working.add("Flags", f'IF({why_not}="",{notes},"No risk: "&{why_not}&".")')
    return Inputs(values, working.add("Usable", f'IF({why_not}="",1,"")'), flags)


def _value(column: Column, cell: str, lists: Constants) -> str:
    """A number, a level's number, or a word for why there is none."""
    otherwise = len(column.levels) - 1 if column.pooled else _INVALID
    fallback = lists.add([column.name, "(any other text)", otherwise])
    rows = [lists.add([column.name, text, meaning]) for text, meaning in _meanings(column).items()]
    texts = lists.cells(rows, 1)
    # MATCH would take * and ? in a level for wildcards.
    row = f'MAX({fallback + 1},SUMPRODUCT(MAX(({texts}=LOWER(TRIM({cell}&"")))*ROW({texts}))))'
    value = f"INDEX({lists.sheet.name}!$C:$C,{row})"
    if not column.levels:
        low, high = _plausible(column)
        as_number = f'IF(OR({cell}<{number(low)},{cell}>{number(high)}),"{_INVALID}",{cell})'
        codes = pd.to_numeric(list(column.missing), errors="coerce")
        if tests := [f"{cell}={number(code)}" for code in codes if np.isfinite(code)]:
            as_number = f'IF(OR({",".join(tests)}),"{_MISSING}",{as_number})'
        value = f"IF(ISNUMBER({cell}),{as_number},{value})"
    return f'IF(ISERROR({cell}),"{_INVALID}",{value})'


def _meanings(column: Column) -> dict[str, int | str]:
    meanings: dict[str, int | str] = dict.fromkeys(sorted(MISSING), _MISSING)
    meanings |= column.level_positions()
    for text in (*column.levels, *column.level_names):
        if (code := column.level_of(text)) is not None:
            meanings[text.lower()] = code
    return meanings | dict.fromkeys(map(fold, column.missing), _MISSING)


def _plausible(column: Column) -> tuple[float, float]:
    low, high = column.range or (0 if column.never_negative else -LARGEST, LARGEST)
    return max(low, -LARGEST), min(high, LARGEST)


def _derived(quantity: Quantity, cells: dict[int, str]) -> str:
    """A spreadsheet has no infinity to go on with, so a division by zero gives no risk."""
    inputs = [cells[position] for position in quantity.positions]
    value = f'IFERROR({translate(quantity.formula, cells)},"{_INVALID}")'
    return f'IF(COUNT({",".join(inputs)})<{len(inputs)},"{_MISSING}",{value})'


def _notes(columns: Sequence[Column], values: str, working: Working, lists: Constants) -> str:
    """What there is to say about the cells `values` of a row that gets a risk."""
    lists.heading("Usual values", *(column.name for column in columns))
    ends = np.array([_usual(column) for column in columns])
    lowest = lists.cells([lists.add(["lowest", *ends[:, 0]])], 1, len(columns))
    highest = lists.cells([lists.add(["highest", *ends[:, 1]])], 1, len(columns))
    is_unusual = f"ISNUMBER({values})*(({values}<{lowest})+({values}>{highest}))"
    unusual = working.add("Last unusual", f"SUMPRODUCT(MAX({is_unusual}*COLUMN({values})))")
    gaps = f'COUNTIF({values},"{_MISSING}")'
    notes = f'IF({unusual}>0,"Check "&INDEX($1:$1,{unusual})&": unusual. ","")'
    notes += f'&IF({gaps}>0,{gaps}&" missing, so imputed.","")'
    return f"TRIM({notes})"


def _usual(column: Column) -> tuple[float, float]:
    """Any text may be a slip that is scored as the pool of rare levels, so that pool is unusual."""
    if column.levels:
        return 0, len(column.listed_levels) - 1
    if not column.seen:
        return -LARGEST, LARGEST
    low, high = column.seen
    width = high - low or 1
    grid, step = np.linspace(low - width, high + width, _GRID, retstep=True)
    near = grid[~column.is_far(grid)]
    return near[0] - step, near[-1] + step


def validation(column: Column, lists: Constants) -> dict[str, Any]:
    """What a predictor's cells offer and accept when they are typed in."""
    prompt = column.title
    rule: dict[str, Any]
    if column.levels:
        lists.heading(f"Levels of {column.name}")
        choices = [
            name if column.level_of(name) in (code, None) else level
            for code, (level, name) in enumerate(zip(column.levels, column.level_names, strict=True))
        ]
        rule = {
            "validate": "list",
            "source": f"={lists.cells([lists.add([choice]) for choice in choices], 0)}",
        }
    else:
        low, high = _plausible(column)
        rule = {"validate": "decimal", "criteria": "between", "minimum": low, "maximum": high}
        if column.seen:
            prompt += f". Most patients had {' to '.join(map(column.show, column.seen))}"
    prompt += ". Empty means no." if column.blank_is_no else ". Leave it empty if it was not measured."
    return rule | {"input_message": prompt[:_LONGEST_PROMPT]}
