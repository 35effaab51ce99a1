"""Once the time of follow-up is known: the other outcomes of that follow-up, and their times."""

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.cohort.evidence import Values

_FEWEST_ROWS = 15
_BEYOND_CHANCE = 5  # times as many equal values as unrelated columns would have
_CLOSELY = 0.6  # a correlation of a yes/no column with a time, far above any risk factor's


def times_that_end_with(time: Array, values: dict[str, Values]) -> list[str]:
    """The numbers that often equal `time`, as both end at the last contact."""
    distinct, counts = np.unique(time, return_counts=True)
    telling = (time != distinct[counts.argmax()]) & (time > 0)  # the study's end may be any round number
    return [
        name
        for name, column in values.items()
        if column.is_number and _often_equal(time[telling], column.by_row[telling])
    ]


def events_of(times: list[str], time: Array, values: dict[str, Values]) -> list[str]:
    """The columns of two values that say whether one of the other `times` ended with its event."""
    if not times:
        return []
    flags = pd.DataFrame({name: column.by_row for name, column in values.items()})
    flags = flags.loc[:, flags.nunique() == 2]
    if flags.columns.empty:
        return []
    last_contact = np.fmax.reduce([time, *(values[name].by_row for name in times)])
    events = set()
    for name in times:
        other = pd.Series(values[name].by_row)
        other = other[other > 0]  # at 0, it came before the start
        # A time ends before the last contact through its event. The latest time is merely short after it.
        for witness in (other < last_contact[other.index], other):
            with np.errstate(invalid="ignore", divide="ignore"):
                correlations = flags.corrwith(witness.astype(float)).abs()
            events |= set(flags.columns[correlations >= _CLOSELY])
    return [name for name in flags if name in events]


def _often_equal(first: Array, second: Array) -> bool:
    equal = int((first == second).sum())
    if equal < _FEWEST_ROWS:
        return False
    by_chance = (pd.Series(first).value_counts() * pd.Series(second).value_counts()).sum() / len(first)
    return equal >= _BEYOND_CHANCE * by_chance
