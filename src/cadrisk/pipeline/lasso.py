"""Learners that know which columns make up one predictor."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.utils import check_scalar

from cadrisk.arrays import Array
from cadrisk.model.predictors.linear import Linear
from cadrisk.pipeline.group_lasso import Path
from cadrisk.pipeline.learners import Classifier
from cadrisk.pipeline.one_regression import OneRegression


class GroupedRegression(Classifier):
    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Array | None = None, ordered: bool = True
    ) -> Self:
        """Learn from some rows.

        Args:
            X: The prepared columns.
            y: The class of each row.
            sample_weight: The weight of each row.
            groups: The predictor behind each column, or FREE. By default, each column is a predictor.
            ordered: Whether the classes are grades, and not competing events.
        """
        X, labels = self._checked(X, y)
        weights = None if sample_weight is None else np.asarray(sample_weight, float)
        groups = np.arange(X.shape[1]) if groups is None else groups
        self.predictor_ = self._regress(X, labels, weights, groups, ordered=ordered)
        return self

    def _regress(self, X: Array, y: Array, weights: Array | None, groups: Array, *, ordered: bool) -> Linear:
        raise NotImplementedError


class GroupLasso(GroupedRegression):
    """Logistic regression that keeps or drops each predictor whole.

    Args:
        penalty: As a share of the weakest penalty that would drop every predictor.
        l1_ratio: The lasso's part of it. The rest is a ridge penalty.
    """

    def __init__(self, penalty: float = 0.05, l1_ratio: float = 1.0) -> None:
        self.penalty = penalty
        self.l1_ratio = l1_ratio

    def check_parameters(self) -> None:
        check_scalar(self.penalty, "'penalty'", Real, min_val=0, max_val=1, include_boundaries="neither")
        check_scalar(self.l1_ratio, "'l1_ratio'", Real, min_val=0, max_val=1, include_boundaries="right")

    def predictor_at(self, penalty: float) -> Linear:
        """Exactly what a fit with that penalty would give."""
        return self._problem.predictor(self._path.coefficients(self._path.at(penalty)))

    def _regress(self, X: Array, y: Array, weights: Array | None, groups: Array, *, ordered: bool) -> Linear:
        self._problem = OneRegression.of(X, y, weights, groups, ordered=ordered)
        self._path = Path(self._problem, self.l1_ratio)
        return self.predictor_at(self.penalty)
