"""Each patient's time of follow-up, from a column of numbers or between two dates, and how it ended."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cadrisk.arrays import Array
from cadrisk.cohort.outcome import DAYS_IN, Outcome, matches
from cadrisk.cohort.questions import extended, setting
from cadrisk.config.dataset import DatasetConfig
from cadrisk.errors import UserError, counted, listing
from cadrisk.findings import Finding, column_override, stop
from cadrisk.reading.dates import holds_dates, read_dates
from cadrisk.reading.numbers import read_numbers
from cadrisk.reading.table import Table
from cadrisk.reading.text import level_keys, words
from cadrisk.stats.survival import CENSORED, COMPETING, EVENT, still_followed

_UNIT_WORDS = {
    "days": ("d", "day", "days"),
    "weeks": ("wk", "wks", "week", "weeks"),
    "months": ("mo", "mos", "month", "months"),
    "years": ("y", "yr", "yrs", "year", "years"),
}
# Those who reach the horizon stand for all who left earlier. Fewer than this cannot.
FEWEST_AT_HORIZON = 10
_LEAST_SHARE_AT_HORIZON = 0.05
_FEWEST_EVENTS = 10
_MANY_AT_ONCE = 0.05  # of the events
_FEWEST_VISITS = 10
_MANY_VISITS = 0.05  # of the rows
_NEARLY_ALL = 0.9
_SAME_HORIZON = 0.01  # five years may be counted as 1,825 days


@dataclass(frozen=True)
class Times:
    time: Array
    status: Array

    def take(self, rows: Array) -> Self:
        return replace(self, time=self.time[rows], status=self.status[rows])

    def event_by(self, horizon: float | None) -> Array:
        return ((self.status == EVENT) & (self.time <= (horizon or np.inf))).astype(int)


def with_horizon(outcome: Outcome, table: Table, dataset: DatasetConfig) -> Outcome:
    """The outcome as the event within the horizon."""
    end, *_ = time_columns(table, dataset)
    known = [value for members in outcome.classes for value in members]
    outcome = replace(
        outcome,
        horizon=dataset.horizon,
        unit=time_unit(table, dataset) or f"units of '{end}'",
        competing=tuple(map(str, level_keys(dataset.competing or (), like=known))),
    )
    if outcome.horizon is None:
        return outcome
    label = f"{outcome.label} within {outcome.as_people_say(outcome.horizon)}"
    return replace(outcome, label=label, names=(f"No {label}", label))


def at_trained_horizon(dataset: DatasetConfig, table: Table, trained: Outcome) -> DatasetConfig:
    """Settings that follow another file's patients to a model's horizon, in that file's unit."""
    if trained.horizon is None:
        if dataset.time and dataset.horizon is None:
            raise UserError(
                "The model has no horizon of its own. Say what it predicts with dataset.horizon=N."
            )
        return dataset
    if not dataset.time:
        raise UserError(f"The model predicts {trained.label}, so it needs dataset.time=COLUMN.")
    unit = time_unit(table, dataset) or trained.unit
    horizon = trained.horizon
    if unit != trained.unit and {unit, trained.unit} <= DAYS_IN.keys():
        horizon *= DAYS_IN[trained.unit] / DAYS_IN[unit]
    elif unit != trained.unit:
        if dataset.horizon is None:
            raise UserError(
                f"The model's horizon is {trained.time_span()}, and this file's times are in {unit}. "
                f"Give that horizon in {unit}, with dataset.horizon=N."
            )
        horizon = dataset.horizon
    if not np.isclose(dataset.horizon or horizon, horizon, rtol=_SAME_HORIZON):
        raise UserError(
            f"The model predicts {trained.label}, and no other horizon. "
            "If this file's times are in another unit, name it with dataset.time_unit."
        )
    changes: dict[str, object] = {"horizon": dataset.horizon or horizon, "time_unit": unit}
    if dataset.competing is None and dataset.target == trained.column:
        present = [value for value in trained.competing if matches(table, trained.column, (value,)).any()]
        changes["competing"] = tuple(present) if present or not trained.competing else None
    return dataset.model_copy(update=changes)


def time_columns(table: Table, dataset: DatasetConfig) -> list[str]:
    given = {"dataset.time": dataset.time, "dataset.start": dataset.start}
    return [table.require(name, key) for key, name in given.items() if name]


def follow_up_columns(table: Table, dataset: DatasetConfig) -> list[str]:
    """Those besides the outcome's that say when and how follow-up ended."""
    names = time_columns(table, dataset)
    if dataset.competing_column:
        names.append(table.require(dataset.competing_column, "dataset.competing_column"))
    return names


