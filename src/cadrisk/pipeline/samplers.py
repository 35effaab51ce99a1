"""Samplers that know which columns are numbers, and so never invent a level between two others."""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from imblearn.base import BaseSampler
from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC
from scipy.sparse import issparse
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval

from cadrisk.arrays import Array
from cadrisk.pipeline.preprocess import fences

_FACTOR = Interval(Integral, 0, 10, closed="both")
_NEIGHBOURS = Interval(Integral, 1, None, closed="left")


class Sampler(BaseSampler):
    """`numeric` lists the columns that are numbers; None means all. The others are copied, never blended."""

    _sampling_type = "bypass"
    _parameter_constraints: ClassVar[dict[str, Any]] = {}
    sampling_strategy = "auto"
    numeric: tuple[int, ...] | None

    def _numbers(self, X: Array) -> list[int]:
        return list(range(X.shape[1]) if self.numeric is None else self.numeric)

    def _check_X_y(self, X: Any, y: Any, accept_sparse: Any = None) -> Any:
        X, y, one_hot = super()._check_X_y(X, y, accept_sparse)
        return X.toarray() if issparse(X) else X, y, one_hot

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        return tags


class Augmenter(Sampler):
    """Adds about `factor` new rows for every row, each made within one class."""

    factor: int
    random_state: Any

    def _fit_resample(self, X: Array, y: Array) -> tuple[Array, Array]:
        random, rows, labels = check_random_state(self.random_state), [X], [y]
        X = X.astype(X.dtype if X.dtype.kind == "f" else float)
        for label in np.unique(y):
            for new in self._new_rows(X[y == label], X, random):
                rows.append(new)
                labels.append(np.full(len(new), label, y.dtype))
        return np.vstack(rows), np.concatenate(labels)

    def _new_rows(self, own: Array, X: Array, random: np.random.RandomState) -> list[Array]:
        raise NotImplementedError


class MovingAverage(Augmenter):
    """Averages of 2, 3, ... `factor` + 1 consecutive rows of a class, in a seeded order."""

    _parameter_constraints: ClassVar = {"factor": [_FACTOR]}

    def __init__(
        self, factor: int = 1, numeric: tuple[int, ...] | None = None, random_state: Any = None
    ) -> None:
        self.factor = factor
        self.numeric = numeric
        self.random_state = random_state

    def _new_rows(self, own: Array, X: Array, random: np.random.RandomState) -> list[Array]:
        own, numbers, blocks = own[random.permutation(len(own))], self._numbers(X), []
        for width in range(2, min(self.factor + 1, len(own)) + 1):
            windows = np.lib.stride_tricks.sliding_window_view(own, width, axis=0)
            new = windows[:, :, width // 2].copy()
            new[:, numbers] = windows[:, numbers].mean(axis=2)
            blocks.append(new)
        return blocks


class NeighbourNoise(Augmenter):
    """Each row averaged with a near neighbour of its class, plus noise, within the observed range."""

    _parameter_constraints: ClassVar = {
        "factor": [_FACTOR],
        "k_neighbors": [_NEIGHBOURS],
        "noise": [Interval(Real, 0, None, closed="left")],
    }

    def __init__(
        self,
        factor: int = 1,
        k_neighbors: int = 5,
        noise: float = 0.05,
        numeric: tuple[int, ...] | None = None,
        random_state: Any = None,
    ) -> None:
        self.factor = factor
        self.k_neighbors = k_neighbors
        self.noise = noise
        self.numeric = numeric
        self.random_state = random_state

    def _new_rows(self, own: Array, X: Array, random: np.random.RandomState) -> list[Array]:
        if len(own) < 2:
            return []
        numbers, spread, blocks = self._numbers(X), X.std(axis=0), []
        search = NearestNeighbors(n_neighbors=min(self.k_neighbors, len(own) - 1))
        near = search.fit(own / np.where(spread > 0, spread, 1)).kneighbors(return_distance=False)
        for _ in range(self.factor):
            partner = near[np.arange(len(own)), random.randint(near.shape[1], size=len(own))]
            blend = (own + own[partner]) / 2 + random.normal(size=own.shape) * self.noise * spread
            new = own.copy()
            new[:, numbers] = blend.clip(X.min(axis=0), X.max(axis=0))[:, numbers]
            blocks.append(new)
        return blocks


class MixedSMOTE(Sampler):
    """SMOTE-NC, or its relative for a table of only numbers or only categories."""

    _parameter_constraints: ClassVar = {"k_neighbors": [_NEIGHBOURS]}

    def __init__(
        self, k_neighbors: int = 5, numeric: tuple[int, ...] | None = None, random_state: Any = None
    ) -> None:
        self.k_neighbors = k_neighbors
        self.numeric = numeric
        self.random_state = random_state

    def _fit_resample(self, X: Array, y: Array) -> tuple[Array, Array]:
        numbers = self._numbers(X)
        categories = [at for at in range(X.shape[1]) if at not in numbers]
        shared = {"k_neighbors": self.k_neighbors, "random_state": self.random_state}
        if numbers and categories:
            return SMOTENC(categories, **shared).fit_resample(X, y)
        return (SMOTE if numbers else SMOTEN)(**shared).fit_resample(X, y)


class DropOutliers(Sampler):
    """Removes training rows with a number beyond Tukey's fences. A class is never cut below half its rows."""

    def __init__(self, numeric: tuple[int, ...] | None = None) -> None:
        self.numeric = numeric

    def _fit_resample(self, X: Array, y: Array) -> tuple[Array, Array]:
        numbers = X[:, self._numbers(X)]
        low, high = fences(numbers, 1.5) if numbers.size else (0, 0)
        beyond = ((numbers < low) | (numbers > high)).sum(axis=1)
        keep = np.zeros(len(y), bool)
        for label in np.unique(y):
            keep[y == label] = beyond[y == label] <= np.quantile(beyond[y == label], 0.5, method="lower")
        return X[keep], y[keep]
