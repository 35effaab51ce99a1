"""Cox regression with Efron's rule for tied times, and the test of proportional hazards."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from cadrisk.arrays import Array

_MOST_STEPS = 50
_CONVERGED = 1e-7  # the gain in log-likelihood that another step promises


class RiskSets:
    """Who is still followed at each event."""

    def __init__(self, time: Array, event: Array) -> None:
        self.times, ties = np.unique(time[event], return_counts=True)
        self.event = event
        # The events by time. For each: which of the `times` is its own, and the share of its ties before it.
        self.event_rows = np.flatnonzero(event)[np.argsort(time[event], kind="stable")]
        self.moment = np.repeat(np.arange(len(ties)), ties)
        earlier_ties = np.arange(len(self.moment)) - (np.cumsum(ties) - ties)[self.moment]
        self.share_gone = earlier_ties / ties[self.moment]
        self.moments_seen = np.searchsorted(self.times, time, "right")

        self._leaving = _membership(self.moments_seen, np.arange(len(time)), (len(ties) + 1, len(time)))
        self._tied = _membership(self.moment, self.event_rows, (len(ties), len(time)))

    def sums(self, values: Array) -> Array:
        """For each event, the sum of `values` (by row and column) over the rows at risk."""
        still_there = np.cumsum((self._leaving @ values)[:0:-1], axis=0)[::-1]
        return still_there[self.moment] - self.share_gone[:, None] * (self._tied @ values)[self.moment]

    def spread(self, by_event: Array) -> Array:
        """The transpose of `sums`: for each row, the sum over the events at which it is at risk."""
        moments = len(self.times)
        by_row = np.r_[0, np.cumsum(np.bincount(self.moment, by_event, moments))][self.moments_seen]
        by_row[self.event_rows] -= np.bincount(self.moment, by_event * self.share_gone, moments)[self.moment]
        return by_row


def _membership(groups: Array, rows: Array, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows)), (groups, rows)), shape=shape)


@dataclass(frozen=True, eq=False)
class CoxFit:
    """The partial likelihood at some coefficients."""

    X: Array
    sets: RiskSets
    coefficients: Array

    @cached_property
    def hazard_ratios(self) -> Array:
        return np.exp(self.X @ self.coefficients)

    @cached_property
    def log_likelihood(self) -> float:
        return float(np.log(self.hazard_ratios[self.sets.event_rows] / self._at_risk).sum())

    @cached_property
    def residuals(self) -> Array:
        """Schoenfeld's: each event's predictors less their mean among those at risk."""
        return self.X[self.sets.event_rows] - self._means

    def information(self, by_event: Array | float = 1.0) -> Array:
        """Minus the second derivative, with each event's part weighted `by_event`."""
        by_event = np.broadcast_to(by_event, len(self._at_risk))
        by_row = self.hazard_ratios * self.sets.spread(by_event / self._at_risk)
        return (self.X.T * by_row) @ self.X - (self._means.T * by_event) @ self._means

    @property
    def errors(self) -> Array:
        return np.sqrt(np.diag(np.linalg.pinv(self.information(), hermitian=True)))

    def baseline(self, times: Array) -> Array:
        """The cumulative hazard of a row of zeros, at some times."""
        steps = np.bincount(self.sets.moment, 1 / self._at_risk, len(self.sets.times))
        return np.r_[0, np.cumsum(steps)][np.searchsorted(self.sets.times, times, "right")]

    @cached_property
    def _at_risk(self) -> Array:
        return self.sets.sums(self.hazard_ratios[:, None])[:, 0]

    @cached_property
    def _means(self) -> Array:
        return self.sets.sums(self.X * self.hazard_ratios[:, None]) / self._at_risk[:, None]


def fit_cox(X: Array, time: Array, event: Array, ridge: float) -> CoxFit:
    """Newton's method. `X` should be near 0, and the penalty is `ridge` times half the sum of squares."""
    fit = CoxFit(np.ascontiguousarray(X), RiskSets(time, event), np.zeros(X.shape[1]))

    def objective(one: CoxFit) -> float:
        with np.errstate(all="ignore"):  # a step that overflows is halved like any other bad one
            return one.log_likelihood - ridge * float(one.coefficients @ one.coefficients) / 2

    for _ in range(_MOST_STEPS if event.any() else 0):
        score = fit.residuals.sum(axis=0) - ridge * fit.coefficients
        step = np.linalg.solve(fit.information() + ridge * np.eye(len(score)), score)
        promised = score @ step
        moved = _moved(fit, step)
        while promised > _CONVERGED and not objective(moved) >= objective(fit):
            step /= 2
            promised /= 2
            moved = _moved(fit, step)
        fit = moved
        if promised <= _CONVERGED:
            break
    return fit


def _moved(fit: CoxFit, step: Array) -> CoxFit:
    return CoxFit(fit.X, fit.sets, fit.coefficients + step)


def score_test(X: Array, time: Array, event: Array) -> tuple[float, int]:
    """Whether any column bears on the hazard: a chi-squared statistic and its degrees of freedom."""
    null = CoxFit(X, RiskSets(time, event), np.zeros(X.shape[1]))
    return _chi_squared(null.residuals.sum(axis=0), null.information())


def proportionality_tests(fit: CoxFit, time_scale: Array, groups: list[Array]) -> list[tuple[float, int]]:
    """Grambsch and Therneau's score test that the coefficients of each group of columns do not drift.

    `time_scale` has a value for each event, in the order of their times.
    """
    drift = time_scale - time_scale.mean()
    score = drift @ fit.residuals
    across = fit.information(drift)
    variance = fit.information(drift**2) - across @ np.linalg.pinv(fit.information(), hermitian=True) @ across
    return [_chi_squared(score[group], variance[np.ix_(group, group)]) for group in groups]


def _chi_squared(score: Array, variance: Array) -> tuple[float, int]:
    statistic = score @ np.linalg.pinv(variance, rtol=1e-9, hermitian=True) @ score
    return float(statistic), int(np.linalg.matrix_rank(variance, rtol=1e-9, hermitian=True))
