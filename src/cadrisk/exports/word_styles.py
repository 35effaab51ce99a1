"""The styles of a manuscript. All formatting lives in them, so that a journal's template can replace it."""

from typing import Any

from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Pt, RGBColor

TABLE_TYPE = 8.5  # points
_FONT = "Times New Roman"

# Three rules and no grid, as journals print tables.
_TABLE = f"""
<w:style {nsdecls("w")} w:type="table" w:customStyle="1" w:styleId="JournalTable">
  <w:name w:val="Journal Table"/>
  <w:basedOn w:val="TableNormal"/>
  <w:tblPr>
    <w:tblBorders><w:top w:val="single" w:sz="8"/><w:bottom w:val="single" w:sz="8"/></w:tblBorders>
    <w:tblCellMar><w:left w:w="70" w:type="dxa"/><w:right w:w="70" w:type="dxa"/></w:tblCellMar>
  </w:tblPr>
  <w:tblStylePr w:type="firstRow">
    <w:rPr><w:b/></w:rPr>
    <w:tcPr><w:tcBorders><w:bottom w:val="single" w:sz="4"/></w:tcBorders></w:tcPr>
  </w:tblStylePr>
</w:style>"""


def set_styles(document: Any) -> None:
    styles = document.styles
    _style(styles, "Normal", size=11, before=0, after=6)
    _style(styles, "Body Text", size=11, before=0, after=8).paragraph_format.line_spacing = 1.5
    _style(styles, "List Bullet", size=11, before=0, after=4).paragraph_format.line_spacing = 1.5
    title = _style(styles, "Title", size=18, before=0, after=12)
    title.font.bold = True
    title.element.pPr.remove(title.element.pPr.find(qn("w:pBdr")))
    _style(styles, "Heading 1", size=14, before=18, after=6)
    _style(styles, "Heading 2", size=12, before=14, after=4)
    _style(styles, "Caption", size=9.5, before=4, after=14).font.bold = False
    _style(
        styles, "Table Caption", size=9.5, before=14, after=4, base="Caption"
    ).paragraph_format.keep_with_next = True
    _style(styles, "Table Text", size=TABLE_TYPE, before=1.5, after=1.5)
    number = _style(styles, "Table Number", size=TABLE_TYPE, before=1.5, after=1.5, base="Table Text")
    number.paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    figure = _style(styles, "Figure", size=11, before=12, after=0).paragraph_format
    figure.alignment = WD_ALIGN_PARAGRAPH.CENTER
    figure.keep_with_next = True
    _style(styles, "Footer", size=9, before=0, after=0).paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    placeholder = styles.add_style("For the Author", WD_STYLE_TYPE.CHARACTER)
    placeholder.font.italic = True
    placeholder.element.rPr.append(parse_xml(f'<w:shd {nsdecls("w")} w:val="clear" w:fill="FFF2A8"/>'))
    styles.element.append(parse_xml(_TABLE))


def _style(styles: Any, name: str, *, size: float, before: float, after: float, base: str = "Normal") -> Any:
    if name not in styles:
        styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles[base]
    style = styles[name]
    style.element.get_or_add_rPr()._remove_rFonts()  # a theme's font would outrank ours
    style.font.name = _FONT
    style.font.size = Pt(size)
    style.font.color.rgb = RGBColor(0, 0, 0)
    style.paragraph_format.space_before = Pt(before)
    style.paragraph_format.space_after = Pt(after)
    style.paragraph_format.line_spacing = 1
    return style
