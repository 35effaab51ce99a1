"""Reading a column of dates, for validation in time."""

import re

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.errors import UserError
from cadrisk.reading.table import Table
from cadrisk.reading.text import MISSING, fold, spelling

_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]\d{2,4}( .*)?")
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?([-/.]\d\d?[-/.]|[-/. ]+[a-z]{3,9}[-/., ]+)\d{2,4}"
    r"|[a-z]{3,9}\.? \d\d?,? \d{4}|(19|20)\d\d-(0\d|1[0-2])|\d\d?:\d\d(:\d\d)?)([ t].*)?"
)


def holds_dates(table: Table, name: str) -> bool:
    """Whether a column of text is made of dates or times."""
    positions, cells = table.distinct(name)
    texts = [fold(cell) for cell in cells]
    filled = np.array([text not in MISSING for text in texts])[positions]
    dated = np.array([bool(_DATE.fullmatch(text)) for text in texts])[positions]
    return bool(dated.sum() >= 0.8 * filled.sum())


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
