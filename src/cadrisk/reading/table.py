"""A table of cells exactly as the file has them, before any is interpreted."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import count
from typing import Any, Self

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.errors import UserError, suggestion
from cadrisk.findings import Finding
from cadrisk.reading.text import name_key, spelling


@dataclass(frozen=True)
class Table:
    """A file's columns by name. A cell is text, a number, a date or a time, and "" or NaN if empty."""

    source: str
    cells: dict[str, Array]
    lines: Array  # where the user finds each row in the file
    labels: dict[str, str] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    decimal: str | None = None
    date_order: str | None = None
    encoding: str | None = None  # of a text file
    # The levels of the columns that the file itself declares as categories, in the order that it gives them.
    level_order: dict[str, tuple[str, ...]] = field(default_factory=dict)
    _distinct: dict[str, tuple[Array, list[Any]]] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, name: str) -> str | None:
        """The table's own spelling of a column's name."""
        if name in self.cells:
            return name
        matches = self._names.get(column_key(name), [])
        return matches[0] if len(matches) == 1 else None

    def require(self, name: str, wanted_by: str) -> str:
        """As `find`, but a column that is absent is an error, which says what it is `wanted_by`."""
        if column := self.find(name):
            return column
        message = f"{self.source} has no column '{name}' ({wanted_by}). {suggestion(name, self.cells)}"
        if self.encoding not in (None, "utf-8") and not "".join(self.cells).isascii():
            message += f" It was read as {self.encoding}: if its names look garbled, set dataset.encoding."
        raise UserError(message)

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
        cells = {name: column[rows] for name, column in self.cells.items()}
        return replace(self, cells=cells, lines=self.lines[rows])

    def read_as(self, form: str) -> Self:
        """The table with a first finding, which says in what `form` its file was read."""
        message = f"Read {len(self):,} rows and {len(self.cells)} columns from {self.source} as {form}."
        return replace(self, findings=(Finding("file_read", "info", "", message), *self.findings))

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.cells:
            names.setdefault(name_key(name), []).append(name)
        return names


def column_name(cell: Any) -> str:
    """A header's cell as a name, without the single quotes that some programs put around it."""
    name = spelling(cell)
    if len(name) > 2 and name[0] == name[-1] == "'":
        return name[1:-1].strip()
    return name


def column_key(name: Any) -> str:
    """What all the spellings of a column's name have in common."""
    return name_key(column_name(name))


def column_names(header: Sequence[Any], source: str) -> list[str]:
    """A different name for each cell of the `header` of the file `source`."""
    names = [column_name(cell) for cell in header]
    for position, name in enumerate(names):
        if not name:
            # A table that pandas has saved twice already has such a name.
            spare_names = (f"Unnamed: {number}" for number in count(position))
            names[position] = next(spare for spare in spare_names if spare not in names)
    if len(set(names)) < len(names):
        name, times = Counter(names).most_common(1)[0]
        raise UserError(f"{source} has {times} columns named '{name}'. Give each its own name.")
    return names


def from_frame(frame: pd.DataFrame, source: str = "The DataFrame") -> Table:
    """A `frame` as a table, which messages call `source`. Its rows are counted from 1."""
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
        values = np.where(np.isnan(values), np.nan, values)  # R's NA is a NaN that warns in arithmetic
        with np.errstate(over="ignore"):
            single = values.astype(np.float32)
        if (values % 1 > 0).any() and np.array_equal(single, values, equal_nan=True):
            # Single precision, as Stata stores it, shows 2.3 as 2.2999999523.
            distinct, positions = np.unique(single, return_inverse=True)
            return distinct.astype(str).astype(float)[positions]
        return values
    if column.dtype.kind in "iu" and not column.hasnans:
        return column.to_numpy(np.int64)
    cells = column.astype(object).where(column.notna(), "").to_numpy(object)
    if isinstance(column.dtype, pd.StringDtype):
        return cells
    return np.fromiter(map(_plain, cells), object, len(cells))


def _plain(cell: Any) -> Any:
    """A cell as one of Python's own types, so that a number of any type is never parsed as text."""
    if isinstance(cell, Decimal | Fraction):
        is_whole = math.isfinite(cell) and cell == int(cell)
        return int(cell) if is_whole else float(cell)
    if isinstance(cell, np.floating):
        return float(str(cell))
    if isinstance(cell, np.integer):
        return int(cell)
    # Lists and other nested values cannot be told apart unless they are text.
    return cell if cell.__hash__ else str(cell)
