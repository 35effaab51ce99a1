"""Small logistic regressions, fitted for every column of a matrix of weights at once."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import entr, expit

from cadrisk.arrays import Array

_EXACT = 1e-10
# Newton's error is about the square of its last step, so this is far inside any interval's width.
_CLOSE_ENOUGH = 0.03
_MOST_STEPS = 40
_LONGEST_STEP = 4  # in log-odds; a longer one may overshoot


@dataclass(frozen=True, eq=False)
class Logistic:
    """A regression of `y` on `design`, whose first column is the intercept's.

    Coefficients are NaN if the classes separate or a term is constant.
    """

    design: Array
    y: Array
    weights: Array  # one for each row
    offset: Array | float = 0.0
    ridge: Array | float = 0.0

    @cached_property
    def coefficients(self) -> Array:
        return self._newton(self.weights[:, None], np.zeros(self.design.shape[1]), _EXACT)[0]

    def reweighted(self, weights: Array) -> Array:
        """A row of coefficients for each column of `weights`."""
        if np.isnan(self.coefficients).any():
            return np.tile(self.coefficients, (weights.shape[1], 1))
        return self._newton(weights, self.coefficients, _CLOSE_ENOUGH)

    @cached_property
    def _products(self) -> Array:
        return (self.design[:, :, None] * self.design[:, None, :]).reshape(len(self.y), -1)

    def _risks(self, coefficients: Array) -> Array:
        return expit(self.design @ coefficients.T + np.reshape(self.offset, (-1, 1)))

    def _newton(self, weights: Array, start: Array, tolerance: float) -> Array:
        design = self.design
        terms = design.shape[1]
        penalty = np.eye(terms) * self.ridge
        typical_square = (design**2).mean(axis=0)
        observed = weights.T @ (design * self.y[:, None])
        coefficients = np.tile(start, (weights.shape[1], 1))
        moving = np.arange(len(coefficients))

        risk = self._risks(start[None])  # all columns start from the same risks
        expected = weights.T @ (design * risk)
        information = weights.T @ (self._products * (risk * (1 - risk)))
        for _ in range(_MOST_STEPS):
            information = information.reshape(-1, terms, terms) + penalty
            singular = self._is_singular(information)
            information[singular] = np.eye(terms)
            score = observed[moving] - expected - coefficients[moving] @ penalty
            step = np.linalg.solve(information, score[..., None])[..., 0]
            length = np.sqrt(step**2 @ typical_square)
            coefficients[moving] += step / np.maximum(1, length / _LONGEST_STEP)[:, None]
            coefficients[moving[singular]] = np.nan
            moving = moving[(length > tolerance) & ~singular]
            if not len(moving):
                break
            risk = self._risks(coefficients[moving])
            weighted_risk = weights[:, moving] * risk
            expected = weighted_risk.T @ design
            information = (weighted_risk * (1 - risk)).T @ self._products
        coefficients[moving] = np.nan
        return coefficients

    def _is_singular(self, information: Array) -> Array:
        scale = np.prod(np.diagonal(information, axis1=1, axis2=2), axis=1)
        collinear = ~(np.linalg.det(information) > 1e-12 * scale)
        separated = information[:, 0, 0] < 1e-9 * len(self.y)  # every risk has run off to 0 or 1
        return collinear | separated


def log_likelihood(design: Array, y: Array, ridge: float) -> float:
    """At its maximum, for a regression with an intercept and any number of terms."""
    if not design.shape[1]:
        return float(-len(y) * entr([y.mean(), 1 - y.mean()]).sum())
    from sklearn.linear_model import LogisticRegression

    with warnings.catch_warnings(action="ignore"):  # under separation the maximum is only approached
        fitted = LogisticRegression(C=1 / ridge, solver="newton-cholesky", tol=1e-9).fit(design, y)
    log_odds = fitted.decision_function(design)
    return float(y @ log_odds - np.logaddexp(0, log_odds).sum())
