"""Sorting a table's columns into predictors and the rest."""

from collections import Counter
from dataclasses import replace

import numpy as np

from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.columns.describe import as_numbers, describe
from cadrisk.columns.levels import tally
from cadrisk.columns.pressure import halves_of, holds_pressures, split_pressures
from cadrisk.columns.roles import REASONS, role
from cadrisk.columns.scoring import read_predictors
from cadrisk.config.column import ColumnConfig
from cadrisk.config.dataset import DatasetConfig
from cadrisk.findings import Finding, Stop
from cadrisk.reading.table import Table
from cadrisk.reading.text import fold, name_key

_UNDECLARED = ColumnConfig()


def sort_columns(
    table: Table,
    dataset: DatasetConfig,
    spent: set[str],
    fixed: tuple[Column, ...] | None,
    findings: list[Finding],
    *,
    patient: Array | None = None,
) -> tuple[dict[Column, Array], dict[str, str]]:
    """The predictors with their values, and the role of each other column.

    Args:
        table: The cohort's rows.
        dataset: What the user said about them.
        spent: The columns that have another use, such as the outcome.
        fixed: A saved model's predictors, if these are to be read and no others.
        findings: Gains what was decided, and an error for each column in doubt.
        patient: Each row's patient, to tell which levels are rare. Without it, each row is a patient.
    """
    roles = _stated_roles(table, dataset)
    predictors: dict[Column, Array] = {}
    sources: dict[str, str] = {}
    if fixed is None:
        table, sources = _split_all_pressures(table, dataset, spent | roles.keys(), findings)
    else:
        read = read_predictors(table, fixed)
        predictors = dict(zip(fixed, read.X.T, strict=True))
        findings += read.findings
        spent = spent | {table.find(column.name) or table.find(column.source) or "" for column in fixed}

    declared = _declared(table, dataset, sources) if fixed is None else {}
    dropped = _named(table, dataset.drop, "dataset.drop", sources)
    confirmed = _named(table, dataset.confirm, "dataset.confirm", sources)
    for name in table.cells:
        if name in spent:
            continue
        config = declared.get(name, _UNDECLARED)
        is_unused = name in dropped or fixed is not None
        numbers = None if config.kind == "category" else as_numbers(table, name)
        reason = roles.get(name) or role(table, name, numbers, patient=patient)
        is_vouched_for = name in confirmed or _overrules(config, reason)
        if reason and (name in roles or is_unused or not is_vouched_for):
            roles[name] = reason
            findings.append(_role_finding(name, reason))
        elif is_unused:
            findings.append(Finding("dropped", "info", name, f"'{name}' is not used as a predictor."))
        else:
            try:
                column, values, notes = describe(table, name, config, numbers, patient=patient)
            except Stop as doubt:
                findings += doubt.findings
                continue
            predictors[replace(column, split_from=sources.get(name, ""))] = values
            findings += notes
    return predictors, roles


def _overrules(config: ColumnConfig, reason: str | None) -> bool:
    """A stated kind makes a predictor of all but a constant. Listed levels make one of rare levels too."""
    if reason == "constant":
        return len(config.levels) > 1
    return config.kind is not None or (reason == "free_text" and bool(config.levels))


def _stated_roles(table: Table, dataset: DatasetConfig) -> dict[str, str]:
    roles = {}
    if dataset.site:
        roles[table.require(dataset.site, "dataset.site")] = "centre"
    if dataset.patient_id:
        roles[table.require(dataset.patient_id, "dataset.patient_id")] = "identifier"
    return roles


def _role_finding(name: str, reason: str) -> Finding:
    message = f"'{name}' {REASONS[reason]}, so it is not a predictor."
    return Finding(reason, "warning" if reason == "free_text" else "info", name, message)


def _split_all_pressures(
    table: Table, dataset: DatasetConfig, spent: set[str], findings: list[Finding]
) -> tuple[Table, dict[str, str]]:
    """The table with each blood pressure in two columns, and for each of those the column it came from."""
    categories = [name for name, config in dataset.columns.items() if config.kind == "category"]
    kept_whole = spent | {table.find(name) for name in (*dataset.drop, *categories)}
    pressures = [name for name in table.cells if name not in kept_whole and holds_pressures(table, name)]
    sources: dict[str, str] = {}
    for name in pressures:
        systolic, diastolic = halves_of(name)
        table = split_pressures(table, name, (systolic, diastolic))
        sources |= {systolic: name, diastolic: name}
        message = f"'{name}' holds blood pressures, and is read as '{systolic}' and '{diastolic}'."
        findings.append(Finding("pressure_split", "info", name, message))
    return table, sources


def _named(table: Table, names: tuple[str, ...], setting: str, sources: dict[str, str]) -> set[str]:
    """The columns that a setting names. The name of a blood pressure stands for both its halves."""
    columns = set()
    for name in names:
        halves = {half for half, source in sources.items() if name_key(source) == name_key(name)}
        columns |= halves or {table.require(name, setting)}
    return columns


def _declared(table: Table, dataset: DatasetConfig, sources: dict[str, str]) -> dict[str, ColumnConfig]:
    """What the user said about each column. What is said of one half outranks what is said of both."""
    declared: dict[str, ColumnConfig] = {}
    for name, config in dataset.columns.items():
        columns = _named(table, (name,), "dataset.columns", sources)
        if len(columns) == 1:
            declared[columns.pop()] = config
            continue
        for half in columns:
            label = config.label and config.label + half.removeprefix(sources[half])
            declared.setdefault(half, config.model_copy(update={"label": label}))
    return declared


def told_apart(columns: list[Column]) -> tuple[Column, ...]:
    """Figures know a predictor by its label, so two that share one go by their names."""
    times = Counter(column.label for column in columns)
    return tuple(column if times[column.label] == 1 else _by_name(column) for column in columns)


def _by_name(column: Column) -> Column:
    return replace(column, label=column.name, unit="", written_unit=column.written_unit or column.unit)


def site_names(table: Table, name: str, dataset: DatasetConfig, *, patient: Array | None = None) -> Array:
    """Each row's centre. One that only a few patients have gets a number, unless the user listed it."""
    config = next((said for key, said in dataset.columns.items() if table.find(key) == name), _UNDECLARED)
    levels, by_row = tally(table, name, missing=config.missing or (), patient=patient)
    listed = {fold(text): shown for cell, shown in config.levels.items() for text in (shown, cell)}
    names = []
    small_centres = 0
    for level in levels:
        cell = level.spellings.most_common(1)[0][0]
        if listed:
            names.append(listed.get(fold(cell), "Not recorded"))
        elif level.is_rare:
            small_centres += 1
            names.append(f"Small centre {small_centres}")
        else:
            names.append(cell)
    return np.array([*names, "Not recorded"], object)[by_row]
