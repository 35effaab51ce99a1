"""Cutting a training set's follow-up into periods, with a row for each patient in each."""

import numpy as np

from cadrisk.arrays import Array
from cadrisk.outcomes.layouts import Periods, TrainingRows, whole_numbers
from cadrisk.stats.survival import CENSORED, EVENT, observed_risk

PERIODS_TO_HORIZON = 4
PERIODS_BEYOND = 2  # later events still tell who is at risk
_FEWEST_EVENTS = 5  # in a period
# Rows without an event are thinned to this many, or to one for each patient, and weighted up.
_MOST_QUIET_ROWS = 40_000


def period_ends(time: Array, status: Array, horizon: float) -> tuple[float, ...]:
    """One period ends at the horizon, and those before it hold about as much of the observed risk each.

    Equal numbers of events would make the last period long where many are censored. Its hazard would then be
    learned from its start, and be wrong for its end.
    """
    event_times = time[status == EVENT]
    periods = _periods_for(event_times[event_times <= horizon], PERIODS_TO_HORIZON)
    risk = observed_risk(time, status)
    steps = risk.at(horizon) * np.arange(1, periods) / periods
    earlier = risk.times[np.searchsorted(risk.values[1:], steps)]

    beyond = event_times[event_times > horizon]
    periods = _periods_for(beyond, PERIODS_BEYOND)
    later = np.quantile(beyond, np.arange(1, periods + 1) / periods) if periods else ()
    ends = np.unique([*earlier, horizon, *later])
    return tuple(ends[ends > 0].tolist())


def _periods_for(event_times: Array, most: int) -> int:
    return min(most, len(event_times) // _FEWEST_EVENTS)


def in_periods(Z: Array, time: Array, status: Array, layout: Periods) -> TrainingRows:
    """A patient who is censored within a period counts for the part of it that they were followed."""
    ends = np.array(layout.ends)
    last_period = np.searchsorted(ends, time)
    period, patient = np.nonzero(np.arange(len(ends))[:, None] <= last_period)
    labels = np.where(period == last_period[patient], status[patient], CENSORED)
    starts = layout.starts[period]
    followed = np.minimum((time[patient] - starts) / (ends[period] - starts), 1)
    quiet = labels == CENSORED
    weights = np.where(quiet, followed, 1)

    share_kept = max(_MOST_QUIET_ROWS, len(Z)) / max(1, quiet.sum())
    if share_kept < 1:
        weights[quiet] *= whole_numbers(np.full(quiet.sum(), share_kept)) / share_kept
    if layout.gives_score:
        labels = (labels == EVENT).astype(int)
    kept = weights > 0
    rows = np.hstack([Z[patient[kept]], layout.marks()[period[kept]]])
    return TrainingRows(rows, labels[kept], weights[kept], layout)
