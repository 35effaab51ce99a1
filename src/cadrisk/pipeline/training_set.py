"""A training set on its way through a learner's steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cadrisk.arrays import Array
from cadrisk.model.imputed import Copies
from cadrisk.model.steps import SEVERAL, Derived, LearnedStep, sources_of
from cadrisk.outcomes.layouts import TrainingRows
from cadrisk.outcomes.observed import Observed
from cadrisk.pipeline.imputation import Impute
from cadrisk.pipeline.selection import Select
from cadrisk.pipeline.steps import ChangeRows, Step, Transform, steps_among


@dataclass(frozen=True)
class TrainingSet:
    inputs: int
    learned: tuple[LearnedStep, ...]
    copies: Copies
    observed: Observed  # of each patient, not of each copy

    @classmethod
    def prepared(cls, steps: Sequence[Step], X: Array, observed: Observed) -> Self:
        training = cls(X.shape[1], (), Copies.single(X), observed)
        while steps:
            step, *steps = steps
            if isinstance(step, Select):
                keep = step.choose(training.copies.X, training.observed)
                training = training._through(Derived(keep, {}))
                steps = steps_among(steps, keep)
            else:
                training = training._after(step)
        return training

    @property
    def groups(self) -> Array:
        """A number for each column, which the columns of one predictor share."""
        formulas_end = sum(isinstance(step, Derived) for step in self.learned)
        predictors = len(sources_of(self.learned[:formulas_end], self.inputs))
        sources = sources_of(self.learned[formulas_end:], predictors)
        return np.where(sources == SEVERAL, predictors + np.arange(len(sources)), sources)

    @property
    def most_copies(self) -> int:
        return int(self.copies.counts.max())

    def rows(self, *, gives_score: bool) -> TrainingRows:
        """For a classifier. A patient's copies share that patient's weight."""
        if self.most_copies == 1:
            return self.observed.training_rows(self.copies.X, gives_score=gives_score)
        # The outcome lays out the patients' numbers, and each is then replaced by that patient's copies.
        numbers = np.arange(len(self.observed))[:, None]
        rows = self.observed.training_rows(numbers, gives_score=gives_score)
        patient = rows.Z[:, 0].astype(int)
        counts = self.copies.counts[patient]
        copied = Copies(np.repeat(rows.Z[:, 1:], counts, axis=0), counts)
        own_columns = self.copies.X[np.repeat(self.copies.first_rows[patient], counts) + copied.number]
        shares = (1 if rows.weights is None else rows.weights) / counts
        return TrainingRows(
            np.hstack([own_columns, copied.X]),
            np.repeat(rows.labels, counts),
            np.repeat(shares, counts),
            rows.layout,
        )

    def one_each(self) -> Self:
        """Each patient's first imputation."""
        if self.most_copies == 1:
            return self
        return replace(self, copies=Copies.single(self.copies.X[self.copies.first_rows]))

    def in_full(self) -> Self:
        """All the completed tables, one below the other, as if they were different patients."""
        patient = self.copies.patient
        rows = np.repeat(np.arange(len(patient)), self.most_copies // self.copies.counts[patient])
        observed = self.observed.take(patient[rows])
        return replace(self, copies=Copies.single(self.copies.X[rows]), observed=observed)

    def _after(self, step: Step) -> Self:
        if isinstance(step, Impute):
            imputed, copies = step.learn_with_copies(self.copies.X, self.observed)
            return replace(self, learned=(*self.learned, imputed), copies=copies)
        X = self.one_each().copies.X
        if isinstance(step, ChangeRows):
            X, observed = step.apply(X, self.observed)
            return replace(self, copies=Copies.single(X), observed=observed)
        assert isinstance(step, Transform)
        return self._through(step.learn(X, self.observed))

    def _through(self, step: LearnedStep) -> Self:
        copies = Copies(step.transform(self.copies.X), self.copies.counts)
        return replace(self, learned=(*self.learned, step), copies=copies)
