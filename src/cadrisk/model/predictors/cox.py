"""Proportional hazards, for the event and for any competing event."""

from dataclasses import dataclass

import numpy as np

from cadrisk.arrays import Array
from cadrisk.model.predictors.predictor import Predictor

_LARGEST_LOG_RATIO = 50  # keeps an absurd row's hazard finite


@dataclass(frozen=True, eq=False)
class Cox(Predictor):
    """Time up to the horizon is cut into equal steps. The event is the first cause."""

    coefficients: Array  # by (cause, column)
    baseline: Array  # by (cause, step): the hazard that a row of zeros gathers in that step
    questions: int  # equal parts of the horizon, each of which is a whole number of steps

    def output(self, Z: Array) -> Array:
        ratios = np.exp(np.minimum(Z @ self.coefficients.T, _LARGEST_LOG_RATIO))
        of_event = ratios[:, :1] * self.baseline[0]
        of_any_cause = ratios @ self.baseline
        event_free = np.exp(of_any_cause - np.cumsum(of_any_cause, axis=1))  # at each step's start
        share = of_event / np.maximum(of_any_cause, np.finfo(float).tiny)
        risks = np.cumsum(event_free * -np.expm1(-of_any_cause) * share, axis=1)
        return risks[:, :: -(self.baseline.shape[1] // self.questions)].clip(0, 1)
