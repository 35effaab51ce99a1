"""What became of one run's rows and cells in another run."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.reading.table import column_key
from cadrisk.store.cells import Cells
from cadrisk.store.matching import match_rows
from cadrisk.store.predictions import StoredPredictions

# Two tables are versions of one if they share this much of the smaller one's rows.
_MOSTLY = 0.5
# Without digests, rows with one number are taken for one patient if this share have the same outcome,
_SAME_OUTCOMES = 0.95
# and their risks correlate this much among patients with the same outcome, which strangers' do not.
_ALIKE_RISKS = 0.5


@dataclass(frozen=True)
class Changes:
    """`earlier` and `later` are the shared rows, as each run's file numbers them."""

    earlier: Array
    later: Array
    removed: int
    added: int
    cells: dict[str, int] | None  # how many changed in each column that has any; None if that is unknown
    columns_removed: list[str] = field(default_factory=list)
    columns_added: list[str] = field(default_factory=list)

    @property
    def is_reordered(self) -> bool:
        return bool((np.diff(self.earlier) < 0).any())

    @property
    def is_same_table(self) -> bool:
        counts = (self.removed, self.added, self.columns_removed, self.columns_added)
        return self.cells == {} and not any(counts) and not self.is_reordered


def find_changes(before: StoredPredictions, after: StoredPredictions) -> Changes | None:
    """None if the two runs are not known to be about the same patients."""
    if before.cells and after.cells:
        changes = _by_cells(before, after, before.cells, after.cells)
    else:
        changes = _by_row_numbers(before, after)
    if changes is None or len(changes.later) < _MOSTLY * min(len(before.rows), len(after.rows)):
        return None
    return changes


def _by_cells(before: StoredPredictions, after: StoredPredictions, old: Cells, new: Cells) -> Changes | None:
    old_keys = {column_key(name): position for position, name in enumerate(old.columns)}
    new_keys = {column_key(name): position for position, name in enumerate(new.columns)}
    shared = [key for key in new_keys if key in old_keys]
    if len(shared) <= _MOSTLY * min(len(old_keys), len(new_keys)):
        return _by_row_numbers(before, after)
    old_digests = old.digests[:, [old_keys[key] for key in shared]]
    new_digests = new.digests[:, [new_keys[key] for key in shared]]
    patient_id = column_key(after.run.manifest["config"]["dataset"]["patient_id"] or "")
    identifier = shared.index(patient_id) if patient_id in shared else None
    earlier, later = match_rows(old_digests, new_digests, identifier=identifier)
    counts = (old_digests[earlier] != new_digests[later]).sum(axis=0)
    return Changes(
        earlier=before.rows[earlier],
        later=after.rows[later],
        removed=len(before.rows) - len(earlier),
        added=len(after.rows) - len(later),
        cells={new.columns[new_keys[key]]: int(n) for key, n in zip(shared, counts, strict=True) if n},
        columns_removed=[old.columns[position] for key, position in old_keys.items() if key not in new_keys],
        columns_added=[new.columns[position] for key, position in new_keys.items() if key not in old_keys],
    )


def _by_row_numbers(before: StoredPredictions, after: StoredPredictions) -> Changes | None:
    """All that can be told without digests: a table whose rows kept their places."""
    rows = np.intersect1d(before.rows, after.rows)
    old = before.run.manifest["data"]
    new = after.run.manifest["data"]
    is_same = old["digest"] == new["digest"] or old["cells"] == new["cells"]
    if not (is_same or _look_alike(before, after)):
        return None
    removed = len(before.rows) - len(rows)
    added = len(after.rows) - len(rows)
    return Changes(rows, rows, removed, added, cells={} if is_same else None)


def _look_alike(before: StoredPredictions, after: StoredPredictions) -> bool:
    both = before.by_row(before.first).join(after.by_row(after.first).add_suffix("_after"), how="inner")
    if both.empty or (both["outcome"] == both["outcome_after"]).mean() < _SAME_OUTCOMES:
        return False
    risks: pd.DataFrame = both[["risk", "risk_after"]]
    within_outcome = risks - risks.groupby(both["outcome"]).transform("mean")
    return bool(within_outcome.corr().iloc[0, 1] > _ALIKE_RISKS)
