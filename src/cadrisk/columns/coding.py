"""Whether another file codes a column as the training file did.

A foreign cell is flagged in its own row. The danger is in the other rows: where 0/1 has become 1/2, every 1
looks familiar and is wrong. So a coding that does not fit is refused as a whole.
"""

import re

import numpy as np

from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.columns.encode import rows_holding
from cadrisk.errors import listing
from cadrisk.findings import Stop, column_override, stop
from cadrisk.privacy import FEW_PATIENTS
from cadrisk.reading.table import Table
from cadrisk.reading.text import SEX, fold

_SHORT_CODE = re.compile(r"-?\d+|[^\W\d]")
# Over this share of the cells, foreign codes are no slips.
_SLIP_SHARE = 0.1


def check_levels(column: Column, table: Table, name: str, values: Array, foreign: Array) -> None:
    """Refuse a category, given the `values` read from it and the rows with a `foreign` cell."""
    doubtful = _doubtful_no(column, table, name)
    if doubtful.any():
        raise _misfit(column, table, name, doubtful)
    if not foreign.any():
        return
    familiar = ~np.isnan(values) & ~foreign
    share = foreign.sum() / (foreign | familiar).sum()
    many = foreign.sum() >= FEW_PATIENTS
    displaced = len(np.unique(values[familiar])) < len(column.listed_levels)
    could_be_mistaken = not familiar.any() or _has_codes(table, name, familiar)
    other_codes = could_be_mistaken and _has_codes(table, name, foreign)
    if column.pooled:  # a few foreign cells are to be expected
        misfits = many and displaced and (other_codes or share > 0.5)
    elif other_codes:
        misfits = displaced or (many and share > _SLIP_SHARE)
    else:
        misfits = many and share > 0.5
    if misfits:
        raise _misfit(column, table, name, foreign)


def check_numbers(column: Column, table: Table, name: str, values: Array, strays: Array) -> None:
    """Refuse a number that is all words here, or whose few codes have moved up or down by one."""
    present = set(np.unique(values[~np.isnan(values)]).tolist())
    if not present and strays.sum() >= FEW_PATIENTS:
        raise _misfit(column, table, name, strays)
    codes = set(column.codes)
    if present <= codes or len(present) < max(2, len(codes) - 1):
        return
    if any(present <= {code + shift for code in codes} for shift in (-1, 1)):
        raise _misfit(column, table, name, np.isin(values, list(present - codes)))


def _has_codes(table: Table, name: str, rows: Array) -> bool:
    return any(_SHORT_CODE.fullmatch(fold(cell)) for cell in table.quote(name, rows))


def _doubtful_no(column: Column, table: Table, name: str) -> Array:
    """The rows with an F that may be false or female, or with a dash that was missing and is a minus here."""
    texts = {fold(cell) for cell in table.distinct(name)[1]} - {fold(code) for code in column.missing}
    own_words = {fold(text) for text in (*column.levels, *column.level_names)}
    doubtful = set()
    may_be_false = column.level_of("f") is not None and own_words.isdisjoint(SEX)
    if may_be_false and "t" not in texts:
        doubtful.add("f")
    if column.dash_is_missing and "+" in texts:
        doubtful.add("-")
    return rows_holding(table, name, doubtful & texts)


def _misfit(column: Column, table: Table, name: str, rows: Array) -> Stop:
    if column.levels:
        expected = f"the levels {listing(column.level_names)}"
    elif column.codes:
        expected = f"the values {listing(map(column.show, column.codes))}"
    else:
        expected = "numbers"
    message = (
        f"{table.place(name, rows)} shows another coding than in training, which had {expected}. "
        f"Say what each cell stands for with {column_override(name, 'levels={CELL: LEVEL, CELL: LEVEL}')}, "
        f"or which are missing with {column_override(name, 'missing=[CELL]')}."
    )
    return stop("coding_mismatch", name, message, table.quote(name, rows))
