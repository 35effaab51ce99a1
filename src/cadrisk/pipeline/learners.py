"""The classifiers that the libraries lack: proportional odds, and a plain average of log-odds."""

from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from cadrisk.arrays import Array, expit, to_probabilities


class Classifier(ClassifierMixin, BaseEstimator):
    """scikit-learn's interface around `_learn` and `risks`, for classes in their sorted order."""

    def fit(self, X: Any, y: Any) -> Self:
        finite = "allow-nan" if self.__sklearn_tags__().input_tags.allow_nan else True
        X, y = validate_data(self, X, y, dtype=float, ensure_all_finite=finite)
        check_classification_targets(y)
        self.classes_, grades = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds one class, and at least two are needed.")
        self._learn(X, grades)
        return self

    def predict_proba(self, X: Any) -> Array:
        return to_probabilities(self.risks(self._checked(X)))

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _checked(self, X: Any) -> Array:
        check_is_fitted(self)
        finite = "allow-nan" if self.__sklearn_tags__().input_tags.allow_nan else True
        return validate_data(self, X, dtype=float, ensure_all_finite=finite, reset=False)

    def _learn(self, X: Array, y: Array) -> None:
        raise NotImplementedError

    def risks(self, X: Array) -> Array:
        raise NotImplementedError


class OrdinalLogistic(Classifier):
    """Proportional odds with a ridge penalty: one set of coefficients, and one intercept for each grade."""

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def _learn(self, X: Array, y: Array) -> None:
        cuts, rows = len(self.classes_) - 1, np.arange(len(y))

        def intercepts(free: Array) -> Array:
            return free[0] - np.r_[0, np.cumsum(np.exp(free[1:cuts]))]

        def loss(free: Array) -> tuple[float, Array]:
            coef = free[cuts:]
            risks = np.pad(expit((X @ coef)[:, None] + intercepts(free)), ((0, 0), (1, 0)), constant_values=1)
            risks = np.pad(risks, ((0, 0), (0, 1)))
            upper, lower = risks[rows, y], risks[rows, y + 1]
            chance = np.maximum(upper - lower, 1e-300)
            up, down = -upper * (1 - upper) / chance, lower * (1 - lower) / chance
            by_cut = (np.bincount(y, up, cuts + 2) + np.bincount(y + 1, down, cuts + 2))[1:-1]
            by_gap = -np.cumsum(by_cut[::-1])[::-1][1:] * np.exp(free[1:cuts])
            gradient = np.r_[by_cut.sum(), by_gap, X.T @ (up + down) + coef / self.C]
            return (coef @ coef / (2 * self.C) - np.log(chance).sum()) / len(y), gradient / len(y)

        options = {"ftol": 1e-13, "gtol": 1e-8, "maxiter": 1000}
        free = minimize(loss, np.zeros(cuts + X.shape[1]), jac=True, method="L-BFGS-B", options=options).x
        self.coef_, self.intercept_ = free[None, cuts:], intercepts(free)

    def risks(self, X: Array) -> Array:
        return expit(X @ self.coef_.T + self.intercept_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on classes that have no order
        return tags


class Average(Classifier):
    """A blender that learns nothing: the mean of its members' log-odds, grade by grade."""

    def _learn(self, X: Array, y: Array) -> None:
        cuts = len(self.classes_) - 1
        belongs = np.arange(X.shape[1]) % cuts == np.arange(cuts)[:, None]
        self.coef_ = belongs / belongs.sum(axis=1, keepdims=True).clip(1)

    def risks(self, X: Array) -> Array:
        return np.minimum.accumulate(expit(X @ self.coef_.T), axis=1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on inputs that are not log-odds
        return tags
