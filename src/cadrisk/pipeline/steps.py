"""The steps before a learner. Each learns from one training set, and may see that set's outcomes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from cadrisk.arrays import Array
from cadrisk.families.family import Params
from cadrisk.families.lookup import make
from cadrisk.model.formulas import columns_in
from cadrisk.model.steps import (
    SEVERAL,
    Borrowed,
    Derived,
    Expanded,
    Filled,
    LearnedStep,
    Positions,
    Scaled,
    places,
)
from cadrisk.outcomes.observed import Observed
from cadrisk.stats.splines import spline_knots
from cadrisk.words import in_words

OUTLYING = 1.5  # interquartile ranges beyond the quartiles, by Tukey's rule
FAR_OUT = 3
MOST_CLIPPED = 0.02  # at each end, so that a skewed marker keeps its tail
FEWEST_FOR_A_SPLINE = 10  # distinct values
_QUANTILES = 100

_SCALES = {
    "standard": "standardised",
    "half": "centred and divided by two standard deviations",
    "minmax": "scaled to the range 0 to 1",
    "none": "left unscaled",
}


class Step(ABC):
    @abstractmethod
    def told(self) -> list[str]:
        """What it does, in sentences for a methods paragraph."""

    @property
    def imports(self) -> tuple[str, ...]:
        """The classes from other packages that it runs."""
        return ()

    def among(self, kept: Positions) -> Self:
        """The same step, for a table of only the `kept` columns."""
        return self


class Transform(Step):
    """A step that every patient goes through."""

    @abstractmethod
    def learn(self, X: Array, observed: Observed) -> LearnedStep: ...


class ChangeRows(Step):
    """A step that adds or removes training rows, and leaves nothing in the model."""

    @abstractmethod
    def apply(self, X: Array, observed: Observed) -> tuple[Array, Observed]: ...


def prepare(steps: Sequence[Step], X: Array, observed: Observed) -> tuple[list[LearnedStep], Array, Observed]:
    """What plain steps learn from some rows, and those rows as they leave them. See also `TrainingSet`."""
    learned = []
    for step in steps:
        if isinstance(step, Transform):
            learned.append(step.learn(X, observed))
            X = learned[-1].transform(X)
        elif isinstance(step, ChangeRows):
            X, observed = step.apply(X, observed)
    return learned, X, observed


def steps_among(steps: Sequence[Step], kept: Positions) -> list[Step]:
    """The steps for a table of only the `kept` columns."""
    if steps and isinstance(derive := steps[0], Derive):
        return [derive.among(kept), *steps_among(steps[1:], derive.outputs_from(kept))]
    return [step.among(kept) for step in steps]


def fences(X: Array, reach: float) -> tuple[Array, Array]:
    """Tukey's limits for outliers in each column. A column without spread in its middle half has none."""
    quantile = np.nanquantile if np.isnan(X).any() else np.quantile  # the first goes column by column
    low, high = quantile(X, [0.25, 0.75], axis=0)
    margin = np.where(high > low, reach * (high - low), np.inf)
    return low - margin, high + margin


@dataclass(frozen=True)
class Derive(Transform):
    keep: tuple[int, ...]
    formulas: dict[str, str] = field(default_factory=dict)  # from `compile_formula`
    as_written: tuple[str, ...] = ()

    def learn(self, X: Array, observed: Observed) -> Derived:
        return Derived(self.keep, self.formulas)

    def outputs_from(self, kept: Positions) -> Positions:
        """Those of its columns that need only the `kept` ones."""
        needs = [*({column} for column in self.keep), *map(columns_in, self.formulas.values())]
        return tuple(place for place, columns in enumerate(needs) if columns <= set(kept))

    def among(self, kept: Positions) -> Self:
        outputs = self.outputs_from(kept)
        derived = Derived(self.keep, self.formulas).giving(outputs).reading(kept)
        written = tuple(
            text for place, text in enumerate(self.as_written, len(self.keep)) if place in outputs
        )
        return replace(self, keep=derived.keep, formulas=derived.formulas, as_written=written)

    def told(self) -> list[str]:
        return [f"We derived {in_words(self.as_written)}."] if self.as_written else []


