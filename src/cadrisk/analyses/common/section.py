"""What an analysis returns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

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
    folded: bool = field(default=False, kw_only=True)  # detail that the reader opens with a click


def interval(name: str, values: Iterable[Any]) -> dict[str, Any]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))


def intervals(names: Iterable[str], rows: Iterable[Iterable[float]]) -> dict[str, float]:
    columns: dict[str, float] = {}
    for name, row in zip(names, rows, strict=True):
        columns |= interval(name, row)
    return columns
