"""Partial dependence, individual conditional expectation and accumulated local effects."""

from collections.abc import Callable

import numpy as np

from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.privacy import blurred

# Takes altered copies of the patients, (copies, patients, columns), and gives (copies, patients) risks.
Risk = Callable[[Array], Array]

_GRID_POINTS = 20
_BINS = 10


def grid(column: Column, values: Array) -> Array:
    """The levels, the few distinct values, or even steps from the 5th to the 95th percentile."""
    known = values[~np.isnan(values)]
    if column.levels:
        return np.unique(known)
    known = blurred(known)
    if len(distinct := np.unique(known)) < _GRID_POINTS:
        return distinct
    return np.linspace(np.quantile(known, 0.05), np.quantile(known, 0.95), _GRID_POINTS)


def with_values(X: Array, position: int, values: Array) -> Array:
    """A copy of X for each row of `values`, which goes into one column."""
    variants = np.repeat(X[None], len(values), axis=0)
    variants[:, :, position] = values.reshape(len(values), -1)
    return variants


def ice(risk: Risk, X: Array, position: int, points: Array) -> Array:
    """Each patient's risk at each point, in one batch. Its mean over patients is the partial dependence."""
    return risk(with_values(X, position, points))


def ale(risk: Risk, X: Array, position: int, *, categorical: bool) -> tuple[Array, Array]:
    """Points, and the centred effect at each. A patient moves only between the two nearest points."""
    values = X[:, position]
    known = ~np.isnan(values)
    points = np.unique(values[known]) if categorical else _bin_edges(blurred(values[known]))
    bins = len(points) - 1
    if bins < 1:
        return points, np.zeros(len(points))
    # A patient exactly on a point informs the bins on both sides of it.
    upper = np.array([np.searchsorted(points, values, side) for side in ("left", "right")]).clip(1, bins)
    risks = risk(with_values(X, position, points[np.vstack([upper, upper - 1])]))
    change = (risks[:2] - risks[2:])[:, known].ravel()
    in_bin = upper[:, known].ravel() - 1
    mean_change = np.bincount(in_bin, change, bins) / np.bincount(in_bin, minlength=bins).clip(1)
    effect = np.r_[0, np.cumsum(mean_change)]
    return points, effect - np.interp(values[known], points, effect).mean()


def _bin_edges(values: Array) -> Array:
    if len(distinct := np.unique(values)) <= _BINS + 1:
        return distinct
    return np.unique(np.quantile(values, np.linspace(0.01, 0.99, _BINS + 1), method="inverted_cdf"))
