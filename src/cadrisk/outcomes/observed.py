"""What every kind of outcome offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.outcomes.layouts import TrainingRows
from cadrisk.stats.metrics import Metric, find_metric
from cadrisk.stats.sample import Predicted, Sample


@dataclass(frozen=True, eq=False)
class Observed(ABC):
    """The outcomes of a cohort's rows."""

    y: Array  # each row's class, 0 for the healthiest; folds are stratified by it

    kind: ClassVar[str]
    headline: ClassVar[tuple[str, ...]] = ("roc_auc", "brier")  # the metrics that models are compared on
    has_threshold: ClassVar[bool] = True  # or else a patient is given their likeliest class
    takes_scores: ClassVar[bool] = True  # whether a single score can be calibrated into its risks
    takes_new_rows: ClassVar[bool] = True  # whether a sampler can make up the outcome of a row

    def __len__(self) -> int:
        return len(self.y)

    @property
    def questions(self) -> int:
        """The number of columns of risks."""
        return 1

    @property
    def classes(self) -> int:
        return 2

    @property
    def has_ordered_classes(self) -> bool:
        """Whether the labels of its `training_rows` run from better to worse."""
        return True

    @property
    def content(self) -> tuple[object, ...]:
        """All that a fit can depend on."""
        return (self.kind, self.y)

    @property
    @abstractmethod
    def metrics(self) -> dict[str, Metric]:
        """Those that a run reports. Their formulas take a `sample`."""

    def tuning_metric(self, name: str) -> Metric:
        return find_metric(name)

    def yes_no_name(self, metric: str) -> str:
        """The name among `metrics` of a yes/no metric for the first question."""
        return metric

    def take(self, rows: Array) -> Self:
        return replace(self, y=self.y[rows])

    def within(self, rows: Array) -> Self:
        """The same rows, for scoring only `rows`: whatever a score needs is estimated from them alone."""
        return self

    def answers(self, question: int = 0) -> tuple[Array, Array]:
        """The weighted yes/no view: each row's answer to one question, and the weight of that answer."""
        return (self.y > question).astype(int), np.ones(len(self))

    def counts(self, rows: Array) -> tuple[int, int]:
        """How many of some rows are known to answer the first question with no, and with yes."""
        answers, weights = self.answers()
        without, events = np.bincount(answers[rows][weights[rows] > 0], minlength=2)
        return int(without), int(events)

    def prevalence(self, rows: Array) -> float:
        """The share of some rows whose answer to the first question is yes."""
        answers, weights = self.answers()
        return float(np.average(answers[rows], weights=weights[rows]))

    def yes_no(self, predicted: Predicted, question: int = 0) -> Sample:
        """Predictions beside the `answers`, for any yes/no statistic."""
        answers, weights = self.answers(question)
        return Sample(answers[predicted.rows], predicted.answer(question), weights[predicted.rows, None])

    def sample(self, predicted: Predicted) -> Sample:
        """Predictions beside the whole outcome, for its own `metrics`."""
        return self.yes_no(predicted)

    def training_rows(self, Z: Array, *, gives_score: bool) -> TrainingRows:
        """The rows for a classifier, or for a learner that `gives_score`, from one row of Z each."""
        return TrainingRows(Z, self.y)

    def plain_call(self, outputs: Array) -> Array:
        """The class that scikit-learn's `predict` would give."""
        return (outputs[:, 0] > 0.5).astype(int)

    def outcome_columns(self, rows: Array) -> dict[str, Array]:
        """What predictions.csv says about some rows' outcomes."""
        return {"outcome": self.y[rows]}

    @staticmethod
    def risk_columns(risks: Array) -> dict[str, Array]:
        """What files say about some risks."""
        return {"risk": risks[:, 0]}

    @staticmethod
    def risks_in(table: pd.DataFrame) -> Array:
        """The inverse of `risk_columns`."""
        return table[["risk"]].to_numpy()