@dataclass(frozen=True)
class Fill(Transform):
    categorical: tuple[int, ...] = ()
    numbers: str = "median"
    levels: str = "most_frequent"
    indicators: bool = False

    def learn(self, X: Array, observed: Observed) -> LearnedStep:
        return self.usual_values(X)

    def usual_values(self, X: Array) -> Filled:
        seen = []
        fill = _medians(X) if self.numbers == "median" else _means(X)
        for position in self.categorical:
            levels, codes = np.unique(_known(X[:, position]), return_inverse=True)
            seen.append(levels)
            fill[position] = self._usual_level(codes) if len(codes) else 0
        indicated = np.flatnonzero(np.isnan(X).any(axis=0) & self.indicators)
        return Filled(self.categorical, tuple(seen), fill, indicated)

    def among(self, kept: Positions) -> Self:
        return replace(self, categorical=places(self.categorical, kept))

    def _usual_level(self, codes: Array) -> float:
        if self.levels == "median":
            return float(np.quantile(codes, 0.5, method="lower"))
        return float(np.bincount(codes).argmax())

    def told(self) -> list[str]:
        level = self.levels.replace("_", " ")
        text = (
            f"Missing numbers were replaced by the {self.numbers} and missing categories by the {level} level"
        )
        return [f"{text}, with missing-value indicators." if self.indicators else f"{text}."]


def _known(values: Array) -> Array:
    return values[~np.isnan(values)]


