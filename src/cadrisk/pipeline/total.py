"""The learner of a points score, which turns totals into risks."""

from dataclasses import replace
from numbers import Real

import numpy as np
from sklearn.utils import check_scalar

from cadrisk.arrays import Array
from cadrisk.model.predictors.linear import Linear
from cadrisk.pipeline.lasso import GroupedRegression
from cadrisk.pipeline.one_regression import FREE, OneRegression

_RIDGE = 1.0  # only keeps the slope finite where the totals separate the classes


class TotalOfPoints(GroupedRegression):
    """Logistic regression on the sum of the columns.

    The points were fitted to the same patients, so the slope is too steep. It is multiplied by `shrinkage`.
    """

    def __init__(self, shrinkage: float = 1.0) -> None:
        self.shrinkage = shrinkage

    def check_parameters(self) -> None:
        check_scalar(self.shrinkage, "'shrinkage'", Real, min_val=0, max_val=1, include_boundaries="right")

    def _regress(self, X: Array, y: Array, weights: Array | None, groups: Array, *, ordered: bool) -> Linear:
        is_free = groups == FREE
        scores = ~is_free & X.any(axis=0)
        terms = np.column_stack([scores, np.eye(len(groups))[:, is_free]])  # the total, and the free columns
        problem = OneRegression.of(X @ terms, y, weights, np.r_[0, groups[is_free]], ordered=ordered)
        fitted = problem.predictor(problem.with_slopes(self.shrinkage * problem.ridge(_RIDGE)))
        return replace(fitted, coefficients=fitted.coefficients @ terms.T)
