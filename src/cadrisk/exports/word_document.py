"""A Word document of headings, prose, placeholders, and numbered tables and figures."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import docx
import numpy as np
from docx.enum.section import WD_ORIENT
from docx.image.exceptions import UnrecognizedImageError
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt

from cadrisk.analyses.common.section import Exhibit
from cadrisk.arrays import Array
from cadrisk.errors import UserError
from cadrisk.exports.word_styles import TABLE_TYPE, set_styles
from cadrisk.report.tables import Readable, readable

FOR_THE_AUTHOR = "For the author"

_PAGE = (Mm(210), Mm(297))
_MARGIN = Mm(22)
_TALLEST_FIGURE = Mm(215)  # leaves room for its caption
_CHARACTER = Pt(0.53 * TABLE_TYPE)
_PADDING = 2  # characters in each cell
_MOST_STRETCH = 1.5  # in a wider table the eye loses its row
_LONGEST_WORD = 22  # a longer one may be broken
_MOST_ROWS_UNBROKEN = 30  # a table up to this long stays on one page
_INTERVAL = re.compile(r"\([−\d.,]+ to [−\d.,]+\)$")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Document:
    def __init__(self, title: str, figures: dict[str, Path]) -> None:
        """`figures` has the image of each exhibit that is a figure."""
        self._figures = figures
        self._labels: dict[tuple[str, str], tuple[int, str, int]] = {}
        self._counts: Counter[str] = Counter()
        self._series = ""
        self._is_landscape = False
        self._word: Any = docx.Document()
        set_styles(self._word)
        properties = self._word.core_properties
        properties.title = _legal(title)[:255]
        properties.author = properties.comments = ""
        properties.created = properties.modified = datetime.now(UTC)
        self._set_page(self._word.sections[0])
        _field(self._word.sections[0].footer.paragraphs[0], "PAGE", "1")
        self._paragraph(title, "Title")

    def save(self, path: Path) -> None:
        self._word.save(str(path))

    def heading(self, text: str, level: int = 1, *, new_page: bool = False) -> None:
        starts_a_page = self._is_landscape
        heading = self._paragraph(text, f"Heading {level}")
        if new_page and not starts_a_page:
            heading.paragraph_format.page_break_before = True

    def prose(self, text: str, *, lead: str = "", see: Sequence[Exhibit] = ()) -> None:
        """A paragraph that may open with a bold `lead`, and close with references to exhibits."""
        paragraph = self._led(lead)
        paragraph.add_run(_legal(text))
        for number, exhibit in enumerate(see, 1):
            if number == 1:
                paragraph.add_run(" Details are in ")
            else:
                paragraph.add_run(" and " if number == len(see) else ", ")
            bookmark = self._bookmark(exhibit, self._kind(exhibit))
            _field(paragraph, rf"REF {bookmark} \h \* CHARFORMAT", self.label(exhibit))
        if see:
            paragraph.add_run(".")

    def bullet(self, text: str) -> None:
        self._paragraph(text, "List Bullet")

    def placeholder(self, request: str, *, lead: str = "") -> None:
        self._led(lead).add_run(f"[{FOR_THE_AUTHOR}: {request}]", "For the Author")

    def start_series(self, letter: str) -> None:
        """Number the exhibits from here on as S1, S2, ..."""
        self._series = letter

    def label(self, exhibit: Exhibit) -> str:
        """As in `Table 2`. Exhibits are numbered as they are first mentioned."""
        _, series, number = self._numbered(exhibit, self._kind(exhibit))
        return f"{series}{number}"

    def exhibit(self, exhibit: Exhibit) -> None:
        is_figure = exhibit.name in self._figures
        if is_figure:
            self._figure(exhibit)
        if not is_figure or exhibit.show_table:
            self._table(exhibit, f"The numbers of {self.label(exhibit)}." if is_figure else exhibit.caption)

    def _kind(self, exhibit: Exhibit) -> str:
        return "Figure" if exhibit.name in self._figures else "Table"

    def _numbered(self, exhibit: Exhibit, kind: str) -> tuple[int, str, int]:
        """Its place among all exhibits, the text before its number, and that number."""
        if (exhibit.name, kind) not in self._labels:
            series = f"{kind} {self._series}"
            self._counts[series] += 1
            self._labels[exhibit.name, kind] = (len(self._labels), series, self._counts[series])
        return self._labels[exhibit.name, kind]

    def _bookmark(self, exhibit: Exhibit, kind: str) -> str:
        return f"_Ref{9_000_000 + self._numbered(exhibit, kind)[0]}"

    def _paragraph(self, text: str, style: str, *, landscape: bool = False) -> Any:
        if landscape != self._is_landscape:
            self._is_landscape = landscape
            self._set_page(self._word.add_section())
        return self._word.add_paragraph(_legal(text), style)

    def _led(self, lead: str) -> Any:
        paragraph = self._paragraph("", "Body Text")
        if lead:
            paragraph.add_run(f"{lead}. ", "Strong")
        return paragraph

    def _set_page(self, section: Any) -> None:
        section.orientation = WD_ORIENT.LANDSCAPE if self._is_landscape else WD_ORIENT.PORTRAIT
        section.page_width, section.page_height = _PAGE[::-1] if self._is_landscape else _PAGE
        section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = _MARGIN

    def _caption(self, paragraph: Any, exhibit: Exhibit, kind: str, text: str) -> None:
        """With a field and a bookmark, so that Word renumbers it and the references to it."""
        place, series, number = self._numbered(exhibit, kind)
        bookmark = {qn("w:id"): str(place)}
        paragraph._p.append(
            OxmlElement("w:bookmarkStart", bookmark | {qn("w:name"): self._bookmark(exhibit, kind)})
        )
        paragraph.add_run(series, "Strong")
        _field(paragraph, rf"SEQ {series.replace(' ', '')} \* ARABIC", str(number), "Strong")
        paragraph._p.append(OxmlElement("w:bookmarkEnd", bookmark))
        paragraph.add_run(". ", "Strong")
        paragraph.add_run(_legal(text))

    def _figure(self, exhibit: Exhibit) -> None:
        path = self._figures[exhibit.name]
        try:
            picture = self._paragraph("", "Figure").add_run().add_picture(str(path))
        except (OSError, UnrecognizedImageError):
            raise UserError(f"{path} is missing or damaged. Restore it, or run the study again.") from None
        scale = min(1, (_PAGE[0] - 2 * _MARGIN) / picture.width, _TALLEST_FIGURE / picture.height)
        picture.width = round(picture.width * scale)
        picture.height = round(picture.height * scale)
        picture._inline.docPr.set("descr", _legal(exhibit.caption))
        self._caption(self._paragraph("", "Caption"), exhibit, "Figure", exhibit.caption)

    def _table(self, exhibit: Exhibit, caption: str) -> None:
        content = _with_whole_intervals(readable(exhibit.table))
        if not content.rows:
            self._caption(
                self._paragraph("", "Caption"), exhibit, "Table", f"{caption} There is nothing to list."
            )
            return
        least, most = _column_needs(content)
        landscape = bool(least.sum() > _PAGE[0] - 2 * _MARGIN)
        self._caption(self._paragraph("", "Table Caption", landscape=landscape), exhibit, "Table", caption)
        widths = _share_out(least, most, _PAGE[landscape] - 2 * _MARGIN)
        table = self._word.add_table(0, len(widths), "Journal Table")
        table.autofit = False
        for column, width in zip(table.columns, widths, strict=True):
            column.width = int(width)
        # Finding a style by its name takes python-docx longer than all else that a cell needs.
        styles = ["TableNumber" if is_numeric else "TableText" for is_numeric in content.numeric]
        for number, texts in enumerate([content.headings, *content.rows]):
            row = table.add_row()
            row._tr.get_or_add_trPr().append(OxmlElement("w:cantSplit"))
            if not number:
                row._tr.trPr.append(OxmlElement("w:tblHeader"))
            keeps_with_next = not number or number < len(content.rows) <= _MOST_ROWS_UNBROKEN
            for cell, text, style in zip(row.cells, texts, styles, strict=True):
                paragraph = cell.paragraphs[0]
                paragraph._p.style = style
                paragraph.add_run(_legal(text))
                if keeps_with_next:
                    paragraph.paragraph_format.keep_with_next = True


def _legal(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)


def _field(paragraph: Any, instruction: str, result: str, style: str | None = None) -> None:
    field = OxmlElement("w:fldSimple", {qn("w:instr"): instruction})
    field.append(paragraph.add_run(result, style)._r)
    paragraph._p.append(field)


def _with_whole_intervals(content: Readable) -> Readable:
    """A narrow cell breaks before its interval, never inside it."""
    rows = [
        [_INTERVAL.sub(lambda interval: interval[0].replace(" ", "\N{NO-BREAK SPACE}"), cell) for cell in row]
        for row in content.rows
    ]
    return content._replace(rows=rows)


def _column_needs(content: Readable) -> tuple[Array, Array]:
    """The width that each column needs to break no word, and to break no cell."""
    least = []
    most = []
    for heading, *cells in zip(content.headings, *content.rows, strict=True):
        longest_word = max(map(len, " ".join([heading, *cells]).split(" ")), default=0)
        longest_cell = max(map(len, cells))
        # A sentence must not be set one word to a line.
        least.append(min(max(longest_word, longest_cell / 4), _LONGEST_WORD))
        most.append(max(longest_word, longest_cell, len(heading) / 2))
    return (np.array(least) + _PADDING) * _CHARACTER, (np.array(most) + _PADDING) * _CHARACTER


def _share_out(least: Array, most: Array, room: int) -> Array:
    """Short columns get all that they need, and the long ones share the rest."""
    if most.sum() <= room:
        return most * min(room / most.sum(), _MOST_STRETCH)
    caps = np.linspace(0, most.max(), 200)[:, None]
    widths = np.clip(caps, least, most)
    fitting = widths[max(0, int(np.searchsorted(widths.sum(axis=1), room)) - 1)]
    return fitting * room / fitting.sum()
