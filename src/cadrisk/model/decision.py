"""From a model's output to a risk and a call."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from cadrisk.arrays import Array, to_probabilities
from cadrisk.model.links import Scale, linear


@dataclass(frozen=True, eq=False)
class Decision:
    scale: Scale
    calibration: str = "none"
    curves: tuple[
        Array, ...
    ] = ()  # for each question: Platt's (intercept, slope), or isotonic (inputs, risks)
    threshold: float | None = None  # without one, a patient is given their likeliest class

    def risks(self, outputs: Array) -> Array:
        if self.calibration == "none":
            return outputs
        columns = zip(linear(outputs, self.scale).T, self.curves, strict=True)
        if self.calibration == "platt":
            risks = [expit(intercept + slope * x) for x, (intercept, slope) in columns]
        else:
            risks = [np.interp(x, *curve) for x, curve in columns]
        return np.minimum.accumulate(np.column_stack(risks), axis=1)

    def call(self, risks: Array) -> Array:
        """Positive at or above the threshold."""
        if self.threshold is None:
            return to_probabilities(risks).argmax(axis=1)
        return (risks[:, 0] >= self.threshold).astype(int)