def _medians(X: Array) -> Array:
    """0 for a column without a value. `np.nanmedian` is several times slower."""
    counts = (~np.isnan(X)).sum(axis=0)
    middle = np.take_along_axis(np.sort(X, axis=0), np.array([(counts - 1) // 2, counts // 2]), axis=0)
    return np.where(counts > 0, middle.mean(axis=0), 0)


def _means(X: Array) -> Array:
    return np.array([known.mean() if len(known) else 0.0 for known in map(_known, X.T)])


@dataclass(frozen=True)
class Scale(Transform):
    """Rescales `columns`. `half` divides by two standard deviations, the size of a yes/no column's effect.

    Far outliers in the `clipped` columns are first pulled in, and the `normalised` mapped to a normal shape.
    """

    columns: tuple[int, ...]
    method: str = "standard"
    clipped: tuple[int, ...] = ()
    normalised: tuple[int, ...] = ()
    normalised_names: tuple[str, ...] = ()

    def learn(self, X: Array, observed: Observed) -> Scaled:
        centre = np.zeros(X.shape[1])
        spread = np.ones(X.shape[1])
        unscaled = Scaled(*self._limits(X), self.normalised, self._quantiles(X), centre.copy(), spread.copy())
        if columns := list(self.columns):
            shaped = np.ascontiguousarray(unscaled.transform(X)[:, columns])
            centre[columns], spread[columns] = self._centre_and_spread(shaped)
        return replace(unscaled, centre=centre, spread=np.where(spread > 0, spread, 1))

    def among(self, kept: Positions) -> Self:
        named = zip(self.normalised, self.normalised_names, strict=True)
        return replace(
            self,
            columns=places(self.columns, kept),
            clipped=places(self.clipped, kept),
            normalised=places(self.normalised, kept),
            normalised_names=tuple(name for position, name in named if position in kept),
        )

    def _limits(self, X: Array) -> tuple[Array, Array]:
        low = np.full(X.shape[1], -np.inf)
        high = np.full(X.shape[1], np.inf)
        if clipped := list(self.clipped):
            low_fence, high_fence = fences(X[:, clipped], FAR_OUT)
            bottom, top = np.quantile(X[:, clipped], [MOST_CLIPPED, 1 - MOST_CLIPPED], axis=0)
            low[clipped] = np.minimum(low_fence, bottom)
            high[clipped] = np.maximum(high_fence, top)
        return low, high

    def _quantiles(self, X: Array) -> Array:
        if not self.normalised:
            return np.empty((0, 0))
        from sklearn.preprocessing import QuantileTransformer

        transformer = QuantileTransformer(n_quantiles=min(_QUANTILES, len(X)), subsample=None)
        return transformer.fit(X[:, list(self.normalised)]).quantiles_

    def _centre_and_spread(self, X: Array) -> tuple[Array | float, Array | float]:
        if self.method == "none":
            return 0.0, 1.0
        if self.method == "minmax":
            return X.min(axis=0), np.ptp(X, axis=0)
        from sklearn.preprocessing import StandardScaler

        scaler = StandardScaler().fit(X)
        return scaler.mean_, scaler.scale_ * (2 if self.method == "half" else 1)

    def told(self) -> list[str]:
        sentences = []
        if self.clipped:
            sentences.append(
                "Values more than three interquartile ranges beyond the quartiles were winsorised, "
                f"at most {MOST_CLIPPED:.0%} at each end."
            )
        if self.normalised_names:
            sentences.append(f"A quantile transform was applied to {in_words(self.normalised_names)}.")
        return [*sentences, f"Numbers were {_SCALES[self.method]}."]


@dataclass(frozen=True)
class Expand(Transform):
    """One-hot encodes the `categorical` columns, and gives the `curved` ones restricted cubic splines."""

    categorical: tuple[int, ...] = ()
    curved: tuple[int, ...] = ()

    def learn(self, X: Array, observed: Observed) -> Expanded:
        levels = [np.empty(0)] * X.shape[1]
        knots = [np.empty(0)] * X.shape[1]
        for position in self.categorical:
            if len(distinct := np.unique(X[:, position])) > 2:
                levels[position] = distinct
        for position in self.curved:
            if len(np.unique(X[:, position])) >= FEWEST_FOR_A_SPLINE:
                knots[position] = spline_knots(X[:, position])
        return Expanded(tuple(levels), tuple(knots))

    def among(self, kept: Positions) -> Self:
        return replace(self, categorical=places(self.categorical, kept), curved=places(self.curved, kept))

    def told(self) -> list[str]:
        sentences = []
        if self.categorical:
            sentences.append("Categories were one-hot encoded.")
        if self.curved:
            sentences.append("Continuous predictors entered as restricted cubic splines with four knots.")
        return sentences


@dataclass(frozen=True)
class _Instance:
    path: str
    params: Params
    seed: int

    @property
    def imports(self) -> tuple[str, ...]:
        return (self.path,)

    def _make(self) -> Any:
        return make(self.path, self.params, self.seed)

    def _settings(self) -> str:
        shown = [f"{name} {value}" for name, value in self.params.items() if name != "numeric"]
        return f" ({in_words(shown)})" if shown else ""


@dataclass(frozen=True)
class Borrow(_Instance, Transform):
    """Someone else's transformer. It must keep the columns as they are if later steps count on them."""

    keeps_columns: bool = False

    def learn(self, X: Array, observed: Observed) -> Borrowed:
        transformer = self._make().fit(X.copy(), observed.y)
        width = np.shape(transformer.transform(X[:1].copy()))[1]
        if self.keeps_columns:
            if width != X.shape[1]:
                raise ValueError(f"{self.path} changes the columns, so it must follow cadrisk's own steps")
            return Borrowed(transformer, np.arange(width))
        if hasattr(transformer, "get_support"):
            return Borrowed(transformer, transformer.get_support(indices=True))
        return Borrowed(transformer, np.full(width, SEVERAL))

    def told(self) -> list[str]:
        return [f"The predictors went through {self.path}{self._settings()}."]


@dataclass(frozen=True)
class Resample(_Instance, ChangeRows):
    label: str

    def apply(self, X: Array, observed: Observed) -> tuple[Array, Observed]:
        X, y = self._make().fit_resample(X, observed.y)
        return X, replace(observed, y=y)

    def among(self, kept: Positions) -> Self:
        if "numeric" not in self.params:
            return self
        return replace(self, params=self.params | {"numeric": places(self.params["numeric"], kept)})

    def told(self) -> list[str]:
        return [f"Training rows were resampled with {self.label}{self._settings()}."]


@dataclass(frozen=True)
class DropOutliers(ChangeRows):
    """Removes rows with a number beyond Tukey's fences. A class is never cut below half its rows."""

    numeric: tuple[int, ...]

    def apply(self, X: Array, observed: Observed) -> tuple[Array, Observed]:
        if not self.numeric:
            return X, observed
        numbers = X[:, list(self.numeric)]
        low, high = fences(numbers, OUTLYING)
        outliers = ((numbers < low) | (numbers > high)).sum(axis=1)
        keep = np.zeros(len(X), bool)
        for label in np.unique(observed.y):
            in_class = observed.y == label
            keep[in_class] = outliers[in_class] <= np.quantile(outliers[in_class], 0.5, method="lower")
        return X[keep], observed.take(np.flatnonzero(keep))

    def among(self, kept: Positions) -> Self:
        return replace(self, numeric=places(self.numeric, kept))

    def told(self) -> list[str]:
        return [
            "Training rows with a value more than 1.5 interquartile ranges beyond the quartiles were removed."
        ]
