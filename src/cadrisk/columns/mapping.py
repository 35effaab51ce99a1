"""What the user says about a file that is coded otherwise than the training file was."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.columns.levels import POOL
from cadrisk.columns.scoring import with_halves
from cadrisk.config.column import ColumnConfig
from cadrisk.errors import UserError, suggestion
from cadrisk.findings import stop
from cadrisk.reading.numbers import parse_numbers
from cadrisk.reading.table import Table
from cadrisk.reading.text import fold, unit_key


def apply_mapping(
    table: Table, columns: Sequence[Column], declared: Mapping[str, ColumnConfig]
) -> tuple[Table, tuple[Column, ...]]:
    """The table in the training file's coding, and the model's columns with this file's codes and units.

    Args:
        table: The file to be scored.
        columns: The saved model's predictors.
        declared: `dataset.columns`, of which `levels`, `missing`, `range` and `unit` describe this file.
    """
    stated = {table.find(name) or name: config for name, config in declared.items()}
    whole = table
    table = with_halves(table, columns)
    for name in stated.keys() - whole.cells.keys():
        stated[table.require(name, "dataset.columns")] = stated.pop(name)
    recoded = {}
    restated = []
    for column in columns:
        name = table.require(column.name, "a predictor of the model")
        config = stated.get(name) or stated.get(whole.find(column.source) or "") or ColumnConfig()
        if config.levels:
            recoded[name] = _recode(table, name, column, config.levels)
        restated.append(_restate(table, name, column, config))
    if recoded:
        table = replace(table, cells=table.cells | recoded)
    return table, tuple(restated)


def _recode(table: Table, name: str, column: Column, mapping: Mapping[str, str]) -> Array:
    targets = {fold(cell): _as_in_training(column, target) for cell, target in mapping.items()}
    positions, cells = table.distinct(name)
    return np.array([targets.get(fold(cell), cell) for cell in cells], object)[positions]


def _as_in_training(column: Column, target: str) -> str:
    if not column.levels or (column.pooled and target == POOL):
        return target
    level = column.level_of(target)
    if level is None:
        raise UserError(
            f"dataset.columns.{column.name}.levels: the model knows no level '{target}'. "
            f"{suggestion(target, column.level_names)}"
        )
    return column.levels[level]


def _restate(table: Table, name: str, column: Column, config: ColumnConfig) -> Column:
    mapped = {fold(cell) for cell in config.levels}
    missing = [code for code in column.missing if fold(code) not in mapped]
    column = replace(column, missing=(*missing, *(config.missing or ())))
    if config.levels or config.range:
        column = replace(column, codes=())
    if config.range:
        column = replace(column, range=config.range)
    if config.unit and not column.levels:
        column = _with_stated_unit(table, name, column, config.unit)
    return column


def _with_stated_unit(table: Table, name: str, column: Column, unit: str) -> Column:
    if column.units and unit_key(unit) not in map(unit_key, column.units):
        trained_in = column.unit or column.written_unit
        message = f"'{name}' is said to be in {unit}, but the model was trained in {trained_in}. Convert it."
        raise stop("unit_mismatch", name, message)
    written = set(parse_numbers(table, name).units.tolist()) - {""}
    if len(written) == 1:
        return replace(column, unit=column.unit or unit, written_unit=written.pop())
    return replace(column, unit=column.unit or unit)
