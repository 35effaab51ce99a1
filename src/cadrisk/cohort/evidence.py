"""A table's columns as plain numbers, predictors or not, for the checks that go by values."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from cadrisk.arrays import Array
from cadrisk.cohort.patients import groups_of
from cadrisk.columns.column import Column
from cadrisk.columns.describe import as_numbers
from cadrisk.reading.table import Table


@dataclass(frozen=True)
class Values:
    """One entry for each row: a number, or the code of a text. NaN is missing."""

    by_row: Array
    is_number: bool


def read_values(table: Table, predictors: dict[Column, Array], skipped: Collection[str]) -> dict[str, Values]:
    """The values of each column that is not `skipped`. Those of numeric `predictors` are known already."""
    known = {column.name: values for column, values in predictors.items() if not column.levels}
    return {
        name: Values(known[name], is_number=True) if name in known else _read(table, name)
        for name in table.cells
        if name not in skipped
    }


def _read(table: Table, name: str) -> Values:
    if numbers := as_numbers(table, name):
        return Values(numbers.values, is_number=True)
    groups = groups_of(table, name)
    return Values(np.where(groups < 0, np.nan, groups), is_number=False)
