"""Finding a table's header among the first lines, and its names where it takes up several of them."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from cadrisk.errors import UserError
from cadrisk.reading.table import column_key, column_name
from cadrisk.reading.text import MISSING, fold

HEADER_WITHIN = 50
# The rows below a header that show what its columns hold.
_ROWS_SAMPLED = 50
# Groups, names and units.
_MOST_HEADER_LINES = 3
# A line of names may have some numbers, such as years, and a patient's line some text that no other has.
_DATA_SHARE = 2 / 3
_FIGURES = re.compile(r"[<>≤≥]?=? ?[-+]?[.,]?\d[-\d.,:/ ]*(e[-+]?\d+)?%?")
_UNIT = re.compile(r"[(\[].*[)\]]|%|\S+/\S+")

Row = Sequence[Any]
Rows = Sequence[Row]


class HeaderLine(NamedTuple):
    """The line that serves best as a header, with how many wanted and how many different names it has."""

    matches: int
    width: int
    position: int


class Header(NamedTuple):
    names: list[str]  # empty for a column without one
    positions: list[int]  # of the rows that the names come from
    end: int  # the position of the first row that may be a patient


def is_filled(cell: Any) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def is_figure(cell: Any) -> bool:
    """Whether a cell is a number or a date."""
    return isinstance(cell, int | float | date) or bool(_FIGURES.fullmatch(fold(cell)))


def is_word(cell: Any) -> bool:
    return not is_figure(cell) and fold(cell) not in MISSING


def holds_figures(column: Row) -> bool:
    return sum(map(is_figure, column)) > sum(map(is_word, column))


def columns_below(rows: Rows, start: int, width: int) -> list[Row]:
    """The filled cells of the first `width` columns, in a sample of the rows from `start` on."""
    sample = rows[start : start + _ROWS_SAMPLED]
    return [
        [row[column] for row in sample if column < len(row) and is_filled(row[column])]
        for column in range(width)
    ]


def find_header(rows: Rows, wanted: Sequence[str]) -> HeaderLine:
    """The first of the top `rows` that has most of the `wanted` names."""
    keys = set(map(column_key, wanted))
    top = [[cell for cell in row if is_filled(cell)] for row in rows[:HEADER_WITHIN]]
    # A title may mention the outcome, but it is not half as wide as the table.
    widest = max(map(len, top), default=0)
    names = {
        position: set(map(column_key, set(row))) for position, row in enumerate(top) if 2 * len(row) > widest
    }
    if not names:
        return HeaderLine(0, 0, 0)
    best = max(names, key=lambda position: len(keys & names[position]))
    # Where spaces separate the cells, a title can be that wide. R's header is one cell short, and no title.
    is_short = best + 1 in names and len(rows[best]) + 1 < len(rows[best + 1])
    if is_short and keys & names[best] and keys & names[best] <= names[best + 1]:
        best += 1
    return HeaderLine(len(keys & names[best]), len(names[best]), best)


def read_header(rows: Rows, lines: Sequence[int], wanted: Sequence[str], source: str) -> Header:
    """The names of the columns in `rows`, which stand on the `lines` of the file `source`."""
    line = find_header(rows, wanted)
    if not line.width:
        raise UserError(f"{source} is empty.")
    first = line.position
    names = [column_name(cell) for cell in rows[first]]
    columns = columns_below(rows, first + 1, len(names))
    if not line.matches and _is_a_patient(rows[first], columns):
        raise UserError(
            f"{source} has no header: its first line (line {lines[first]}) holds values, and no names. "
            "Add a line above it that names each column."
        )

    keys = set(map(column_key, wanted))
    positions = [first]
    above = [column_name(cell) for cell in rows[first - 1]] if first else []
    if _completes(above, names, columns):
        names = _joined(above, names, keys)
        positions.append(first - 1)

    end = first + 1
    while end < min(len(rows), first + _MOST_HEADER_LINES):
        columns = columns_below(rows, end + 1, len(rows[end]))
        below = [column_name(cell) for cell in rows[end]]
        if any(map(_is_value, rows[end], columns)):
            break
        if _subdivides(below, names, columns):
            names = _joined(names, below, keys)
            positions.append(end)
        elif not _describes(below, columns):
            break
        end += 1
    return Header(names, positions, end)


def _is_value(cell: Any, column: Row) -> bool:
    """Whether a cell is a figure, or a word that patients have in its column."""
    return is_figure(cell) or (is_word(cell) and fold(cell) in map(fold, column))


def _is_a_patient(row: Row, columns: list[Row]) -> bool:
    cells = [(cell, column) for cell, column in zip(row, columns, strict=True) if fold(cell) not in MISSING]
    return bool(cells) and sum(_is_value(*pair) for pair in cells) >= _DATA_SHARE * len(cells)


def _completes(above: list[str], names: list[str], columns: list[Row]) -> bool:
    """Whether the line above the names has one that they lack, or tells two equal ones apart."""
    if len(set(above) - {""}) < 2 or any(title.endswith(":") for title in above):
        return False
    named = [name for name in names if name]
    fills_a_gap = any(
        title and cells and not name for title, name, cells in zip(above, names, columns, strict=False)
    )
    return fills_a_gap or len(set(named)) < len(named)


def _subdivides(below: list[str], titles: list[str], columns: list[Row]) -> bool:
    """Whether a line names columns that only share a title, which is written once or in each."""
    titles = _padded(titles, len(below))
    return any(
        is_word(below[column]) and columns[column] and titles[column] in ("", titles[column - 1])
        for column in range(1, len(below))
        if is_word(below[column - 1]) and below[column - 1] != below[column]
    )


def _describes(row: list[str], columns: list[Row]) -> bool:
    """Whether a line has units or descriptions: words where the patients have figures."""
    worded = [is_word(cell) for cell, column in zip(row, columns, strict=True) if holds_figures(column)]
    if sum(worded) == 1:
        words = list(filter(is_word, row))
        return len(words) == 1 or any(map(_UNIT.fullmatch, words))
    return any(worded)


def _joined(upper: list[str], lower: list[str], wanted_keys: set[str]) -> list[str]:
    """One name for each column: the lower one, with the title above it where that is needed to tell."""
    width = max(len(upper), len(lower))
    times = Counter(lower)
    names = []
    title = ""
    for above, below in zip(_padded(upper, width), _padded(lower, width), strict=True):
        title = above or title
        stands_alone = bool(above) and upper.count(above) == 1 and column_key(below) not in wanted_keys
        is_the_name = stands_alone and (column_key(above) in wanted_keys or _UNIT.fullmatch(below))
        if is_the_name or below in ("", above):
            names.append(above)
        elif times[below] > 1:
            names.append(f"{title} {below}".strip())
        else:
            names.append(below)
    return names


def _padded(names: list[str], width: int) -> list[str]:
    return names + [""] * (width - len(names))
