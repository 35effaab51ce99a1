"""What preprocessing learned from a training set. Steps work a column at a time, so they are column-major."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from cadrisk.arrays import Array
from cadrisk.model.formulas import columns_in, evaluate, renumbered
from cadrisk.stats.splines import spline_terms

SEVERAL = -1  # the source of a column that is made of several others
_TAIL = 1e-7  # where scikit-learn's quantile transform ends

Positions = tuple[int, ...]  # of columns, in rising order


def places(columns: Sequence[int], kept: Positions) -> Positions:
    """Where some columns stand once only the `kept` remain. The others are left out."""
    return tuple(kept.index(column) for column in columns if column in kept)


def _of(by_column: tuple[Array, ...], kept: Positions) -> tuple[Array, ...]:
    return tuple(by_column[position] for position in kept)


class LearnedStep(ABC):
    @abstractmethod
    def transform(self, X: Array) -> Array: ...

    @abstractmethod
    def sources(self, inputs: int) -> Array:
        """The input column behind each output column, so that explanations can be summed back."""

    @property
    def redundant_columns(self) -> int:
        """How many of the columns that it makes follow from the others."""
        return 0

    def get_feature_names_out(self, input_features: Sequence[str]) -> list[str]:
        return [input_features[source] for source in self.sources(len(input_features))]


def sources_of(steps: Sequence[LearnedStep], inputs: int) -> Array:
    """The input column behind each column that some steps leave, or SEVERAL."""
    sources = np.arange(inputs)
    for step in steps:
        sources = np.append(sources, SEVERAL)[step.sources(len(sources))]
    return sources


class ByColumn(LearnedStep):
    """A step that treats each column apart from the others."""

    @abstractmethod
    def among(self, kept: Positions) -> "ByColumn":
        """The same step, for a table of only the `kept` columns."""


@dataclass(frozen=True, eq=False)
class Derived(LearnedStep):
    """Keeps some columns, and appends one for each formula."""

    keep: tuple[int, ...]
    formulas: dict[str, str]  # by name, over the columns x0, x1, ...

    def transform(self, X: Array) -> Array:
        X = np.asfortranarray(X)
        derived = [evaluate(formula, X) for formula in self.formulas.values()]
        return np.column_stack([X[:, list(self.keep)], *derived])

    def sources(self, inputs: int) -> Array:
        return np.r_[self.keep, np.full(len(self.formulas), SEVERAL)].astype(int)

    def get_feature_names_out(self, input_features: Sequence[str]) -> list[str]:
        return [*(input_features[position] for position in self.keep), *self.formulas]

    @property
    def inputs(self) -> set[int]:
        """The columns that it reads."""
        return set(self.keep).union(*map(columns_in, self.formulas.values()))

    def giving(self, outputs: Positions) -> "Derived":
        """The step that makes only some of these columns."""
        keep = tuple(column for place, column in enumerate(self.keep) if place in outputs)
        formulas = enumerate(self.formulas.items(), len(self.keep))
        return Derived(keep, dict(formula for place, formula in formulas if place in outputs))

    def reading(self, inputs: Positions) -> "Derived":
        """The same step, for a table of only these columns, which hold all that it reads."""
        formulas = {name: renumbered(formula, inputs) for name, formula in self.formulas.items()}
        return Derived(places(self.keep, inputs), formulas)


@dataclass(frozen=True, eq=False)
class Filled(ByColumn):
    """Imputes missing values, and appends a 0/1 indicator for each of the `indicated` columns.

    Levels are renumbered among those seen in training, so no held-out patient shifts another's code.
    A level that training did not see counts as missing.
    """

    categorical: tuple[int, ...]
    seen: tuple[Array, ...]  # the levels of each categorical column
    fill: Array
    indicated: Array

    def transform(self, X: Array) -> Array:
        width = X.shape[1]
        filled = np.empty((len(X), width + len(self.indicated)), order="F")
        values = filled[:, :width]
        values[:] = X
        for position, seen in zip(self.categorical, self.seen, strict=True):
            given = values[:, position]
            codes = np.searchsorted(seen, given)
            values[:, position] = np.where(np.r_[seen, np.nan][codes] == given, codes, np.nan)
        missing = np.isnan(values)
        filled[:, width:] = missing[:, self.indicated]
        np.copyto(values, self.fill, where=missing)
        return filled

    def gaps(self, X: Array) -> Array:
        """The cells that it fills."""
        missing = np.isnan(X)
        for position, seen in zip(self.categorical, self.seen, strict=True):
            missing[:, position] = ~np.isin(X[:, position], seen)
        return missing

    def sources(self, inputs: int) -> Array:
        return np.r_[np.arange(inputs), self.indicated]

    def get_feature_names_out(self, input_features: Sequence[str]) -> list[str]:
        return [*input_features, *(f"{input_features[position]} missing" for position in self.indicated)]

    def among(self, kept: Positions) -> "Filled":
        return Filled(
            categorical=places(self.categorical, kept),
            seen=tuple(self.seen[number] for number in np.flatnonzero(np.isin(self.categorical, kept))),
            fill=self.fill[list(kept)],
            indicated=np.array(places(self.indicated.tolist(), kept), int),
        )


@dataclass(frozen=True, eq=False)
class Scaled(ByColumn):
    """Pulls values in to their limits, maps the `normalised` columns to a normal shape, and rescales."""

    low: Array
    high: Array
    normalised: tuple[int, ...]
    quantiles: Array  # evenly spaced, a column for each of `normalised`
    centre: Array
    spread: Array

    def transform(self, X: Array) -> Array:
        X = np.clip(np.asfortranarray(X), self.low, self.high)
        for position, quantiles in zip(self.normalised, self.quantiles.T, strict=True):
            X[:, position] = _to_normal(X[:, position], quantiles)
        X -= self.centre
        X /= self.spread
        return X

    def sources(self, inputs: int) -> Array:
        return np.arange(inputs)

    def among(self, kept: Positions) -> "Scaled":
        columns = list(kept)
        return Scaled(
            low=self.low[columns],
            high=self.high[columns],
            normalised=places(self.normalised, kept),
            quantiles=self.quantiles[:, np.isin(self.normalised, kept)],
            centre=self.centre[columns],
            spread=self.spread[columns],
        )


def _to_normal(values: Array, quantiles: Array) -> Array:
    """As scikit-learn's QuantileTransformer: a value that fills several quantiles takes their middle."""
    shares = np.linspace(0, 1, len(quantiles))
    highest = np.interp(values, quantiles, shares)
    lowest = -np.interp(-values, -quantiles[::-1], -shares[::-1])
    share = (highest + lowest) / 2
    share[values + _TAIL > quantiles[-1]] = 1
    share[values - _TAIL < quantiles[0]] = 0
    tail = _TAIL - np.spacing(1)
    return ndtri(share).clip(ndtri(tail), ndtri(1 - tail))


