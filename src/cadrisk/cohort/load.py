"""The way from a dataset's config to a checked cohort."""

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.cohort.known import check_against_uci
from cadrisk.cohort.leaks import find_leaks
from cadrisk.cohort.outcome import matches, read_outcome
from cadrisk.cohort.patients import link_rows
from cadrisk.columns.column import Column
from cadrisk.columns.roles import identifies_patients
from cadrisk.columns.sort import site_names, sort_columns, told_apart
from cadrisk.config.dataset import DatasetConfig
from cadrisk.errors import UserError, counted, listing
from cadrisk.findings import Finding, Stop, override
from cadrisk.reading.dataset import open_dataset
from cadrisk.reading.table import Table


def load_cohort(
    dataset: DatasetConfig, frame: pd.DataFrame | None = None, *, date_column: str | None = None
) -> Cohort:
    return unless_stopped(interpret(open_dataset(dataset, frame), dataset, date_column=date_column))


def unless_stopped(cohort: Cohort) -> Cohort:
    if any(finding.severity == "error" for finding in cohort.findings):
        raise Stop(cohort.findings)
    return cohort


def interpret(
    table: Table,
    dataset: DatasetConfig,
    fixed: tuple[Column, ...] | None = None,
    *,
    date_column: str | None = None,
) -> Cohort:
    """Make a cohort of a table. A saved model brings its own, `fixed`, predictors."""
    findings = list(table.findings)
    flow, rows = [("Rows in the file", len(table))], np.arange(len(table))
    for name, levels in dataset.where.items():
        inside = matches(table, table.require(name, "dataset.where"), levels)
        flow.append((f"Left out: {name} is not {' or '.join(levels)}", int((~inside).sum())))
        table, rows = table.take(inside), rows[inside]
    outcome, y, as_read = read_outcome(table, dataset)
    if as_read.severity == "error":
        raise Stop([as_read])
    findings.append(as_read)
    if unknown := int((y < 0).sum()):
        flow.append(("Left out: no outcome", unknown))
        message = f"Left out {counted(unknown, 'row')} without an outcome, the first on line "
        findings.append(
            Finding("outcome_missing", "warning", outcome.column, f"{message}{table.lines[y < 0][0]}.")
        )
        table, rows, y = table.take(y >= 0), rows[y >= 0], y[y >= 0]

    spent = {outcome.column, *(dataset.count.columns if dataset.count else ())}
    if date_column:
        spent.add(table.require(date_column, "validation.date"))
    described, roles = sort_columns(table, dataset, spent, fixed, findings)
    if not described:
        raise UserError(f"{table.source} has no column that can be a predictor.")
    columns, X = told_apart(list(described)), np.column_stack(list(described.values()))
    identifiers = [
        name for name, found in roles.items() if found == "identifier" and identifies_patients(name)
    ]
    if dataset.patient_id:
        identifiers = [table.require(dataset.patient_id, "dataset.patient_id")]
    patient, linked = link_rows(table, identifiers, X, plain_folds=dataset.plain_folds)
    findings += linked
    if not (dataset.shipped or dataset.download):
        X, recognised = check_against_uci(columns, X, outcome, y, dataset)
        findings += recognised
    if fixed is None:
        findings += _leak_findings(columns, X, y, patient, dataset, table)
    site = next((site_names(table, name, dataset) for name in roles if roles[name] == "centre"), None)
    title = dataset.title or table.source
    return Cohort(title, columns, outcome, X, y, rows, patient, site, table, tuple(flow), tuple(findings))


def _leak_findings(
    columns: tuple[Column, ...], X: Array, y: Array, patient: Array, dataset: DatasetConfig, table: Table
) -> list[Finding]:
    once = np.unique(patient, return_index=True)[1]  # copies of a row would vouch for each other
    cuts = [find_leaks(columns, X[once], y[once] >= grade) for grade in range(1, y.max() + 1)]
    leaks = list(dict.fromkeys(name for names in cuts for name in names))
    confirmed = [table.find(name) for name in dataset.confirm]
    if open_leaks := [name for name in leaks if name not in confirmed]:
        message = (
            f"The outcome is all but reproduced by {listing(open_leaks)}. "
            "A column that is part of the diagnosis, "
            f"or recorded after it, must go: {override('dataset.drop', [*dataset.drop, *open_leaks])}. If it "
            "is really known beforehand, say so: "
            f"{override('dataset.confirm', [*dataset.confirm, *open_leaks])}"
        )
        return [Finding("outcome_leak", "error", ", ".join(open_leaks), message)]
    message = f"The outcome is all but reproduced by {listing(leaks)}, confirmed as known beforehand."
    return [Finding("outcome_leak", "warning", ", ".join(leaks), message)] if leaks else []
