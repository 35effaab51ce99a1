"""Describing each predictor from its cells and from what the config says about it."""

from dataclasses import replace

import numpy as np

from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.columns.levels import describe_category
from cadrisk.columns.quantities import describe_quantity, refuse_if_doubtful, split_heading
from cadrisk.config.column import ColumnConfig
from cadrisk.findings import Finding
from cadrisk.reading.numbers import Numbers, read_numbers
from cadrisk.reading.table import Table
from cadrisk.reading.text import level_keys

# A column with more distinct numbers than this is a measurement, even among much text.
_FEW_VALUES = 10
# Yes and no are not spelled in more ways than this.
_MOST_SPELLINGS = 40


def as_numbers(table: Table, name: str) -> Numbers | None:
    """The column as numbers, unless it is plainly made of words, bands or codes."""
    if name in table.level_order:
        return None
    cells = table.distinct(name)[1]
    if len(cells) < _MOST_SPELLINGS and set(level_keys(cells)) - {None} == {"yes", "no"}:
        return None
    numbers = read_numbers(table, name)
    filled = ~np.isnan(numbers.values) | numbers.strays
    exact = ~np.isnan(numbers.values) & ~numbers.limits
    distinct = len(np.unique(numbers.values[exact]))
    if distinct <= _FEW_VALUES:
        exact &= numbers.units == ""  # 1a, 2b and 3rd are levels
    elif distinct > len(set(table.cells[name][numbers.strays].tolist())):
        return numbers
    return numbers if exact.any() and 2 * exact.sum() >= filled.sum() else None


def describe(
    table: Table, name: str, declared: ColumnConfig, numbers: Numbers | None, *, patient: Array | None = None
) -> tuple[Column, Array, list[Finding]]:
    """A predictor's description, its values, and what was decided on the way. Raises `Stop` if in doubt.

    Args:
        table: The cohort's rows.
        name: The column, as the table spells it.
        declared: What the user said about it.
        numbers: What `as_numbers` made of it.
        patient: Each row's patient, to tell which levels are rare. Without it, each row is a patient.
    """
    heading = table.labels.get(name, name)
    column = Column(
        name,
        declared.label or heading,
        unit=declared.unit or "",
        range=declared.range or (),
        missing=declared.missing or (),
        modifiable=declared.modifiable,
    )
    if declared.kind == "category" or (declared.kind is None and (declared.levels or numbers is None)):
        return describe_category(column, table, declared, patient)

    unit = declared.unit or split_heading(heading)[1]
    if numbers is None or (unit and numbers.strays.any()):
        numbers = read_numbers(table, name, unit=unit)
    refuse_if_doubtful(column, table, declared, numbers)
    values = set(np.unique(numbers.values[~np.isnan(numbers.values)]).tolist())
    if declared.kind is None and values <= {0, 1} and not (numbers.units != "").any():
        if len(values) == 2:
            declared = declared.model_copy(update={"levels": {"0": "0", "1": "1"}})
        return describe_category(replace(column, unit=""), table, declared, patient)
    return describe_quantity(column, table, declared, numbers, patient)
