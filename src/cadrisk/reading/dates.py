"""Dates as people write them. The order of day, month and year is one for the whole column."""

import re
from datetime import date, datetime
from typing import Any, NamedTuple

import numpy as np

from cadrisk.arrays import Array
from cadrisk.findings import Stop, stop
from cadrisk.reading.table import Table
from cadrisk.reading.text import MISSING, fold

_ORDERS = {"dmy": "the day", "mdy": "the month", "ymd": "the year"}
# In English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février fevrier febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre decembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:letters]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for letters in range(3, len(name) + 1)
    if name[:letters] != "jui"  # juin or juillet
}
_FILLER = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)((st|nd|rd|th)( of)?|er|t$)|\b(de|at)\b|[年月日년월일]"
)
# A time of day, with any zone after it, and the year where that comes last.
_TIME = re.compile(
    r"(?<!\d)(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?!\d)(:(?P<second>\d\d)([.,]\d+)?)?"
    r" ?((?P<half>[ap])\.?m\b)?[^:]*?(:\d\d)?(?P<year> (19|20)\d\d)?$"
)
_FIELD = re.compile(r"[0-9]+|[^-0-9/.,: ]+")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(t?\d{4}(\d\d)?z?)?")
_YEAR = re.compile(r"(19|20)\d\d")
_DAY_COUNT = re.compile(r"\d{5}(\.\d+)?")
_NUMBER = re.compile(r"\d*[.,]?\d*")

_SPREADSHEET_DAY_ZERO = np.datetime64("1899-12-30", "s")
# 1980 in a spreadsheet. Stata, SAS and R count from 1960 or 1970, and reach this number in 2040 or later.
_LEAST_SPREADSHEET_COUNT = 29_221
_SECONDS_A_DAY = 86_400
# A column of dates may have some notes such as "cancelled".
_DATED_SHARE = 0.8
_ROWS_SAMPLED = 500
# So many dates all fall in the first twelve days of their months by chance once in ten thousand columns.
_DATES_TO_SHOW_A_SWAP = 10


class _Fields(NamedTuple):
    """A date's three numbers as they are written, and the orders in which they may be meant."""

    first: int = 0
    second: int = 0
    third: int = 0
    form: str = "ymd"  # a key of _ORDERS, or "year last" or "any" where the column must decide
    seconds: int = 0


