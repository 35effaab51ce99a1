"""The scales of a nomogram: each predictor's values in points, and the total of points as a risk."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.equation.equation import Equation
from cadrisk.equation.terms import Effect, Piece, Step
from cadrisk.words import signed

MOST_SCALES = 20  # that fit on a page
MISSING = "not measured"
_LONGEST = 100  # points
_LEAST_VISIBLE = 0.25  # points
_RISKS = np.array([0.001, 0.002, 0.005, 0.01, 0.02, 0.05, *np.arange(1, 10) / 10, 0.95, 0.98, 0.99])
_LOWEST_RISK = 1 / 50  # of a middling patient's
_GRID = 2001
_TICKS = 24  # on a scale of full length
_FEWEST_TICKS = 3
_PARTS = 5  # between two labels of the total


class Mark(NamedTuple):
    scale: str
    kind: str  # level, number, missing, total or risk
    label: str
    points: float
    line: int = 0  # a curve that turns back goes on in another line


def has_nomogram(equation: Equation) -> bool:
    """Points have their card instead, and a nomogram's points would be mistaken for the card's."""
    if equation.is_points or any(
        isinstance(term, Step) for effect in equation.effects for term in effect.terms
    ):
        return False
    return len(equation.intercepts) == 1 and 0 < len(equation.effects) <= MOST_SCALES


def nomogram_table(equation: Equation, rows: Array, risk_names: Sequence[str]) -> pd.DataFrame | None:
    """Every mark, for the values that `rows` show to be usual. None if no scale has any length."""
    columns = [equation.column_of(effect.quantity) for effect in equation.effects]
    grids = [_grid(effect, column, rows) for effect, column in zip(equation.effects, columns, strict=True)]
    spans = np.array([_span(effect, grid) for effect, grid in zip(equation.effects, grids, strict=True)])
    lengths = spans[:, 1] - spans[:, 0]
    if not lengths.any():
        return None
    per_point = lengths.max() / _LONGEST

    titles = Counter(column.title for column in columns)
    marks = []
    for number in np.argsort(-lengths, kind="stable"):
        effect = equation.effects[number]
        column = columns[number]
        if titles[column.title] > 1:
            column = replace(column, label=f"{column.label} [{column.name}]")
        for mark in _marks(effect, column, grids[number], per_point):
            marks.append(mark._replace(points=(mark.points - spans[number, 0]) / per_point))
    totals = np.linspace(0, lengths.sum() / per_point, _GRID)
    risks = equation.risks_from((equation.intercepts + spans[:, 0].sum() + totals * per_point)[:, None])
    lowest_risk = _LOWEST_RISK * float(np.median(equation.risks(rows)[:, 0]))
    return pd.DataFrame([*marks, *_totals_and_risks(totals, risks, risk_names, lowest_risk)])


def _grid(effect: Effect, column: Column, rows: Array) -> Array:
    """The values that a scale covers."""
    if column.levels:
        return np.arange(len(column.levels), dtype=float)
    values = effect.quantity.values(rows)
    known = values[~np.isnan(values)]
    if column.codes or len(np.unique(known)) <= _FEWEST_TICKS:
        return np.unique(column.codes or (known if len(known) else effect.fill))
    low, high = column.seen or (known.min(), known.max())
    if pieces := [term for term in effect.terms if isinstance(term, Piece)]:
        low = max(low, min(piece.low for piece in pieces))
        high = min(high, max(piece.high for piece in pieces))
    return np.linspace(low, high, _GRID)


def _span(effect: Effect, grid: Array) -> tuple[float, float]:
    added = effect.of(np.append(grid, np.nan))
    return added.min(), added.max()


def _marks(effect: Effect, column: Column, grid: Array, per_point: float) -> Iterator[Mark]:
    """With what each adds to the sum in the place of its points."""

    def added(value: float) -> float:
        return effect.of(np.array([value])).item()

    if len(grid) < _GRID:
        for value in grid:
            yield Mark(column.title, "level", column.show(value), added(value))
    else:
        curve = effect.of(grid)[:, 0]
        for line, (first, last) in enumerate(_runs(curve)):
            points = abs(curve[last] - curve[first]) / per_point
            ticks = _round_numbers(grid[first], grid[last], max(_FEWEST_TICKS, _TICKS * points / _LONGEST))
            for value in _with_ends(ticks, grid[first], grid[last], precision=np.ptp(grid) / 100):
                yield Mark(column.title, "number", signed(value + 0.0, ".10g"), added(value), line)
    if abs(effect.if_missing.item()) > _LEAST_VISIBLE * per_point:
        yield Mark(column.title, "missing", MISSING, added(np.nan))


def _runs(curve: Array) -> list[tuple[int, int]]:
    """The first and last position of each stretch in which a curve keeps its direction."""
    turns = np.flatnonzero(np.diff(curve[:-1]) * np.diff(curve[1:]) < 0) + 1
    return list(zip([0, *turns], [*turns, len(curve) - 1], strict=True))


def _round_step(length: float, count: float) -> float:
    power = 10 ** np.floor(np.log10(length / count))
    return next(step * power for step in (1, 2, 5, 10) if step * power * count >= length)


def _round_numbers(low: float, high: float, count: float) -> Array:
    if high <= low:
        return np.array([low])
    step = _round_step(high - low, count)
    return np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step


def _with_ends(ticks: Array, low: float, high: float, *, precision: float) -> Array:
    decimals = -int(np.floor(np.log10(precision * 3))) if precision > 0 else 6
    return np.unique(np.round([low, *ticks, high], max(decimals, 0)))


def _totals_and_risks(totals: Array, risks: Array, names: Sequence[str], lowest_risk: float) -> list[Mark]:
    """The scale of totals covers the risks that can be told apart from none and from certainty."""
    marks = []
    for name, curve in zip(names, risks.T, strict=True):
        rising = np.argsort(curve, kind="stable")
        for risk in _RISKS[(max(lowest_risk, curve.min()) <= _RISKS) & (curve.max() >= _RISKS)]:
            marks.append(
                Mark(name, "risk", f"{100 * risk:.3g}%", np.interp(risk, curve[rising], totals[rising]))
            )
    if len(marks) < _FEWEST_TICKS:
        marks = [
            Mark(name, "risk", f"{100 * curve[step]:.3g}%", totals[step])
            for name, curve in zip(names, risks.T, strict=True)
            for step in (0, _GRID // 2, -1)
        ]
    low = min(mark.points for mark in marks)
    high = max(mark.points for mark in marks)
    step = _round_step(high - low, _TICKS / 2)
    ruler = [
        Mark(
            "Total points",
            "total",
            "" if part % _PARTS else f"{part * step / _PARTS:g}",
            part * step / _PARTS,
        )
        for part in range(_PARTS * math.floor(low / step), _PARTS * math.ceil(high / step) + 1)
    ]
    return [*ruler, *marks]
