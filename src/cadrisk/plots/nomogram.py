"""A nomogram, in black on white so that it survives a photocopier."""

import re
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from cadrisk.plots.drawing import GREY, WIDTH, wrap

# Lengths are in inches, and so are the axes' units.
_LEFT = 1.95
_LENGTH = WIDTH - _LEFT - 0.4
_TICK = 0.035
_TEXT_LINE = 0.11
_BETWEEN_SCALES = 0.075
_TYPE = 7  # points
_CHARACTER = 0.062  # the width of a digit in that type
_BETWEEN_LABELS = 0.05
_UNIT = re.compile(r"\([^()]{1,12}\)$")
_CLEAR = {"facecolor": "white", "linewidth": 0, "pad": 0.3}  # behind a label, so that no line crosses it


def nomogram(figure: Any, table: pd.DataFrame) -> None:
    """`table` has a row for each mark: its `scale`, `kind`, `label`, `points` and `line`."""
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    is_total = table["kind"].isin(["total", "risk"])
    predictors = table[~is_total].assign(x=lambda marks: _LEFT + _LENGTH * marks["points"] / 100)
    totals = table[is_total]
    totals = totals.assign(
        x=_LEFT + _LENGTH * (totals["points"] - totals["points"].min()) / np.ptp(totals["points"])
    )

    ruler = np.arange(0, 101, 5)
    points = pd.DataFrame({"kind": "total", "x": _LEFT + _LENGTH * ruler / 100, "line": 0})
    points["label"] = [str(tick) if tick % 10 == 0 else "" for tick in ruler]
    top = _scale(axes, "Points", points, 0.08, weight="bold")
    y = top
    for name, marks in predictors.groupby("scale", sort=False):
        y = _scale(axes, str(name), marks, y)
    axes.vlines(points["x"][::2], top - _BETWEEN_SCALES, y, color="#e6e6e6", linewidth=0.4, zorder=0)
    y += 2 * _BETWEEN_SCALES
    for name, marks in totals.groupby("scale", sort=False):
        y = _scale(axes, str(name), marks, y, weight="bold")
    axes.set(xlim=(0, WIDTH), ylim=(y + 0.05, 0))
    figure.set_size_inches(WIDTH, y + 0.05)


def _scale(axes: Any, name: str, marks: pd.DataFrame, top: float, weight: str = "normal") -> float:
    """Draw one scale from `top` down, and return where the next may start."""
    y = top
    heights = []
    for _, line in marks.groupby("line"):
        slots = _slots(line)
        y += _TICK + _TEXT_LINE * max(1, -min(slots.values(), default=0))
        heights.append(y)
        _line(axes, line, slots, y)
        y += _TICK + _TEXT_LINE * max([0, *slots.values()])
    label = wrap(_UNIT.sub(lambda unit: unit[0].replace(" ", "\N{NO-BREAK SPACE}"), name), width=27)
    axes.text(0.03, np.mean(heights), label, size=_TYPE + 0.5, va="center", weight=weight, linespacing=1)
    return y + _BETWEEN_SCALES


def _line(axes: Any, marks: pd.DataFrame, slots: dict[Any, int], y: float) -> None:
    measured = marks[marks["kind"] != "missing"]
    axes.hlines(y, marks["x"].min(), marks["x"].max(), color=GREY, linewidth=0.5, linestyle=":")
    axes.hlines(y, measured["x"].min(), measured["x"].max(), color="black", linewidth=0.8)
    positions = []
    ends = []
    for mark in marks.itertuples():
        if mark.kind != "total" and mark.Index not in slots:
            continue
        slot = slots.get(mark.Index, -1)
        reach = np.sign(slot) * (_TICK + _TEXT_LINE * (abs(slot) - 1))
        ends.append(y + reach * (1 if mark.label else 0.6))
        positions.append(mark.x)
        if mark.Index in slots:
            style = "italic" if mark.kind == "missing" else "normal"
            middle = y + reach + np.sign(slot) * _TEXT_LINE * 0.52
            axes.text(
                _centre(mark),
                middle,
                _text(mark),
                size=_TYPE,
                ha="center",
                va="center",
                style=style,
                bbox=_CLEAR,
            )
    axes.vlines(positions, y, ends, color="black", linewidth=0.6)


def _text(mark: Any) -> str:
    return wrap(mark.label, width=28, lines=1)


def _half_width(mark: Any) -> float:
    return (len(_text(mark)) * _CHARACTER + _BETWEEN_LABELS) / 2


def _centre(mark: Any) -> float:
    """A long label at either end keeps clear of the names and of the edge."""
    return float(np.clip(mark.x, _LEFT - 0.35 + _half_width(mark), WIDTH - _half_width(mark)))


def _slots(marks: pd.DataFrame) -> dict[Any, int]:
    """For each label that is shown, its line of text: -1 is just above the scale, and 1 just below.

    Every level and both ends of a run of numbers find a place. A number between them may be left out.
    """
    numbers = marks.index[marks["kind"].isin(["number", "total", "risk"])]
    optional = numbers[1:-1]
    taken: dict[int, list[tuple[float, float]]] = defaultdict(list)
    slots = {}
    for mark in pd.concat([marks.drop(optional), marks.loc[optional]]).itertuples():
        left = _centre(mark) - _half_width(mark)
        right = _centre(mark) + _half_width(mark)
        choices = [side * distance for distance in range(1, len(marks) + 1) for side in (-1, 1)]
        if mark.kind == "missing":
            choices = choices[1:]
        elif mark.Index in optional:
            choices = choices[:2] if mark.kind == "risk" else choices[:1]
        free = [slot for slot in choices if all(right <= start or left >= end for start, end in taken[slot])]
        if free and mark.label:
            slots[mark.Index] = free[0]
            taken[free[0]].append((left, right))
    return slots
