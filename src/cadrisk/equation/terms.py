"""The parts of an equation. Formulas here are over the columns x0, x1, ..."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cadrisk.arrays import Array
from cadrisk.model.formulas import columns_in, evaluate

# Enough for risks to 1e-6 where the cubes of a spline all but cancel.
DIGITS = 10
MOST_DIGITS = 15  # that a spreadsheet keeps


def printed(number: float) -> str:
    return f"{number + 0.0:.{MOST_DIGITS}g}"


def all_printed(numbers: Iterable[float]) -> list[str]:
    return [printed(number) for number in numbers]


def rounded(numbers: Array, digits: int = DIGITS) -> Array:
    """Before the check, so that what is checked is what the reader gets."""
    return np.array([float(f"{number:.{digits}g}") for number in numbers.flat]).reshape(numbers.shape)


@dataclass(frozen=True)
class Quantity:
    """A predictor, or a formula of predictors."""

    formula: str
    position: int | None = None  # of the predictor
    name: str = ""  # of the formula

    @property
    def positions(self) -> list[int]:
        return sorted(columns_in(self.formula))

    def values(self, X: Array) -> Array:
        return evaluate(self.formula, X)


@dataclass(frozen=True)
class Level:
    """1 if a category has this level."""

    code: int

    def formula(self, of: str) -> str:
        return f"{of} == {self.code}"


@dataclass(frozen=True)
class Piece:
    """A number held within its limits, or the cube of how far that lies above a knot."""

    low: float = -np.inf
    high: float = np.inf
    knot: float | None = None

    def formula(self, of: str) -> str:
        if self.knot is None and np.isfinite(self.low):
            of = f"max({of}, {printed(self.low)})"  # a cube is 0 below its knot, whatever the lower limit
        if np.isfinite(self.high):
            of = f"min({of}, {printed(self.high)})"
        if self.knot is None:
            return of
        sign = "+" if self.knot < 0 else "-"
        return f"max({of} {sign} {printed(abs(self.knot))}, 0) ** 3"


@dataclass(frozen=True)
class Step:
    """1 if a number reaches a cut point."""

    cut: float

    def formula(self, of: str) -> str:
        return f"{of} >= {self.cut!r}".removesuffix(".0")  # unrounded, as a value may lie on it


Term = Level | Piece | Step


@dataclass(frozen=True, eq=False)
class Effect:
    """All that one quantity adds to each of an equation's sums."""

    quantity: Quantity
    terms: tuple[Term, ...]
    coefficients: Array  # by (term, sum)
    fill: float  # takes the place of a missing value
    if_missing: Array  # is then added to each sum

    def of(self, values: Array) -> Array:
        """By (value, sum)."""
        is_missing = np.isnan(values)
        filled = np.where(is_missing, self.fill, values)[:, None]
        added = np.outer(is_missing, self.if_missing)
        for term, coefficients in zip(self.terms, self.coefficients, strict=True):
            added += np.outer(evaluate(term.formula("x0"), filled), coefficients)
        return added
