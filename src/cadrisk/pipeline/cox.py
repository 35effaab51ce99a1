"""Cox regression as a learner."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_scalar

from cadrisk.arrays import Array
from cadrisk.model.predictors.cox import Cox
from cadrisk.outcomes.follow_up import FollowUp
from cadrisk.stats.cox import fit_cox
from cadrisk.stats.survival import COMPETING, EVENT

# Which of two causes strikes first depends on how their hazards run, so time is cut finer.
_STEPS_WITH_COMPETING = 4


class CoxRegression(BaseEstimator):
    """Cause-specific proportional hazards over all follow-up. `C` is the inverse of the ridge penalty."""

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def check_parameters(self) -> None:
        check_scalar(self.C, "'C'", (int, float), min_val=0, max_val=1e9, include_boundaries="right")

    def fit(self, X: Array, observed: FollowUp) -> Self:
        causes = [EVENT]
        steps = observed.questions
        if (observed.status == COMPETING).any():
            causes.append(COMPETING)
            steps *= _STEPS_WITH_COMPETING
        step_ends = observed.horizon * (np.arange(1, steps + 1) / steps)
        centre = X.mean(axis=0)
        fits = [fit_cox(X - centre, observed.time, observed.status == cause, 1 / self.C) for cause in causes]
        baseline = [
            np.diff(fit.baseline(step_ends), prepend=0) / np.exp(centre @ fit.coefficients) for fit in fits
        ]
        self.predictor_ = Cox(
            np.array([fit.coefficients for fit in fits]), np.array(baseline), observed.questions
        )
        return self
