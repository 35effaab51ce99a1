"""Sorting a table's columns into predictors and the rest."""

from collections import Counter
from dataclasses import replace

import numpy as np

from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.columns.describe import as_numbers, describe, trouble_findings
from cadrisk.columns.roles import REASONS, role
from cadrisk.config.column import ColumnConfig
from cadrisk.config.dataset import DatasetConfig
from cadrisk.findings import Finding, Stop
from cadrisk.reading.table import Table


def sort_columns(
    table: Table,
    dataset: DatasetConfig,
    spent: set[str],
    fixed: tuple[Column, ...] | None,
    findings: list[Finding],
    *,
    patient: Array | None = None,
) -> tuple[dict[Column, Array], dict[str, str]]:
    """The predictors with their values, and the role of each other column that is not `spent` already."""
    declared = {table.require(name, "dataset.columns"): own for name, own in dataset.columns.items()}
    dropped = {table.require(name, "dataset.drop") for name in dataset.drop}
    confirmed = {table.require(name, "dataset.confirm") for name in dataset.confirm}
    named = [("site", dataset.site, "centre"), ("patient_id", dataset.patient_id, "identifier")]
    roles = {table.require(name, f"dataset.{key}"): found for key, name, found in named if name}
    given = {table.require(column.name, "a predictor of the model"): column for column in fixed or ()}

    predictors = {}
    for name, column in given.items():
        predictors[column], trouble = column.encode(table, name)
        findings += trouble_findings(table, name, trouble)
    for name in [name for name in table.cells if name not in spent and name not in given]:
        own = declared.get(name, ColumnConfig())
        unused = name in dropped or fixed is not None
        try:
            numbers = None if own.kind == "category" else as_numbers(table, name)
        except Stop:
            if not unused:
                raise
            numbers = None
        found = roles.get(name) or role(table, name, numbers)
        vouched = name in confirmed or (own.kind is not None and found != "constant")
        if found and (name in roles or unused or not vouched):
            roles[name] = found
            message = f"'{name}' {REASONS[found]}, so it is not a predictor."
            findings.append(Finding(found, "warning" if found == "free_text" else "info", name, message))
        elif unused:
            findings.append(Finding("dropped", "info", name, f"'{name}' is not used as a predictor."))
        else:
            column, values, notes = describe(table, name, own, numbers)
            predictors[column] = values
            findings += notes
    return predictors, roles


def told_apart(columns: list[Column]) -> tuple[Column, ...]:
    """Figures know a predictor by its label, so two that share one go by their names."""
    times = Counter(column.label for column in columns)
    return tuple(c if times[c.label] == 1 else replace(c, label=c.name, unit="") for c in columns)


def site_names(table: Table, name: str, dataset: DatasetConfig, *, patient: Array | None = None) -> Array:
    own = dataset.columns.get(name, ColumnConfig()).model_copy(update={"kind": "category"})
    column, values, _ = describe(table, name, own, None)
    return np.array([*column.level_names, "Not recorded"], object)[np.nan_to_num(values, nan=-1).astype(int)]
