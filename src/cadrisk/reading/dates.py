"""Reading a column of dates, for validation in time."""

import re

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.errors import UserError
from cadrisk.reading.table import Table
from cadrisk.reading.text import MISSING, fold, spelling

_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]\d{2,4}( .*)?")


def read_dates(table: Table, name: str) -> Array:
    """Each row's date, NaT where it is missing. Day and month are never guessed."""
    positions, cells = table.distinct(name)
    texts = ["" if fold(cell) in MISSING else spelling(cell) for cell in cells]
    parts = {at: match for at, text in enumerate(texts) if (match := _DAY_AND_MONTH.fullmatch(text))}
    day_first = any(int(match[1]) > 12 for match in parts.values())
    if parts and day_first == any(int(match[2]) > 12 for match in parts.values()):
        rows = np.isin(positions, list(parts))
        place = f"{table.place(name, rows)}: '{table.quote(name, rows)[0]}'"
        raise UserError(f"{place} does not show whether the day or the month is first. Write 2020-01-31.")

    def read(at: int, text: str) -> pd.Timestamp:
        if re.fullmatch(r"\d{5}(\.\d+)?", text):  # a spreadsheet's count of days
            return pd.Timestamp("1899-12-30") + pd.Timedelta(days=float(text))
        return pd.to_datetime(text, format="mixed", dayfirst=day_first and at in parts, errors="coerce")

    dates = pd.DatetimeIndex([read(at, text).replace(tzinfo=None) for at, text in enumerate(texts)])
    unread = (dates.isna() & np.array([bool(text) for text in texts]))[positions]
    if unread.any():
        raise UserError(f"{table.place(name, unread)} is not a date. Write dates as 2020-01-31.")
    return dates.to_numpy()[positions]
