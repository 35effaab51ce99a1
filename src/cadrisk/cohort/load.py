"""The way from a dataset's settings to a checked cohort."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.cohort.afterwards import check_times
from cadrisk.cohort.cohort import Cohort
from cadrisk.cohort.evidence import read_values
from cadrisk.cohort.identifiers import find_patient_numbers
from cadrisk.cohort.known import check_against_uci
from cadrisk.cohort.leaks import check_leaks
from cadrisk.cohort.outcome import Outcome, outcome_columns
from cadrisk.cohort.patients import link_rows
from cadrisk.cohort.questions import in_one_round
from cadrisk.cohort.rows import Selection, select_rows
from cadrisk.cohort.times import (
    Times,
    check_follow_up,
    check_horizon,
    check_visits,
    follow_up_columns,
    read_status,
    with_horizon,
)
from cadrisk.columns.column import Column
from cadrisk.columns.sort import site_names, sort_columns, told_apart
from cadrisk.config.dataset import DatasetConfig
from cadrisk.errors import UserError
from cadrisk.findings import Finding, Stop
from cadrisk.reading.dataset import open_dataset
from cadrisk.reading.dates import read_dates
from cadrisk.reading.table import Table


def load_cohort(
    dataset: DatasetConfig, frame: pd.DataFrame | None = None, *, date_column: str | None = None
) -> Cohort:
    """The cohort that the settings name, or that `frame` holds. Raises `Stop` with every open question."""
    return unless_stopped(interpret(open_dataset(dataset, frame), dataset, date_column=date_column))


def unless_stopped(cohort: Cohort) -> Cohort:
    _stop_for_questions(list(cohort.findings))
    return cohort


def interpret(
    table: Table,
    dataset: DatasetConfig,
    fixed: tuple[Column, ...] | None = None,
    *,
    date_column: str | None = None,
    withheld: Collection[str] = (),
    is_learned_from: bool = True,
) -> Cohort:
    """Make a cohort of a table. Its findings hold the open questions; without predictors, a `Stop` does.

    Args:
        table: the cells.
        dataset: what the user says about them.
        fixed: a saved model's predictors. No other column is then used.
        date_column: the dates of a validation in time, which are no predictor.
        withheld: columns that are neither predictors nor checked, as they hold someone else's risks.
        is_learned_from: whether any model is fitted. If none is, a predictor cannot leak.
    """
    selection = select_rows(table, dataset)
    table = selection.table
    findings = list(selection.findings)
    spent = {*outcome_columns(table, dataset), *follow_up_columns(table, dataset), *withheld}
    if date_column:
        date_column = table.require(date_column, "validation.date")
        spent.add(date_column)
        findings += _date_questions(table, date_column)

    notes: list[Finding] = []
    predictors, roles = sort_columns(table, dataset, spent, fixed, notes)
    if date_column:
        roles[date_column] = "date"
    certain = [*dataset.confirm, *withheld, *(column.name for column in fixed or ())]
    can_leak = fixed is None and is_learned_from
    identifiers, settled, unmasked = _examine_values(
        selection, dataset, predictors, roles, certain, can_leak=can_leak
    )
    findings += unmasked

    predictors = {column: cells for column, cells in predictors.items() if column.name not in settled}
    X = _matrix(predictors, selection, findings + notes)
    patient, linked = link_rows(table, identifiers, X, plain_folds=dataset.plain_folds)
    if settled or patient.max() + 1 < len(table):
        notes = []  # a level is rare if few patients have it, in however many rows
        predictors, roles = sort_columns(table, dataset, spent | settled, fixed, notes, patient=patient)
        X = _matrix(predictors, selection, findings + notes)
    selection = selection.with_patients(patient, dataset)
    outcome, times, about_time = _follow_up(selection, dataset)
    if times:
        about_time += check_visits(times, patient, X, dataset)
    findings = [selection.as_read, *about_time, *findings, *notes, *linked]

    columns = told_apart(list(predictors))
    if not (dataset.shipped or dataset.download or selection.outcome_is_guessed):
        X, recognised = check_against_uci(columns, X, selection, dataset)
        findings += recognised
    if can_leak:
        findings += check_leaks(columns, X, selection, patient, dataset)

    centres = [name for name, role in roles.items() if role == "centre"]
    return Cohort(
        title=dataset.title or table.source,
        columns=columns,
        outcome=outcome,
        X=X,
        y=times.event_by(outcome.horizon) if times else selection.y,
        rows=selection.rows,
        patient=patient,
        site=site_names(table, centres[0], dataset, patient=patient) if centres else None,
        table=table,
        flow=tuple(selection.flow),
        findings=in_one_round(findings),
        times=times,
    )


def _follow_up(selection: Selection, dataset: DatasetConfig) -> tuple[Outcome, Times | None, list[Finding]]:
    """The outcome within its horizon, the times, and the findings about them."""
    if selection.time is None:
        return selection.outcome, None, []
    outcome = with_horizon(selection.outcome, selection.table, dataset)
    times = Times(selection.time, read_status(selection.table, dataset, outcome, selection.y))
    if selection.outcome_is_guessed:
        return outcome, times, [] if outcome.horizon else check_horizon(times, outcome)
    return outcome, times, check_follow_up(times, outcome, dataset)


def _stop_for_questions(findings: list[Finding]) -> None:
    if any(finding.severity == "error" for finding in findings):
        raise Stop(findings)


def _date_questions(table: Table, name: str) -> list[Finding]:
    try:
        read_dates(table, name)
    except Stop as stopped:
        return list(stopped.findings)
    return []


def _examine_values(
    selection: Selection,
    dataset: DatasetConfig,
    predictors: dict[Column, Array],
    roles: dict[str, str],
    certain: list[str],
    *,
    can_leak: bool,
) -> tuple[list[str], set[str], list[Finding]]:
    """The patient numbers, the columns that turn out to be no predictors, and the findings.

    The `certain` columns are known to be neither a patient number nor a time.
    """
    table = selection.table
    values = read_values(
        table, predictors, [*outcome_columns(table, dataset), *follow_up_columns(table, dataset)]
    )
    kept = {table.find(name) or name for name in certain}

    identifiers, about_patients = find_patient_numbers(selection, dataset, values, roles, kept)
    settled = {finding.column for finding in about_patients}
    explained = kept | settled
    unexplained = {name: column for name, column in values.items() if name not in explained}
    afterwards, about_time = check_times(selection, dataset, unexplained, roles, can_leak=can_leak)
    return identifiers, settled | afterwards, about_patients + about_time


def _matrix(predictors: dict[Column, Array], selection: Selection, findings: list[Finding]) -> Array:
    if not predictors:
        _stop_for_questions([selection.as_read, *findings] if selection.outcome_is_guessed else findings)
        raise UserError(f"{selection.table.source} has no column that can be a predictor.")
    return np.column_stack(list(predictors.values()))
