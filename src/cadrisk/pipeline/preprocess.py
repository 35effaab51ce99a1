"""Imputing, scaling and encoding. Each step learns from its training rows only.

Each has `sources_`, the input column behind every output column, so explanations can be summed back.
"""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import QuantileTransformer, StandardScaler
from sklearn.utils.validation import check_is_fitted, validate_data

from cadrisk.arrays import Array
from cadrisk.stats.logistic import spline_knots, spline_terms


class Step(TransformerMixin, BaseEstimator):
    sources_: Array

    def fit(self, X: Any, y: Any = None) -> Self:
        X = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan")
        self.sources_ = np.arange(X.shape[1])
        self._learn(X)
        return self

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        # Column-major, as every step works a column at a time.
        return self._apply(
            validate_data(self, X, dtype=float, order="F", ensure_all_finite=False, reset=False)
        )

    def _learn(self, X: Array) -> None:
        raise NotImplementedError

    def _apply(self, X: Array) -> Array:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class Fill(Step):
    """Imputes missing values, and appends a 0/1 indicator for each column that had some.

    Levels are renumbered among those seen in training, so no held-out patient shifts another's code.
    A level that training did not see counts as missing.
    """

    def __init__(
        self,
        categorical: tuple[int, ...] = (),
        numbers: str = "median",
        levels: str = "most_frequent",
        indicators: bool = False,
    ) -> None:
        self.categorical = categorical
        self.numbers = numbers
        self.levels = levels
        self.indicators = indicators

    def _learn(self, X: Array) -> None:
        self.seen_, self.fill_ = [], np.zeros(X.shape[1])
        for at, values in enumerate(X.T):
            values = values[~np.isnan(values)]
            if at in self.categorical:
                seen, codes = np.unique(values, return_inverse=True)
                self.seen_.append(seen)
                if len(values):
                    middle = np.quantile(codes, 0.5, method="lower")
                    self.fill_[at] = middle if self.levels == "median" else np.bincount(codes).argmax()
            elif len(values):
                self.fill_[at] = np.median(values) if self.numbers == "median" else values.mean()
        self.indicated_ = np.flatnonzero(np.isnan(X).any(axis=0) & self.indicators)
        self.sources_ = np.r_[self.sources_, self.indicated_]

    def _apply(self, X: Array) -> Array:
        out = np.empty((len(X), len(self.sources_)), order="F")
        own = out[:, : X.shape[1]]
        own[:] = X
        for at, seen in zip(sorted(self.categorical), self.seen_, strict=True):
            codes = np.searchsorted(seen, X[:, at])
            own[:, at] = np.where(np.r_[seen, np.nan][codes] == X[:, at], codes, np.nan)
        missing = np.isnan(own)
        out[:, X.shape[1] :] = missing[:, self.indicated_]
        np.copyto(own, self.fill_, where=missing)
        return out


def fences(X: Array, reach: float) -> tuple[Array, Array]:
    """Tukey's limits for outliers in each column. A column without spread in its middle half has none."""
    low, high = np.nanquantile(X, [0.25, 0.75], axis=0)
    margin = np.where(high > low, reach * (high - low), np.inf)
    return low - margin, high + margin


class Scale(Step):
    """Rescales `columns`. `half` divides by two standard deviations, the size of a yes/no column's effect.

    With `clip`, far outliers are first pulled in; `quantile` columns are first mapped to a normal shape.
    """

    def __init__(
        self,
        columns: tuple[int, ...] = (0,),
        method: str = "standard",
        clip: tuple[int, ...] = (),
        quantile: tuple[int, ...] = (),
    ) -> None:
        self.columns = columns
        self.method = method
        self.clip = clip
        self.quantile = quantile

    def _learn(self, X: Array) -> None:
        self.low_, self.high_ = np.full(X.shape[1], -np.inf), np.full(X.shape[1], np.inf)
        if clip := list(self.clip):
            low, high = fences(X[:, clip], 3)
            bottom, top = np.quantile(X[:, clip], [0.02, 0.98], axis=0)
            self.low_[clip], self.high_[clip] = np.minimum(low, bottom), np.maximum(high, top)
        self.normal_ = None
        if self.quantile:
            normal = QuantileTransformer(
                n_quantiles=min(100, len(X)), output_distribution="normal", subsample=None
            )
            self.normal_ = normal.fit(X[:, list(self.quantile)])
        self.centre_, self.spread_ = np.zeros(X.shape[1]), np.ones(X.shape[1])
        if (columns := list(self.columns)) and self.method != "none":
            shaped = np.ascontiguousarray(self._apply(X)[:, columns])
            if self.method == "minmax":
                centre, spread = shaped.min(axis=0), np.ptp(shaped, axis=0)
            else:
                scaler = StandardScaler().fit(shaped)
                centre, spread = scaler.mean_, scaler.scale_ * (2 if self.method == "half" else 1)
            self.centre_[columns], self.spread_[columns] = centre, np.where(spread > 0, spread, 1)

    def _apply(self, X: Array) -> Array:
        X = np.clip(X, self.low_, self.high_)
        if self.normal_ is not None:
            X[:, list(self.quantile)] = self.normal_.transform(X[:, list(self.quantile)])
        X -= self.centre_
        X /= self.spread_
        return X


class Expand(Step):
    """One-hot encodes `categorical` columns, and adds restricted cubic spline terms for `splines`."""

    def __init__(self, categorical: tuple[int, ...] = (), splines: tuple[int, ...] = ()) -> None:
        self.categorical = categorical
        self.splines = splines

    def _learn(self, X: Array) -> None:
        self.levels_ = {str(at): np.unique(X[:, at]) for at in self.categorical}
        curved = [at for at in self.splines if len(np.unique(X[:, at])) >= 10]
        self.knots_ = {str(at): spline_knots(X[:, at]) for at in curved}
        self.sources_ = np.repeat(self.sources_, [len(self._terms(X[:1], at)) for at in self.sources_])

    def _terms(self, X: Array, at: int) -> list[Array]:
        values = X[:, at]
        if len(levels := self.levels_.get(str(at), ())) > 2:
            return [values == level for level in levels]
        if str(at) in self.knots_:
            return [values, *spline_terms(values, self.knots_[str(at)]).T]
        return [values]

    def _apply(self, X: Array) -> Array:
        return np.array([term for at in range(X.shape[1]) for term in self._terms(X, at)], float).T
