"""Firth's logistic regression, which stays finite under separation, with profile intervals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from cadrisk.arrays import Array
from cadrisk.stats.inference import Z

_MOST_STEPS = 300
_LONGEST_STEP = 3  # in log-odds
_CONVERGED = 1e-6


@dataclass(frozen=True, eq=False)
class Firth:
    """The penalised likelihood at some coefficients."""

    design: Array
    y: Array
    coefficients: Array

    @classmethod
    def fit(cls, design: Array, y: Array) -> "Firth":
        fit = cls(design, y, np.zeros(design.shape[1]))
        for _ in range(_MOST_STEPS):
            step = fit._inverse_curvature @ fit._score
            fit = fit._moved(step)
            if np.abs(step).max() < _CONVERGED / 10:
                break
        return fit

    @property
    def errors(self) -> Array:
        return np.sqrt(np.diag(self._covariance))

    @cached_property
    def log_likelihood(self) -> float:
        log_odds = self.design @ self.coefficients
        spread = np.linalg.eigvalsh(self._information)[-self._rank :]
        return float(
            self.y @ log_odds - np.logaddexp(0, log_odds).sum() + np.log(spread.clip(1e-300)).sum() / 2
        )

    def interval(self, term: int) -> tuple[float, float]:
        """Where the likelihood, at its best over the other terms, has fallen to its 95% limit."""
        return self._end(term, side=-1), self._end(term, side=1)

    def _end(self, term: int, side: int) -> float:
        """Venzon and Moolgavkar's iteration. NaN if it finds none."""
        limit = self.log_likelihood - Z**2 / 2
        fit = self
        for _ in range(_MOST_STEPS):
            inverse = fit._inverse_curvature
            to_the_top = inverse @ fit._score
            room = fit.log_likelihood + fit._score @ to_the_top / 2 - limit
            step = to_the_top + side * np.sqrt(2 * max(room, 0) / inverse[term, term]) * inverse[term]
            fit = fit._moved(step)
            if np.abs(step).max() < _CONVERGED:
                return float(fit.coefficients[term])
        return np.nan

    def _moved(self, step: Array) -> "Firth":
        shortened = step / max(1, np.abs(self.design @ step).max() / _LONGEST_STEP)
        return Firth(self.design, self.y, self.coefficients + shortened)

    @cached_property
    def _risk(self) -> Array:
        return expit(self.design @ self.coefficients)

    @cached_property
    def _weighted(self) -> Array:
        return self.design * (self._risk * (1 - self._risk))[:, None]

    @cached_property
    def _information(self) -> Array:
        return self._weighted.T @ self.design

    @cached_property
    def _rank(self) -> int:
        return int(np.linalg.matrix_rank(self.design.T @ self.design, hermitian=True))

    @cached_property
    def _covariance(self) -> Array:
        return np.linalg.pinv(self._information, hermitian=True)

    @cached_property
    def _leverage(self) -> Array:
        return np.einsum("ij,ij->i", self._weighted @ self._covariance, self.design)

    @cached_property
    def _score(self) -> Array:
        return self.design.T @ (self.y - self._risk + self._leverage * (0.5 - self._risk))

    @cached_property
    def _inverse_curvature(self) -> Array:
        curvature = (self._weighted * (1 + self._leverage)[:, None]).T @ self.design
        return np.linalg.pinv(curvature, hermitian=True)
