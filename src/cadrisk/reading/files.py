"""Opening delimited text, Excel, Parquet, SPSS and Stata files as a `Table`."""

import csv
import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import islice
from pathlib import Path

import pandas as pd

from cadrisk.config.encoding import decode
from cadrisk.errors import UserError, suggestion
from cadrisk.findings import Finding
from cadrisk.reading.layout import HEADER_WITHIN, find_header, to_table
from cadrisk.reading.table import Table, from_frame

MAX_ROWS = 1_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000
MAX_BYTES = 1_000_000_000

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_OTHER_FORMATS = (
    b"PK\x03\x04",
    b"%PDF",
    b"PAR1",
    b"$FL",
    b"\xd0\xcf",
    b"\x89PNG",
    b"\x1f\x8b",
    b"<stata_dta>",
)
_TEXT = (".csv", ".tsv", ".txt", ".tab", ".dat", ".data", "")


def read_table(path: Path, wanted: Sequence[str], sheet: str | None = None) -> Table:
    """Read a file. The `wanted` column names tell the header from the lines around it."""
    path, kind = path.expanduser(), path.suffix.lower()
    if not path.is_file():
        raise UserError(f"There is no file {path}. Check the path.")
    if not path.stat().st_size:
        raise UserError(f"{path.name} is empty.")
    _check_size(path, size=path.stat().st_size)
    try:
        if kind in _TEXT:
            return _delimited(path, wanted)
        if kind in _WORKBOOKS:
            return _workbook(path, wanted, sheet)
        if kind in (".parquet", ".pq"):
            return _parquet(path)
        if kind in (".sav", ".zsav", ".dta"):
            return _labelled(path)
    except UserError:
        raise
    except Exception as error:  # each format's library has its own errors for a broken file
        raise UserError(
            f"Cannot read {path.name} as a {kind or 'text'} file ({' '.join(str(error).split())[:120]}). "
            "It may be cut off or of another type: save it again."
        ) from error
    raise UserError(f"Cannot read {path.name}. Save it as CSV, TSV, Excel, Parquet, SPSS or Stata.")


def _check_size(path: Path, rows: int = 0, columns: int = 0, size: int = 0) -> None:
    for found, limit, unit in [
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
        (size, MAX_BYTES, "bytes, unpacked"),
    ]:
        if found > limit:
            raise UserError(f"{path.name} is over the limit of {limit:,} {unit}. Save a part of it.")


def _delimited(path: Path, wanted: Sequence[str]) -> Table:
    data = path.read_bytes()
    _check_size(path, line_count := max(data.count(b"\n"), data.count(b"\r")) - 1)
    if data.startswith(_OTHER_FORMATS):
        raise UserError(
            f"{path.name} is not a text table. Give it its proper ending, or save it as UTF-8 CSV."
        )
    text = decode(data)
    if not text.strip(" \r\n" + "".join(_SEPARATORS)):
        raise UserError(f"{path.name} is empty.")

    def top(separator: str) -> list[list[str]]:
        reader = csv.reader(
            io.StringIO(text[:100_000], newline=""), delimiter=separator, skipinitialspace=True
        )
        return list(islice(reader, HEADER_WITHIN))

    separator = max(_SEPARATORS, key=lambda candidate: find_header(top(candidate), wanted)[0])
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows, lines, known = [], [], dict[str, str]().setdefault
    for row in reader:
        rows.append(tuple(map(known, row, row)))  # cells repeat, and sharing them saves memory and time
        lines.append(reader.line_num)
        if len(rows) <= HEADER_WITHIN:
            _check_size(path, line_count, len(row))
    if rows and rows[-1] and rows[-1][-1].count("\n") > 1 and not text.rstrip().endswith('"'):
        opened = lines[-2] + 1 if len(lines) > 1 else 1
        raise UserError(f"{path.name}, line {opened}: a quotation mark is never closed. Remove or close it.")
    return _noting(to_table(rows, lines, wanted, path.name), f"text separated by {_SEPARATORS[separator]}")


def _workbook(path: Path, wanted: Sequence[str], sheet: str | None) -> Table:
    from python_calamine import CalamineWorkbook

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            _check_size(path, size=sum(member.file_size for member in archive.infolist()))
            for name in archive.namelist():
                if name.startswith("xl/worksheets/"):
                    _check_size(path, *_extent(archive.read(name)))
    with CalamineWorkbook.from_path(path) as book:
        if sheet is not None and sheet not in book.sheet_names:
            raise UserError(f"{path.name} has no sheet '{sheet}'. {suggestion(sheet, book.sheet_names)}")
        sheets = {}
        for name in book.sheet_names if sheet is None else [sheet]:
            found = book.get_sheet_by_name(name, load_merged_cells=False)
            _check_size(path, found.total_height, found.total_width)
            sheets[name] = found.to_python(skip_empty_area=False)
    headers = {name: find_header(rows, wanted) for name, rows in sheets.items()}
    # A sheet with nothing below its header is no rival.
    fit = {
        name: own if any(map(any, sheets[name][at + 1 :])) else (0, 0) for name, (own, at) in headers.items()
    }
    best = max(fit, key=lambda name: fit[name])
    for name in fit:
        if name != best and fit[name][0] == fit[best][0] > 0 and 2 * fit[name][1] > fit[best][1]:
            raise UserError(
                f"{path.name} has the table's columns on sheets '{best}' and '{name}'. "
                "Choose one with dataset.sheet=NAME."
            )
    rows = sheets[best]
    return _noting(to_table(rows, range(1, len(rows) + 1), wanted, path.name), f"the sheet '{best}'")


def _extent(sheet: bytes) -> tuple[int, int]:
    """The last row and column with a value. Opening a sheet fills memory with every cell up to them."""
    rows, letters = 0, set()
    for cell in re.finditer(rb'<c r="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>', sheet):
        rows = max(rows, int(cell[2]))
        letters.add(cell[1])
    return rows, max((reduce(lambda n, letter: 26 * n + letter - 64, own, 0) for own in letters), default=0)


def _parquet(path: Path) -> Table:
    from pyarrow import parquet

    meta = parquet.read_metadata(path)
    size = sum(meta.row_group(group).total_byte_size for group in range(meta.num_row_groups))
    _check_size(path, meta.num_rows, meta.num_columns, size)
    frame = pd.read_parquet(path)
    return _noting(from_frame(frame.reset_index(drop=frame.index.names == [None]), path.name), "Parquet")


def _labelled(path: Path) -> Table:
    """SPSS and Stata. User-defined missing values are missing, and fully labelled codes are their labels."""
    import pyreadstat

    stata = path.suffix.lower() == ".dta"
    read = pyreadstat.read_dta if stata else pyreadstat.read_sav
    _, meta = read(path, metadataonly=True)
    _check_size(path, meta.number_rows or 0, meta.number_columns or 0)
    frame, meta = read(path)
    for name, labels in meta.variable_value_labels.items():
        if frame[name].dropna().isin([*labels, ""]).all():
            levels = list(dict.fromkeys(labels[code] for code in sorted(labels, key=str)))
            frame[name] = pd.Categorical(frame[name].map(labels), levels, ordered=True)
    titles = {name: label for name, label in meta.column_names_to_labels.items() if label}
    return _noting(replace(from_frame(frame, path.name), labels=titles), "Stata" if stata else "SPSS")


def _noting(table: Table, form: str) -> Table:
    message = f"Read {len(table):,} rows and {len(table.cells)} columns from {table.source} as {form}."
    return replace(table, findings=(Finding("file_read", "info", "", message), *table.findings))
