"""The rows that make up the cohort, and their outcome."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cadrisk.arrays import Array
from cadrisk.cohort.joining import fill_down, find_split_rows, join_rows
from cadrisk.cohort.outcome import Outcome, matches, outcome_columns, read_outcome
from cadrisk.cohort.times import about_blank_times, read_time
from cadrisk.config.dataset import DatasetConfig
from cadrisk.errors import UserError, counted, listing
from cadrisk.findings import Finding, Stop
from cadrisk.reading.table import Table


@dataclass(frozen=True)
class Selection:
    table: Table
    rows: Array  # positions among the input's data rows
    outcome: Outcome
    y: Array
    as_read: Finding  # how the outcome was read, or the question about it
    flow: list[tuple[str, int]]
    findings: list[Finding]
    time: Array | None = None  # of follow-up, if it is asked for and can be read

    @property
    def outcome_is_guessed(self) -> bool:
        return self.as_read.severity == "error"

    def with_patients(self, patient: Array, dataset: DatasetConfig) -> Self:
        """With the outcome read again, now that a value's patients can be counted."""
        outcome, y, as_read = read_outcome(self.table, dataset, patient=patient)
        return replace(self, outcome=outcome, y=y, as_read=as_read)


def select_rows(table: Table, dataset: DatasetConfig) -> Selection:
    """Apply `dataset.where`, join a patient's rows if they must be, and leave out rows without an outcome."""
    findings = list(table.findings)
    flow = [("Rows in the file", len(table))]
    rows = np.arange(len(table))
    if dataset.blank_id == "above":
        table = fill_down(table, _patient_number(table, dataset, "blank_id=above"))

    for name, levels in dataset.where.items():
        inside = matches(table, table.require(name, "dataset.where"), levels)
        if not inside.any():
            raise UserError(f"dataset.where leaves no rows: '{name}' is never {listing(levels)}.")
        flow.append((f"Left out: {name} is not {' or '.join(levels)}", int((~inside).sum())))
        table = table.take(inside)
        rows = rows[inside]

    outcome, y, as_read = read_outcome(table, dataset)

    key = None
    if dataset.join_rows:
        key = _patient_number(table, dataset, "join_rows")
    elif question := find_split_rows(table, dataset, y >= 0):
        findings.append(question)
        key = question.column  # joined on trial, so that the other questions can be asked
    if key:
        table, standing, joined = join_rows(table, dataset, key, outcome_columns(table, dataset), y)
        findings += [finding for finding in joined if dataset.join_rows or finding.severity == "error"]
        flow.append(("Joined with another row of the patient", len(rows) - len(standing)))
        rows = rows[standing]
        y = y[standing]

    known = y >= 0
    if unknown := int((~known).sum()):
        flow.append(("Left out: no outcome", unknown))
        line = table.lines[~known][0]
        message = f"Left out {counted(unknown, 'row')} without an outcome, the first on line {line}."
        findings.append(Finding("outcome_missing", "warning", outcome.column, message))
        table = table.take(known)
    selection = Selection(table, rows[known], outcome, y[known], as_read, flow, findings)
    return _with_time(selection, dataset) if dataset.time else selection


def _with_time(selection: Selection, dataset: DatasetConfig) -> Selection:
    table = selection.table
    try:
        time = read_time(table, dataset)
    except Stop as stopped:
        return replace(selection, findings=[*selection.findings, *stopped.findings])
    known = ~np.isnan(time)
    if known.all():
        return replace(selection, time=time)
    finding = about_blank_times(table, dataset, ~known, selection.y)
    if not known.any():
        raise Stop([*selection.findings, finding._replace(severity="error")])
    return replace(
        selection,
        table=table.take(known),
        rows=selection.rows[known],
        y=selection.y[known],
        time=time[known],
        flow=[*selection.flow, ("Left out: no time of follow-up", int((~known).sum()))],
        findings=[*selection.findings, finding],
    )


def _patient_number(table: Table, dataset: DatasetConfig, wanted_by: str) -> str:
    if not dataset.patient_id:
        raise UserError(f"dataset.{wanted_by} needs the patient number: set dataset.patient_id=COLUMN.")
    return table.require(dataset.patient_id, "dataset.patient_id")
