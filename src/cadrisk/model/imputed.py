"""Multiple imputation as data: a regression for each predictor, and the random numbers to draw with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtri, softmax

from cadrisk.arrays import Array
from cadrisk.model.steps import Filled, LearnedStep


@dataclass(frozen=True)
class Copies:
    """Patients in their order, each once if complete, and else once for each imputation."""

    X: Array
    counts: Array  # of each patient's rows

    @classmethod
    def single(cls, X: Array) -> Self:
        return cls(X, np.ones(len(X), int))

    @classmethod
    def for_gaps(cls, X: Array, missing: Array, imputations: int) -> Self:
        """Copies that are still all alike."""
        counts = np.where(missing.any(axis=1), imputations, 1)
        return cls(np.repeat(X, counts, axis=0), counts)

    @property
    def number(self) -> Array:
        """Of each row, among its patient's."""
        return np.arange(len(self.X)) - self.first_rows[self.patient]

    @property
    def patient(self) -> Array:
        """Of each row."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @property
    def first_rows(self) -> Array:
        return np.cumsum(self.counts) - self.counts

    def averaged(self, outputs: Array) -> Array:
        """Each patient's mean over their rows."""
        if len(self.X) == len(self.counts):
            return outputs
        return np.add.reduceat(outputs, self.first_rows) / self.counts[:, None]


@dataclass(frozen=True, eq=False)
class Regression:
    """Of one column on some terms of the others. A category has a margin for each level."""

    columns: Array  # behind each term
    levels: Array  # that each term indicates, or NaN if it is a number
    coefficients: Array  # by (margin, term)
    intercepts: Array
    spread: float  # of a number around its prediction

    def draw(self, X: Array, chances: Array) -> Array:
        """A value for each row: the quantile of its distribution that the row's chance names."""
        margins = terms_of(X, self.columns, self.levels) @ self.coefficients.T + self.intercepts
        if len(self.intercepts) == 1:
            return margins[:, 0] + self.spread * ndtri(chances)
        up_to_level = np.cumsum(softmax(margins, axis=1), axis=1)[:, :-1]
        return (up_to_level < chances[:, None]).sum(axis=1)


def terms_of(X: Array, columns: Array, levels: Array) -> Array:
    values = X[:, columns]
    return np.where(np.isnan(levels), values, values == levels)


@dataclass(frozen=True, eq=False)
class Imputed(LearnedStep):
    """Draws each missing value from its regression on the others, in several rounds.

    Every patient meets the same `chances`, so their imputations depend on their own values alone.
    """

    filled: Filled  # where the rounds start, and all that happens to a complete row
    regressions: tuple[Regression, ...]
    chances: Array  # by (imputation, round, column)

    def copies(self, X: Array) -> Copies:
        missing = self.filled.gaps(X)
        copies = Copies.for_gaps(self.filled.transform(X), missing, len(self.chances))
        imputation = copies.number
        missing = missing[copies.patient]
        gaps = {column: np.flatnonzero(missing[:, column]) for column in np.flatnonzero(missing.any(axis=0))}
        for chances in self.chances.transpose(1, 2, 0):
            for column, rows in gaps.items():
                regression = self.regressions[column]
                copies.X[rows, column] = regression.draw(copies.X[rows], chances[column, imputation[rows]])
        return copies

    def transform(self, X: Array) -> Array:
        """The first imputation."""
        return replace(self, chances=self.chances[:1]).copies(X).X

    def sources(self, inputs: int) -> Array:
        return self.filled.sources(inputs)

    def get_feature_names_out(self, input_features: Sequence[str]) -> list[str]:
        return self.filled.get_feature_names_out(input_features)


def prepared_copies(steps: Sequence[LearnedStep], X: Array) -> Copies:
    """The rows that a predictor sees for some patients."""
    copies = Copies.single(X)
    for step in steps:
        if isinstance(step, Imputed):
            copies = step.copies(copies.X)
        else:
            copies = Copies(step.transform(copies.X), copies.counts)
    return copies
