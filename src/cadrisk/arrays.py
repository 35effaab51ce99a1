"""The array type, and the one form that risks take everywhere.

For an outcome with K ordered classes, *risks* have shape (rows, K - 1), and column k holds the
probability of class k + 1 or worse. A yes/no outcome is the case of a single column.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Forests and neighbours give risks of exactly 0 and 1, whose log-odds would be infinite.
EDGE = 1e-6


def to_risks(probabilities: Array) -> Array:
    """Each class's probability, as the risk of each class or worse."""
    return np.cumsum(probabilities[:, :0:-1], axis=1, dtype=float)[:, ::-1].clip(0, 1)


def to_probabilities(risks: Array) -> Array:
    return np.abs(np.diff(risks, prepend=1.0, append=0.0, axis=1))


def grade_columns(risks: Array) -> dict[str, Array]:
    """Each grade's probability, for a graded outcome."""
    graded = risks.shape[1] > 1
    return {f"p_grade_{grade}": values for grade, values in enumerate(to_probabilities(risks).T) if graded}


def or_worse(y: Array, classes: int) -> Array:
    """Outcomes in the shape of risks."""
    return y[:, None] >= np.arange(1, classes)


def logit(risk: Array) -> Array:
    risk = np.clip(risk, EDGE, 1 - EDGE)
    return np.log(risk / (1 - risk))


def expit(log_odds: Array) -> Array:
    return 1 / (1 + np.exp(-np.clip(log_odds, -700, 700)))


def ratio(top: Array, bottom: Array) -> Array:
    """A quotient that is NaN where it is undefined."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(bottom == 0, np.nan, top / bottom)


def sample_rows(rows: Array, most: int, seed: int) -> Array:
    """A seeded sample in the original order, or all the rows if they are few enough."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(seed).choice(len(rows), most, replace=False))]
