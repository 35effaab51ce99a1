"""The largest table that is read. Anything larger is refused before it fills the memory."""

from pathlib import Path

from cadrisk.errors import UserError

MAX_ROWS = 1_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 100_000_000
MAX_BYTES = 1_000_000_000


def check_size(
    path: Path, *, rows: int = 0, columns: int = 0, size: int = 0, remedy: str = "Save a part of it."
) -> None:
    """Refuse the file at `path` if its `rows`, `columns` or unpacked `size` in bytes are over a limit."""
    measures = [
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
        (size, MAX_BYTES, "bytes, unpacked"),
    ]
    exceeded = [f"{limit:,} {unit}" for amount, limit, unit in measures if amount > limit]
    if exceeded:
        raise UserError(f"{path.name} is over the limit of {exceeded[0]}. {remedy}")
