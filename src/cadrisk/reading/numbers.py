"""Numbers as people write them: decimal commas, thousands marks, units and limits such as `<5`."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from cadrisk.arrays import Array
from cadrisk.findings import stop
from cadrisk.reading.table import Table
from cadrisk.reading.text import MISSING, fold

_PLAIN = re.compile(r"-?[0-9]+(\.([0-9]{1,2}|[0-9]{4,}))?")
_WRITTEN = re.compile(
    r"(?P<limit>[<>≤≥~]=?)? ?(?P<sign>[-+])?"
    r"(?P<digits>\d{1,3}([ ']\d{3})+([.,]\d+)?|\d{1,3}(,\d{3})+(\.\d+)?"
    r"|\d{1,3}(\.\d{3})+(,\d+)?|\d*[.,]\d+|\d+\.?)"
    r"(?P<power>e[-+]?\d{1,3})?(?P<plus>\+)?( ?(?P<unit>(%|°?[^\W\d_]+2?)(/[\w.]+)*))?",
    re.UNICODE,
)
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_MARKS = {"point": ".", "comma": ","}


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers. Each array has one entry per row."""

    values: Array
    limits: Array  # written as `<5` or `3+`, and read as the limit itself
    strays: Array  # neither a number nor missing
    units: Array
    comma: bool


def read_numbers(table: Table, name: str) -> Numbers:
    if table.cells[name].dtype.kind in "fi":
        values = table.cells[name].astype(float)
        strays, nowhere = np.isinf(values), np.zeros(len(values), bool)
        return Numbers(np.where(strays, np.nan, values), nowhere, strays, np.full(len(values), ""), False)

    positions, cells = table.distinct(name)
    values = np.array([_plain(cell) for cell in cells], float)
    texts = {int(at): _tidy(cells[at]) for at in np.flatnonzero(~np.isfinite(values))}
    written = {at: match for at, text in texts.items() if (match := _WRITTEN.fullmatch(text))}
    unclear = {at: match["digits"] for at, match in written.items() if _EITHER_WAY.fullmatch(match["digits"])}
    decimal = _decimal_marks(table, name, unclear) if unclear else set()

    limits, strays = np.zeros((2, len(cells)), bool)
    units, comma = np.full(len(cells), "", object), False
    for at, match in written.items():
        digits = match["digits"]
        mark = (digits[-4] if digits[-4] in decimal else "") if at in unclear else _own_mark(digits)
        whole, fraction = digits.rsplit(mark, 1) if mark else (digits, "")
        whole = re.sub(r"\D", "", whole)
        values[at] = float(f"{match['sign'] or ''}0{whole}.{fraction}{match['power'] or ''}")
        limits[at], units[at] = bool(match["limit"] or match["plus"]), match["unit"] or ""
        comma |= mark == ","
    for at, text in texts.items():
        strays[at] = not math.isfinite(values[at]) and text not in MISSING
    # A unit that only a few cells have is a slip (5O for 50), or another unit than the rest are in.
    rows = np.bincount(positions)
    if 2 * rows[units != ""].sum() < rows[np.isfinite(values)].sum() or "o" in units:
        strays |= units != ""
        units[:] = ""
    values[strays] = np.nan
    return Numbers(values[positions], limits[positions], strays[positions], units[positions], comma)


def _plain(cell: Any) -> float:
    if isinstance(cell, str):
        return float(cell) if _PLAIN.fullmatch(cell) else math.nan
    return float(cell) if isinstance(cell, int | float) else math.nan


def _tidy(cell: Any) -> str:
    text = fold(cell)
    accounting = re.fullmatch(r"\(([\d.,]+)\)|([\d.,]+)-", text)
    return f"-{accounting[1] or accounting[2]}" if accounting else text


def _own_mark(digits: str) -> str:
    """The decimal mark of a number that can be read only one way."""
    marks = re.findall(r"[.,]", digits)
    return marks[-1] if marks and marks.count(marks[-1]) == 1 else ""


def _marks_shown(table: Table, name: str) -> set[str]:
    """The decimal marks that a column's text cells prove to be in use."""
    texts = [cell.strip() for cell in table.distinct(name)[1] if isinstance(cell, str)]
    digits = [match["digits"] for text in texts if (match := _WRITTEN.fullmatch(text))]
    return {_own_mark(number) for number in digits if not _EITHER_WAY.fullmatch(number)} - {""}


def _decimal_marks(table: Table, name: str, unclear: dict[int, str]) -> set[str]:
    """Whether 1,234 or 1.234 is a fraction. The column decides, then the user, then the rest of the file."""
    if marks := _marks_shown(table, name):
        return marks
    if table.decimal:
        return {_MARKS[table.decimal]}
    marks = set().union(*(_marks_shown(table, other) for other in table.cells))
    if len(marks) == 1:
        return marks
    positions, cells = table.distinct(name)
    # 1.250 beside 980 may well be a thousand and more.
    hundreds = any(100 <= _plain(cell) < 1000 for cell in cells)
    if not marks and all(d[-4] == "." and not (hundreds and len(d) == 5) for d in unclear.values()):
        return {"."}
    raise stop(
        "ambiguous_number",
        name,
        f"{table.place(name, np.isin(positions, list(unclear)))} may be a fraction or thousands. Name the "
        "decimal mark with dataset.decimal=comma or dataset.decimal=point.",
        tuple(unclear.values()),
    )
