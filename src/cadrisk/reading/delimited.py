"""Text tables: their encoding, their separator and their quotation marks."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from cadrisk.config.encoding import FALLBACK, decode_table
from cadrisk.errors import UserError
from cadrisk.findings import Finding
from cadrisk.reading.header import HEADER_WITHIN, find_header, is_filled
from cadrisk.reading.layout import to_table
from cadrisk.reading.limits import check_size
from cadrisk.reading.table import Table

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_OTHER_FORMATS = (
    b"PK\x03\x04",
    b"%PDF",
    b"PAR1",
    b"$FL",
    b"\xd0\xcf\x11\xe0",
    b"\x89PNG",
    b"\x1f\x8b",
    b"<stata_dta>",
    b"HEADER RECORD***",
)
_SAMPLE_CHARACTERS = 200_000
# What must hold for the lines or the cells of a file may fail in its titles and notes.
_NEARLY_ALL = 0.8
# In a narrower table, the lines of a note have as many separators as a row too often to tell them apart.
_LEAST_TELLING_WIDTH = 3


class _Dialect(NamedTuple):
    separator: str
    quote: str

    def rows(self, lines: Iterable[str], *, strict: bool = False) -> Iterator[list[str]]:
        return csv.reader(
            lines, delimiter=self.separator, quotechar=self.quote, skipinitialspace=True, strict=strict
        )


def read_delimited(path: Path, wanted: Sequence[str], encoding: str | None) -> Table:
    """Read a text file whose header has the `wanted` names, in the user's `encoding` if there is one."""
    data = path.read_bytes()
    line_count = max(data.count(b"\n"), data.count(b"\r")) - 1
    check_size(path, rows=line_count)
    if data.startswith(_OTHER_FORMATS):
        raise UserError(
            f"{path.name} is not a text table. Give it its proper ending, or save it as UTF-8 CSV."
        )
    text, encoding_used = decode_table(data, encoding, path.name)
    if not text.strip("\r\n" + "".join(_SEPARATORS)):
        raise UserError(f"{path.name} is empty.")

    sample = text[:_SAMPLE_CHARACTERS]
    dialect = _find_dialect(sample, wanted)
    top = _top_rows(sample, dialect)
    check_size(path, rows=line_count, columns=max(map(len, top), default=0))
    width = len(top[find_header(top, wanted).position]) if top else 0
    rows, lines = _split(text, dialect, width, path.name)

    table = replace(to_table(rows, lines, wanted, path.name), encoding=encoding_used)
    if not encoding and encoding_used == FALLBACK:
        table = replace(table, findings=(*table.findings, _encoding_assumed(text, path.name)))
    return table.read_as(f"{encoding_used} text separated by {_SEPARATORS[dialect.separator]}")


def _encoding_assumed(text: str, source: str) -> Finding:
    words = re.findall(r"[^\s,;|\"]+", text[:_SAMPLE_CHARACTERS])
    message = (
        f"{source} is not UTF-8, and was read as {FALLBACK}. If its words look garbled, name its encoding, "
        "as in dataset.encoding=gbk or dataset.encoding=cp1251."
    )
    examples = tuple(dict.fromkeys(word for word in words if not word.isascii()))
    return Finding("encoding_assumed", "warning", "", message, examples)


def _find_dialect(sample: str, wanted: Sequence[str]) -> _Dialect:
    """The dialect that gives the best header. Any sentence has spaces, so they must do clearly better."""
    *marked, spaced = (_Dialect(separator, _quote(sample, separator)) for separator in _SEPARATORS)
    headers = {dialect: find_header(_top_rows(sample, dialect), wanted) for dialect in marked}
    best = max(marked, key=lambda dialect: (headers[dialect].matches, headers[dialect].width))

    rows = _top_rows(sample, spaced)
    header = find_header(rows, wanted)
    widths = [sum(map(is_filled, row)) for row in rows[header.position :] if row]
    # R writes a name before each row.
    even = sum(width - widths[0] in (0, 1) for width in widths) >= _NEARLY_ALL * len(widths)
    nothing_else_splits = headers[best].width <= 1 and not headers[best].matches
    if header.width > 1 and (nothing_else_splits or (even and header.matches > headers[best].matches)):
        return spaced
    return best


def _quote(sample: str, separator: str) -> str:
    """The apostrophe if the file wraps cells in it and in nothing else, or else the double quote."""
    start = rf"(?:^|(?<=[{separator}\r])) *"
    opened = re.findall(rf"{start}['\"]", sample, re.MULTILINE)
    if not opened or any(mark.endswith('"') for mark in opened):
        return '"'
    wrapped = re.findall(rf"{start}'(?:[^'\r\n]|'')*+' *(?=[{separator}\r]|$)", sample, re.MULTILINE)
    return "'" if len(wrapped) >= _NEARLY_ALL * len(opened) else '"'


def _top_rows(sample: str, dialect: _Dialect) -> list[list[str]]:
    lines = io.StringIO(sample[: csv.field_size_limit()], newline="")
    return list(islice(dialect.rows(lines), HEADER_WITHIN))


def _split(text: str, dialect: _Dialect, width: int, source: str) -> tuple[list[tuple[str, ...]], list[int]]:
    """The rows, and the line on which each starts. `width` is the number of cells in the header."""
    rows: list[tuple[str, ...]] = []
    starts: list[int] = []
    row_lines: list[str] = []
    line_number = 1
    shared = dict[str, str]().setdefault  # cells repeat, and sharing them saves memory and time

    def lines() -> Iterator[str]:
        for line in io.StringIO(text, newline=""):
            row_lines.append(line)
            yield line

    try:
        for row in dialect.rows(lines()):
            if len(row_lines) > 1 and _swallows_rows(row_lines, dialect, width):
                raise csv.Error
            rows.append(tuple(map(shared, row, row)))
            starts.append(line_number)
            line_number += len(row_lines)
            row_lines.clear()
    except csv.Error as error:
        raise UserError(
            f"{source}, line {line_number}: a quotation mark is not closed in its cell, which would "
            "swallow the rows below it. Remove or close it."
        ) from error
    return rows, starts


def _swallows_rows(lines: list[str], dialect: _Dialect, width: int) -> bool:
    """Whether a row of several lines comes from a stray quotation mark, and not from a note with breaks."""
    try:
        list(dialect.rows(lines, strict=True))
    except csv.Error:
        return True
    # Two stray marks, such as ditto marks, pair up. Most lines between them are then rows by themselves.
    unquoted = [line.replace(dialect.quote, "") for line in lines if line.strip()]
    whole_rows = sum(len(row) == width for row in dialect.rows(unquoted))
    ends_are_rows = all(len(row) >= width for row in dialect.rows([unquoted[0], unquoted[-1]]))
    if width < _LEAST_TELLING_WIDTH or not ends_are_rows:
        return False
    return 2 * whole_rows > len(unquoted) or all(line.count(dialect.separator) >= width for line in unquoted)
