"""What calamine does not tell of a workbook: its extent before it is opened, percentages, and ODS merges."""

import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.parsers import expat

from cadrisk.reading.layout import column_letters
from cadrisk.reading.limits import check_size

_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>')
_BUILT_IN_PERCENT_FORMATS = ("9", "10")
# A percent sign that is quoted, escaped or only takes up room does not multiply by 100.
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')


class Block(NamedTuple):
    """A rectangle of cells, counted from 0, with both ends included."""

    top: int
    left: int
    bottom: int
    right: int


def check_archive(path: Path) -> None:
    """Refuse a workbook that is too large. Opening a sheet fills memory with every cell up to its last."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        check_size(path, size=sum(member.file_size for member in archive.infolist()))
        for member in archive.namelist():
            if member.startswith("xl/worksheets/") and member.endswith(".xml"):
                rows, columns = _extent(archive.read(member))
                corner = f"{column_letters(max(columns - 1, 0))}{rows}"
                remedy = f"A sheet reaches to {corner}. Delete any stray cells, or save a part of it."
                check_size(path, rows=rows, columns=columns, remedy=remedy)


def xlsx_percents(path: Path, sheet_name: str) -> list[Block]:
    """The cells of a sheet that are formatted as percentages."""
    if not zipfile.is_zipfile(path):
        return []
    with zipfile.ZipFile(path) as archive:
        styles = _percent_styles(archive)
        if not styles:
            return []
        xml = archive.read(_sheet_member(archive, sheet_name))
    percents = []
    row = column = -1

    # A row or a cell need not give its place, and then follows the one before it.
    def visit(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column
        if tag == "row":
            row = int(attributes["r"]) - 1 if "r" in attributes else row + 1
            column = -1
        elif tag == "c":
            letters = attributes.get("r", "").rstrip("0123456789")
            column = _column_number(letters) - 1 if letters else column + 1
            if attributes.get("s", "0") in styles:
                percents.append(Block(row, column, row, column))

    _walk(xml, visit)
    return percents


def ods_formats(path: Path, sheet_name: str) -> tuple[list[Block], list[Block]]:
    """The percentages and the merged blocks of a sheet."""
    with zipfile.ZipFile(path) as archive:
        xml = archive.read("content.xml")
    percents: list[Block] = []
    merges: list[Block] = []
    is_wanted = False
    top = bottom = right = -1

    def visit(tag: str, attributes: dict[str, str]) -> None:
        nonlocal is_wanted, top, bottom, right
        if tag == "table":
            is_wanted = attributes.get("table:name") == sheet_name
        elif is_wanted and tag == "table-row":
            top = bottom + 1
            bottom += int(attributes.get("table:number-rows-repeated", 1))
            right = -1
        elif is_wanted and tag in ("table-cell", "covered-table-cell"):
            left = right + 1
            right += int(attributes.get("table:number-columns-repeated", 1))
            if attributes.get("office:value-type") == "percentage":
                percents.append(Block(top, left, bottom, right))
            height = int(attributes.get("table:number-rows-spanned", 1))
            width = int(attributes.get("table:number-columns-spanned", 1))
            if height * width > 1:
                merges.append(Block(top, left, top + height - 1, left + width - 1))

    if b"percentage" in xml or b"-spanned" in xml:
        _walk(xml, visit)
    return percents, merges


def _walk(xml: bytes, visit: Callable[[str, dict[str, str]], None]) -> None:
    """Call `visit` with each element's name, without its prefix, and its attributes. No tree is built."""
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda tag, attributes: visit(tag.rpartition(":")[2], attributes)
    parser.Parse(xml, True)


def _extent(sheet: bytes) -> tuple[int, int]:
    """The last row and the last column that have a value, counted from 1."""
    rows = 0
    columns = set()
    for cell in _FILLED_CELL.finditer(sheet):
        rows = max(rows, int(cell[2]))
        columns.add(cell[1])
    return rows, max((_column_number(letters.decode()) for letters in columns), default=0)


def _column_number(letters: str) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number


def _percent_styles(archive: zipfile.ZipFile) -> set[str]:
    if "xl/styles.xml" not in archive.namelist():
        return set()
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    is_percent = dict.fromkeys(_BUILT_IN_PERCENT_FORMATS, True)
    for number_format in styles.iterfind("{*}numFmts/{*}numFmt"):
        code = _LITERALS.sub("", number_format.get("formatCode", ""))
        is_percent[number_format.get("numFmtId", "")] = "%" in code
    formats = [style.get("numFmtId", "") for style in styles.iterfind("{*}cellXfs/{*}xf")]
    return {str(index) for index, number_format in enumerate(formats) if is_percent.get(number_format)}


def _sheet_member(archive: zipfile.ZipFile, sheet_name: str) -> str:
    """Where the archive keeps a sheet."""
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    sheet = next(sheet for sheet in book.iterfind("{*}sheets/{*}sheet") if sheet.get("name") == sheet_name)
    link_id = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == link_id)
    return "xl/" + target.lstrip("/").removeprefix("xl/")
