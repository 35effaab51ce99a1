"""Weights that let the patients whose outcome is known stand for those who were censored.

A patient stands for those who were as likely to be censored. That is everyone, unless censoring depends on
what is known about them, as it does on the year of enrolment. Then each stratum has its own curve.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtrc

from cadrisk.arrays import Array
from cadrisk.stats.cox import fit_cox, score_test
from cadrisk.stats.survival import CENSORED, Curve, still_followed

# Weights by stratum are noisier than one curve's, so the dependence must be beyond doubt.
DEPENDENCE_BELOW = 0.001
_FEWEST_CENSORED = 30
_RIDGE = 1.0
_FAR_OUT = 10  # standard deviations
_SLICES = 20
# A stratum grows by slices until it has this many patients who reach the horizon, with this chance to.
_FEWEST_FOLLOWED = 20
_LEAST_CHANCE = 0.1


@dataclass(frozen=True, eq=False)
class Censoring:
    """How likely each of some patients was to be followed up to a time."""

    time: Array
    status: Array
    strata: tuple[Array, ...]  # the rows of each

    @classmethod
    def estimate(cls, time: Array, status: Array, horizon: float, covariates: Array | None) -> "Censoring":
        """Censoring is modelled on the `covariates` if a score test shows that it depends on them."""
        as_one = cls(time, status, (np.arange(len(time)),))
        left_early = (status == CENSORED) & (time < horizon)
        if covariates is None or left_early.sum() < _FEWEST_CENSORED:
            return as_one
        design = _standardised(covariates)
        chi_squared, freedom = score_test(design, time, left_early)
        if not chdtrc(freedom, chi_squared) < DEPENDENCE_BELOW:
            return as_one
        hazard = fit_cox(design, time, left_early, _RIDGE).hazard_ratios
        return cls(time, status, _strata(time, status, horizon, hazard))

    @property
    def is_modelled(self) -> bool:
        return len(self.strata) > 1

    @cached_property
    def curve(self) -> Curve:
        """Of all the patients together."""
        return still_followed(self.time, self.status)

    def weights(self, by: float) -> Array:
        """One over the chance of being followed to one's event, or past `by`. Zero if censored before."""
        weights = np.zeros(len(self.time))
        for rows in self.strata:
            weights[rows] = _weights(self.time[rows], self.status[rows], by)
        return weights


def _weights(time: Array, status: Array, by: float) -> Array:
    curve = still_followed(time, status)
    ended = (status != CENSORED) & (time <= by)
    # Where follow-up closes at that very time, to reach it is enough.
    closes = curve.at(by) < curve.before(by) / 2
    event_free = ~ended & (time >= by if closes else time > by)
    if not event_free.any() and not curve.before(by):
        return np.zeros(len(time))  # nobody can stand for the censored
    until = np.minimum(time, by)
    followed = np.where(ended | closes, curve.before(until), curve.at(until))
    return (ended | event_free) / np.where(followed > 0, followed, 1)


def _standardised(covariates: Array) -> Array:
    """A gap gets the mean, and a column that marks it."""
    gaps = np.isnan(covariates)
    means = np.nansum(covariates, axis=0) / np.maximum(1, (~gaps).sum(axis=0))
    design = np.hstack([np.where(gaps, means, covariates), gaps[:, gaps.any(axis=0)]])
    design = design[:, np.ptp(design, axis=0) > 0]
    return ((design - design.mean(axis=0)) / design.std(axis=0)).clip(-_FAR_OUT, _FAR_OUT)


def _strata(time: Array, status: Array, horizon: float, hazard: Array) -> tuple[Array, ...]:
    """From the likeliest to be censored down. Those who cannot reach the horizon join the next likeliest."""

    def can_stand_alone(rows: Array) -> bool:
        enough = (time[rows] >= horizon).sum() >= _FEWEST_FOLLOWED
        return bool(enough and still_followed(time[rows], status[rows]).before(horizon) >= _LEAST_CHANCE)

    slices = np.searchsorted(np.quantile(hazard, np.arange(1, _SLICES) / _SLICES), hazard)
    stratum = np.zeros(len(time), int)
    finished = 0
    for number in reversed(range(_SLICES)):
        stratum[slices <= number] = finished
        growing = np.flatnonzero((stratum == finished) & (slices >= number))
        if can_stand_alone(growing) and can_stand_alone(np.flatnonzero(slices < number)):
            finished += 1
    return tuple(np.flatnonzero(stratum == number) for number in np.unique(stratum))
