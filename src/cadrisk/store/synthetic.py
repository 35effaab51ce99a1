"""Rows of no patient, with roughly the cohort's distribution in each column."""

import numpy as np

from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.privacy import blurred

ROWS = 64
_JITTER = 0.05  # in standard deviations


def synthetic_rows(X: Array, columns: tuple[Column, ...]) -> Array:
    """Each column's quantiles, shuffled apart from the others'. Numbers are blurred, and then jittered."""
    random = np.random.default_rng(0)
    ranks = ((np.arange(ROWS) + 0.5) / ROWS * len(X)).astype(int)
    rows = np.empty((ROWS, len(columns)))
    for position, (column, values) in enumerate(zip(columns, X.T, strict=True)):
        if column.levels or np.isnan(values).all():
            rows[:, position] = np.sort(values)[ranks]
        else:
            values = blurred(values)
            spread = np.nanstd(values) or np.nanmean(np.abs(values))
            rows[:, position] = np.sort(values)[ranks] + random.normal(0, _JITTER * spread, ROWS)
    return random.permuted(rows, axis=0)
