"""What becomes of the columns that are known only after the outcome: left out, or asked about."""

import numpy as np
import pandas as pd

from cadrisk.cohort.evidence import Values
from cadrisk.cohort.follow_up import (
    FollowUp,
    find_dated_follow_up,
    find_follow_up,
    is_known_afterwards,
    is_named_like_time,
)
from cadrisk.cohort.other_outcomes import events_of, times_that_end_with
from cadrisk.cohort.questions import extended, setting
from cadrisk.cohort.rows import Selection
from cadrisk.config.dataset import DatasetConfig
from cadrisk.errors import listing
from cadrisk.findings import Finding

# Follow-up is incomplete if this share of those without an event left while events still happened.
_CENSORED = 0.1
# No predictor tells when the event comes with a rank correlation this high, in this many patients.
_SAME_ORDER = 0.9
_FEWEST_EVENTS = 15
_FEWEST_VALUES = 4


def check_times(
    selection: Selection,
    dataset: DatasetConfig,
    values: dict[str, Values],
    roles: dict[str, str],
    *,
    can_leak: bool,
) -> tuple[set[str], list[Finding]]:
    """The columns that are no predictors because they are known only afterwards, and the findings.

    Args:
        selection: the rows.
        dataset: their settings.
        values: the columns that are not known to be predictors or patient numbers, dropped ones too.
        roles: why a column is no predictor, going by its name and its cells alone.
        can_leak: whether a model will learn from these columns.
    """
    table = selection.table
    complete = [table.require(name, "dataset.complete_follow_up") for name in dataset.complete_follow_up]
    dates = [name for name in values if roles.get(name) == "date"]
    # Times that never tie look like serial numbers, but a serial number is not named like a time.
    values = {
        name: column
        for name, column in values.items()
        if name not in (*complete, *dates) and (name not in roles or is_named_like_time(name))
    }
    event = selection.y > 0
    copies = _copies_of_time(selection, values)
    others = _other_outcomes(selection, values)
    values = {name: column for name, column in values.items() if name not in copies}
    candidates = find_follow_up(values, event, either_way=selection.outcome_is_guessed)
    if not (candidates or complete or dataset.time):
        candidates = find_dated_follow_up(table, dates, event, either_way=selection.outcome_is_guessed)

    dropped = {table.find(name) for name in dataset.drop}
    described = {table.find(name) for name, declared in dataset.columns.items() if declared.kind}
    times = {candidate.column for candidate in candidates if not candidate.start}
    times |= set(others) - set(copies)
    by_name = [
        name
        for name, column in values.items()
        if is_known_afterwards(name, column) and name not in times | dropped | described
    ]
    findings = [*map(_declared_complete, complete), *map(_named_like_afterwards, by_name)]
    findings += [_copy_of_time(name) for name in copies if name not in dropped]
    times -= dropped
    settled = {*complete, *by_name, *times, *(name for name in copies if name not in dropped)}
    if dataset.time:
        if times and can_leak:
            findings.append(_about_other_outcomes([name for name in values if name in times], dataset))
        return settled, findings

    # To drop the time keeps it from the predictors, but leaves the outcome censored.
    doubtful = [one for one in candidates if one.censored >= _CENSORED or one.column in times]
    if doubtful:
        findings.append(_question(doubtful, dataset))
    return settled, findings


def _other_outcomes(selection: Selection, values: dict[str, Values]) -> list[str]:
    if selection.time is None:
        return []
    times = times_that_end_with(selection.time, values)
    times = [name for name in times if not is_known_afterwards(name, values[name])]
    return times + events_of(times, selection.time, values)


def _copies_of_time(selection: Selection, values: dict[str, Values]) -> list[str]:
    """The numbers that rise or fall with the time to the event, such as that time in another unit."""
    if selection.time is None:
        return []
    event = selection.y > 0
    numbers = pd.DataFrame(
        {name: column.by_row[event] for name, column in values.items() if column.is_number}
    )
    numbers = numbers.loc[:, numbers.nunique() >= _FEWEST_VALUES]
    with np.errstate(invalid="ignore"):
        together = numbers.rank().corrwith(pd.Series(selection.time[event]).rank())
    enough = numbers.count() >= _FEWEST_EVENTS
    return list(numbers.columns[enough & (together.abs() >= _SAME_ORDER)])


def _copy_of_time(name: str) -> Finding:
    message = (
        f"'{name}' follows the time to the event, which is known only afterwards, so it is not a predictor."
    )
    return Finding("known_afterwards", "warning", name, message)


def _about_other_outcomes(names: list[str], dataset: DatasetConfig) -> Finding:
    message = (
        f"What is known only during follow-up gives the outcome away, and {listing(names, len(names))} "
        "may be another outcome or its time. Leave out what is, with "
        f"{extended(dataset, 'drop', names)}. Name what is known at the start, as in "
        f"{extended(dataset, 'confirm', names[:1])}."
    )
    return Finding("follow_up", "error", ", ".join(names), message)


def _declared_complete(name: str) -> Finding:
    message = (
        f"'{name}' tells the length of follow-up, so it is not a predictor. The outcome is read without "
        "regard to time, because follow-up was declared complete."
    )
    return Finding("follow_up_complete", "warning", name, message)


def _named_like_afterwards(name: str) -> Finding:
    message = (
        f"'{name}' is named like length of stay or follow-up, which are known only afterwards, "
        "so it is not a predictor."
    )
    return Finding("known_afterwards", "warning", name, message)


def _question(candidates: list[FollowUp], dataset: DatasetConfig) -> Finding:
    clearest = candidates[0]
    names = [candidate.column for candidate in candidates]

    subject = f"'{clearest.column}' looks"
    unit = "the column's unit"
    at_horizon = f"{setting('dataset.time', clearest.column)} dataset.horizon=N"
    if_not = extended(dataset, "confirm", names)
    if clearest.start:
        subject = f"The years from '{clearest.start}' to '{clearest.column}' look"
        unit = "years"
        at_horizon += f" {setting('dataset.start', clearest.start)}"
        if_not += f" {extended(dataset, 'drop', names)}"
    others = ""
    if len(names) > 1:
        others = f" The same goes for {listing(names[1:])}."
        at_horizon += f" {extended(dataset, 'drop', names[1:])}"

    message = (
        f"{subject} like follow-up time: the median is {np.median(clearest.with_event):.4g} with the "
        f"event and {np.median(clearest.without):.4g} without, and {clearest.censored:.0%} of those without "
        f"left while events still happened.{others} "
        "Read as yes/no, a censored outcome gives wrong risks. "
        f"For the risk within a horizon, in {unit}, set {at_horizon}. "
        "If every patient's outcome is known for the whole period that matters, set "
        f"{extended(dataset, 'complete_follow_up', names)}. If it is no follow-up time, set {if_not}."
    )
    answer = {"time": clearest.column, "start": clearest.start}
    drafted = tuple((key, name) for key, name in answer.items() if name)
    return Finding("follow_up", "error", ", ".join(names), message, answer=drafted)
