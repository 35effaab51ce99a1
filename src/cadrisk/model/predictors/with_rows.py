"""Predictors that hold training rows by their nature, and someone else's estimator, which may."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cadrisk.arrays import Array, to_risks
from cadrisk.model.predictors.predictor import Predictor

_KERNEL_CELLS = 4_000_000  # computed at once


@dataclass(frozen=True, eq=False)
class SupportVectors(Predictor):
    vectors: Array
    weights: Array
    intercept: float
    kernel: dict[str, Any]  # the arguments of scikit-learn's `pairwise_kernels`

    keeps_rows = True

    def output(self, Z: Array) -> Array:
        from sklearn.metrics.pairwise import pairwise_kernels

        blocks = np.array_split(Z, 1 + len(Z) * len(self.vectors) // _KERNEL_CELLS)
        scores = [
            pairwise_kernels(block, self.vectors, filter_params=True, **self.kernel) @ self.weights
            for block in blocks
        ]
        return np.concatenate(scores)[:, None] + self.intercept


@dataclass(frozen=True, eq=False)
class Neighbours(Predictor):
    rows: Array
    labels: Array
    settings: dict[str, Any]  # of scikit-learn's `KNeighborsClassifier`

    keeps_rows = True

    @cached_property
    def live(self) -> Any:
        from sklearn.neighbors import KNeighborsClassifier

        return KNeighborsClassifier(**self.settings).fit(self.rows, self.labels)

    def output(self, Z: Array) -> Array:
        return to_risks(self.live.predict_proba(Z))


@dataclass(frozen=True, eq=False)
class Foreign(Predictor):
    """A fitted estimator that has no description as data."""

    estimator: Any

    keeps_rows = True

    def output(self, Z: Array) -> Array:
        return output_of(self.estimator, Z)


def output_of(estimator: Any, Z: Array, **options: Any) -> Array:
    """The risks or scores of anything with scikit-learn's interface. `options` go to its method."""
    Z = Z.copy(order="K")  # some estimators write into their input
    if hasattr(estimator, "predict_proba"):
        return to_risks(estimator.predict_proba(Z, **options))
    if hasattr(estimator, "decision_function"):
        return (estimator.decision_function(Z).reshape(-1, 1) + 1) / 2  # margins aim at -1 and +1
    return np.asarray(estimator.predict(Z, **options), float).reshape(-1, 1)
