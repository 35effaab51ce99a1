"""How a learner's rows relate to the patients, and so how its output becomes their risks."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from cadrisk.arrays import Array, to_probabilities

# A period's indicator is this large, so that a ridge penalty hardly shrinks the baseline hazard.
PERIOD_MARK = 3.0


class Learned(Protocol):
    def __call__(self, rows: Array, /) -> Array:
        """A learner's output for rows like those that it trained on."""


@dataclass(frozen=True)
class OneRowEach:
    """The learner sees each patient once, so its output is the model's."""

    rows_per_patient = 1

    def outputs(self, learned: Learned, Z: Array) -> Array:
        return learned(Z)


@dataclass(frozen=True)
class Periods:
    """The learner sees a patient once in each period of follow-up, and gives the hazard of that period.

    Its classes are no event, the event, and any competing event.
    """

    ends: tuple[float, ...]  # the first period starts at 0, and the last ones may lie past the horizon
    times: tuple[float, ...]  # by which risks are wanted, the horizon first
    gives_score: bool = False  # then the scores are added up, to be calibrated into risks

    @property
    def starts(self) -> Array:
        return np.r_[0, self.ends[:-1]]

    @property
    def rows_per_patient(self) -> int:
        return int((self.starts < self.times[0]).sum())

    def marks(self) -> Array:
        """For each period, the columns that follow a patient's own: its indicator, and its place in time."""
        periods = len(self.ends)
        return np.column_stack([PERIOD_MARK * np.eye(periods), np.arange(periods) / periods])

    def shares(self) -> Array:
        """By (period, time): how much of the period has passed by then."""
        starts = self.starts[:, None]
        return ((np.array(self.times) - starts) / (np.array(self.ends)[:, None] - starts)).clip(0, 1)

    def outputs(self, learned: Learned, Z: Array) -> Array:
        periods = self.rows_per_patient
        rows = np.hstack([np.tile(Z, (periods, 1)), np.repeat(self.marks()[:periods], len(Z), axis=0)])
        by_period = learned(rows).reshape(periods, len(Z), -1)
        shares = self.shares()[:periods]
        if self.gives_score:
            return by_period[..., 0].T @ shares

        risks = np.zeros((len(Z), len(self.times)))
        event_free = np.ones((len(Z), 1))
        for hazards, passed in zip(by_period, shares, strict=True):
            stays, event, *_ = to_probabilities(hazards).T[..., None]
            of_all_that_leave = event / np.maximum(1 - stays, np.finfo(float).tiny)
            risks += event_free * of_all_that_leave * (1 - stays**passed)  # at an even rate within the period
            event_free = event_free * stays
        return risks.clip(0, 1)


Layout = OneRowEach | Periods


@dataclass(frozen=True)
class TrainingRows:
    """What a classifier is fitted to, and the layout that leads from its output back to the patients."""

    Z: Array
    labels: Array
    weights: Array | None = None
    layout: Layout = OneRowEach()

    def unweighted(self) -> "TrainingRows":
        """For a learner that takes no weights: each row as many times as its weight, rounded in turn."""
        if self.weights is None:
            return self
        rows = np.repeat(np.arange(len(self.Z)), whole_numbers(self.weights))
        return TrainingRows(self.Z[rows], self.labels[rows], layout=self.layout)


def whole_numbers(shares: Array) -> Array:
    """Each share rounded up or down so that the running total stays right. A whole number stays as it is."""
    return np.diff(np.floor(np.cumsum(shares) + 0.5 + 1e-9), prepend=0).astype(int)