@dataclass(frozen=True, eq=False)
class Expanded(ByColumn):
    """One-hot encodes the columns that have `levels`, and adds spline terms to those that have `knots`."""

    levels: tuple[Array, ...]  # for each column; empty if it stays a number
    knots: tuple[Array, ...]

    def transform(self, X: Array) -> Array:
        terms: list[Array] = []
        for values, levels, knots in zip(np.asfortranarray(X).T, self.levels, self.knots, strict=True):
            if len(levels):
                terms += [values == level for level in levels]
            else:
                terms += [values, *spline_terms(values, knots).T]
        return np.array(terms, float).T

    def sources(self, inputs: int) -> Array:
        return np.repeat(np.arange(inputs), [len(endings) for endings in self._endings()])

    def get_feature_names_out(self, input_features: Sequence[str]) -> list[str]:
        columns = zip(input_features, self._endings(), strict=True)
        return [name + ending for name, endings in columns for ending in endings]

    @property
    def redundant_columns(self) -> int:
        return sum(len(levels) > 0 for levels in self.levels)

    def among(self, kept: Positions) -> "Expanded":
        return Expanded(_of(self.levels, kept), _of(self.knots, kept))

    def _endings(self) -> list[list[str]]:
        endings = []
        for levels, knots in zip(self.levels, self.knots, strict=True):
            if len(levels):
                endings.append([f" level {level:g}" for level in levels])
            else:
                endings.append(["", *(f" spline {number}" for number in range(1, len(knots) - 1))])
        return endings


@dataclass(frozen=True, eq=False)
class Scored(ByColumn):
    """Turns each value into the whole points of its band. A category has a band for each level."""

    cuts: tuple[Array, ...]  # for each column: the lowest value of each band but the first
    points: tuple[Array, ...]
    if_missing: Array

    def transform(self, X: Array) -> Array:
        scored = np.empty(X.shape, order="F")
        for position, values in enumerate(X.T):
            scored[:, position] = self.points[position][np.searchsorted(self.cuts[position], values, "right")]
        return np.where(np.isnan(X), self.if_missing, scored)

    def sources(self, inputs: int) -> Array:
        return np.arange(inputs)

    def among(self, kept: Positions) -> "Scored":
        return Scored(_of(self.cuts, kept), _of(self.points, kept), self.if_missing[list(kept)])


@dataclass(frozen=True, eq=False)
class Borrowed(LearnedStep):
    """Someone else's fitted transformer."""

    transformer: Any
    columns: Array  # its `sources`

    def transform(self, X: Array) -> Array:
        return np.asarray(self.transformer.transform(X.copy()), float)

    def sources(self, inputs: int) -> Array:
        return self.columns

    def get_feature_names_out(self, input_features: Sequence[str]) -> list[str]:
        return [
            f"component {number}" if source == SEVERAL else input_features[source]
            for number, source in enumerate(self.columns, 1)
        ]
