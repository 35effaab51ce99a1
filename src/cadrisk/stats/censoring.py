"""Weights that let the patients whose outcome is known stand for those who were censored."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import chi2

from cadrisk.arrays import Array
from cadrisk.stats.cox import CoxFit, fit_cox, score_test
from cadrisk.stats.survival import CENSORED, Curve, still_followed

# Modelled weights are noisier than Kaplan and Meier's, so the dependence must be beyond doubt.
DEPENDENCE_BELOW = 0.001
_FEWEST_CENSORED = 30
_RIDGE = 1.0
_FAR_OUT = 10  # standard deviations
# A model may find next to no chance that a patient stays. Nobody stands for more patients than this.
_LARGEST_MODELLED_WEIGHT = 50


@dataclass(frozen=True, eq=False)
class Censoring:
    """How likely each of some patients was to be followed up to a time."""

    time: Array
    status: Array
    curve: Curve
    model: CoxFit | None = None  # if censoring depends on what is known about the patients

    @classmethod
    def estimate(cls, time: Array, status: Array, horizon: float, covariates: Array | None) -> "Censoring":
        """Censoring is modelled on the `covariates` if a score test shows that it depends on them."""
        curve = still_followed(time, status)
        left_early = (status == CENSORED) & (time < horizon)
        if covariates is None or left_early.sum() < _FEWEST_CENSORED:
            return cls(time, status, curve)
        centred = _standardised(covariates)
        if not chi2.sf(*score_test(centred, time, left_early)) < DEPENDENCE_BELOW:
            return cls(time, status, curve)
        return cls(time, status, curve, fit_cox(centred, time, left_early, _RIDGE))

    def weights(self, by: float) -> Array:
        """One over the chance of being followed to one's event, or past `by`. Zero if censored before."""
        ended = (self.status != CENSORED) & (self.time <= by)
        # Where follow-up closes at that very time, to reach it is enough.
        closes = self.model is not None or self.curve.at(by) < self.curve.before(by) / 2
        event_free = ~ended & (self.time >= by if closes else self.time > by)
        if not event_free.any() and not ended.all():
            return np.zeros(len(self.time))  # nobody can stand for the censored
        until = np.minimum(self.time, by)
        if self.model:
            cumulative_hazard = self.model.baseline(until, side="left") * self.model.hazard_ratios
            weights = np.exp(np.minimum(cumulative_hazard, np.log(_LARGEST_MODELLED_WEIGHT)))
        else:
            followed = np.where(ended | closes, self.curve.before(until), self.curve.at(until))
            weights = 1 / np.where(followed > 0, followed, 1)
        return weights * (ended | event_free)


def _standardised(covariates: Array) -> Array:
    """A gap gets the mean, and a column that marks it."""
    gaps = np.isnan(covariates)
    means = np.nansum(covariates, axis=0) / np.maximum(1, (~gaps).sum(axis=0))
    design = np.hstack([np.where(gaps, means, covariates), gaps[:, gaps.any(axis=0)]])
    design = design[:, np.ptp(design, axis=0) > 0]
    return ((design - design.mean(axis=0)) / design.std(axis=0)).clip(-_FAR_OUT, _FAR_OUT)
