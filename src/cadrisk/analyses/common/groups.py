"""Dividing a cohort by a column, and measuring a model within each part."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from cadrisk.analyses.common.section import intervals
from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.columns.column import Column
from cadrisk.columns.describe import as_numbers, describe
from cadrisk.config.column import ColumnConfig
from cadrisk.errors import UserError
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.privacy import blurred
from cadrisk.reading.text import words
from cadrisk.stats.bootstrap import Estimates
from cadrisk.stats.sample import Predicted

SMALL = 10  # patients in a class
MOST_GROUPS = 30
_MOST_VALUES_AS_GROUPS = 5  # a number with more is cut into bands
_USUAL = {
    "sex": re.compile(r"(patient )?(sex|gender|male|female)( .*)?"),
    "age": re.compile(r"(patient )?age( .*)?"),
}


def usual_column(cohort: Cohort, kind: str) -> str | None:
    """The name of the predictor that holds `sex` or `age`, if one is plainly called so."""
    for column in cohort.columns:
        if _USUAL[kind].fullmatch(words(column.name)) and len(column.levels) <= MOST_GROUPS:
            return column.name
    return None


def groups_by(
    cohort: Cohort, name: str, cuts: Sequence[float], wanted_by: str
) -> tuple[str, dict[str, Array]]:
    """Any column's label, and a mask for each of its levels or bands."""
    column, values = _column(cohort, name, wanted_by)
    if not column.levels and not cuts:
        values = blurred(values)
    distinct = np.unique(values[~np.isnan(values)])
    if column.levels and len(distinct) > MOST_GROUPS:
        raise UserError(
            f"{wanted_by}: '{name}' has {len(distinct)} levels. Choose one with at most {MOST_GROUPS}."
        )
    if column.levels or not len(distinct) or (len(distinct) <= _MOST_VALUES_AS_GROUPS and not cuts):
        groups = {column.show(value): values == value for value in distinct}
    else:
        groups = _bands(values, cuts)
    groups["missing"] = np.isnan(values)
    return column.label, {label: mask for label, mask in groups.items() if mask.any()}


def _column(cohort: Cohort, name: str, wanted_by: str) -> tuple[Column, Array]:
    """A predictor, or any other column of the file."""
    table = cohort.table
    for column, values in zip(cohort.columns, cohort.X.T, strict=True):
        if name == column.name or (table.find(name) and table.find(name) == table.find(column.name)):
            return column, values
    name = table.require(name, wanted_by)
    column, values, _ = describe(table, name, ColumnConfig(), as_numbers(table, name), patient=cohort.patient)
    return column, values


def _bands(values: Array, cuts: Sequence[float]) -> dict[str, Array]:
    """At the `cuts` that fall among the values, or else in thirds."""
    known = values[~np.isnan(values)]
    edges = [cut for cut in sorted(cuts) if known.min() <= cut < known.max()]
    edges = edges or np.unique(np.quantile(blurred(known), [1 / 3, 2 / 3], method="lower")).tolist()
    bands = {f"≤ {edges[0]:g}": values <= edges[0]}
    for low, high in pairwise(edges):
        bands[f"> {low:g} to {high:g}"] = (values > low) & (values <= high)
    bands[f"> {edges[-1]:g}"] = values > edges[-1]
    return bands


def measure_within(
    evaluation: Evaluation, mask: Array, metrics: Sequence[str], repeats: Sequence[Predicted]
) -> tuple[dict[str, Any], Estimates | None]:
    """Some predictions in one group: a table's row, and the estimates behind it if any patient was tested."""
    tested = evaluation.tested[mask[evaluation.tested]]
    if not len(tested):
        blank = intervals(metrics, np.full((len(metrics), 3), np.nan))
        return {"rows": 0, "events": 0, **blank, "note": "none tested"}, None
    without, events = evaluation.observed.counts(tested)
    estimates = evaluation.measure(metrics, repeats, within=mask)
    row = {"rows": len(tested), "events": events, **intervals(metrics, estimates.table)}
    return row | {"note": _note(min(without, events))}, estimates


def _note(rarer: int) -> str:
    if not rarer:
        return "one class only"
    return f"small: under {SMALL} in a class" if rarer < SMALL else ""
