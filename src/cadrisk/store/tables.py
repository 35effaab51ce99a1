"""CSV files in which text stays text when a spreadsheet opens them."""

import csv
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cadrisk.arrays import Array

_FORMULA = re.compile(r"\s*[=+\-@].|[\t\r]", re.DOTALL)
_NUMBER = re.compile(r"\s*[-+]?[\d.,]+([eE][-+]?\d+)?\s*")


def _inert(cell: Any) -> Any:
    if isinstance(cell, str):
        return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
    return "" if pd.isna(cell) else cell


def _written(cells: Array) -> list[Any]:
    if cells.dtype.kind in "iub" or (cells.dtype.kind == "f" and not np.isnan(cells).any()):
        return cells.tolist()
    values = cells.tolist()
    changed = {cell: safe for cell in set(values) if (safe := _inert(cell)) is not cell}
    return [changed.get(cell, cell) for cell in values] if changed else values


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft that takes the file's place only once it is whole."""
    draft = path.with_name(f".{path.name}.part")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_csv(path: Path, table: pd.DataFrame | Mapping[str, Array]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(_inert(str(name)) for name in table)
        writer.writerows(zip(*(_written(np.asarray(cells)) for _, cells in table.items()), strict=True))
