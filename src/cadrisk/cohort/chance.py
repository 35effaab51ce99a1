"""Telling the rows that match because they are one patient from those that match by chance."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from cadrisk.arrays import Array

# Of the matches that are believed, chance may explain this share at most.
BY_CHANCE = 0.05
# Fewer believed matches than this say nothing about the rest of the table.
_MANY = 20
# Decoys are made from each of this many columns, so that one derived from the others does no harm.
_DECOY_COLUMNS = 4
# A small table is shuffled several times, until each column has given about this many cells of decoys.
_DECOY_CELLS = 100_000
_MOST_SHUFFLES = 10
# Less than one pair of rows in a whole table is too little to measure chance by.
_FEWEST_DECOY_MATCHES = 2


def chance_of_match(X: Array, strangers: int) -> Array:
    """How many of some strangers would share each row, if the columns were independent."""
    return strangers * np.exp(sum(_log_shares(values) for values in X.T))


def beyond_chance(X: Array, matched: Array, is_known: Callable[[Array], Array], known: int) -> Array:
    """The matches to believe: those of the rarest rows, as far as chance cannot explain their number.

    Args:
        X: the rows' predictors.
        matched: which of the rows equal a known row.
        is_known: says the same of any other rows.
        known: how many rows are known.
    """
    if not matched.any():
        return matched
    chance = chance_of_match(X, known)
    limits = np.sort(chance[matched])
    observed = np.searchsorted(limits, limits, side="right")
    expected = _sum_up_to(limits, chance, -np.expm1(-chance))
    for column in _most_varied(X):
        expected = np.maximum(expected, _decoy_matches(X, column, chance, is_known, limits))

    believed = np.flatnonzero(expected <= BY_CHANCE * observed)
    if not len(believed):
        return np.zeros(len(X), bool)
    rare = chance <= limits[believed[-1]]
    if matched[rare].sum() >= _MANY and matched[rare].mean() > 0.5:
        return matched  # most rare rows are known, so a common row that matches is likely to be known too
    return matched & rare


def _log_shares(values: Array) -> Array:
    positions = pd.factorize(values, use_na_sentinel=False)[0]
    return np.log(np.bincount(positions)[positions] / len(values))


def _most_varied(X: Array) -> list[int]:
    commonness = np.array([_log_shares(values).mean() for values in X.T])
    return [column for column in np.argsort(commonness)[:_DECOY_COLUMNS] if commonness[column] < 0]


def _sum_up_to(limits: Array, chance: Array, weights: Array) -> Array:
    """For each limit, the total weight of the rows whose chance is no larger."""
    order = np.argsort(chance)
    totals = np.cumsum(np.r_[0, weights[order]])
    return totals[np.searchsorted(chance[order], limits * (1 + 1e-9), side="right")]


def _decoy_matches(
    X: Array, column: int, chance: Array, is_known: Callable[[Array], Array], limits: Array
) -> Array:
    """How many matches strangers make up to each limit. Real columns are correlated, so this is measured.

    A decoy is a row with another row's value in one column: like a patient, but nobody's copy.
    """
    shuffles = np.clip(_DECOY_CELLS // X.size, 1, _MOST_SHUFFLES)
    rows = np.tile(np.arange(len(X)), shuffles)
    donors = np.random.default_rng(column).permutation(rows)
    positions = pd.factorize(X[:, column], use_na_sentinel=False)[0]
    changed = positions[rows] != positions[donors]
    rows = rows[changed]
    donors = donors[changed]

    decoys = X[rows]
    decoys[:, column] = X[donors, column]
    log_shares = _log_shares(X[:, column])
    decoy_chance = chance[rows] * np.exp(log_shares[donors] - log_shares[rows])
    matches = is_known(decoys) / shuffles
    if matches.sum() < _FEWEST_DECOY_MATCHES:
        return np.zeros(len(limits))
    return _sum_up_to(limits, decoy_chance, matches)
