"""An event within a horizon, in patients who may leave early or die of something else.

Its questions are "an event by this time?", for the horizon and then for earlier times.
"""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from cadrisk.arrays import Array
from cadrisk.outcomes.layouts import Periods, TrainingRows
from cadrisk.outcomes.observed import Observed
from cadrisk.outcomes.periods import in_periods, period_ends
from cadrisk.stats.censoring import Censoring
from cadrisk.stats.metrics import BINARY, OVER_TIME, Metric
from cadrisk.stats.sample import Predicted
from cadrisk.stats.survival import COMPETING, EVENT
from cadrisk.stats.timed_sample import TimedSample

QUESTIONS = 5


@dataclass(frozen=True, eq=False)
class FollowUp(Observed):
    """`y` says who is known to have had the event by the horizon."""

    time: Array
    status: Array
    horizon: float
    covariates: Array | None = None  # what censoring may depend on
    scored: Array | None = None  # the rows that censoring is estimated from, if not all
    known_weights: Array | None = None  # at the horizon, as a finished run stored them
    _within: dict[bytes, "FollowUp"] = field(default_factory=dict, init=False, repr=False)
    _weights: dict[int, Array] = field(default_factory=dict, init=False, repr=False)

    kind = "follow_up"
    takes_new_rows = False

    @classmethod
    def of(cls, time: Array, status: Array, horizon: float, covariates: Array | None = None) -> Self:
        return cls(((status == EVENT) & (time <= horizon)).astype(int), time, status, horizon, covariates)

    @property
    def questions(self) -> int:
        return QUESTIONS

    @property
    def times(self) -> tuple[float, ...]:
        """Of the questions."""
        return tuple(self.horizon * (part / QUESTIONS) for part in range(QUESTIONS, 0, -1))

    @property
    def has_ordered_classes(self) -> bool:
        return not (self.status == COMPETING).any()

    @property
    def estimator(self) -> str:
        """Of the observed risk."""
        return "Aalen-Johansen" if (self.status == COMPETING).any() else "Kaplan-Meier"

    @property
    def content(self) -> tuple[object, ...]:
        return (self.kind, self.time, self.status, self.horizon)

    @property
    def metrics(self) -> dict[str, Metric]:
        return {"roc_auc": BINARY["roc_auc"], **OVER_TIME, **BINARY}

    @cached_property
    def censoring(self) -> Censoring:
        rows = self._scored_rows
        covariates = None if self.covariates is None else self.covariates[rows]
        return Censoring.estimate(self.time[rows], self.status[rows], self.horizon, covariates)

    def take(self, rows: Array) -> Self:
        """Learners get these, and have no use for the covariates."""
        return self.of(self.time[rows], self.status[rows], self.horizon)

    def within(self, rows: Array) -> "FollowUp":
        key = rows.tobytes()
        if key not in self._within:
            self._within[key] = replace(self, scored=rows)
        return self._within[key]

    def answers(self, question: int = 0) -> tuple[Array, Array]:
        by = self.times[question]
        if question not in self._weights:
            self._weights[question] = self._weights_at(by)
        return ((self.status == EVENT) & (self.time <= by)).astype(int), self._weights[question]

    def yes_no(self, predicted: Predicted, question: int = 0) -> TimedSample:
        rows = predicted.rows
        answers, weights = self.answers(question)
        return TimedSample(
            answers[rows],
            predicted.answer(question),
            weights[rows, None],
            time=self.time[rows],
            status=self.status[rows],
            horizon=self.times[question],
            followed=self.censoring.curve.before(self.time[rows]),
            is_modelled=self.censoring.is_modelled,
            counts=np.ones((len(rows), 1)),
        )

    def training_rows(self, Z: Array, *, gives_score: bool) -> TrainingRows:
        layout = Periods(period_ends(self.time, self.status, self.horizon), self.times, gives_score)
        return in_periods(Z, self.time, self.status, layout)

    def outcome_columns(self, rows: Array) -> dict[str, Array]:
        return {"outcome": self.status[rows], "time": self.time[rows], "weight": self.answers()[1][rows]}

    def __reduce__(self) -> tuple[Any, ...]:
        """Without what it has worked out, which can be large."""
        return type(self), tuple(getattr(self, one.name) for one in fields(self) if one.init)

    @property
    def _scored_rows(self) -> Array:
        return np.arange(len(self)) if self.scored is None else self.scored

    def _weights_at(self, time: float) -> Array:
        if self.known_weights is not None and time == self.horizon:
            return self.known_weights
        weights = np.zeros(len(self))
        weights[self._scored_rows] = self.censoring.weights(time)
        return weights
