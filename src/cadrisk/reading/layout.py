"""Finding the table in a sheet: which lines below the header are patients, and which cells are strays."""

from collections.abc import Sequence

import numpy as np

from cadrisk.arrays import Array
from cadrisk.errors import UserError, counted
from cadrisk.findings import Finding
from cadrisk.reading.header import (
    Header,
    Row,
    Rows,
    columns_below,
    holds_figures,
    is_filled,
    is_word,
    read_header,
)
from cadrisk.reading.table import Table, column_names
from cadrisk.reading.text import fold, spelling

_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average"}
_TOTALS_WITHIN = 3
# A column without a name that is filled more often than this holds data, and not a few remarks.
_STRAY_SHARE = 0.1
_MOST_PLACES_NAMED = 20


def to_table(rows: Rows, lines: Sequence[int], wanted: Sequence[str], source: str) -> Table:
    """The table among the `rows` that stand on the `lines` of the file `source`.

    The `wanted` names tell its header from the lines around it.
    """
    header = read_header(rows, lines, wanted, source)
    filled = [position for position in range(header.end, len(rows)) if any(map(is_filled, rows[position]))]
    # Where all lines are equally long, as in a spreadsheet, no cell can have slipped into another column.
    is_grid = all(len(rows[position]) in (1, len(header.names)) for position in filled)
    span = _span(rows, filled, header.names, is_grid=is_grid)
    if not header.names[span.stop - 1]:
        raise UserError(
            f"{source}, line {lines[header.positions[0]]}: column {span.stop} "
            f"({column_letters(span.stop - 1)}) holds values but has no name. Name it or delete it."
        )
    asides = _asides(rows, filled, header, span)
    body = [position for position in filled if position not in asides]

    strays = []
    if is_grid and len(span) < len(header.names):
        strays = _strays(rows, body, span)
        body = [position for position in body if any(map(is_filled, rows[position][span.start : span.stop]))]
    if not body:
        raise UserError(f"{source} has a header but no rows below it.")
    names = header.names[: span.stop]
    if len(names) == len(header.names) and _has_row_names(rows, body, len(names)):
        names.insert(0, "")
    _check_widths(rows, body, lines, len(names), source, is_grid=is_grid)

    grid = np.array([rows[position][: len(names)] for position in body], dtype=object)
    cells: dict[str, Array] = {
        name: grid[:, column]
        for column, name in enumerate(column_names(names, source))
        if column >= span.start and (names[column] or any(map(is_filled, grid[:, column])))
    }
    skipped = sorted({*range(header.end), *asides} - set(header.positions))
    skipped_lines = [lines[position] for position in skipped if any(map(is_filled, rows[position]))]
    findings = []
    if skipped_lines:
        findings.append(_lines_skipped(skipped_lines))
    if strays:
        findings.append(_cells_skipped(strays, rows, lines))
    return Table(source, cells, np.array(lines)[body], findings=tuple(findings))


def column_letters(column: int) -> str:
    """A spreadsheet's name for a column that is counted from 0."""
    rest, last = divmod(column, 26)
    return (column_letters(rest - 1) if rest else "") + chr(ord("A") + last)


def _span(rows: Rows, body: list[int], names: list[str], *, is_grid: bool) -> range:
    """The table's columns: the named ones, and in a grid those next to them that are well filled."""
    named = [column for column, name in enumerate(names) if name]
    start = named[0]
    stop = named[-1] + 1
    if not is_grid:
        return range(stop)

    def holds_data(column: int) -> bool:
        count = sum(is_filled(rows[position][column]) for position in body if len(rows[position]) > 1)
        return count > max(1, _STRAY_SHARE * len(body))

    while start > 0 and holds_data(start - 1):
        start -= 1
    while stop < len(names) and holds_data(stop):
        stop += 1
    return range(start, stop)


def _asides(rows: Rows, body: list[int], header: Header, span: range) -> set[int]:
    """The lines that are no patients: repeated headers, ruled lines, notes and closing totals."""
    header_rows = [tuple(rows[position][: span.stop]) for position in header.positions]
    has_figures = [holds_figures(column) for column in columns_below(rows, header.end, span.stop)]
    asides = set()
    for position in body:
        row = rows[position]
        if tuple(row[: span.stop]) in header_rows or _is_ruled(row, span.stop):
            asides.add(position)
        elif len(row) == 1 and span.stop > 1:
            is_cut_off = position == body[-1] and fold(row[0]).isdigit()
            if not is_cut_off:
                asides.add(position)
        elif len(span) > 2 and _is_note(row, span.start, has_figures):
            asides.add(position)
    for position in body[-_TOTALS_WITHIN:]:
        if fold(next(filter(is_filled, rows[position]))).rstrip(":") in _TOTALS:
            asides.add(position)
    return asides


def _is_ruled(row: Row, width: int) -> bool:
    """A line of dashes, or a comment."""
    if not isinstance(row[0], str) or not row[0].startswith(("# ", "---", "===")):
        return False
    return len(row) < width or not any(str(cell).strip("-= ") for cell in row[1:])


def _is_note(row: Row, first: int, has_figures: list[bool]) -> bool:
    """Words alone on a line, in a first column that otherwise holds figures."""
    if not has_figures[first] or any(map(is_filled, row[first + 1 :])):
        return False
    return len(row) >= len(has_figures) and is_word(row[first])


def _strays(rows: Rows, body: list[int], span: range) -> list[tuple[int, int]]:
    """The row and column of each filled cell beside the table."""
    return [
        (position, column)
        for position in body
        for column in (*range(span.start), *range(span.stop, len(rows[position])))
        if column < len(rows[position]) and is_filled(rows[position][column])
    ]


def _has_row_names(rows: Rows, body: list[int], width: int) -> bool:
    """R's write.table starts each row with a unique name that has no cell in the header."""
    longer = all(len(rows[position]) == width + 1 and is_filled(rows[position][-1]) for position in body)
    return longer and len(body) > 1 and len({rows[position][0] for position in body}) == len(body)


def _check_widths(
    rows: Rows, body: list[int], lines: Sequence[int], width: int, source: str, *, is_grid: bool
) -> None:
    def fits(row: Row) -> bool:
        return len(row) >= width and (is_grid or not any(map(is_filled, row[width:])))

    misfit = next((position for position in body if not fits(rows[position])), None)
    if misfit is not None:
        raise UserError(
            f"{source}, line {lines[misfit]}: {counted(len(rows[misfit]), 'cell')} where the header names "
            f"{width}. The file may be cut off, a column may lack its name, "
            "or a cell may hold an unquoted separator."
        )


def _lines_skipped(lines: list[int]) -> Finding:
    places = ", ".join(map(str, lines[:_MOST_PLACES_NAMED]))
    return Finding("lines_skipped", "info", "", f"Skipped titles, units, notes or totals on line {places}.")


def _cells_skipped(strays: list[tuple[int, int]], rows: Rows, lines: Sequence[int]) -> Finding:
    named = strays[:_MOST_PLACES_NAMED]
    places = ", ".join(f"{column_letters(column)}{lines[row]}" for row, column in named)
    message = (
        f"Skipped {counted(len(strays), 'cell')} beside the table, under no name: {places} "
        f"(the first is on line {lines[named[0][0]]}, in column {named[0][1] + 1})."
    )
    texts = tuple(dict.fromkeys(spelling(rows[row][column]) for row, column in named))
    return Finding("cells_skipped", "warning", "", message, texts)
