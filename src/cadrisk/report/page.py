"""Writing sections to a folder: their tables, their figures, and the page that holds them all."""

import base64
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.report.figures import render
from cadrisk.report.tables import readable
from cadrisk.store.tables import write_csv

Submit = Callable[[Any, Exhibit], Future[Any]]


class Page:
    def __init__(self, folder: Path, submit: Submit | None = None) -> None:
        """With `submit`, workers draw the figures while the next analysis runs."""
        self.folder, self._submit = folder, submit
        self.sections: dict[str, Section] = {}
        self._drawing: list[tuple[Exhibit, Future[Any] | None]] = []
        self._images: dict[str, dict[str, Any]] = {}

    def add(self, key: str, section: Section) -> None:
        self.sections[key] = section
        (self.folder / "tables").mkdir(exist_ok=True)
        for exhibit in section.exhibits:
            write_csv(self.folder / "tables" / f"{exhibit.name}.csv", exhibit.table)
            if exhibit.draw:
                self._drawing.append((exhibit, self._submit(render, exhibit) if self._submit else None))

    def finish_figures(self) -> list[str]:
        """Write the figures, and say which could not be drawn. Those are shown as their tables."""
        failures = []
        for exhibit, future in self._drawing:
            try:
                lost = future is None or isinstance(future.exception(), BrokenExecutor)
                png, pdf, inches = future.result() if future and not lost else render(exhibit)
            except Exception as error:  # one figure must not cost the run its results
                failures.append(f"The figure '{exhibit.name}' failed: {type(error).__name__}: {error}")
                continue
            (self.folder / "figures").mkdir(exist_ok=True)
            (self.folder / "figures" / f"{exhibit.name}.png").write_bytes(png)
            (self.folder / "figures" / f"{exhibit.name}.pdf").write_bytes(pdf)
            self._images[exhibit.name] = {
                "data": base64.b64encode(png).decode(),
                "width": round(inches * 112),
            }
        self._drawing = []
        return failures

    def write(self, title: str, subtitle: str, summary: dict[str, list[str]], footer: str) -> None:
        """`summary` has the opening's headings, each with its sentences."""
        templates = Environment(
            loader=PackageLoader("cadrisk.report"), autoescape=True, undefined=StrictUndefined
        )
        html = templates.get_template("report.html").render(
            title=title,
            subtitle=subtitle,
            summary=summary,
            sections=self.sections,
            images=self._images,
            readable=readable,
            footer=footer,
        )
        (self.folder / "report.html").write_text(html, "utf-8")
