"""A table of cells exactly as the file has them, before any is interpreted."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.errors import UserError, suggestion
from cadrisk.findings import Finding
from cadrisk.reading.text import name_key, spelling


@dataclass(frozen=True)
class Table:
    source: str
    cells: dict[str, Array]
    lines: Array  # where the user finds each row in the file
    labels: dict[str, str] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    decimal: str | None = None
    # The levels of the columns that the file itself declares as categories, in the order that it gives them.
    level_order: dict[str, tuple[str, ...]] = field(default_factory=dict)
    _distinct: dict[str, tuple[Array, list[Any]]] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, name: str) -> str | None:
        """The table's own spelling of a column's name."""
        if name in self.cells:
            return name
        matches = self._names.get(name_key(name), [])
        return matches[0] if len(matches) == 1 else None

    def require(self, name: str, wanted_by: str) -> str:
        if found := self.find(name):
            return found
        raise UserError(f"{self.source} has no column '{name}' ({wanted_by}). {suggestion(name, self.cells)}")

    def distinct(self, name: str) -> tuple[Array, list[Any]]:
        """A column as each row's position in a list of its distinct cells, so that each is read once."""
        if name not in self._distinct:
            positions, values = pd.factorize(self.cells[name], use_na_sentinel=False)
            self._distinct[name] = positions, values.tolist()
        return self._distinct[name]

    def place(self, name: str, rows: Array) -> str:
        """Where the first of some rows has its cell, for a message."""
        return f"{self.source}, line {self.lines[np.argmax(rows)]}, column '{name}'"

    def quote(self, name: str, rows: Array) -> tuple[str, ...]:
        """The different cells of some rows, for the terminal."""
        return tuple(dict.fromkeys(map(spelling, self.cells[name][rows].tolist())))

    def take(self, rows: Array) -> Self:
        return replace(self, cells={k: v[rows] for k, v in self.cells.items()}, lines=self.lines[rows])

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.cells:
            names.setdefault(name_key(name), []).append(name)
        return names


def column_names(header: list[Any], source: str) -> list[str]:
    names = [spelling(cell) or f"Unnamed: {position}" for position, cell in enumerate(header)]
    for name, times in Counter(names).items():
        if times > 1:
            raise UserError(f"{source} has {times} columns named '{name}'. Give each its own name.")
    return names


def from_frame(frame: pd.DataFrame, source: str = "The DataFrame") -> Table:
    names = column_names(list(frame.columns), source)
    cells = {name: _cells(frame.iloc[:, position]) for position, name in enumerate(names)}
    level_order = {
        name: tuple(map(spelling, dtype.categories))
        for name, dtype in zip(names, frame.dtypes, strict=True)
        if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered
    }
    return Table(source, cells, np.arange(1, len(frame) + 1), level_order=level_order)


def _cells(column: pd.Series) -> Array:
    if column.dtype.kind == "f":
        values = column.to_numpy(float, na_value=np.nan)
        with np.errstate(over="ignore"):
            single = values.astype(np.float32)
        if (values % 1 > 0).any() and np.array_equal(single, values, equal_nan=True):
            # Single precision, as Stata stores it, shows 2.3 as 2.2999999523.
            distinct, positions = np.unique(single, return_inverse=True)
            return distinct.astype(str).astype(float)[positions]
        return values
    if column.dtype.kind in "iu" and not column.hasnans:
        return column.to_numpy(np.int64)
    cells = column.astype(object).where(column.notna(), "")
    # Lists and other nested values cannot be told apart unless they are text.
    return cells.map(lambda cell: cell if cell.__hash__ else str(cell)).to_numpy(object)
