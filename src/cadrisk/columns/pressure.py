"""A blood pressure written as 120/80, which is two predictors in one column."""

import re
from dataclasses import replace

import numpy as np

from cadrisk.arrays import Array
from cadrisk.columns.quantities import split_heading
from cadrisk.reading.table import Table
from cadrisk.reading.text import MISSING, fold, spelling

_HALF = r"\d{1,3}(?:[.,]\d)?"
_READING = re.compile(rf"({_HALF})? ?/ ?({_HALF})? ?(mm ?hg)?")
# The share of filled cells that must be plausible readings. The others are slips and remarks.
_LEAST_SHARE = 0.8
# In mm Hg. A month and year, or a score out of 30, lies below.
_SYSTOLIC = (60, 300)
_LOWEST_DIASTOLIC = 20


def halves_of(name: str) -> tuple[str, str]:
    return f"{name} systolic", f"{name} diastolic"


def holds_pressures(table: Table, name: str) -> bool:
    if table.cells[name].dtype.kind != "O" or any(table.find(half) for half in halves_of(name)):
        return False
    positions, cells = table.distinct(name)
    if not any(isinstance(cell, str) and "/" in cell for cell in cells):
        return False
    texts = [fold(cell) for cell in cells]
    filled = np.array([text not in MISSING for text in texts])[positions]
    plausible = np.array([_is_plausible(text) for text in texts])[positions]
    return bool(plausible.any() and plausible.sum() >= _LEAST_SHARE * filled.sum())


def _is_plausible(text: str) -> bool:
    reading = _READING.fullmatch(text)
    if not (reading and reading[1] and reading[2]):
        return False
    systolic, diastolic = (float(half.replace(",", ".")) for half in reading.group(1, 2))
    return _SYSTOLIC[0] <= systolic <= _SYSTOLIC[1] and _LOWEST_DIASTOLIC <= diastolic < systolic


def split_pressures(table: Table, name: str, halves: tuple[str, str]) -> Table:
    """The table with two columns called `halves` in the place of the column `name`."""
    positions, cells = table.distinct(name)
    by_row = np.array([_split(cell) for cell in cells], object).reshape(-1, 2)[positions]
    columns: dict[str, Array] = {}
    for other, other_cells in table.cells.items():
        columns |= dict(zip(halves, by_row.T, strict=True)) if other == name else {other: other_cells}
    label = split_heading(table.labels.get(name, name))[0]
    labels = {half: f"{text} (mm Hg)" for half, text in zip(halves, halves_of(label), strict=True)}
    return replace(table, cells=columns, labels=table.labels | labels)


def _split(cell: object) -> tuple[str, str]:
    text = fold(cell)
    if reading := _READING.fullmatch(text):
        return reading[1] or "", reading[2] or ""
    if text in MISSING:
        return "", ""
    # In brackets, a lone 120 is not taken for both halves.
    stray = f"[{spelling(cell)}]"
    return stray, stray
