"""Mutual information, corrected for chance."""

import numpy as np
from scipy.special import xlogy
from scipy.stats import hypergeom

from cadrisk.arrays import Array

_BINS = 10


def mutual_information(values: Array, answers: Array, *, categorical: bool) -> float:
    """In nats, with a yes/no outcome, among the known values. A number is cut into tenths.

    What shuffled values would give on average is taken off, so many levels of noise come out near 0.
    """
    known = ~np.isnan(values)
    values = values[known]
    answers = answers[known]
    if len(np.unique(answers)) < 2:
        return 0.0
    if not categorical and len(np.unique(values)) > _BINS:
        values = np.searchsorted(np.quantile(values, np.linspace(0, 1, _BINS + 1)[1:-1]), values)
    _, level, sizes = np.unique(values, return_inverse=True, return_counts=True)

    beyond_chance = 0.0
    for size, events in zip(sizes, np.bincount(level, answers), strict=True):
        possible = np.arange(min(size, answers.sum()) + 1)
        chances = np.exp(hypergeom.logpmf(possible, len(answers), answers.sum(), size))
        beyond_chance += _log_likelihood(events, size) - chances @ _log_likelihood(possible, size)
    return max(0.0, float(beyond_chance / len(answers)))


def _log_likelihood(events: Array, size: int) -> Array:
    return xlogy(events, events / size) + xlogy(size - events, 1 - events / size)
