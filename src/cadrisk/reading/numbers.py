"""Numbers as people write them: decimal commas, thousands marks, units and limits such as `<5`."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from cadrisk.arrays import Array
from cadrisk.findings import Finding
from cadrisk.reading.table import Table
from cadrisk.reading.text import MISSING, fold, unit_key

MARKS = {"point": ".", "comma": ","}

_PLAIN = re.compile(r"-?[0-9]+(\.([0-9]{1,2}|[0-9]{4,}))?|-?0\.[0-9]{3}")
_WRITTEN = re.compile(
    r"(?P<limit>[<>≤≥~]=?)? ?(?P<sign>[-+])?"
    r"(?P<digits>\d{1,3}([ ']\d{3})+([.,]\d+)?|\d{1,3}(,\d{3})+(\.\d+)?"
    r"|\d{1,3}(\.\d{3})+(,\d+)?|\d*[.,]\d+|\d+\.?)"
    r"(?P<power>e[-+]?\d{1,3})?(?P<plus>\+)?( ?(?P<unit>(%|°?[^\W\d_]+2?( hg)?)(/[\w.]+)*))?"
)
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_ACCOUNTING = re.compile(r"\(([\d.,]+)\)|([\d.,]+)-")


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers. Each array has one entry per row."""

    values: Array
    limits: Array  # written as `<5` or `3+`, and read as the limit itself
    strays: Array  # neither a number nor missing
    units: Array
    open_marks: Array  # the mark of a cell such as 1,234, which stands as a fraction until it is settled
    decimal_mark: str = "."
    thousands_mark: str = ""

    @property
    def ambiguous(self) -> Array:
        return self.open_marks != ""

    def settled(self, thousands: Array) -> Self:
        """With each ambiguous cell read as thousands in the given rows, and as a fraction in the others."""
        thousands = thousands & self.ambiguous
        has_comma = (self.open_marks[~thousands] == ",").any()
        values = self.values.copy()
        values[thousands] = np.round(1000 * values[thousands])
        return replace(
            self,
            values=values,
            open_marks=np.full(len(self.values), ""),
            decimal_mark="," if has_comma else self.decimal_mark,
            thousands_mark=str(self.open_marks[thousands][0]) if thousands.any() else "",
        )

    def without(self, rows: Array) -> Self:
        """With the cells of some rows counted as stray text."""
        return replace(
            self,
            values=np.where(rows, np.nan, self.values),
            limits=self.limits & ~rows,
            strays=self.strays | rows,
            units=np.where(rows, "", self.units),
            open_marks=np.where(rows, "", self.open_marks),
        )


class _Cell(NamedTuple):
    value: float = math.nan
    is_limit: bool = False
    is_stray: bool = False
    unit: str = ""
    mark: str = ""
    is_ambiguous: bool = False


def parse_numbers(table: Table, name: str) -> Numbers:
    """Each cell of a column as it reads alone, whatever the other rows hold."""
    if table.cells[name].dtype.kind in "fi":
        values = table.cells[name].astype(float)
        infinite = np.isinf(values)
        blanks = np.full(len(values), "")
        return Numbers(np.where(infinite, np.nan, values), np.zeros_like(infinite), infinite, blanks, blanks)

    positions, cells = table.distinct(name)
    values = np.array([_plain(cell) for cell in cells], float)
    limits = np.zeros(len(cells), bool)
    strays = np.zeros(len(cells), bool)
    units = np.full(len(cells), "", object)
    open_marks = np.full(len(cells), "")
    decimal_mark = "."
    for position in np.flatnonzero(~np.isfinite(values)).tolist():
        cell = _parse(cells[position])
        values[position] = cell.value
        limits[position] = cell.is_limit
        strays[position] = cell.is_stray
        units[position] = cell.unit
        if cell.is_ambiguous:
            open_marks[position] = cell.mark
        elif cell.mark == ",":
            decimal_mark = ","
    return Numbers(
        values[positions],
        limits[positions],
        strays[positions],
        units[positions],
        open_marks[positions],
        decimal_mark,
    )