def read_time(table: Table, dataset: DatasetConfig) -> Array:
    """NaN where it is missing. Raises `Stop` for a time that cannot be."""
    end, *start = time_columns(table, dataset)
    if start:
        days = (read_dates(table, end) - read_dates(table, start[0])) / np.timedelta64(1, "D")
        _refuse(table, end, days < 0, f"is before the start in '{start[0]}'. Correct one of the dates")
        return days / DAYS_IN["years"]
    if holds_dates(table, end):
        raise stop(
            "bad_time",
            end,
            f"'{end}' holds dates. Name the date that follow-up starts with dataset.start=COLUMN.",
        )

    numbers = read_numbers(table, end)
    blank = matches(table, end, _missing_codes(table, dataset, end))
    _refuse(
        table, end, numbers.ambiguous, "may be a fraction or thousands. Set dataset.decimal to comma or point"
    )
    _refuse(table, end, (numbers.strays | numbers.limits) & ~blank, "is not a number. Write the time itself")
    written = numbers.units[numbers.units != ""]
    if len(units := set(map(standard_unit, written))) > 1:
        raise stop("bad_time", end, f"'{end}' mixes units of time. Convert it to one.", tuple(sorted(units)))
    advice = f"Correct it, or if it is a code set {column_override(end, 'missing=[VALUE]')}"
    _refuse(table, end, (numbers.values < 0) & ~blank, f"is a negative time. {advice}")
    return np.where(blank, np.nan, numbers.values)


def check_follow_up(times: Times, outcome: Outcome, dataset: DatasetConfig) -> list[Finding]:
    """The open questions about follow-up, or else how it was read."""
    if questions := [*check_competing(dataset, outcome), *check_horizon(times, outcome)]:
        return questions
    left = int(((times.status == CENSORED) & (times.time < outcome.horizon)).sum())
    message = (
        f"Follow-up is in {outcome.unit}, and ends before the horizon in {counted(left, 'censored row')}."
    )
    if outcome.unit not in DAYS_IN and not dataset.time_unit:
        message += " Name its unit with dataset.time_unit=days, months or years."
    if outcome.competing:
        column = dataset.competing_column or outcome.column
        message += f" A competing event is {listing(dataset.competing or ())} in '{column}'."
    findings = [Finding("follow_up_read", "info", str(dataset.time), message)]
    at_once = (times.status == EVENT) & (times.time == 0)
    if at_once.sum() >= max(_FEWEST_EVENTS, _MANY_AT_ONCE * (times.status == EVENT).sum()):
        message = (
            f"The event is at time 0 in {at_once.sum():,} rows. If these patients had it before "
            "follow-up began, they are not at risk and flatter the model: leave them out."
        )
        findings.append(Finding("events_at_start", "warning", str(dataset.time), message))
    return findings


def check_visits(times: Times, patient: Array, X: Array, dataset: DatasetConfig) -> list[Finding]:
    """The question, if a patient's later visits carry the time of follow-up of the first."""
    _, first_rows, positions = np.unique(patient, return_index=True, return_inverse=True)
    first = first_rows[positions]
    later = ~np.isclose(X, X[first], equal_nan=True).all(axis=1)
    if later.sum() < max(_FEWEST_VISITS, _MANY_VISITS * len(X)) or dataset.time in dataset.confirm:
        return []
    if np.mean(times.time[later] == times.time[first[later]]) < _NEARLY_ALL:
        return []
    message = (
        f"A patient's rows differ, but have the same '{dataset.time}'. If they are visits, follow-up does "
        "not start at the later ones, which lie in its future. Keep the first visit, as in "
        "dataset.where.VISIT=[1], or give each row the time from its own visit. If all of a patient's rows "
        f"are from the start, set {extended(dataset, 'confirm', [str(dataset.time)])}."
    )
    return [Finding("later_visits", "error", str(dataset.time), message)]


def about_blank_times(table: Table, dataset: DatasetConfig, blank: Array, y: Array) -> Finding:
    end, *_ = time_columns(table, dataset)
    message = (
        f"The time of follow-up is missing in {counted(blank.sum(), 'row')}, {(blank & (y > 0)).sum():,} of "
        f"them with the event; the first is {table.place(end, blank)}."
    )
    if dataset.blank_time:
        return Finding("time_missing", "warning", end, f"{message} They were left out.")
    advice = (
        "A patient without the event needs the time of their last contact. Fill it in, or leave these rows "
        "out with dataset.blank_time=leave_out."
    )
    return Finding("time_missing", "error", end, f"{message} {advice}")


