"""Telling predictors from centres, identifiers, dates, free text and constants. Blind to the outcome."""

import re
from collections import Counter

import numpy as np

from cadrisk.reading.dates import holds_dates
from cadrisk.reading.numbers import Numbers
from cadrisk.reading.table import Table
from cadrisk.reading.text import YES_NO, level_keys, words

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
_CODE = re.compile(r"\S*\d\S*")

REASONS = {
    "centre": "names the centre",
    "row_number": "numbers the rows",
    "identifier": "is an identifier",
    "date": "holds dates or times",
    "free_text": "holds free text, or too many levels to learn from",
    "constant": "has the same value, or none, in every row",
}


def identifies_patients(name: str) -> bool:
    """Whether rows that share this identifier are one patient, and not just one doctor's."""
    return not _OTHERS_ID.fullmatch(words(name))


def role(table: Table, name: str, numbers: Numbers | None) -> str | None:
    """Why a column is no predictor, as a key of REASONS. `numbers` is given if it is numeric."""
    title, rows = words(name), len(table)
    if numbers is not None:
        values = numbers.values[~np.isnan(numbers.values)]
        levels, filled, whole = len(np.unique(values)), len(values), not (values % 1).any()
        yes_no = bool(np.isin(values, (0, 1)).all())
        ticks = bool(filled and (values == 1).all())
    else:
        positions, cells = table.distinct(name)
        keys = level_keys(cells)
        counts = Counter(keys[at] for at in positions if keys[at] is not None)
        levels, filled, whole = len(counts), counts.total(), True
        yes_no = counts.keys() <= {"yes", "no"}
        ticks = any(key == "x" or YES_NO.get(str(key)) == "yes" for key in counts)

    if levels <= 1:
        # A box that is ticked for some patients and blank for the others still tells them apart.
        return None if ticks and filled < 0.9 * rows else "constant"
    if _CENTRE.fullmatch(title) and levels <= rows / 10 and whole and not yes_no:
        return "centre"
    many = levels > 10 and levels >= filled / 50
    if _ROW_NUMBER.fullmatch(title) and whole and levels > 0.9 * rows:
        return "row_number"
    if _DATE_NAME.fullmatch(title) and levels > 10:
        return "date"
    if _IDENTIFIER.fullmatch(title) and whole and (many or _PATIENT_ID.fullmatch(title)):
        return "identifier"

    if numbers is not None:
        if not whole or levels < filled or filled < max(20, rows):
            return None
        if np.ptp(values) < 1.5 * rows or (name == next(iter(table.cells)) and (np.diff(values) > 0).all()):
            return "row_number"
        return "identifier" if values.min() >= 1e6 else None
    if holds_dates(table, name):
        return "date"
    if levels > MAX_LEVELS or levels > max(10, filled / 2) or levels > max(30, filled / 10):
        coded = all(_CODE.fullmatch(str(key)) and "/" not in str(key) for key in counts)
        return "identifier" if coded and levels >= filled / 10 else "free_text"
    return None
