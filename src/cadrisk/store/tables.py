"""CSV files in which text stays text when a spreadsheet opens them."""

import csv
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.store.files import replacing

_FORMULA = re.compile(r"\s*[=+\-@].|[\t\r]", re.DOTALL)
_NUMBER = re.compile(r"\s*[-+]?[\d.,]+([eE][-+]?\d+)?\s*")


def inert(cell: Any) -> Any:
    """A cell as it is written: empty if missing, and after an apostrophe if it would run as a formula."""
    if not isinstance(cell, str):
        return "" if pd.isna(cell) else cell
    if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def _inert_column(cells: Array) -> list[Any]:
    values = cells.tolist()
    if cells.dtype.kind in "iub" or (cells.dtype.kind == "f" and not np.isnan(cells).any()):
        return values
    changed = {cell: safe for cell in set(values) if (safe := inert(cell)) is not cell}
    return [changed.get(cell, cell) for cell in values] if changed else values


def write_rows(path: Path, table: pd.DataFrame | Mapping[str, Array]) -> None:
    """Write `table` straight into `path`, which is a draft."""
    columns = [_inert_column(np.asarray(cells)) for _, cells in table.items()]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(inert(str(name)) for name in table)
        writer.writerows(zip(*columns, strict=True))


def write_csv(path: Path, table: pd.DataFrame | Mapping[str, Array]) -> None:
    """Write `table` to `path`, whole or not at all."""
    with replacing(path) as draft:
        write_rows(draft, table)
