"""Samplers that know which columns are numbers, and so never invent a level between two others."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import check_random_state, check_scalar

from cadrisk.arrays import Array

MOST_FACTOR = 10


class Sampler(BaseEstimator):
    """`numeric` lists the columns that are numbers; None means all. The others are copied, never blended."""

    numeric: tuple[int, ...] | None

    def fit(self, X: Array, y: Array) -> Self:
        self.check_parameters()
        return self

    def fit_resample(self, X: Array, y: Array) -> tuple[Array, Array]:
        """The rows as they are, and then the new ones."""
        self.check_parameters()
        return self._resample(np.asarray(X, float), np.asarray(y))

    def check_parameters(self) -> None:
        """Raises ValueError or TypeError."""
        params = self.get_params()
        check_scalar(params.get("factor", 0), "'factor'", Integral, min_val=0, max_val=MOST_FACTOR)
        check_scalar(params.get("k_neighbors", 1), "'k_neighbors'", Integral, min_val=1)
        check_scalar(params.get("noise", 0), "'noise'", Real, min_val=0)

    def _resample(self, X: Array, y: Array) -> tuple[Array, Array]:
        raise NotImplementedError

    def _numbers(self, X: Array) -> list[int]:
        return list(range(X.shape[1]) if self.numeric is None else self.numeric)


class Augmenter(Sampler):
    """Adds about `factor` new rows for every row, each made within one class."""

    random_state: Any

    def _resample(self, X: Array, y: Array) -> tuple[Array, Array]:
        random = check_random_state(self.random_state)
        rows = [X]
        labels = [y]
        for label in np.unique(y):
            for new in self._new_rows(X[y == label], X, random):
                rows.append(new)
                labels.append(np.full(len(new), label, y.dtype))
        return np.vstack(rows), np.concatenate(labels)

    def _new_rows(self, in_class: Array, X: Array, random: np.random.RandomState) -> list[Array]:
        raise NotImplementedError


class MovingAverage(Augmenter):
    """Averages of 2, 3, ... `factor` + 1 consecutive rows of a class, in a seeded order."""

    def __init__(
        self, factor: int = 1, numeric: tuple[int, ...] | None = None, random_state: Any = None
    ) -> None:
        self.factor = factor
        self.numeric = numeric
        self.random_state = random_state

    def _new_rows(self, in_class: Array, X: Array, random: np.random.RandomState) -> list[Array]:
        shuffled = in_class[random.permutation(len(in_class))]
        numbers = self._numbers(X)
        blocks = []
        for width in range(2, min(self.factor + 1, len(shuffled)) + 1):
            windows = np.lib.stride_tricks.sliding_window_view(shuffled, width, axis=0)
            new = windows[:, :, width // 2].copy()
            new[:, numbers] = windows[:, numbers].mean(axis=2)
            blocks.append(new)
        return blocks


class NeighbourNoise(Augmenter):
    """Each row averaged with a near neighbour of its class, plus noise, within the observed range."""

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

    def _new_rows(self, in_class: Array, X: Array, random: np.random.RandomState) -> list[Array]:
        if len(in_class) < 2:
            return []
        numbers = self._numbers(X)
        spread = X.std(axis=0)
        search = NearestNeighbors(n_neighbors=min(self.k_neighbors, len(in_class) - 1))
        near = search.fit(in_class / np.where(spread > 0, spread, 1)).kneighbors(return_distance=False)
        blocks = []
        for _ in range(self.factor):
            partner = near[np.arange(len(in_class)), random.randint(near.shape[1], size=len(in_class))]
            noise = random.normal(size=in_class.shape) * self.noise * spread
            blend = (in_class + in_class[partner]) / 2 + noise
            new = in_class.copy()
            new[:, numbers] = blend.clip(X.min(axis=0), X.max(axis=0))[:, numbers]
            blocks.append(new)
        return blocks


class MixedSMOTE(Sampler):
    """SMOTE-NC, or its relative for a table of only numbers or only categories."""

    def __init__(
        self, k_neighbors: int = 5, numeric: tuple[int, ...] | None = None, random_state: Any = None
    ) -> None:
        self.k_neighbors = k_neighbors
        self.numeric = numeric
        self.random_state = random_state

    def _resample(self, X: Array, y: Array) -> tuple[Array, Array]:
        from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC

        numbers = self._numbers(X)
        categories = [position for position in range(X.shape[1]) if position not in numbers]
        shared = {"k_neighbors": self.k_neighbors, "random_state": self.random_state}
        if not categories:
            return SMOTE(**shared).fit_resample(X, y)
        if not numbers:
            return SMOTEN(**shared).fit_resample(X, y)
        return SMOTENC(categories, **shared).fit_resample(X, y)
