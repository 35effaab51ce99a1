"""From a model's output to a risk and a call, learned from out-of-fold predictions of real patients."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.isotonic import IsotonicRegression

from cadrisk.arrays import Array, expit, or_worse, to_probabilities
from cadrisk.config.schema import DecisionConfig
from cadrisk.pipeline.outputs import Scale, linear
from cadrisk.stats.logistic import fit_logistic
from cadrisk.stats.sample import Sample


@dataclass(frozen=True)
class Decision:
    scale: Scale
    calibration: str
    curves: tuple[Array, ...]  # for each grade: Platt's (intercept, slope), or isotonic (inputs, risks)
    threshold: float

    def risks(self, outputs: Array) -> Array:
        if self.calibration == "none":
            return outputs
        pairs = zip(linear(outputs, self.scale).T, self.curves, strict=True)
        if self.calibration == "platt":
            risks = [expit(intercept + slope * x) for x, (intercept, slope) in pairs]
        else:
            risks = [np.interp(x, *curve) for x, curve in pairs]
        return np.minimum.accumulate(np.column_stack(risks), axis=1)

    def call(self, risks: Array) -> Array:
        """Positive at or above the threshold; with grades, the likeliest one."""
        if risks.shape[1] > 1:
            return to_probabilities(risks).argmax(axis=1)
        return (risks[:, 0] >= self.threshold).astype(int)


def settle(settings: DecisionConfig, scale: Scale, resampled: bool) -> DecisionConfig:
    """Resolve `auto`. Resampling inflates risks, and a score has no risk until it is calibrated."""
    calibration = settings.calibration
    if calibration in ("auto", "none"):
        calibration = "platt" if scale == "score" or (resampled and calibration == "auto") else "none"
    return settings.model_copy(update={"calibration": calibration})


def learns(settings: DecisionConfig, classes: int) -> bool:
    return settings.calibration != "none" or (classes == 2 and isinstance(settings.threshold, str))


def learn_decision(settings: DecisionConfig, scale: Scale, outputs: Array | None, y: Array) -> Decision:
    """`settings` are settled, and `outputs` are out of fold. They may be None if nothing `learns`."""
    fixed = settings.threshold if isinstance(settings.threshold, float) else np.nan
    decision = Decision(scale, settings.calibration, (), fixed)
    if outputs is None:
        return decision
    if settings.calibration != "none":
        sides = zip(linear(outputs, scale).T, or_worse(y, outputs.shape[1] + 1).T, strict=True)
        decision = replace(decision, curves=tuple(_curve(settings.calibration, x, sick) for x, sick in sides))
    if outputs.shape[1] == 1 and isinstance(settings.threshold, str):
        decision = replace(decision, threshold=_threshold(settings, Sample.of(y, decision.risks(outputs))))
    return decision


def _curve(method: str, x: Array, sick: Array) -> Array:
    # Platt's softened targets keep risks off 0 and 1 when the classes separate.
    target = np.where(sick, (sick.sum() + 1) / (sick.sum() + 2), 1 / ((~sick).sum() + 2))
    if method == "isotonic":
        fitted = IsotonicRegression().fit(x, target)
        return np.array([fitted.X_thresholds_, fitted.y_thresholds_])
    coefficients = fit_logistic(np.column_stack([np.ones(len(x)), x]), target)[0]
    if coefficients[1] > 0:
        return coefficients
    # A model no better than chance must not be turned upside down: everyone gets the overall risk.
    return np.array([np.log(target.mean() / (1 - target.mean())), 0.0])


def _threshold(settings: DecisionConfig, sample: Sample) -> float:
    candidates = np.unique(sample.risk)[::-1]
    false, found = (sample.at_or_above(side, candidates)[:, 0] for side in (0, 1))
    if settings.threshold == "sensitivity":
        return float(candidates[np.argmax(found / found[-1] >= settings.sensitivity)])
    return float(candidates[np.argmax(found * false[-1] - false * found[-1])])
