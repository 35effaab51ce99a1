"""Finding the same rows in two versions of a table, from the digests of their cells."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cadrisk.arrays import Array

Pairs = tuple[Array, Array]  # positions in the earlier table, and in the later one

# Rows that differ in several cells are paired only if chance would do as well in under 1 of this many tables.
_ODDS_AGAINST_CHANCE = 20
# If no more than this share of rows are equal, a column changed throughout, and they may be strangers.
_EQUAL_BY_CHANCE = 0.05
# Comparing each unpaired row with each other one may take this many comparisons of cells.
_MOST_COMPARISONS = 300_000_000
_MOST_PAIRS = 10_000_000


def match_rows(before: Array, after: Array, *, identifier: int | None = None) -> Pairs:
    """The rows that two tables share, in the later one's order.

    Args:
        before: Digests by row and column.
        after: The same columns of the later table.
        identifier: The column of patient numbers, if there is one.
    """
    matcher = _Matcher(before, after)
    matcher.pair_equal()
    matcher.pair_but_for_one_column()
    if identifier is not None:
        matcher.pair_by(identifier)
    matcher.pair_neighbours()
    matcher.pair_most_alike()
    later = np.flatnonzero(matcher.earlier >= 0)
    return matcher.earlier[later], later


class _Matcher:
    """Each step pairs some of the rows that are left, the surest step first."""

    def __init__(self, before: Array, after: Array) -> None:
        self.before = before
        self.after = after
        self.earlier = np.full(len(after), -1)  # for each later row
        # A row's key is a weighted sum, so that a column is taken out of it by subtracting.
        self._weights = np.frombuffer(np.random.default_rng(0).bytes(8 * before.shape[1]), np.uint64)
        self._keys = (before @ self._weights, after @ self._weights)

    def pair_equal(self) -> None:
        old, new = self._left()
        old, new = _with_equal_keys(old, self._keys[0][old], new, self._keys[1][new])
        if len(new) > _EQUAL_BY_CHANCE * min(len(self.before), len(self.after)):
            self._pair(old, new)

    def pair_but_for_one_column(self) -> None:
        """A column that was changed throughout goes first, before chance can take its rows."""
        columns = range(self.before.shape[1])
        for column in sorted(columns, key=lambda column: -len(self._equal_without(column)[0])):
            self._pair(*self._equal_without(column))

    def pair_by(self, column: int) -> None:
        old, new = self._left()
        old, new = _with_equal_keys(old, self.before[old, column], new, self.after[new, column])
        self._pair_if_alike(old, new, share=0.25)  # numbers that were dealt anew pair strangers

    def pair_neighbours(self) -> None:
        """A row that stands where it stood, counting from the last paired row above it."""
        old, new = self._left()
        paired = np.r_[-1, np.flatnonzero(self.earlier >= 0)]
        above = paired[np.searchsorted(paired, new) - 1]
        expected = np.where(above < 0, -1, self.earlier[above]) + new - above
        expected, first = np.unique(expected, return_index=True)
        is_free = np.isin(expected, old)
        self._pair_if_alike(expected[is_free], new[first][is_free], share=0.5)

    def pair_most_alike(self) -> None:
        old, new = self._left()
        pairs = len(old) * len(new)
        if not pairs or pairs > _MOST_PAIRS or pairs * self.before.shape[1] > _MOST_COMPARISONS:
            return
        evidence = np.zeros((len(old), len(new)), np.float32)
        for column, surprise in enumerate(self._surprises()):
            evidence += (self.before[old, column, None] == self.after[new, column]) * surprise[new]
        best = evidence.argmax(axis=0)
        positions = np.arange(len(new))
        is_mutual = evidence.argmax(axis=1)[best] == positions
        is_sure = is_mutual & (evidence[best, positions] > np.log(_ODDS_AGAINST_CHANCE * pairs))
        is_sure &= (self.before[old[best]] == self.after[new]).mean(axis=1) > 0.5
        self._pair(old[best[is_sure]], new[is_sure])

    def _surprises(self) -> Iterator[Array]:
        """For each column, minus the log of the share of later rows that have each row's cell."""
        for cells in self.after.T:
            positions = pd.factorize(cells)[0]
            yield -np.log(np.bincount(positions)[positions] / len(cells)).astype(np.float32)

    def _equal_without(self, column: int) -> Pairs:
        old, new = self._left()
        weight = self._weights[column]
        old_keys = self._keys[0][old] - weight * self.before[old, column]
        new_keys = self._keys[1][new] - weight * self.after[new, column]
        return _with_equal_keys(old, old_keys, new, new_keys)

    def _left(self) -> Pairs:
        is_taken = np.zeros(len(self.before), bool)
        is_taken[self.earlier[self.earlier >= 0]] = True
        return np.flatnonzero(~is_taken), np.flatnonzero(self.earlier < 0)

    def _pair(self, old: Array, new: Array) -> None:
        self.earlier[new] = old

    def _pair_if_alike(self, old: Array, new: Array, *, share: float) -> None:
        """Those that are equal in more than a `share` of what their cells tell about them."""
        surprises = np.column_stack([surprise[new] for surprise in self._surprises()])
        agreeing = ((self.before[old] == self.after[new]) * surprises).sum(axis=1)
        is_alike = agreeing > share * surprises.sum(axis=1)
        self._pair(old[is_alike], new[is_alike])


def _with_equal_keys(old: Array, old_keys: Array, new: Array, new_keys: Array) -> Pairs:
    """Rows that share a key are paired in their order."""

    def numbered(rows: Array, keys: Array, shared: Array) -> pd.DataFrame:
        frame = pd.DataFrame({"row": rows, "key": keys})[np.isin(keys, shared)]
        return frame.assign(turn=frame.groupby("key").cumcount())

    shared = np.intersect1d(old_keys, new_keys)
    if not len(shared):
        return old[:0], new[:0]
    both = numbered(old, old_keys, shared).merge(numbered(new, new_keys, shared), on=["key", "turn"])
    return both["row_x"].to_numpy(), both["row_y"].to_numpy()
