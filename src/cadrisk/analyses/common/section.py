"""What an analysis returns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Exhibit:
    """A table, or a figure with the table of its numbers. Both files are called `name`.

    Columns `x`, `x_low` and `x_high`, or `estimate`, `low` and `high`, are shown as one interval.
    """

    name: str
    caption: str
    table: pd.DataFrame
    draw: Callable[["Figure", pd.DataFrame], None] | None = None  # runs in a worker, so it holds no cohort
    show_table: bool = False  # in the report, below its figure
    folded: bool = False  # a long table that the reader opens with a click


@dataclass(frozen=True)
class Section:
    title: str
    text: Sequence[str]
    exhibits: Sequence[Exhibit]
    summary: Sequence[str] = field(default=(), kw_only=True)  # for the report's opening
    concerns: Sequence[str] = field(default=(), kw_only=True)


def interval(name: str, values: Iterable[float]) -> dict[str, float]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))


def intervals(names: Iterable[str], rows: Iterable[Iterable[float]]) -> dict[str, float]:
    return {k: v for name, row in zip(names, rows, strict=True) for k, v in interval(name, row).items()}


def with_interval(values: Sequence[float], form: str = ".2f", lead: str = "95% CI ") -> str:
    estimate, low, high = (f"{value:{form}}".replace("-", "−") for value in values)
    if np.isnan(values[0]):
        return "not estimable"
    return estimate if np.isnan(values[1]) else f"{estimate} ({lead}{low} to {high})"


def in_words(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
