"""The learners that the libraries lack: proportional odds, and a plain average of log-odds."""

from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from cadrisk.arrays import Array, to_probabilities
from cadrisk.model.predictors.linear import Linear
from cadrisk.model.predictors.predictor import Predictor
from cadrisk.outcomes.observed import Observed


class Classifier(ClassifierMixin, BaseEstimator):
    """scikit-learn's interface around `_learn`, for classes in their sorted order."""

    def fit(self, X: Any, y: Any) -> Self:
        self.predictor_ = self._learn(*self._checked(X, y))
        return self

    def _checked(self, X: Any, y: Any) -> tuple[Array, Array]:
        """The rows, and their classes as 0, 1, ..."""
        X, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        self.classes_, grades = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds one class, and at least two are needed.")
        return X, grades

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        return to_probabilities(self.predictor_.output(validate_data(self, X, dtype=float, reset=False)))

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _learn(self, X: Array, y: Array) -> Predictor:
        raise NotImplementedError


class OrdinalLogistic(Classifier):
    """Proportional odds with a ridge penalty: one set of coefficients, and one intercept for each grade."""

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def _learn(self, X: Array, y: Array) -> Linear:
        cuts = len(self.classes_) - 1
        rows = np.arange(len(y))

        def intercepts(free: Array) -> Array:
            """The first, and then the logarithms of the gaps, which keeps them in order."""
            return free[0] - np.r_[0, np.cumsum(np.exp(free[1:cuts]))]

        def loss(free: Array) -> tuple[float, Array]:
            coefficients = free[cuts:]
            risks = expit((X @ coefficients)[:, None] + intercepts(free))
            risks = np.pad(risks, ((0, 0), (1, 1)), constant_values=((0, 0), (1, 0)))
            upper = risks[rows, y]
            lower = risks[rows, y + 1]
            chance = np.maximum(upper - lower, 1e-300)
            by_upper = -upper * (1 - upper) / chance
            by_lower = lower * (1 - lower) / chance
            by_cut = (np.bincount(y, by_upper, cuts + 2) + np.bincount(y + 1, by_lower, cuts + 2))[1:-1]
            by_gap = -np.cumsum(by_cut[::-1])[::-1][1:] * np.exp(free[1:cuts])
            gradient = np.r_[by_cut.sum(), by_gap, X.T @ (by_upper + by_lower) + coefficients / self.C]
            penalty = coefficients @ coefficients / (2 * self.C)
            return (penalty - np.log(chance).sum()) / len(y), gradient / len(y)

        options = {"ftol": 1e-13, "gtol": 1e-8, "maxiter": 1000}
        best = minimize(loss, np.zeros(cuts + X.shape[1]), jac=True, method="L-BFGS-B", options=options).x
        return Linear(np.tile(best[cuts:], (cuts, 1)), intercepts(best), "logistic")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on classes that have no order
        return tags


class Average(BaseEstimator):
    """A blender that learns nothing: the mean of its members' log-odds, question by question."""

    def fit(self, X: Array, observed: Observed) -> Self:
        questions = observed.questions
        belongs = np.arange(X.shape[1]) % questions == np.arange(questions)[:, None]
        shares = belongs / belongs.sum(axis=1, keepdims=True).clip(1)
        self.predictor_ = Linear(shares, np.zeros(questions), "logistic")
        return self
