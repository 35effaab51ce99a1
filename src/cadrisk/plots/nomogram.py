"""A nomogram, in black on white so that it survives a photocopier."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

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


def nomogram(figure: Any, table: pd.DataFrame) -> None:
    """`table` has a row for each mark: its `scale`, `kind`, `label`, `points` and `line`."""
    axes = figure.subplots()
    axes.set_position((0, 0, 1, 1))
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


class _Label(NamedTuple):
    text: str
    centre: float
    slot: int  # its line of text: -1 is just above the scale, and 1 just below
    starts_at_tick: bool

    def meets(self, other: "_Label") -> bool:
        reach = _half_width(self.text) + _half_width(other.text)
        return self.slot == other.slot and abs(self.centre - other.centre) < reach


def _scale(axes: Any, name: str, marks: pd.DataFrame, top: float, weight: str = "normal") -> float:
    """Draw one scale from `top` down, and return where the next may start."""
    y = top
    heights = []
    for _, line in marks.groupby("line"):
        labels = _labels(line)
        slots = [label.slot for label in labels.values()]
        y += _TICK - _TEXT_LINE * min([-1, *slots])
        heights.append(y)
        _line(axes, line, labels, y)
        y += _TICK + _TEXT_LINE * max([0, *slots])
    title = wrap(_UNIT.sub(lambda unit: unit[0].replace(" ", "\N{NO-BREAK SPACE}"), name), width=27, lines=3)
    middle = np.mean(heights)
    axes.text(0.03, middle, title, size=_TYPE + 0.5, va="center", weight=weight, linespacing=1)
    return max(y, middle + _TEXT_LINE * title.count("\n")) + _BETWEEN_SCALES


def _line(axes: Any, marks: pd.DataFrame, labels: dict[Any, _Label], y: float) -> None:
    measured = marks[marks["kind"] != "missing"]
    axes.hlines(y, marks["x"].min(), marks["x"].max(), color=GREY, linewidth=0.5, linestyle=":")
    axes.hlines(y, measured["x"].min(), measured["x"].max(), color="black", linewidth=0.8)
    axes.vlines(marks["x"][marks["label"] == ""], y, y - 0.6 * _TICK, color="black", linewidth=0.6)
    ends = []
    for index, label in labels.items():
        side = np.sign(label.slot)
        ends.append(y + side * (_TICK + _TEXT_LINE * (abs(label.slot) - 1)))
        style = "italic" if marks["kind"][index] == "missing" else "normal"
        middle = ends[-1] + side * _TEXT_LINE * 0.55
        x, align = (marks["x"][index], "left") if label.starts_at_tick else (label.centre, "center")
        axes.text(x, middle, label.text, size=_TYPE, ha=align, va="center", style=style)
    axes.vlines(marks["x"][list(labels)], y, ends, color="black", linewidth=0.6)


def _half_width(text: str) -> float:
    return (len(text) * _CHARACTER + _BETWEEN_LABELS) / 2


def _label(mark: Any, slot: int, *, starts_at_tick: bool = False) -> _Label:
    """A long label at either end keeps clear of the names and of the edge."""
    text = wrap(mark.label, width=28, lines=1)
    half = _half_width(text)
    if starts_at_tick and mark.x + 2 * half < WIDTH:
        return _Label(text, mark.x + half - _BETWEEN_LABELS / 2, slot, starts_at_tick=True)
    return _Label(text, float(np.clip(mark.x, _LEFT - 0.35 + half, WIDTH - half)), slot, starts_at_tick=False)


def _place(
    labels: dict[Any, _Label], mark: Any, slots: Iterable[int], *, starts_at_tick: bool = False
) -> None:
    """In the first of the slots that has room, if any has."""
    for slot in slots:
        label = _label(mark, slot, starts_at_tick=starts_at_tick)
        if not any(label.meets(other) for other in labels.values()):
            labels[mark.Index] = label
            return


def _labels(marks: pd.DataFrame) -> dict[Any, _Label]:
    """Every level and both ends of a run of numbers find a place. A number between them may be left out."""
    marks = marks[marks["label"] != ""]
    optional = marks[marks["kind"].isin(["number", "total", "risk"])][1:-1]
    required = marks.drop(optional.index)
    labels: dict[Any, _Label] = {}
    for mark in required.itertuples():
        _place(labels, mark, [1, -1] if mark.kind == "missing" else [-1, 1])
    if len(labels) < len(required):
        # As stairs that rise to the left, so that no tick has to cross a label.
        labels = {}
        stairs = [side * step for step in range(1, len(required) + 1) for side in (-1, 1)]
        for mark in required.sort_values("x", ascending=False).itertuples():
            _place(labels, mark, stairs, starts_at_tick=True)
    for mark in optional.itertuples():
        _place(labels, mark, [-1, 1] if mark.kind == "risk" else [-1])
    return labels
