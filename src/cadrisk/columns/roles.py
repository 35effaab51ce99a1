"""Telling predictors from centres, identifiers, dates, free text and constants. Blind to the outcome.

The values decide. A name counts only as a second witness, for a role that the values allow.
"""

import re

import numpy as np

from cadrisk.arrays import Array
from cadrisk.columns.levels import Level, count_patients, tally, word_or_blank
from cadrisk.privacy import FEW_PATIENTS
from cadrisk.reading.dates import holds_dates
from cadrisk.reading.numbers import Numbers
from cadrisk.reading.table import Table
from cadrisk.reading.text import words

MAX_LEVELS = 100

_TAG = r"(id|identifier|no|nr|num|number|code|key|name)"
_CENTRE = re.compile(rf"(study )?(site|cent(re|er)|hospital|clinic|institution|dataset)( ?{_TAG})?")
_WHO = r"(patient|subject|participant|person|case|record)"
_IDENTIFIER = re.compile(
    rf"{_WHO}|({_WHO}|pat|pt|subj|study|hospital|chart|nhs|medical record|first|last|full)? ?{_TAG}"
    r"|(.* )?(id|mrn|pid|ssn|uuid|usubjid|surname)|id .*"
)
_PATIENT_ID = re.compile(rf"({_WHO}|pat|pt|subj) ?id|mrn")
_OTHERS_ID = re.compile(
    r".*(doctor|physician|operator|surgeon|provider|ward|device|scanner|site|cent(re|er)).*"
)
_ROW_NUMBER = re.compile(r"unnamed \d+|index|row( ?(no|number|names?))?")
_DATE_NAME = re.compile(r"(.* )?(date|datum|dob|birthdate|timestamp|datetime)( .*)?")
_CODE = re.compile(r"[^\s/]*\d[^\s/]*")

# More different values than an ordinary category has.
_MANY_VALUES = 10
# An identifier has at most this many rows for each value, and a centre at least this many.
_MOST_VISITS = 50
_SMALLEST_CENTRE = 10
# "Nearly every row", as a share.
_NEARLY_ALL = 0.9
# Fewer whole numbers than this can all differ by chance.
_FEWEST_SERIALS = 20
# Row numbers span at most this many times their count, which allows for deleted rows.
_ROW_NUMBER_SPAN = 1.5
# Measurements that should tie this often never fail to: the chance is about 1 in 20,000.
_EXPECTED_TIES = 10
# No measurement is this large in every patient and also exact to its last digit.
_LONG_NUMBER = 1e6
# Dates that software stores as numbers are calendar years, or counts of days or seconds, and so above this.
_SMALLEST_DATE = 1900
# Over this many levels, each must have ten rows on average to be learned from.
_MANY_LEVELS = 30
_ROWS_PER_LEVEL = 10

REASONS = {
    "centre": "names the centre",
    "row_number": "numbers the rows",
    "identifier": "is an identifier",
    "date": "holds dates or times",
    "free_text": "holds free text, or levels too many or too rare to learn from",
    "constant": "has the same value, or none, for nearly every patient",
}


def identifies_patients(name: str) -> bool:
    """Whether rows that share this identifier are one patient, and not just one doctor's."""
    return not _OTHERS_ID.fullmatch(words(name))


def role(table: Table, name: str, numbers: Numbers | None, *, patient: Array | None = None) -> str | None:
    """Why a column is no predictor, as a key of REASONS.

    Args:
        table: The cohort's rows.
        name: The column, as the table spells it.
        numbers: The column as numbers, if it is numeric.
        patient: Each row's patient. Without it, each row is a patient.
    """
    if numbers is None:
        return _role_of_text(table, name, patient)
    filled = ~np.isnan(numbers.values)
    values = numbers.values[filled]
    distinct = np.unique(values)
    if distinct.tolist() == [1] and len(values) < _NEARLY_ALL * len(table):
        return None  # a box that is ticked or blank
    if len(distinct) <= 1 or (count_patients(filled, patient) < FEW_PATIENTS and not filled.all()):
        return "constant"
    if distinct.tolist() == [0, 1]:
        return None
    named_like_date = _DATE_NAME.fullmatch(words(name)) and abs(np.median(values)) >= _SMALLEST_DATE
    if len(distinct) > _MANY_VALUES and (named_like_date or _are_compact_dates(distinct)):
        return "date"
    if (distinct % 1).any():
        return None
    by_name = _role_by_name(name, distinct=len(distinct), filled=len(values), rows=len(table))
    return by_name or _role_of_serials(table, name, values, len(distinct))