def read_numbers(table: Table, name: str, *, unit: str = "") -> Numbers:
    """A column as numbers, with the other rows as evidence. A cell that nothing explains stays `ambiguous`.

    `unit` is the column's unit, where its heading or the user gives one.
    """
    numbers = parse_numbers(table, name)
    with_unit = numbers.units != ""
    if with_unit.any() and 2 * with_unit.sum() < np.isfinite(numbers.values).sum():
        # A unit that only a few cells have is a remark, or another unit than the rest are in.
        numbers = numbers.without(in_other_unit(numbers, {unit}))
    if numbers.ambiguous.any() and (marks := _decimal_marks(table, name, numbers)):
        numbers = numbers.settled(thousands=~np.isin(numbers.open_marks, list(marks)))
    return numbers


def in_other_unit(numbers: Numbers, units: set[str]) -> Array:
    """The rows whose cell carries a unit that is none of `units`."""
    keys = {unit_key(unit) for unit in units} | {""}
    others = [unit for unit in set(numbers.units.tolist()) if unit_key(unit) not in keys]
    return np.isin(numbers.units, others)


def marks_in_use(table: Table, name: str) -> set[str]:
    """The decimal marks that a column proves to be in use, or else the one mark of the rest of the file."""
    if marks := _marks_shown(table, name):
        return marks
    marks = _marks_in_file(table)
    return marks if len(marks) == 1 else set()


def ambiguity(table: Table, name: str, rows: Array) -> Finding:
    """The question about cells that may be fractions or thousands."""
    message = (
        f"{table.place(name, rows)} may be a fraction or thousands. "
        "Name the decimal mark with dataset.decimal=comma or dataset.decimal=point."
    )
    return Finding("ambiguous_number", "error", name, message, table.quote(name, rows))


def _plain(cell: Any) -> float:
    if isinstance(cell, str):
        return float(cell) if _PLAIN.fullmatch(cell) else math.nan
    return float(cell) if isinstance(cell, int | float) else math.nan


def _parse(cell: Any) -> _Cell:
    text = fold(cell)
    if accounting := _ACCOUNTING.fullmatch(text):
        text = f"-{accounting[1] or accounting[2]}"
    written = _WRITTEN.fullmatch(text)
    if not written or written["unit"] == "o":  # 5O is a slip for 50
        return _Cell(is_stray=text not in MISSING)
    digits = written["digits"]
    mark = _own_mark(digits)
    whole, fraction = digits.rsplit(mark, 1) if mark else (digits, "")
    whole = re.sub(r"\D", "", whole)
    value = float(f"{written['sign'] or ''}0{whole}.{fraction}{written['power'] or ''}")
    if math.isinf(value):
        return _Cell(is_stray=True)
    return _Cell(
        value,
        is_limit=bool(written["limit"] or written["plus"]),
        unit=written["unit"] or "",
        mark=mark,
        is_ambiguous=bool(_EITHER_WAY.fullmatch(digits)) and not written["power"],
    )


def _own_mark(digits: str) -> str:
    """The last mark, unless it is repeated as only a thousands mark can be."""
    marks = re.findall(r"[.,]", digits)
    return marks[-1] if marks and marks.count(marks[-1]) == 1 else ""


def _marks_shown(table: Table, name: str) -> set[str]:
    """The decimal marks that a column's text cells prove to be in use."""
    texts = [cell.strip() for cell in table.distinct(name)[1] if isinstance(cell, str)]
    digits = [written["digits"] for text in texts if (written := _WRITTEN.fullmatch(text))]
    return {_own_mark(number) for number in digits if not _EITHER_WAY.fullmatch(number)} - {""}


def _marks_in_file(table: Table) -> set[str]:
    return {mark for name in table.cells for mark in _marks_shown(table, name)}


def _decimal_marks(table: Table, name: str, numbers: Numbers) -> set[str]:
    """The marks that make 1,234 or 1.234 a fraction. The column decides, then the user, then the file."""
    if marks := _marks_shown(table, name):
        return marks
    if table.decimal:
        return {MARKS[table.decimal]}
    if marks := _marks_in_file(table):
        return marks if len(marks) == 1 else set()
    if (numbers.open_marks == ",").any():
        return set()
    # 1.250 beside 980 may well be a thousand and more.
    clear = numbers.values[~numbers.ambiguous]
    has_hundreds = ((clear >= 100) & (clear < 1000)).any()
    has_units = (abs(numbers.values[numbers.ambiguous]) < 10).any()
    return set() if has_hundreds and has_units else {"."}
