"""Any kind of outcome as one weighted yes/no regression, and the way back from its coefficients."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from cadrisk.arrays import Array
from cadrisk.model.predictors.linear import Linear

FREE = -1  # the group of the columns that are never penalised: intercepts, and the marks of periods
_NEXT_TO_FREE = 1e-4  # they may be collinear, and a period may lack an event
_MOST_STEPS = 50
_CONVERGED = 1e-6  # the gain in log-likelihood that another step promises


def with_marks(groups: Array, rows: Array) -> Array:
    """The groups of a patient's own columns, and FREE for those that follow them in a learner's `rows`."""
    return np.pad(groups, (0, rows.shape[1] - len(groups)), constant_values=FREE)


@dataclass(frozen=True, eq=False)
class OneRegression:
    """Grades give a row for each "this grade or worse?", with shared slopes: proportional odds.

    Competing events are each set against no event, with slopes of their own, after Begg and Gray (1984).
    The design starts with an intercept for each grade or cause.
    """

    design: Array
    y: Array
    weights: Array
    groups: Array  # of the design's columns
    margins: int
    shares_slopes: bool

    @classmethod
    def of(cls, Z: Array, labels: Array, weights: Array | None, groups: Array, *, ordered: bool) -> Self:
        """`labels` count from 0, and `groups` has a number for each column of `Z`."""
        from scipy.linalg import block_diag

        classes = range(1, int(labels.max()) + 1)
        if ordered:
            rows = [np.arange(len(Z)) for _ in classes]
            columns = np.tile(Z, (len(classes), 1))
        else:
            rows = [np.flatnonzero(np.isin(labels, (0, cause))) for cause in classes]
            columns = block_diag(*(Z[of_cause] for of_cause in rows))
            groups = np.tile(groups, len(classes))
        asked = np.repeat(classes, [len(of_class) for of_class in rows])
        stacked = np.concatenate(rows)
        return cls(
            design=np.hstack([asked[:, None] == classes, columns]),
            y=(labels[stacked] >= asked).astype(float),
            weights=np.ones(len(stacked)) if weights is None else weights[stacked],
            groups=np.r_[np.full(len(classes), FREE), groups],
            margins=len(classes),
            shares_slopes=ordered or len(classes) == 1,
        )

    def predictor(self, coefficients: Array) -> Linear:
        intercepts = coefficients[: self.margins]
        slopes = coefficients[self.margins :]
        if self.shares_slopes:
            return Linear(np.tile(slopes, (self.margins, 1)), intercepts, "logistic")
        by_cause = slopes.reshape(self.margins, -1)
        return Linear(np.pad(by_cause, ((1, 0), (0, 0))), np.r_[0, intercepts], "softmax")

    def ridge(self, penalty: float) -> Array:
        """The coefficients, under `penalty` times half the sum of squares of those that are not free."""
        penalties = np.where(self.groups == FREE, _NEXT_TO_FREE, penalty)
        return _newton(self.design, self.y, self.weights, penalties, np.zeros(len(self.y)))

    def with_slopes(self, coefficients: Array) -> Array:
        """The same coefficients, but with the free ones fitted to the others."""
        is_free = self.groups == FREE
        fitted = np.where(is_free, 0, coefficients)
        penalties = np.full(is_free.sum(), _NEXT_TO_FREE)
        fitted[is_free] = _newton(
            self.design[:, is_free], self.y, self.weights, penalties, self.design @ fitted
        )
        return fitted


def _newton(design: Array, y: Array, weights: Array, penalties: Array, offset: Array) -> Array:
    def objective(coefficients: Array) -> float:
        margins = offset + design @ coefficients
        return weights @ (np.logaddexp(0, margins) - y * margins) + penalties @ coefficients**2 / 2

    coefficients = np.zeros(design.shape[1])
    current = objective(coefficients)
    for _ in range(_MOST_STEPS):
        risks = expit(offset + design @ coefficients)
        score = (weights * (y - risks)) @ design - penalties * coefficients
        information = design.T * (weights * risks * (1 - risks)) @ design + np.diag(penalties)
        step = np.linalg.solve(information, score)
        if score @ step < _CONVERGED:
            return coefficients + step
        while (moved := objective(coefficients + step)) > current + _CONVERGED:
            step /= 2
        coefficients = coefficients + step
        current = moved
    return coefficients
