"""What a fitted estimator says about a patient, in one shape for every family."""

from typing import Any, Literal

import numpy as np

from cadrisk.arrays import Array, to_risks

# log_odds: a probability from a smooth link. votes: a share of trees or neighbours, often exactly 0 or 1.
# score: a regressor's or a margin classifier's estimate of the 0/1 outcome, which is no probability yet.
Scale = Literal["log_odds", "votes", "score"]

_VOTERS = ("RandomForestClassifier", "ExtraTreesClassifier", "DecisionTreeClassifier", "KNeighborsClassifier")


def scale_of(estimator: Any) -> Scale:
    if hasattr(estimator, "steps"):
        return scale_of(estimator.steps[-1][1])
    if hasattr(estimator, "levels"):
        return scale_of(estimator.levels[-1][0][1])
    if not hasattr(estimator, "predict_proba"):
        return "score"
    return "votes" if type(estimator).__name__ in _VOTERS else "log_odds"


def output(estimator: Any, X: Array, **options: Any) -> Array:
    """Risks, or a single column of scores."""
    if hasattr(estimator, "levels"):
        return estimator.output(X)
    if hasattr(estimator, "predict_proba"):
        return to_risks(estimator.predict_proba(X, **options))
    if hasattr(estimator, "decision_function"):
        return (estimator.decision_function(X)[:, None] + 1) / 2  # margins aim at -1 and +1
    return estimator.predict(X, **options).astype(float).reshape(-1, 1)


def linear(outputs: Array, scale: Scale) -> Array:
    """Outputs on the scale where they are recalibrated and blended."""
    if scale == "score":
        return outputs
    edge = 0.005 if scale == "votes" else 1e-12
    outputs = outputs.clip(edge, 1 - edge)
    return np.log(outputs / (1 - outputs))
