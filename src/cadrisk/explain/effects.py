"""Partial dependence, individual conditional expectation and accumulated local effects."""

from collections.abc import Callable

import numpy as np

from cadrisk.arrays import Array
from cadrisk.columns.column import Column

# Takes altered copies of the patients, (copies, patients, columns), and gives (copies, patients) risks.
Risk = Callable[[Array], Array]


def grid(column: Column, values: Array, points: int = 20) -> Array:
    """The levels, the few distinct values, or even steps from the 5th to the 95th percentile."""
    known = values[~np.isnan(values)]
    distinct = np.unique(known)
    if column.levels or len(distinct) < points:
        return distinct
    return np.linspace(np.quantile(known, 0.05), np.quantile(known, 0.95), points)


def with_values(X: Array, at: int, values: Array) -> Array:
    """A copy of X for each row of `values`, which goes into column `at`."""
    variants = np.repeat(X[None], len(values), axis=0)
    variants[:, :, at] = values.reshape(len(values), -1)
    return variants


def ice(risk: Risk, X: Array, at: int, points: Array) -> Array:
    """Each patient's risk at each point, in one batch. Its mean over patients is the partial dependence."""
    return risk(with_values(X, at, points))


def ale(risk: Risk, X: Array, at: int, categorical: bool, bins: int = 10) -> tuple[Array, Array]:
    """Points, and the centred effect at each. A patient moves only between the two nearest points."""
    values = X[:, at]
    known = ~np.isnan(values)
    points = np.unique(values[known])
    if not categorical and len(points) > bins + 1:
        points = np.unique(
            np.quantile(values[known], np.linspace(0.01, 0.99, bins + 1), method="inverted_cdf")
        )
    if len(points) < 2:
        return points, np.zeros(len(points))
    # A patient exactly on a point informs the steps on both sides of it.
    steps = np.array([np.searchsorted(points, values, side) for side in ("left", "right")]).clip(
        1, len(points) - 1
    )
    risks = risk(with_values(X, at, points[np.vstack([steps, steps - 1])]))
    step, change = steps[:, known].ravel() - 1, (risks[:2] - risks[2:])[:, known].ravel()
    mean_change = np.bincount(step, change, len(points) - 1) / np.bincount(step, None, len(points) - 1).clip(
        1
    )
    effect = np.r_[0, np.cumsum(mean_change)]
    return points, effect - np.interp(values[known], points, effect).mean()
