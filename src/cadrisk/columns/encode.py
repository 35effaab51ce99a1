"""The one way in which cells become a predictor's values, in training and in use."""

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.columns.trouble import Troubles
from cadrisk.findings import column_override, stop
from cadrisk.reading.numbers import Numbers
from cadrisk.reading.table import Table
from cadrisk.reading.text import MISSING, fold

# Far above any measurement, and low enough that its square fits the single precision of tree models.
LARGEST = 1e15


def rows_holding(table: Table, name: str, texts: set[str] | frozenset[str]) -> Array:
    """The rows whose cell, once folded, is one of `texts`."""
    if not texts:
        return np.zeros(len(table), bool)
    positions, cells = table.distinct(name)
    return np.array([fold(cell) in texts for cell in cells], bool)[positions]


def encode_levels(column: Column, table: Table, name: str) -> tuple[Array, Troubles]:
    """Each row's level in the table's column `name`, and the rows in trouble."""
    positions, cells = table.distinct(name)
    texts = [fold(cell) for cell in cells]
    levels = column.level_positions()
    if "+" in texts and "no" in levels and not column.dash_is_missing:
        levels["-"] = levels["no"]
    values = np.array([levels.get(text, np.nan) for text in texts], float)[positions]
    coded = rows_holding(table, name, {fold(code) for code in column.missing})
    values[coded] = np.nan
    unknown = np.isnan(values) & ~coded & ~rows_holding(table, name, MISSING)
    if not column.pooled:
        return values, {"unseen_level": unknown, "missing_code": coded}
    values[unknown] = len(column.levels) - 1
    return values, {"levels_pooled": unknown, "missing_code": coded}


def coded_rows(column: Column, table: Table, name: str, numbers: Numbers) -> Array:
    """The rows of a numeric column that hold one of its codes for a missing value."""
    codes = {fold(code) for code in column.missing}
    as_numbers = pd.to_numeric(list(codes), errors="coerce")
    return rows_holding(table, name, codes) | np.isin(numbers.values, as_numbers)


def encode_numbers(column: Column, table: Table, name: str, numbers: Numbers) -> tuple[Array, Troubles]:
    """The `numbers` of the table's column `name`, without those that cannot be measurements."""
    coded = coded_rows(column, table, name, numbers)
    values = np.where(coded, np.nan, numbers.values)
    low, high = column.range or (-np.inf, np.inf)
    implausible = (values < low) | (values > high)
    values[implausible] = np.nan
    _refuse_huge(table, name, values)
    troubles = {
        "not_a_number": numbers.strays & ~coded,
        "implausible_value": implausible,
        "limit_value": numbers.limits & ~np.isnan(values),
        "missing_code": coded,
    }
    return values, troubles


def _refuse_huge(table: Table, name: str, values: Array) -> None:
    huge = abs(values) > LARGEST
    if huge.any():
        message = (
            f"{table.place(name, huge)} is beyond {LARGEST:g}, too large for a measurement. Correct it, "
            f"or read it as missing with {column_override(name, 'range=[LOW,HIGH]')}."
        )
        cells = tuple(f"{value:g}" for value in np.unique(values[huge]))
        raise stop("huge_value", name, message, cells)