def holds_dates(table: Table, name: str) -> bool:
    """Whether a column is made of dates or of times of day. Years and counts of days are not."""
    positions, cells = table.distinct(name)
    is_filled = np.array([isinstance(cell, date) or fold(cell) not in MISSING for cell in cells], bool)
    filled = np.sort(positions[is_filled[positions]])
    if not len(filled):
        return False
    sample = [cells[position] for position in filled[:: 1 + len(filled) // _ROWS_SAMPLED]]
    fields = [_fields(cell) for cell in sample]
    is_dated = np.array([bool(_TIME.match(fold(cell))) for cell in sample])
    for dates in _readings(fields).values():
        is_dated |= ~np.isnat(dates)
    return bool(is_dated.mean() >= _DATED_SHARE)


def read_dates(table: Table, name: str) -> Array:
    """Each row's date as a datetime64, or NaT where it is missing.

    The column `name` is read in the one order that makes a date of every cell, or in the table's
    `date_order`. A `Stop` is raised if that leaves a doubt, or a cell that is no date.
    """
    positions, cells = table.distinct(name)
    texts = {index: fold(cell) for index, cell in enumerate(cells) if not isinstance(cell, date)}
    is_filled = np.array([texts.get(index) not in MISSING for index in range(len(cells))], bool)
    fields = [_fields(cell, texts.get(index)) for index, cell in enumerate(cells)]
    readings = _readings(fields)
    for index, day in _bare_numbers(texts).items():
        for dates in readings.values():
            dates[index] = day

    orders = [table.date_order] if table.date_order else list(_ORDERS)
    unread = {order: (np.isnat(readings[order]) & is_filled)[positions] for order in orders}
    best = min(orders, key=lambda order: unread[order].sum())
    if unread[best].any():
        first = positions[np.argmax(unread[best])]
        fits_another_order = any(not np.isnat(dates[first]) for dates in readings.values())
        raise _not_a_date(table, name, unread[best], best if fits_another_order else None)

    possible = [order for order in orders if not unread[order].any()]
    differs = np.any([readings[order] != readings[best] for order in possible], axis=0) & is_filled
    if differs.any():
        doubt = f"does not show whether {' or '.join(_ORDERS[order] for order in possible)} comes first"
        raise _ambiguous(table, name, differs[positions], doubt, possible)

    is_typed = np.array([isinstance(cell, date) for cell in cells], bool)
    if _swapped_by_a_spreadsheet(fields, is_typed):
        if not table.date_order:
            doubt = "seems to have had its day and month swapped by a spreadsheet, which left others as text"
            raise _ambiguous(table, name, is_typed[positions], doubt, [best])
        swapped = [field._replace(second=field.third, third=field.second) for field in fields]
        return np.where(is_typed, _readings(swapped)[best], readings[best])[positions]
    return readings[best][positions]


def _not_a_date(table: Table, name: str, rows: Array, order: str | None) -> Stop:
    what = f"a date with {_ORDERS[order]} first" if order else "a date"
    message = f"{table.place(name, rows)} is not {what}. Write dates as 2020-01-31."
    return stop("not_a_date", name, message, table.quote(name, rows))


def _ambiguous(table: Table, name: str, rows: Array, doubt: str, orders: list[str]) -> Stop:
    answers = " or ".join(f"dataset.date_order={order}" for order in orders)
    message = f"{table.place(name, rows)} {doubt}. Say how the dates were written with {answers}."
    return stop("ambiguous_date", name, message, table.quote(name, rows))


def _fields(cell: Any, folded: str | None = None) -> _Fields:
    """A cell's fields, all zero if it has no date's form. `folded` saves folding it again."""
    if isinstance(cell, datetime):
        return _Fields(cell.year, cell.month, cell.day, seconds=_seconds(cell.hour, cell.minute, cell.second))
    if isinstance(cell, date):
        return _Fields(cell.year, cell.month, cell.day)
    text = fold(cell) if folded is None else folded
    seconds = 0
    if time := _TIME.search(text):
        hour = int(time["hour"])
        if time["half"]:
            hour = hour % 12 + (12 if time["half"] == "p" else 0)
        seconds = _seconds(hour, int(time["minute"]), int(time["second"] or 0))
        text = text[: time.start()].rstrip() + (time["year"] or "")
    if compact := _COMPACT.fullmatch(text):
        return _Fields(int(compact[1]), int(compact[2]), int(compact[3]), "ymd", seconds)
    if _NUMBER.fullmatch(text):
        return _Fields()
    return _Fields(*_calendar_fields(_FIELD.findall(_FILLER.sub(" ", text))), seconds)


def _seconds(hour: int, minute: int, second: int) -> int:
    return 3600 * hour + 60 * minute + second


def _calendar_fields(parts: list[str]) -> tuple[int, int, int, str]:
    """Three numbers and their form. A month without a day is its first day."""
    months = [_MONTHS[part] for part in parts if part in _MONTHS]
    digits = [part for part in parts if part.isdecimal() and len(part) in (1, 2, 4)]
    numbers = [int(part) for part in digits]
    # Which parts are months' names, four-digit years and other numbers.
    shape = "".join("M" if part in _MONTHS else "nnnY"[min(len(part), 4) - 1] for part in parts)
    if len(months) + len(digits) < len(parts):
        shape = ""
    match shape:
        case "Ynn":
            return numbers[0], numbers[1], numbers[2], "ymd"
        case "nnY":
            return numbers[0], numbers[1], numbers[2], "year last"
        case "nnn" if len(digits[2]) == 2 or len(digits[0]) == 2:
            return numbers[0], numbers[1], numbers[2], "any"
        case "nMY" | "MnY" | "nMn" | "Mnn":
            return numbers[0], months[0], numbers[1], "dmy"
        case "YMn":
            return numbers[0], months[0], numbers[1], "ymd"
        case "MY" | "YM":
            return numbers[0], months[0], 1, "ymd"
        case "Yn" | "nY" if _YEAR.fullmatch(str(max(numbers))):
            return max(numbers), min(numbers), 1, "ymd"
    return 0, 0, 0, "ymd"


def _readings(fields: list[_Fields]) -> dict[str, Array]:
    """The dates under each order, with NaT where the calendar has no such day."""
    first, second, third, seconds = np.array([(*f[:3], f.seconds) for f in fields], int).reshape(-1, 4).T
    form = np.array([field.form for field in fields], str)
    as_ordered = {
        "dmy": _dates(third, second, first),
        "mdy": _dates(third, first, second),
        "ymd": _dates(first, second, third),
    }
    settled = np.full(len(fields), np.datetime64("NaT", "s"))
    for order, dates in as_ordered.items():
        settled[form == order] = dates[form == order]
    readings = {}
    for order, dates in as_ordered.items():
        is_open = form == "any" if order == "ymd" else np.isin(form, ["any", "year last"])
        readings[order] = np.where(is_open, dates, settled) + seconds.astype("timedelta64[s]")
    return readings


def _dates(year: Array, month: Array, day: Array) -> Array:
    # A year of two digits is the latest that is not after next year.
    next_year = date.today().year + 1
    year = np.where(year < 100, next_year - (next_year - year) % 100, year)
    months = (12 * (year - 1970) + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    exists = (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    return np.where(exists, days.astype("datetime64[s]"), np.datetime64("NaT", "s"))


def _bare_numbers(texts: dict[int, str]) -> dict[int, np.datetime64]:
    """The dates of the cells that are a year, or a spreadsheet's count of days."""
    dates: dict[int, np.datetime64] = {
        index: np.datetime64(text, "s") for index, text in texts.items() if _YEAR.fullmatch(text)
    }
    counts = {index: float(text) for index, text in texts.items() if _DAY_COUNT.fullmatch(text)}
    if counts and np.median(list(counts.values())) >= _LEAST_SPREADSHEET_COUNT:
        for index, count in counts.items():
            dates[index] = _SPREADSHEET_DAY_ZERO + np.timedelta64(round(count * _SECONDS_A_DAY), "s")
    return dates


def _swapped_by_a_spreadsheet(fields: list[_Fields], is_typed: Array) -> bool:
    """A spreadsheet set to the other order takes 05/01 for the first of May, and leaves 25/01 as text."""
    typed = [field for field, was_typed in zip(fields, is_typed, strict=True) if was_typed]
    left_as_text = [field for field in fields if field.form in ("year last", "any")]
    if len(typed) < _DATES_TO_SHOW_A_SWAP or len(left_as_text) < _DATES_TO_SHOW_A_SWAP:
        return False
    only_early_days_typed = all(field.third <= 12 for field in typed)
    return only_early_days_typed and all(max(field.first, field.second) > 12 for field in left_as_text)