def _role_of_text(table: Table, name: str, patient: Array | None) -> str | None:
    levels = tally(table, name, patient=patient)[0]
    filled = sum(level.rows for level in levels)
    if word_or_blank(levels, len(table)) and len(levels) == 1:
        return None
    if len(levels) <= 1:
        return "constant"
    if {level.key for level in levels} == {"yes", "no"}:
        return None
    if holds_dates(table, name):
        return "date"
    if by_name := _role_by_name(name, distinct=len(levels), filled=filled, rows=len(table)):
        return by_name
    if not _can_be_learned(levels, len(table)):
        if len(levels) > _MANY_VALUES and _DATE_NAME.fullmatch(words(name)):
            return "date"
        are_codes = len(levels) > _MANY_VALUES and all(_CODE.fullmatch(level.key) for level in levels)
        return "identifier" if are_codes and _ROWS_PER_LEVEL * len(levels) >= filled else "free_text"
    commonest = max(levels, key=lambda level: level.rows)
    others = sum(level.patients for level in levels if level is not commonest and level.is_rare)
    is_alone = sum(not level.is_rare for level in levels) == 1
    if is_alone and others < FEW_PATIENTS and not word_or_blank(levels, len(table)):
        return "constant"
    return None


def _can_be_learned(levels: list[Level], rows: int) -> bool:
    filled = sum(level.rows for level in levels)
    if len(levels) > min(MAX_LEVELS, max(_MANY_LEVELS, filled / _ROWS_PER_LEVEL)):
        return False
    in_rare_levels = sum(level.rows for level in levels if level.is_rare)
    if in_rare_levels == filled:
        return False
    # A small cohort may have mostly rare levels. A column of remarks is also varied, or mostly blank.
    like_remarks = len(levels) > _MANY_VALUES or 2 * filled < rows
    return not (like_remarks and 2 * in_rare_levels > filled)


def _role_by_name(name: str, *, distinct: int, filled: int, rows: int) -> str | None:
    """The role that a name suggests for words or whole numbers, if they repeat as that role's would."""
    title = words(name)
    if _CENTRE.fullmatch(title) and _SMALLEST_CENTRE * distinct <= rows:
        return "centre"
    if _ROW_NUMBER.fullmatch(title) and distinct > _NEARLY_ALL * rows:
        return "row_number"
    hardly_repeats = distinct > _MANY_VALUES and _MOST_VISITS * distinct >= filled
    if _PATIENT_ID.fullmatch(title) or (_IDENTIFIER.fullmatch(title) and hardly_repeats):
        return "identifier"
    return None


def _role_of_serials(table: Table, name: str, values: Array, distinct: int) -> str | None:
    """The role of whole numbers that were handed out, one to a row, and not measured."""
    if distinct < len(values) or len(values) < max(_FEWEST_SERIALS, _NEARLY_ALL * len(table)):
        return None
    counts_up = name == next(iter(table.cells)) and (np.diff(values) > 0).all()
    if counts_up or np.ptp(values) < _ROW_NUMBER_SPAN * len(table):
        return "row_number"
    low, high = np.quantile(values, [0.25, 0.75])
    in_middle_half = len(values) / 2
    expected_ties = in_middle_half**2 / (2 * (high - low))
    return "identifier" if expected_ties >= _EXPECTED_TIES or values.min() >= _LONG_NUMBER else None


def _are_compact_dates(values: Array) -> bool:
    """Whether all are written like 20200131."""
    if values.min() < 1900_01_01 or values.max() > 2100_12_31:
        return False
    months = values // 100 % 100
    days = values % 100
    return bool(np.isin(months, range(1, 13)).all() and np.isin(days, range(1, 32)).all())
