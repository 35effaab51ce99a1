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
    beyond = np.maximum(x - knots[:, None], 0)
    cubes = beyond * beyond * beyond  # a power takes several times as long
    inner = knots[:-2, None]
    before_last, last = knots[-2:]
    tail = (cubes[-1] * (before_last - inner) - cubes[-2] * (last - inner)) / (last - before_last)
    return (cubes[:-2] + tail).T / (last - knots[0]) ** 2
