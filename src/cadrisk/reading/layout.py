"""Finding the table in a sheet: its header, and which of the lines below it are patients."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cadrisk.errors import UserError, counted
from cadrisk.findings import Finding
from cadrisk.reading.table import Table, column_names
from cadrisk.reading.text import fold, name_key

HEADER_WITHIN = 50
_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average"}

Rows = Sequence[Sequence[Any]]


def find_header(rows: Rows, wanted: Sequence[str]) -> tuple[tuple[int, int], int]:
    """How well the best line serves as a header (wanted names, width), and its position."""
    keys = {name_key(name) for name in wanted}
    top = [[name_key(cell) for cell in row if _filled(cell)] for row in rows[:HEADER_WITHIN]]
    widest = max(map(len, top), default=0)
    # A title may mention the outcome, but it is not half as wide as the table.
    wide = [at for at, row in enumerate(top) if 2 * len(row) > widest]
    best = max(wide, key=lambda at: (len(keys & set(top[at])), -at), default=0)
    return ((len(keys & set(top[best])), len(top[best])) if wide else (0, 0)), best


def to_table(rows: Rows, lines: Sequence[int], wanted: Sequence[str], source: str) -> Table:
    (_, width), at = find_header(rows, wanted)
    if not width:
        raise UserError(f"{source} is empty.")
    header = list(rows[at])
    while not _filled(header[-1]):
        header.pop()
    body = [i for i in range(at + 1, len(rows)) if any(map(_filled, rows[i]))]
    asides = {i for i in body if _is_aside(rows[i], header)}
    asides |= {i for i in body[-3:] if fold(next(filter(_filled, rows[i]))).rstrip(":") in _TOTALS}
    if body and len(rows[body[-1]]) == 1 and len(header) > 1 and fold(rows[body[-1]][0]).isdigit():
        asides.discard(body[-1])  # not a footnote: the start of a row that was cut off
    body = [i for i in body if i not in asides]
    if not body:
        raise UserError(f"{source} has a header but no rows below it.")
    if len(rows[at]) == len(header) and _has_row_names(rows, body, len(header)):
        header.insert(0, "")

    width = len(header)
    for i in body:
        if len(rows[i]) < width or (len(rows[i]) > width and any(map(_filled, rows[i][width:]))):
            raise UserError(
                f"{source}, line {lines[i]}: {counted(len(rows[i]), 'cell')} where the header names {width}. "
                "The file may be cut off, a column may lack its name, "
                "or a cell may hold an unquoted separator."
            )
    grid = np.array([rows[i][:width] for i in body], dtype=object)
    cells = {
        name: grid[:, position]
        for position, name in enumerate(column_names(header, source))
        if _filled(header[position]) or any(map(_filled, grid[:, position]))
    }
    skipped = [lines[i] for i in [*range(at), *sorted(asides)] if any(map(_filled, rows[i]))]
    message = f"Skipped titles, notes or totals on line {', '.join(map(str, skipped[:20]))}."
    findings = (Finding("lines_skipped", "info", "", message),) if skipped else ()
    return Table(source, cells, np.array(lines)[body], findings=findings)


def _filled(cell: Any) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def _is_aside(row: Sequence[Any], header: list[Any]) -> bool:
    """A repeated header, a ruled line, or a note on a line of its own."""
    first = row[0]
    if first == header[0] and list(row[: len(header)]) == header:
        return True
    if len(row) == 1:
        return len(header) > 1
    if isinstance(first, str) and first.startswith(("# ", "---", "===")):
        return not any(str(cell).strip("-= ") for cell in row[1:]) or len(row) < len(header)
    return False


def _has_row_names(rows: Rows, body: list[int], width: int) -> bool:
    """R's write.table starts each row with a unique name that has no cell in the header."""
    longer = all(len(rows[i]) == width + 1 and _filled(rows[i][-1]) for i in body)
    return longer and len(body) > 1 and len({rows[i][0] for i in body}) == len(body)
