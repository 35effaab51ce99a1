"""The array type, and the one form that risks take everywhere.

*Risks* have a row for each patient and a column for each yes/no question that the outcome asks, the broadest
first: "disease?" alone, "this grade or worse?" for each grade, or "an event by this time?" for several times.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Forests and neighbours give risks of exactly 0 and 1, whose log-odds would be infinite.
EDGE = 1e-6


def to_risks(probabilities: Array) -> Array:
    """Each class's probability, as the risk of each class or worse."""
    from_the_worst = np.cumsum(probabilities[:, :0:-1], axis=1, dtype=float)
    return from_the_worst[:, ::-1].clip(0, 1)


def to_probabilities(risks: Array) -> Array:
    """The inverse of `to_risks`."""
    return np.abs(np.diff(risks, prepend=1.0, append=0.0, axis=1))


def logit(risk: Array, edge: float = EDGE) -> Array:
    """Log-odds, with the risks first kept `edge` away from 0 and 1."""
    risk = np.clip(risk, edge, 1 - edge)
    return np.log(risk / (1 - risk))


def expit_in_place(log_odds: Array) -> Array:
    """For a bootstrap's large blocks, on which scipy's takes three times as long."""
    np.negative(log_odds, out=log_odds)
    with np.errstate(over="ignore"):
        np.exp(log_odds, out=log_odds)
    log_odds += 1
    return np.reciprocal(log_odds, out=log_odds)


def ratio(top: Array, bottom: Array) -> Array:
    """A quotient that is NaN where it is undefined."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(bottom == 0, np.nan, top / bottom)


def mean_of_known(values: Sequence[Array]) -> Array:
    """The mean of some arrays, leaving out those that are NaN at a position."""
    return ratio(np.nansum(values, axis=0), np.sum(~np.isnan(values), axis=0))


def sample_rows(rows: Array, most: int, seed: int) -> Array:
    """A seeded sample in the original order, or all the rows if they are few enough."""
    if len(rows) <= most:
        return rows
    chosen = np.random.default_rng(seed).choice(len(rows), most, replace=False)
    return rows[np.sort(chosen)]
