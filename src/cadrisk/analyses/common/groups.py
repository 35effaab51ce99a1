"""Dividing a cohort by a column, and measuring a model within each part."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from cadrisk.analyses.common.section import interval
from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.columns.describe import as_numbers, describe
from cadrisk.config.column import ColumnConfig
from cadrisk.errors import UserError
from cadrisk.evaluation.evaluation import Evaluation
from cadrisk.stats.bootstrap import Estimates

SMALL = 10
MOST_GROUPS = 30


def groups_by(
    cohort: Cohort, name: str, cuts: Sequence[float], wanted_by: str
) -> tuple[str, dict[str, Array]]:
    """Any column's label, and a mask for each of its levels or bands."""
    name = cohort.table.require(name, wanted_by)
    for column, values in zip(cohort.columns, cohort.X.T, strict=True):  # noqa: B007
        if cohort.table.find(column.name) == name:
            break
    else:
        column, values, _ = describe(cohort.table, name, ColumnConfig(), as_numbers(cohort.table, name))
    known = values[~np.isnan(values)]
    distinct = np.unique(known)
    if column.levels and len(distinct) > MOST_GROUPS:
        raise UserError(
            f"{wanted_by}: '{name}' has {len(distinct)} levels. Choose one with at most {MOST_GROUPS}."
        )
    if column.levels or (len(distinct) <= 5 and not cuts):
        groups = {column.show(value): values == value for value in distinct}
    else:
        inside = [cut for cut in sorted(cuts) if known.min() <= cut < known.max()]
        edges = inside or np.unique(np.quantile(known, [1 / 3, 2 / 3], method="lower")).tolist()
        groups = {f"≤ {edges[0]:g}": values <= edges[0]}
        groups |= {
            f"> {low:g} to {high:g}": (values > low) & (values <= high) for low, high in pairwise(edges)
        }
        groups[f"> {edges[-1]:g}"] = values > edges[-1]
    groups["missing"] = np.isnan(values)
    return column.label, {label: mask for label, mask in groups.items() if mask.any()}


def measure_within(
    evaluation: Evaluation, mask: Array, metrics: Sequence[str]
) -> tuple[dict[str, Any], Estimates | None]:
    """The first model in one group: a table's row, and the estimates behind it if any patient was tested."""
    tested = evaluation.tested[mask[evaluation.tested]]
    events = int((evaluation.cohort.y[tested] > 0).sum())
    row: dict[str, Any] = {"rows": len(tested), "events": events}
    found = None
    if len(tested):
        repeats = evaluation.predictions[evaluation.primary]
        found = evaluation.measure(metrics, repeats, mask)
    for at, metric in enumerate(metrics):
        row |= interval(metric, found.table[at] if found else [np.nan] * 3)
    return row | {"note": _note(len(tested), events)}, found


def _note(rows: int, events: int) -> str:
    if not rows:
        return "none tested"
    if events in (0, rows):
        return "one class only"
    return f"small: under {SMALL} in a class" if min(events, rows - events) < SMALL else ""
