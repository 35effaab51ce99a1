"""Restricted cubic splines, which are straight beyond their outer knots."""

import numpy as np

from cadrisk.arrays import Array


def spline_knots(x: Array) -> Array:
    """Harrell's four quantiles."""
    return np.unique(np.quantile(x, np.linspace(0.05, 0.95, 4)))


def spline_terms(x: Array, knots: Array) -> Array:
    """The curved terms, one for each knot but the last two."""
    if len(knots) < 3:
        return np.empty((len(x), 0))
    cubes = np.maximum(x[:, None] - knots, 0) ** 3
    inner = knots[:-2]
    before_last, last = knots[-2:]
    tail = (cubes[:, [-1]] * (before_last - inner) - cubes[:, [-2]] * (last - inner)) / (last - before_last)
    return (cubes[:, :-2] + tail) / (last - knots[0]) ** 2
