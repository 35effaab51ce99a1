"""Finding follow-up time, which gives the outcome away and shows that the outcome is censored."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from cadrisk.arrays import Array
from cadrisk.cohort.evidence import Values
from cadrisk.findings import Stop
from cadrisk.reading.dates import read_dates
from cadrisk.reading.table import Table
from cadrisk.reading.text import words

_NAMED = re.compile(
    r"(.* )?(follow ?up|fu ?time|survival (time|days|months|years)"
    r"|(time|days|months|years) to (event|death|mace))( .*)?|time"
)
_TIME_WORD = re.compile(r"time|\b(days?|weeks|months|years)\b")
_LENGTH_OF_STAY = re.compile(r"(.* )?(length of stay|los)( .*)?")

_FEWEST_VALUES = 6
_FEWEST_PATIENTS = 8  # with an event, and without
_NEARLY_ALL = 0.9
# How surely those without an event were followed for longer, as an AUC that is well clear of chance.
# Less will do with a second witness: a word for time in the name, or events that pile up at the start.
_LONGER = 0.65
_LONGER_IF_WITNESSED = 0.56
_STANDARD_ERRORS = 3
# Events begin early: the first twentieth of them come within this share of the longest follow-up.
_EARLY = 0.1
_EARLY_IF_NAMED = 0.25
_AT_ONCE = 0.02
# A count or a dose is often exactly nothing, and a time seldom is.
_MOST_ZEROS = 0.25
# A study ends. Its top quarter spans at most this many middle halves: 0.5 if even, 1.2 if bell-shaped.
_TAIL = 1.15
# Patients also drop out, which draws the tail out. That passes where few measurements would be as strong.
_LONG_TAIL = 1.6
_FAR_LONGER = 0.77
# Evenly spread times have their 20th and 95th percentile at 0.4 and 1.9 medians. A bell starts later.
_BELL_LOW = 0.55
_BELL_HIGH = 2.1
_YEAR = np.timedelta64(31_557_600, "s")


@dataclass(frozen=True)
class FollowUp:
    """What may be each patient's time to the event, or to the last contact without one."""

    column: str
    with_event: Array
    without: Array
    start: str | None = None  # with it, both columns hold dates, and the times are in years

    @property
    def times(self) -> Array:
        return np.concatenate([self.with_event, self.without])

    @property
    def longer(self) -> float:
        """The chance that a patient without an event has the longer time."""
        events = np.sort(self.with_event)
        below = np.searchsorted(events, self.without, "left") + np.searchsorted(events, self.without, "right")
        return float(below.mean() / 2 / len(events))

    @property
    def censored(self) -> float:
        """The share of patients without an event who left before nearly all events had happened."""
        return float(np.mean(self.without < np.quantile(self.with_event, _NEARLY_ALL)))


def find_follow_up(values: dict[str, Values], event: Array, *, either_way: bool = False) -> list[FollowUp]:
    """The numbers that look like follow-up time, with the evidence, and the clearest first.

    Args:
        values: the columns to examine.
        event: which rows have the outcome.
        either_way: whether the other rows may be the ones with the event.
    """
    candidates = [
        _by_outcome(name, column.by_row, event)
        for name, column in values.items()
        if _is_quantity(column) and not _LENGTH_OF_STAY.fullmatch(words(name))
    ]
    return _plausible(candidates, either_way=either_way)


def find_dated_follow_up(
    table: Table, names: list[str], event: Array, *, either_way: bool = False
) -> list[FollowUp]:
    """The same for the time between any two of the columns `names`, which hold dates."""
    dates = {}
    for name in names:
        with suppress(Stop):  # a date that is not used need not be legible
            dates[name] = read_dates(table, name)
    candidates = [
        replace(_by_outcome(end, (dates[end] - dates[start]) / _YEAR, event), start=start)
        for start, end in permutations(dates, 2)
    ]
    return _plausible(candidates, either_way=either_way)[:1]


def is_named_like_time(name: str) -> bool:
    return bool(_TIME_WORD.search(words(name)) or _NAMED.fullmatch(words(name)))


def is_known_afterwards(name: str, column: Values) -> bool:
    """Whether a number is named like a length of stay, or like something from the follow-up."""
    title = words(name)
    return bool(_LENGTH_OF_STAY.fullmatch(title) or _NAMED.fullmatch(title)) and _is_quantity(column)


def _is_quantity(column: Values) -> bool:
    return column.is_number and len(np.unique(column.by_row[~np.isnan(column.by_row)])) >= _FEWEST_VALUES


def _by_outcome(name: str, times: Array, event: Array) -> FollowUp:
    known = ~np.isnan(times)
    return FollowUp(name, times[known & event], times[known & ~event])


def _plausible(candidates: list[FollowUp], *, either_way: bool) -> list[FollowUp]:
    plausible = []
    for candidate in candidates:
        if min(len(candidate.with_event), len(candidate.without)) < _FEWEST_PATIENTS:
            continue
        if either_way and candidate.longer < 0.5:
            candidate = replace(candidate, with_event=candidate.without, without=candidate.with_event)
        if _is_follow_up(candidate):
            plausible.append(candidate)
    return sorted(plausible, key=lambda candidate: -candidate.longer)


def _is_follow_up(candidate: FollowUp) -> bool:
    if _NAMED.fullmatch(words(candidate.column)) and not candidate.start:
        return _begins_within(candidate, _EARLY_IF_NAMED) or _is_longer(candidate, _LONGER)
    if not _is_longer(candidate, _LONGER_IF_WITNESSED) or not _begins_within(candidate, _EARLY):
        return False
    if np.mean(candidate.with_event == 0) > _MOST_ZEROS or _counts_the_rows(candidate.times):
        return False
    if _is_bell_shaped(candidate.with_event):
        return False
    is_witnessed = is_named_like_time(candidate.column) or _begins_within(candidate, _AT_ONCE)
    return (is_witnessed or _is_longer(candidate, _LONGER)) and _ends_abruptly(candidate)


def _is_longer(candidate: FollowUp, auc: float) -> bool:
    standard_error = np.sqrt((1 / len(candidate.with_event) + 1 / len(candidate.without)) / 12)
    return bool(candidate.longer >= max(auc, 0.5 + _STANDARD_ERRORS * standard_error))


def _begins_within(candidate: FollowUp, share: float) -> bool:
    lowest, longest = np.quantile(candidate.times, [0.01, 0.95])  # a slip may make the odd time negative
    return bool(lowest >= 0 and np.quantile(candidate.with_event, 0.05) <= share * longest)


def _ends_abruptly(candidate: FollowUp) -> bool:
    if candidate.longer >= _FAR_LONGER:
        return _has_tail_within(candidate.times, _LONG_TAIL) or _has_tail_within(
            candidate.without, _LONG_TAIL
        )
    return _has_tail_within(candidate.times, _TAIL)


def _has_tail_within(times: Array, middle_halves: float) -> bool:
    low, high, top = np.quantile(times, [0.25, 0.75, 0.99])
    return bool(top - high <= middle_halves * (high - low))


def _is_bell_shaped(times: Array) -> bool:
    """As exercise time is: its lowest values may come near nothing, but they are few."""
    low, median, high = np.quantile(times, [0.2, 0.5, 0.95])
    return bool(low >= _BELL_LOW * median and high <= _BELL_HIGH * median)


def _counts_the_rows(times: Array) -> bool:
    """Patients are numbered in order of entry, so the last ones have had the least time for an event."""
    distinct = np.unique(times)
    return not (distinct % 1).any() and len(distinct) >= _NEARLY_ALL * max(len(times), np.ptp(distinct))
