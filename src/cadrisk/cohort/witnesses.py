"""The columns that stay the same within groups of rows, as a patient's sex and height do over visits."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cadrisk.arrays import Array, ratio, sample_rows
from cadrisk.cohort.evidence import Values

# A witness differs within a group at most this much as between groups. Slips and birthdays happen.
_DRIFT = 0.1
# Neighbouring groups that differ less than this, relative to any two, are bands of one measurement.
_UNRELATED = 0.25
# Chance alone must have made this many pairs differ, in this many groups, for their agreement to count.
_FEWEST_PAIRS = 12
_FEWEST_GROUPS = 5
# Two witnesses that correlate more than this say the same thing.
_SAME_THING = 0.7
# So many pairs of rows are as good as all, and keep wide tables quick.
_PAIRS = 400
_RANKED_ROWS = 2000


@dataclass(frozen=True)
class Testimony:
    names: list[str]  # of the columns that stay the same
    independent: bool  # whether two of them are unrelated


class Witnesses:
    def __init__(self, values: dict[str, Values]) -> None:
        self.names = np.array(list(values), object)
        self.is_number = np.array([column.is_number for column in values.values()])
        self.levels = np.array([pd.Series(column.by_row).nunique() for column in values.values()])
        self.matrix = np.column_stack([_comparable(column) for column in values.values()])
        self.shuffled = np.random.default_rng(0).permutation(len(self.matrix))

        strangers = self.shuffled[:_RANKED_ROWS]
        gaps = self._gaps(strangers[:-1], strangers[1:])
        self.usual_gap = _mean(gaps)
        self.differing = _mean(np.sign(gaps))

    def of(self, groups: Array, *, ordered: bool) -> Testimony:
        """Which columns stay the same within groups, far beyond chance.

        Args:
            groups: each row's group, numbered from 0, or -1.
            ordered: whether the numbers follow a quantity. What merely rises with it is then no witness.
        """
        rows = self.shuffled[groups[self.shuffled] >= 0]
        rows = rows[np.argsort(groups[rows], kind="stable")]
        same = np.diff(groups[rows]) == 0
        # Each group gives its first pair before any gives a second, so that no large group decides alone.
        place = np.arange(len(rows)) - np.searchsorted(groups[rows], groups[rows])
        pairs = np.random.default_rng(0).permutation(np.flatnonzero(same))
        pairs = pairs[np.argsort(place[pairs], kind="stable")[:_PAIRS]]
        within = self._gaps(rows[pairs], rows[pairs + 1])

        between = self.usual_gap
        if ordered:
            borders = sample_rows(np.flatnonzero(~same), _PAIRS, 0)
            between = np.minimum(between, _mean(self._gaps(rows[borders], rows[borders + 1])))
        steady = (
            (_mean(within) <= _DRIFT * between)
            & (between >= _UNRELATED * self.usual_gap)
            & ((~np.isnan(within)).sum(axis=0) * self.differing >= _FEWEST_PAIRS)
            & ((place[pairs] == 0).sum() * self.differing >= _FEWEST_GROUPS)
            & (self.levels != groups.max() + 1)  # the grouping column itself, or the same in other words
        )
        return Testimony(self.names[steady].tolist(), self._any_unrelated(steady))

    def _gaps(self, rows: Array, others: Array) -> Array:
        """How far apart pairs of rows are: the squared difference in rank, or 1 for another text."""
        gaps = np.square(self.matrix[rows] - self.matrix[others])
        return np.where(self.is_number, gaps, np.sign(gaps))

    def _any_unrelated(self, chosen: Array) -> bool:
        if chosen.sum() < 2:
            return False
        correlations = pd.DataFrame(self.matrix[self.shuffled[:_PAIRS]][:, chosen]).corr()
        return bool((correlations.abs() < _SAME_THING).any(axis=None))


def _comparable(column: Values) -> Array:
    """Numbers as ranks, so that no outlier decides."""
    if not column.is_number:
        return column.by_row.astype(np.float32)
    missing = np.isnan(column.by_row)
    scale = np.sort(sample_rows(column.by_row[~missing], _RANKED_ROWS, 0))
    return np.where(missing, np.nan, np.searchsorted(scale, column.by_row)).astype(np.float32)


def _mean(gaps: Array) -> Array:
    return ratio(np.nansum(gaps, axis=0), (~np.isnan(gaps)).sum(axis=0))
