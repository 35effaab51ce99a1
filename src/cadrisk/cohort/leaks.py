"""Finding one to three columns that all but reproduce the outcome.

The search only ever stops a run. It selects nothing, so looking at every row leaks nothing.
"""

from itertools import combinations

import numpy as np

from cadrisk.arrays import Array, sample_rows
from cadrisk.columns.column import Column

# A leak makes at most this share of the mistakes that always guessing the commoner class makes.
TOLERANCE = 0.1
# Combinations are tried among this many of the columns that say most alone.
_POOL = {1: None, 2: 40, 3: 16}


def mistakes(cells: Array, y: Array) -> float:
    """Errors made by guessing each row from the other rows in its cell, relative to the rarer class."""
    sick = np.bincount(cells, y)[cells] - y
    well = np.bincount(cells)[cells] - 1 - sick
    guess = np.where(sick == well, y.mean() > 0.5, sick > well)
    return float((guess != y).sum() / max(1, min(y.sum(), len(y) - y.sum())))


def states(values: Array, y: Array, categorical: bool) -> Array:
    """A column in a few states: its levels, or the two sides of its best cut. Missing is a state too."""
    known = ~np.isnan(values)
    distinct, positions = np.unique(values[known], return_inverse=True)
    if not categorical and len(distinct) > 6:
        below, sick = np.cumsum(np.bincount(positions))[:-1], np.cumsum(np.bincount(positions, y[known]))[:-1]
        purity = sick**2 / below + (y[known].sum() - sick) ** 2 / (known.sum() - below)
        positions = (positions > np.argmax(purity)).astype(int)
    state = np.zeros(len(values), int)
    state[known] = positions + 1
    return state


def find_leaks(columns: tuple[Column, ...], X: Array, sick: Array) -> list[str]:
    """Every smallest set of columns that gives the outcome away, as one list of names."""
    rarer = max(min(sick.mean(), 1 - sick.mean()), 1e-3)
    rows = sample_rows(np.arange(len(X)), max(5000, int(200 / rarer)), 0)
    y = sick[rows].astype(int)
    state = [states(X[rows, at], y, bool(column.levels)) for at, column in enumerate(columns)]
    purity = [(np.bincount(s, y) ** 2 / np.bincount(s).clip(1)).sum() for s in state]
    ranked = np.argsort(purity)[::-1].tolist()
    leaks: set[int] = set()
    for size, pool in _POOL.items():
        if min(y.sum(), len(y) - y.sum()) < 8 * size:
            break  # so few patients are told apart by chance
        scored = {}
        for chosen in combinations([at for at in ranked if at not in leaks][:pool], size):
            cells = np.ravel_multi_index([state[at] for at in chosen], [state[at].max() + 1 for at in chosen])
            if (share := mistakes(cells, y)) <= TOLERANCE:
                scored[chosen] = share
        for chosen in sorted(scored, key=lambda chosen: scored[chosen]):
            leaks |= set() if leaks.intersection(chosen) else set(chosen)
    return [columns[at].name for at in sorted(leaks)]
