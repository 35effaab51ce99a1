"""Predictors made of matrices: regressions and neural networks."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from cadrisk.arrays import Array
from cadrisk.model.links import Link, through_link
from cadrisk.model.predictors.predictor import Contributions, Predictor

_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "identity": np.asarray,
    "logistic": expit,
    "tanh": np.tanh,
    "relu": lambda values: np.maximum(values, 0),
}


@dataclass(frozen=True, eq=False)
class Linear(Predictor):
    coefficients: Array  # by (margin, column)
    intercepts: Array
    link: Link

    def output(self, Z: Array) -> Array:
        return through_link(Z @ self.coefficients.T + self.intercepts, self.link)

    def contributions(self, Z: Array, centre: Array) -> Contributions:
        base = self.coefficients @ centre + self.intercepts
        return Contributions((Z - centre)[:, None] * self.coefficients, np.tile(base, (len(Z), 1)), self.link)


@dataclass(frozen=True, eq=False)
class Network(Predictor):
    weights: tuple[Array, ...]  # for each layer, by (input, unit)
    biases: tuple[Array, ...]
    activation: str
    link: Link

    def output(self, Z: Array) -> Array:
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            Z = _ACTIVATIONS[self.activation](Z @ weights + biases)
        return through_link(Z @ self.weights[-1] + self.biases[-1], self.link)
