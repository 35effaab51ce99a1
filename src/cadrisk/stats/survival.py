"""Curves from censored follow-up. A patient's status is how their follow-up ended."""

from dataclasses import dataclass

import numpy as np

from cadrisk.arrays import Array

CENSORED = 0
EVENT = 1
COMPETING = 2


@dataclass(frozen=True, eq=False)
class Curve:
    """A step function of time."""

    times: Array
    values: Array  # before the first time, and then from each time on

    def at(self, times: Array | float) -> Array:
        return self.values[np.searchsorted(self.times, times, "right")]

    def before(self, times: Array | float) -> Array:
        return self.values[np.searchsorted(self.times, times, "left")]


def _life_table(time: Array, status: Array) -> tuple[Array, Array, Array]:
    """The distinct times, how many are at risk at each, and how many leave then with each status."""
    times, moment = np.unique(time, return_inverse=True)
    leaving = np.bincount(3 * moment + status, minlength=3 * len(times)).reshape(-1, 3).T
    at_risk = np.cumsum(leaving.sum(axis=0)[::-1])[::-1]
    return times, at_risk, leaving


def still_followed(time: Array, status: Array) -> Curve:
    """The chance not to be censored yet: Kaplan and Meier's curve in reverse. At a tie, events come first."""
    times, at_risk, leaving = _life_table(time, status)
    could_leave = at_risk - leaving[EVENT] - leaving[COMPETING]
    return Curve(times, np.r_[1, np.cumprod(1 - leaving[CENSORED] / could_leave.clip(1))])


def event_free(time: Array, status: Array) -> Curve:
    """Kaplan and Meier's chance to have had no event of either kind."""
    times, at_risk, leaving = _life_table(time, status)
    return Curve(times, np.r_[1, np.cumprod(1 - (leaving[EVENT] + leaving[COMPETING]) / at_risk)])


def observed_risk(time: Array, status: Array) -> Curve:
    """Aalen and Johansen's risk of the event. Without competing events it is one minus Kaplan-Meier."""
    times, at_risk, leaving = _life_table(time, status)
    return Curve(
        times, np.r_[0, np.cumsum(event_free(time, status).before(times) * leaving[EVENT] / at_risk)]
    )


def median_follow_up(time: Array, status: Array) -> float:
    """When half would have been censored, had no event ended their follow-up. NaN if that is never."""
    curve = still_followed(time, status)
    reached = curve.times[curve.values[1:] <= 0.5]
    return float(reached[0]) if len(reached) else np.nan


def cumulative_hazard(time: Array, event: Array) -> Curve:
    """Nelson and Aalen's."""
    times, at_risk, leaving = _life_table(time, event.astype(int))
    return Curve(times, np.r_[0, np.cumsum(leaving[EVENT] / at_risk)])
