"""A report as data in its run's folder, so that it can be laid out in another format later."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cadrisk.analyses.common.section import Exhibit, Section
from cadrisk.errors import UserError
from cadrisk.findings import Finding, findings_table
from cadrisk.report.figures import Drawing
from cadrisk.report.report import Report
from cadrisk.store.runs import Run

FILE = "report.json"


@dataclass(frozen=True)
class StoredReport:
    report: Report  # an exhibit that is shown as a figure alone has an empty table
    figures: dict[str, Path]  # the PNG file of each exhibit that has one


def store_report(folder: Path, report: Report, drawings: dict[str, Drawing]) -> None:
    """It holds what the page shows and nothing more, so it can be shared as freely."""
    content = _fields(report, without="seconds")
    content["findings"] = findings_table(report.findings).to_dict("records")
    content["sections"] = {
        key: _fields(section) | {"exhibits": [_exhibit(one, drawings) for one in section.exhibits]}
        for key, section in report.sections.items()
    }
    text = json.dumps(content, ensure_ascii=False, allow_nan=False, default=str)
    (folder / FILE).write_text(text, "utf-8")


def read_report(run: Run) -> StoredReport:
    path = run.folder / FILE
    if run.manifest.get("kind") not in ("run", "validation"):
        raise UserError(f"{run.folder} is no single study. Give the folder of one run or one validation.")
    if not path.is_file():
        raise UserError(
            f"{run.folder} has no {FILE}, which earlier versions of cadrisk did not write. "
            "Run the study again, and export from the new folder."
        )
    figures = {}
    try:
        content = json.loads(path.read_text("utf-8"))
        for section in content["sections"].values():
            for exhibit in section["exhibits"]:
                if exhibit.pop("is_drawn"):
                    figures[exhibit["name"]] = run.folder / "figures" / Path(f"{exhibit['name']}.png").name
                exhibit["table"] = _read_table(exhibit["table"])
            section["exhibits"] = [Exhibit(**exhibit) for exhibit in section["exhibits"]]
        content["sections"] = {key: Section(**section) for key, section in content["sections"].items()}
        content["findings"] = tuple(Finding(**finding) for finding in content["findings"])
        return StoredReport(Report(**content), figures)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UserError(f"{path} is damaged. Restore it, or run the study again.") from None


def _fields(value: Any, *, without: str = "") -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in fields(value) if field.name != without}


def _exhibit(exhibit: Exhibit, drawings: dict[str, Drawing]) -> dict[str, Any]:
    is_drawn = exhibit.name in drawings
    table = exhibit.table if exhibit.show_table or not is_drawn else pd.DataFrame()
    columns = [
        {"name": name, "type": str(cells.dtype), "cells": [_plain(cell) for cell in cells.tolist()]}
        for name, cells in table.items()
    ]
    return _fields(exhibit, without="draw") | {"table": columns, "is_drawn": is_drawn}


def _plain(cell: Any) -> Any:
    """JSON has no NaN, and no infinity."""
    if isinstance(cell, np.generic):
        cell = cell.item()
    if isinstance(cell, float) and not np.isfinite(cell):
        return None if np.isnan(cell) else str(cell)
    return cell


def _read_table(columns: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(
        {column["name"]: pd.Series(column["cells"], dtype=column["type"]) for column in columns}
    )
