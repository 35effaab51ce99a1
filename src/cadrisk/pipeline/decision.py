"""Learning a model's calibration and threshold from out-of-fold predictions of real patients."""

from dataclasses import replace

import numpy as np
from scipy.special import logit

from cadrisk.arrays import Array
from cadrisk.config.schema import DecisionConfig
from cadrisk.model.decision import Decision
from cadrisk.model.links import linear
from cadrisk.outcomes.observed import Observed
from cadrisk.pipeline.recipes import Recipe
from cadrisk.stats.logistic import Logistic
from cadrisk.stats.sample import Predicted, Sample

# Out of fold, an honest model's mean risk is the prevalence by construction. A gap this large is a bias.
_STANDARD_ERRORS_OFF = 1


def needs_inner_outputs(settings: DecisionConfig, recipe: Recipe, observed: Observed) -> bool:
    """Whether there is anything for `learn_decision` to learn."""
    learns_threshold = observed.has_threshold and isinstance(settings.threshold, str)
    return learns_threshold or _calibration(settings, recipe) != "none"


def learn_decision(
    settings: DecisionConfig, recipe: Recipe, observed: Observed, inner: Predicted | None
) -> Decision:
    """`inner` holds the training rows' out-of-fold outputs, if they are needed."""
    fixed = settings.threshold if observed.has_threshold and isinstance(settings.threshold, float) else None
    decision = Decision(recipe.scale, threshold=fixed)
    if inner is None:
        return decision

    calibration = _calibration(settings, recipe)
    if calibration == "auto":
        calibration = "platt" if _is_off(observed.yes_no(inner)) else "none"
    if calibration != "none":
        blendable = replace(inner, risks=linear(inner.risks, recipe.scale))
        samples = [observed.yes_no(blendable, question) for question in range(observed.questions)]
        curves = tuple(_CURVES[calibration](sample) for sample in samples)
        decision = replace(decision, calibration=calibration, curves=curves)
    if observed.has_threshold and fixed is None:
        sample = observed.yes_no(replace(inner, risks=decision.risks(inner.risks)))
        decision = replace(decision, threshold=_threshold(settings, sample))
    return decision


def _calibration(settings: DecisionConfig, recipe: Recipe) -> str:
    """`auto` remains only for a stranger's estimator, whose out-of-fold risks must show what it needs."""
    if settings.calibration not in ("auto", "none"):
        return settings.calibration
    if not recipe.gives_risks:
        return "platt"
    if settings.calibration == "none":
        return "none"
    if recipe.shifts_risks:
        return "platt"
    return "none" if all(learner.family.is_known for learner in recipe.learners()) else "auto"


def _is_off(sample: Sample) -> bool:
    errors = sample.y - sample.risk
    standard_error = np.sqrt(sample.mean(errors**2) / len(errors))
    return bool(abs(sample.mean(errors)) > _STANDARD_ERRORS_OFF * standard_error)


def _softened(sample: Sample) -> Array:
    """Platt's targets, which keep risks off 0 and 1 when the classes separate."""
    well, sick = np.bincount(sample.y, sample.weights[:, 0], minlength=2)
    return np.where(sample.y, (sick + 1) / (sick + 2), 1 / (well + 2))


def _platt(sample: Sample) -> Array:
    design = np.column_stack([np.ones(len(sample.y)), sample.risk])
    targets = _softened(sample)
    coefficients = Logistic(design, targets, sample.weights[:, 0]).coefficients
    if coefficients[1] > 0:
        return coefficients
    # A model no better than chance must not be turned upside down: everyone gets the overall risk.
    return np.array([logit(sample.mean(targets)[0]), 0.0])


def _isotonic(sample: Sample) -> Array:
    from sklearn.isotonic import IsotonicRegression

    fitted = IsotonicRegression().fit(sample.risk, _softened(sample), sample.weights[:, 0])
    return np.array([fitted.X_thresholds_, fitted.y_thresholds_])


_CURVES = {"platt": _platt, "isotonic": _isotonic}


def _threshold(settings: DecisionConfig, sample: Sample) -> float:
    if settings.threshold == "sensitivity":
        return at_sensitivity(sample, settings.sensitivity)
    candidates = np.unique(sample.risk)[::-1]
    false = sample.at_or_above(0, candidates)[:, 0]
    true = sample.at_or_above(1, candidates)[:, 0]
    return float(candidates[np.argmax(true * false[-1] - false * true[-1])])


def at_sensitivity(sample: Sample, sensitivity: float) -> float:
    """The highest threshold that finds this share of the sample's cases."""
    candidates = np.unique(sample.risk)[::-1]
    true = sample.at_or_above(1, candidates)[:, 0]
    return float(candidates[np.argmax(true / true[-1] >= sensitivity)])
