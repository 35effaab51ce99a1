"""The estimators that hold a finished model. The engine assembles them from fits it already has.

Their own `fit` is for ordinary scikit-learn code: it refits the chosen settings on new rows.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from cadrisk.arrays import Array
from cadrisk.config.schema import DecisionConfig
from cadrisk.pipeline.decision import Decision, learn_decision, learns, settle
from cadrisk.pipeline.learners import Classifier
from cadrisk.pipeline.outputs import linear, output, scale_of


class Composite(Classifier):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inner = self.levels[0][0][1] if hasattr(self, "levels") else self.estimator
        tags.input_tags.allow_nan = hasattr(inner, "steps") or hasattr(inner, "levels")
        return tags


def _out_of_fold(estimator: Any, X: Array, y: Array) -> Array:
    outputs = np.empty((len(y), y.max()))
    folds = StratifiedKFold(int(np.bincount(y).min().clip(2, 5)), shuffle=True, random_state=0)
    for train, test in folds.split(X, y):
        outputs[test] = output(clone(estimator).fit(X[train], y[train]), X[test])
    return outputs


def next_inputs(levels: Sequence[Array], passthrough: bool) -> Array:
    """What a stack's next level sees, given the outputs of each level so far."""
    return np.hstack(levels) if passthrough else levels[-1]


class Stack(Composite):
    """Levels of (name, estimator). Each learns from the out-of-fold log-odds below it."""

    def __init__(self, levels: Sequence[Sequence[tuple[str, Any]]], passthrough: bool = False) -> None:
        self.levels = levels
        self.passthrough = passthrough

    def _learn(self, X: Array, y: Array) -> None:
        self.levels_: list[list[Any]] = []
        below = []
        for level in self.levels:
            self.levels_.append([clone(member).fit(X, y) for _, member in level])
            if len(self.levels_) < len(self.levels):
                below.append(np.hstack([linear(_out_of_fold(m, X, y), scale_of(m)) for _, m in level]))
                X = next_inputs(below, self.passthrough)

    def output(self, X: Array) -> Array:
        below = []
        for level in self.levels_[:-1]:
            below.append(np.hstack([linear(output(member, X), scale_of(member)) for member in level]))
            X = next_inputs(below, self.passthrough)
        return output(self.levels_[-1][0], X)

    def risks(self, X: Array) -> Array:
        return self.output(X).clip(0, 1)


class RiskModel(Composite):
    """An estimator with its recalibration and its threshold. `predict` applies the threshold."""

    decision_: Decision

    def __init__(
        self,
        estimator: Any,
        calibration: str = "none",
        threshold: float | str = 0.5,
        sensitivity: float = 0.9,
    ) -> None:
        self.estimator = estimator
        self.calibration = calibration
        self.threshold = threshold
        self.sensitivity = sensitivity

    def _learn(self, X: Array, y: Array) -> None:
        asked = {key: value for key, value in self.get_params(deep=False).items() if key != "estimator"}
        scale = scale_of(self.estimator)
        settings = settle(DecisionConfig.model_validate(asked), scale, resampled=False)
        self.estimator_ = clone(self.estimator).fit(X, y)
        outputs = _out_of_fold(self.estimator, X, y) if learns(settings, len(self.classes_)) else None
        self.decision_ = learn_decision(settings, scale, outputs, y)

    def risks(self, X: Array) -> Array:
        return self.decision_.risks(output(self.estimator_, X))

    def predict(self, X: Any) -> Array:
        risks = self.risks(self._checked(X))
        return self.classes_[self.decision_.call(risks)]