def time_unit(table: Table, dataset: DatasetConfig) -> str:
    """As the user, the cells or the heading give it; empty if nothing does."""
    end, *start = time_columns(table, dataset)
    if start:
        return "years"
    declared = [column.unit for name, column in dataset.columns.items() if table.find(name) == end]
    if given := dataset.time_unit or next(filter(None, declared), None):
        return standard_unit(given)
    heading = words(f"{end} {table.labels.get(end, '')}").split()
    named = set(map(standard_unit, {*read_numbers(table, end).units.tolist(), *heading})) & DAYS_IN.keys()
    return named.pop() if len(named) == 1 else ""


def standard_unit(text: str) -> str:
    return next((unit for unit, spellings in _UNIT_WORDS.items() if text.casefold() in spellings), text)


def read_status(table: Table, dataset: DatasetConfig, outcome: Outcome, y: Array) -> Array:
    """`y` marks the rows whose follow-up ended with the event."""
    status = np.where(y > 0, EVENT, CENSORED)
    if dataset.competing_column:
        column = table.require(dataset.competing_column, "dataset.competing_column")
        competes = matches(table, column, dataset.competing or ())
        if not competes.any():
            raise UserError(f"dataset.competing: '{column}' never has {listing(dataset.competing or ())}.")
        status[competes & (status == CENSORED)] = COMPETING
    elif dataset.competing:
        status[matches(table, outcome.column, dataset.competing)] = COMPETING
    return status


def check_competing(dataset: DatasetConfig, outcome: Outcome) -> list[Finding]:
    """Only the user knows whether another value ends follow-up by a death, or merely by leaving."""
    others = outcome.classes[0]
    for value, key in zip(dataset.competing or (), outcome.competing, strict=True):
        if key not in others and not dataset.competing_column:
            raise UserError(
                f"dataset.competing: '{value}' is not a value of '{outcome.column}' besides the event. "
                "Name the event with dataset.positive, and what competes with it here."
            )
    if dataset.competing is not None or len(others) < 2:
        return []
    message = (
        f"Besides the event, '{outcome.column}' has the values {listing(others)}. Name those after which "
        "the event can no longer happen, such as another death, as in "
        f"{setting('dataset.competing', others[-1])}. If all merely end the observation, set "
        "dataset.competing=[]."
    )
    return [Finding("competing_unclear", "error", outcome.column, message)]


def check_horizon(times: Times, outcome: Outcome, who: str = "patients") -> list[Finding]:
    """The question, if there is no horizon, or too few of the patients reach it."""
    curve = still_followed(times.time, times.status)
    enough = curve.times[curve.before(curve.times) >= _LEAST_SHARE_AT_HORIZON]
    longest = min(enough.max(), np.sort(times.time)[-min(FEWEST_AT_HORIZON, len(times.time))])
    up_to = outcome.time_span(_rounded_down(longest))
    horizon = outcome.horizon
    if horizon is None:
        message = (
            "Say within what time the risk is wanted, with dataset.horizon=N. This follow-up allows up to "
            f"{up_to}."
        )
        return [Finding("horizon", "error", "", message)]
    if horizon <= longest:
        return _check_events(times, outcome, who)
    message = (
        f"Too few {who} reach the horizon of {outcome.time_span()}: {(times.time >= horizon).sum():,} of "
        f"{len(times.time):,} were followed so long. Their follow-up allows a dataset.horizon of up to "
        f"{up_to}."
    )
    return [Finding("horizon", "error", "", message)]


def _check_events(times: Times, outcome: Outcome, who: str) -> list[Finding]:
    event_times = times.time[times.status == EVENT]
    early = int((event_times <= outcome.horizon).sum())
    if early >= min(_FEWEST_EVENTS, len(event_times)):
        return []
    message = (
        f"Only {early} of the {len(event_times):,} events of the {who} fall within the horizon of "
        f"{outcome.time_span()}. Set a longer dataset.horizon, in the unit of the times."
    )
    return [Finding("horizon", "error", "", message)]


def _rounded_down(time: float) -> float:
    """To two figures, so that it is no patient's own."""
    step = 10 ** (np.floor(np.log10(time or 1)) - 1)
    return float(np.floor(time / step + 1e-9) * step)


def _missing_codes(table: Table, dataset: DatasetConfig, name: str) -> tuple[str, ...]:
    declared = [column for key, column in dataset.columns.items() if table.find(key) == name]
    return tuple(code for column in declared for code in column.missing or ())


def _refuse(table: Table, name: str, rows: Array, what: str) -> None:
    if rows.any():
        raise stop("bad_time", name, f"{table.place(name, rows)} {what}.", table.quote(name, rows))
