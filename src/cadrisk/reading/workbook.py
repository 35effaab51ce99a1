"""Excel and OpenDocument workbooks: which sheet has the table, and its cells as the user sees them."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cadrisk.errors import UserError, suggestion
from cadrisk.findings import stop
from cadrisk.reading.header import HEADER_WITHIN, HeaderLine, find_header, is_filled
from cadrisk.reading.layout import to_table
from cadrisk.reading.limits import check_size
from cadrisk.reading.sheet_xml import Block, check_archive, ods_formats, xlsx_percents
from cadrisk.reading.table import Table

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

_BINARY = (".xls", ".xlsb")
# A spreadsheet keeps this many digits, so any after them come from multiplying by 100.
_SIGNIFICANT_DIGITS = 15


def read_workbook(path: Path, wanted: Sequence[str], sheet_name: str | None) -> Table:
    """Read the sheet `sheet_name`, or else the one whose header has the `wanted` names."""
    from python_calamine import CalamineWorkbook

    ending = path.suffix.lower()
    check_archive(path)
    with CalamineWorkbook.from_path(path) as book:
        if sheet_name is None:
            sheet = _choose_sheet(book, path, wanted)
        elif sheet_name in book.sheet_names:
            sheet = _open_sheet(book, path, sheet_name)
        else:
            hint = suggestion(sheet_name, book.sheet_names)
            raise UserError(f"{path.name} has no sheet '{sheet_name}'. {hint}")
    rows = sheet.to_python(skip_empty_area=False)

    form = f"the sheet '{sheet.name}'"
    percents: list[Block] = []
    if ending == ".ods":
        percents, merges = ods_formats(path, sheet.name)
    else:
        merges = [Block(*first, *last) for first, last in sheet.merged_cell_ranges]
        if ending in _BINARY:
            form += ", where a cell that shows 55% is 0.55"
        else:
            percents = xlsx_percents(path, sheet.name)
    _show_percents(rows, percents)
    _fill_merges(rows, merges)
    return to_table(rows, range(1, len(rows) + 1), wanted, path.name).read_as(form)


def _open_sheet(book: "CalamineWorkbook", path: Path, name: str) -> "CalamineSheet":
    sheet = book.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
    check_size(path, rows=sheet.total_height, columns=sheet.total_width)
    return sheet


def _choose_sheet(book: "CalamineWorkbook", path: Path, wanted: Sequence[str]) -> "CalamineSheet":
    """The sheet with most of the wanted names. A hidden one is read only if no visible one has as many."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    is_visible = {
        about.name: about.visible == SheetVisibleEnum.Visible
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet
    }
    sheets = {name: _open_sheet(book, path, name) for name in is_visible}
    headers = {name: _header_with_rows(sheet, wanted) for name, sheet in sheets.items()}
    standing = {name: (header.matches, is_visible[name]) for name, header in headers.items()}
    best = max(sheets, key=lambda name: (standing[name], headers[name].width))
    # A summary may name the outcome too, but it is not half as wide as the table.
    rivals = [
        name
        for name in sheets
        if name != best and standing[name] == standing[best] and 2 * headers[name].width > headers[best].width
    ]
    if rivals and headers[best].matches:
        raise stop(
            "ambiguous_sheet",
            "",
            f"{path.name} has the table's columns on sheets '{best}' and '{rivals[0]}'. "
            "Choose one with dataset.sheet=NAME.",
        )
    return sheets[best]


def _header_with_rows(sheet: "CalamineSheet", wanted: Sequence[str]) -> HeaderLine:
    """A sheet's header. One with nothing below it, as in a template, counts for nothing."""
    top = sheet.to_python(skip_empty_area=False, nrows=2 * HEADER_WITHIN)
    header = find_header(top, wanted)
    if any(is_filled(cell) for row in top[header.position + 1 :] for cell in row):
        return header
    return HeaderLine(0, 0, 0)


def _show_percents(rows: list[list[Any]], percents: list[Block]) -> None:
    for block in percents:
        for row in rows[block.top : block.bottom + 1]:
            for column in range(block.left, min(block.right + 1, len(row))):
                if type(row[column]) in (int, float):
                    row[column] = _as_percent(row[column])


def _as_percent(fraction: float) -> str:
    text = np.format_float_positional(100 * fraction, _SIGNIFICANT_DIGITS, fractional=False, trim="-")
    if len(text.partition(".")[2]) == 3:  # 12.345 could be taken for thousands
        text += "0"
    return f"{text}%"


def _fill_merges(rows: list[list[Any]], merges: list[Block]) -> None:
    """Give each merged cell its block's value, in the rows that have something else.

    A title across the table thus stays one cell, and a patient who is two rows tall stays one row.
    """
    fills = []
    for block in merges:
        if block.top >= len(rows) or block.left >= len(rows[block.top]):
            continue
        for row in rows[block.top : block.bottom + 1]:
            if any(map(is_filled, row[: block.left] + row[block.right + 1 :])):
                fills.append((row, block, rows[block.top][block.left]))
    for row, block, value in fills:
        for column in range(block.left, min(block.right + 1, len(row))):
            row[column] = value
