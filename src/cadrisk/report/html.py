"""A report as files: its tables, its figures, and the one offline page that holds them all."""

import base64
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from cadrisk.report.evidence import HOW_TO_READ
from cadrisk.report.figures import Drawing
from cadrisk.report.report import Report
from cadrisk.report.tables import readable
from cadrisk.store.tables import write_csv

_PIXELS_PER_INCH = 112  # makes a figure's type as large as the page's
_TEMPLATES = Environment(loader=PackageLoader("cadrisk.report"), autoescape=True, undefined=StrictUndefined)


def write_report(folder: Path, report: Report, drawings: dict[str, Drawing]) -> None:
    (folder / "tables").mkdir(exist_ok=True)
    for section in report.sections.values():
        for exhibit in section.exhibits:
            write_csv(folder / "tables" / f"{exhibit.name}.csv", exhibit.table)
    for name, drawing in drawings.items():
        (folder / "figures").mkdir(exist_ok=True)
        (folder / "figures" / f"{name}.png").write_bytes(drawing.png)
        (folder / "figures" / f"{name}.pdf").write_bytes(drawing.pdf)
    (folder / "report.html").write_text(_page(report, drawings), "utf-8")


def _page(report: Report, drawings: dict[str, Drawing]) -> str:
    images = {
        name: {
            "data": base64.b64encode(drawing.png).decode(),
            "width": round(drawing.inches * _PIXELS_PER_INCH),
        }
        for name, drawing in drawings.items()
    }
    return _TEMPLATES.get_template("report.html").render(
        **vars(report), images=images, readable=readable, how_to_read=HOW_TO_READ
    )
