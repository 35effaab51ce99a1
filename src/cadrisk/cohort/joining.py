"""Making one row of a patient's several, as a REDCap export with one row for each event needs."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.cohort.patients import groups_of
from cadrisk.cohort.questions import extended, setting
from cadrisk.config.dataset import DatasetConfig
from cadrisk.errors import counted, listing
from cadrisk.findings import Finding
from cadrisk.reading.table import Table

# "Nearly all", where a few records may be incomplete.
_MOSTLY = 0.9
# A column that is filled for fewer patients than this belongs to a side form, which few would miss.
_WORTH_JOINING = 0.3
# A study has no more kinds of event or form than this.
_MOST_EVENTS = 20


def fill_down(table: Table, name: str) -> Table:
    """The table with each blank cell of a column filled from above."""
    filled = groups_of(table, name) >= 0
    source = np.maximum.accumulate(np.where(filled, np.arange(len(table)), 0))
    return replace(table, cells=table.cells | {name: table.cells[name][source]})


def find_split_rows(table: Table, dataset: DatasetConfig, has_outcome: Array) -> Finding | None:
    """If predictors stand only on rows without an outcome, a question whose column links the rows."""
    if (~has_outcome).sum() < _WORTH_JOINING * has_outcome.sum():
        return None
    groups = {name: groups_of(table, name) for name in table.cells}
    dropped = {table.find(name) for name in dataset.drop}
    elsewhere = [
        name
        for name, codes in groups.items()
        if name not in dropped
        and np.mean(codes[has_outcome] < 0) >= _MOSTLY
        and (codes[~has_outcome] >= 0).sum() >= _WORTH_JOINING * has_outcome.sum()
    ]
    names = [table.require(dataset.patient_id, "dataset.patient_id")] if dataset.patient_id else groups
    keys = [name for name in names if _links(groups[name], has_outcome)]
    if not (elsewhere and keys):
        return None
    message = (
        f"Predictors and outcome are on different rows of a patient: {listing(elsewhere, 4)} "
        f"are filled where the outcome is blank, and '{keys[0]}' links the rows. To join each patient's "
        f"rows, set {setting('dataset.patient_id', keys[0])} dataset.join_rows=true. "
        f"To do without those columns, set {extended(dataset, 'drop', elsewhere)}."
    )
    return Finding("rows_split", "error", keys[0], message)


def join_rows(
    table: Table, dataset: DatasetConfig, key: str, outcomes: list[str], y: Array
) -> tuple[Table, Array, list[Finding]]:
    """A table with one row for each patient, the position of the row that stands for each, and the findings.

    Args:
        table: the rows to join.
        dataset: its settings.
        key: the patient number's column.
        outcomes: the outcome's columns.
        y: each row's class, or -1. A patient's first row with an outcome stands for the patient.
    """
    groups = groups_of(table, key)
    patient = pd.factorize(np.where(groups < 0, -1 - np.arange(len(table)), groups))[0]
    standing = _first_rows(patient, y >= 0)

    cells = {}
    clashes = {}
    events = []
    for name, column in table.cells.items():
        codes = y if name in outcomes else groups_of(table, name)
        chosen = _first_rows(patient, codes >= 0)
        cells[name] = column[chosen]
        clash = (codes >= 0) & (codes != codes[chosen][patient])
        if name not in outcomes and _names_the_event(codes, clash, patient):
            events.append(name)
            cells[name] = np.full(len(chosen), "", object)
        elif clash.any():
            clashes[name] = clash

    message = (
        f"Joined {counted(len(table), 'row')} by '{key}' into one for each of {len(standing):,} patients."
    )
    if events:
        message += f" {listing(events)} told a patient's rows apart, and is now blank."
    findings = [Finding("rows_joined", "info", key, message), *_clashes(table, dataset, outcomes, clashes)]
    return replace(table, cells=cells, lines=table.lines[standing]), standing, findings


def _links(codes: Array, has_outcome: Array) -> bool:
    """Whether a column tells apart the rows with an outcome, and leads from them to other rows."""
    ending = codes[has_outcome]
    is_filled = np.mean(codes >= 0) >= _MOSTLY
    is_specific = len(np.unique(ending)) > max(_MOST_EVENTS, len(ending) / _MOST_EVENTS)
    return bool(is_filled and is_specific and np.isin(ending, codes[~has_outcome]).mean() >= _WORTH_JOINING)


def _first_rows(patient: Array, filled: Array) -> Array:
    """Each patient's first row that is filled, or else the first of all."""
    order = np.lexsort((~filled, patient))
    return order[np.unique(patient[order], return_index=True)[1]]


def _names_the_event(codes: Array, clash: Array, patient: Array) -> bool:
    """Whether a column of a few values is filled in every row, and differs between a patient's rows."""
    several = np.bincount(patient) > 1
    differs = np.bincount(patient, clash) > 0
    return bool(
        several.any()
        and 0 <= codes.min() <= codes.max() < _MOST_EVENTS
        and differs[several].mean() >= _MOSTLY
    )


def _clashes(
    table: Table, dataset: DatasetConfig, outcomes: list[str], clashes: dict[str, Array]
) -> list[Finding]:
    choose_rows = "keep only the rows that count with dataset.where.COLUMN=[VALUES]"
    findings = []
    for name in [name for name in outcomes if name in clashes]:
        place = table.place(name, clashes[name])
        message = f"{place}: a patient has a second, different outcome. Correct it, or {choose_rows}."
        findings.append(Finding("rows_differ", "error", name, message))

    settled = {*outcomes, *(table.find(name) for name in dataset.drop)}
    names = [name for name in clashes if name not in settled]
    if names and dataset.join_rows != "first":
        place = table.place(names[0], clashes[names[0]])
        message = (
            f"A patient's rows differ in {listing(names)}, first at {place}. "
            "If the first value in the file is the one known beforehand, set dataset.join_rows=first. "
            f"Or else {choose_rows}, or set {extended(dataset, 'drop', names)}."
        )
        findings.append(Finding("rows_differ", "error", ", ".join(names), message))
    return findings
