"""Following each predictor through a model's steps, to learn what a prepared column is in its own units."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.equation.equation import NoEquation
from cadrisk.equation.terms import Level, Piece, Quantity, Step, Term
from cadrisk.model.imputed import Imputed
from cadrisk.model.steps import Derived, Expanded, Filled, LearnedStep, Scaled, Scored

_DIGITS = 12  # beyond them is only what scaling a number there and back has left
# A median may be one patient's own value. What rounding it changes is added back for a missing value.
_FILL_DIGITS = 4


@dataclass(frozen=True)
class Traced:
    """A prepared column: a constant plus weighted terms of one quantity. A category has a term a level."""

    quantity: Quantity
    weights: dict[Term, float] = field(default_factory=dict)
    constant: float = 0.0
    if_missing: float = np.nan  # the column's value where the quantity has none
    fill: float = np.nan  # about the same, in the quantity's own units

    @property
    def is_category(self) -> bool:
        return any(isinstance(term, Level) for term in self.weights)

    def by_level(self, function: Callable[[float], float]) -> "Traced":
        """A function of a category."""
        weights = {level: float(function(value)) for level, value in self.weights.items()}
        return replace(self, weights=weights, if_missing=float(function(self.if_missing)))

    def as_line(self) -> tuple[Piece, float]:
        """A number's only term, and its weight."""
        match list(self.weights.items()):
            case [(Piece(knot=None) as piece, slope)]:
                return piece, slope
        raise NoEquation("its steps transform a predictor twice")

    def in_own_units(self, value: float) -> float:
        _, slope = self.as_line()
        return float(f"{(value - self.constant) / slope:.{_DIGITS}g}")


def trace(steps: Sequence[LearnedStep], columns: Sequence[Column]) -> list[Traced]:
    """The columns that the predictor sees."""
    traced = [_raw(position, column) for position, column in enumerate(columns)]
    for number, step in enumerate(steps):
        match step:
            case Derived() if number == 0 or not step.formulas:
                traced = [*(traced[position] for position in step.keep), *_formulas(step)]
            case Filled():
                traced = _filled(step, traced)
            case Imputed():
                traced = _filled(step.filled, traced)
            case Scored():
                traced = [
                    _scored(*one) for one in zip(traced, step.cuts, step.points, step.if_missing, strict=True)
                ]
            case Scaled() if step.normalised:
                raise NoEquation("it uses a quantile transform")
            case Scaled():
                settings = zip(traced, step.low, step.high, step.centre, step.spread, strict=True)
                traced = [_scaled(*one) for one in settings]
            case Expanded():
                expansions = zip(traced, step.levels, step.knots, strict=True)
                traced = [column for one in expansions for column in _expanded(*one)]
            case _:
                raise NoEquation("one of its steps cannot be written as a formula")
    return traced


def _raw(position: int, column: Column) -> Traced:
    quantity = Quantity(f"x{position}", position)
    if column.levels:
        return Traced(quantity, {Level(code): code for code in range(len(column.levels))})
    return Traced(quantity, {Piece(): 1.0})


def _formulas(step: Derived) -> list[Traced]:
    return [Traced(Quantity(formula, name=name), {Piece(): 1.0}) for name, formula in step.formulas.items()]


def _filled(step: Filled, traced: list[Traced]) -> list[Traced]:
    traced = list(traced)
    for position, seen in zip(step.categorical, step.seen, strict=True):
        traced[position] = traced[position].by_level(partial(_place_among, seen.tolist()))
    indicators = [_indicator(traced[position]) for position in step.indicated]
    return [*map(_with_fill, traced, step.fill), *indicators]


def _place_among(seen: list[float], value: float) -> float:
    return seen.index(value) if value in seen else np.nan


def _indicator(column: Traced) -> Traced:
    if column.is_category:
        return column.by_level(np.isnan)
    return Traced(column.quantity, if_missing=float(np.isnan(column.if_missing)))


def _with_fill(column: Traced, fill: float) -> Traced:
    if not column.is_category:
        return replace(column, if_missing=fill, fill=float(f"{column.in_own_units(fill):.{_FILL_DIGITS}g}"))
    code = next((code for code, value in enumerate(column.weights.values()) if value == fill), 0)
    return replace(column.by_level(lambda value: fill if np.isnan(value) else value), fill=code)


def _scaled(column: Traced, low: float, high: float, centre: float, spread: float) -> Traced:
    def scale(value: float) -> float:
        return (np.clip(value, low, high) - centre) / spread

    if column.is_category:
        return column.by_level(scale)
    if not column.weights:
        return replace(column, constant=scale(column.constant), if_missing=scale(column.if_missing))
    piece, slope = column.as_line()
    limited = Piece(max(piece.low, column.in_own_units(low)), min(piece.high, column.in_own_units(high)))
    return replace(
        column,
        weights={limited: slope / spread},
        constant=(column.constant - centre) / spread,
        if_missing=scale(column.if_missing),
    )


def _scored(column: Traced, cuts: Array, points: Array, if_missing: float) -> Traced:
    """A missing value is told as a band that has its points, if there is one."""
    if column.is_category:
        by_level = column.by_level(lambda code: points[np.searchsorted(cuts, code, "right")])
        fill = np.argmax(np.equal(list(by_level.weights.values()), if_missing))
        return replace(by_level, if_missing=if_missing, fill=float(fill))
    if column.weights != {Piece(): 1.0} or column.constant:
        raise NoEquation("its steps transform a predictor twice")
    jumps: dict[Term, float] = dict(zip(map(Step, cuts.tolist()), np.diff(points).tolist(), strict=True))
    in_each_band = np.r_[np.floor(cuts[:1]) - 1, cuts] if len(cuts) else np.zeros(1)
    return Traced(
        column.quantity, jumps, points[0], if_missing, in_each_band[np.argmax(points == if_missing)]
    )


def _expanded(column: Traced, levels: Array, knots: Array) -> list[Traced]:
    if len(levels):
        return [column.by_level(partial(np.equal, level)) for level in levels]
    return [column, *(_spline(column, knot, knots) for knot in knots[:-2])]


def _spline(column: Traced, knot: float, knots: Array) -> Traced:
    """A term of a restricted cubic spline is three cubes, of which the last two straighten its tail."""
    before_last, last = knots[-2:]
    three_knots = np.array([knot, before_last, last])
    shares = np.array([last - before_last, knot - last, before_last - knot])
    shares /= (last - before_last) * (last - knots[0]) ** 2
    piece, slope = column.as_line()
    weights: dict[Term, float] = {
        replace(piece, knot=column.in_own_units(one)): share * slope**3
        for one, share in zip(three_knots, shares, strict=True)
    }
    if_missing = shares @ np.maximum(column.if_missing - three_knots, 0) ** 3
    return replace(column, weights=weights, constant=0.0, if_missing=if_missing)
