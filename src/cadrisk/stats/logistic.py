"""Small logistic regressions, fitted for every column of a matrix of weights at once."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import entr

from cadrisk.arrays import Array, expit_in_place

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
        start = np.zeros(self.design.shape[1])
        return self._newton(self.weights[:, None], start, self._moments(start), _EXACT)[0]

    def reweighted(self, weights: Array) -> Array:
        """A row of coefficients for each column of `weights`."""
        if np.isnan(self.coefficients).any():
            return np.tile(self.coefficients, (weights.shape[1], 1))
        return self._newton(weights, self.coefficients, self._moments_at_fit, _CLOSE_ENOUGH)

    @cached_property
    def _of_events(self) -> Array:
        return self.design * self.y[:, None]

    @cached_property
    def _products(self) -> Array:
        return (self.design[:, :, None] * self.design[:, None, :]).reshape(len(self.y), -1)

    def _risks(self, coefficients: Array) -> Array:
        log_odds = self.design @ coefficients.T
        log_odds += np.reshape(self.offset, (-1, 1))
        return expit_in_place(log_odds)

    def _moments(self, coefficients: Array) -> Array:
        """Each row's part in the score and then in the information, at one set of coefficients."""
        risk = self._risks(coefficients[None])
        return np.hstack([self.design * (self.y[:, None] - risk), self._products * (risk * (1 - risk))])

    @cached_property
    def _moments_at_fit(self) -> Array:
        return self._moments(self.coefficients)

    def _newton(self, weights: Array, start: Array, moments: Array, tolerance: float) -> Array:
        """All columns of `weights` begin at `start`, which has these `moments`."""
        design = self.design
        terms = design.shape[1]
        penalty = np.eye(terms) * self.ridge
        typical_square = (design**2).mean(axis=0)
        coefficients = np.tile(start, (weights.shape[1], 1))
        moving = np.arange(len(coefficients))

        gradient, information = np.hsplit(weights.T @ moments, [terms])
        for _ in range(_MOST_STEPS):
            information = information.reshape(-1, terms, terms) + penalty
            singular = self._is_singular(information)
            information[singular] = np.eye(terms)
            score = gradient - coefficients[moving] @ penalty
            step = np.linalg.solve(information, score[..., None])[..., 0]
            length = np.sqrt(step**2 @ typical_square)
            coefficients[moving] += step / np.maximum(1, length / _LONGEST_STEP)[:, None]
            coefficients[moving[singular]] = np.nan
            moving = moving[(length > tolerance) & ~singular]
            if not len(moving):
                break
            risk = self._risks(coefficients[moving])
            weighted = weights.take(moving, axis=1)
            observed = weighted.T @ self._of_events
            weighted *= risk
            gradient = observed - weighted.T @ design
            weighted *= np.subtract(1, risk, out=risk)
            information = weighted.T @ self._products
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
