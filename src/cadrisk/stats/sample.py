"""Outcomes and predictions under many weightings, with the counts that statistics share."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from cadrisk.arrays import Array, expit_in_place, logit, mean_of_known, ratio
from cadrisk.stats.logistic import Logistic
from cadrisk.stats.splines import spline_knots, spline_terms

# Keeps the calibration curve finite when its ends hold only one class.
_TRACE_OF_RIDGE = 1e-3


@dataclass(frozen=True)
class Predicted:
    """One prediction for each of some rows of a cohort: one repeat of a validation."""

    rows: Array
    fold: Array
    risks: Array
    call: Array  # the class given to the patient
    score: Array | None = None  # a regressor's output before it became a risk
    # Each fold has its own model. Ranking the risks of all folds together would bias an AUC downwards.
    is_scored_by_fold: bool = False
    refit_share: float = 0.0  # of the risks' variance: how much would be different after training on others

    @classmethod
    def of(cls, rows: Array, risks: Array, call: Array | None = None) -> Self:
        """Risks that belong to no fold. Without a `call`, a first risk of a half or more is positive."""
        risks = risks.reshape(len(rows), -1)
        if call is None:
            call = (risks[:, 0] >= 0.5).astype(int)
        return cls(rows, np.zeros(len(rows), int), risks, call)

    def take(self, chosen: Array) -> Self:
        by_row = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        taken: dict[str, Any] = {name: value[chosen] for name, value in by_row.items()}
        return replace(self, **taken)

    def by_fold(self) -> list[Self]:
        return [self.take(self.fold == fold) for fold in np.unique(self.fold)]

    def answer(self, question: int) -> Self:
        """The predictions for one of the outcome's yes/no questions."""
        return replace(self, risks=self.risks[:, [question]], call=(self.call > question).astype(int))


@dataclass(frozen=True, eq=False)
class Sample:
    """`weights` has one column per bootstrap sample, and every result has one value for each."""

    y: Array
    predicted: Predicted
    weights: Array
    drawn_from: "Sample | None" = None  # which keeps the work that all its bootstrap samples share

    @classmethod
    def of(cls, y: Array, risks: Array, call: Array | None = None) -> Self:
        """The patients as they are, each counted once."""
        return cls(y, Predicted.of(np.arange(len(y)), risks, call), np.ones((len(y), 1)))

    def resampled(self, counts: Array) -> Self:
        """`counts` says how often each row is drawn into each bootstrap sample."""
        return replace(self, weights=self.weights * counts, drawn_from=self)

    def take(self, chosen: Array) -> "Sample":
        return Sample(self.y[chosen], self.predicted.take(chosen), self.weights[chosen])

    @property
    def original(self) -> "Sample":
        return self.drawn_from or self

    @cached_property
    def or_worse(self) -> list["Sample"]:
        """With grades, the yes/no question 'this grade or worse?' for each grade but the first."""
        if self.drawn_from:
            return [replace(one, weights=self.weights, drawn_from=one) for one in self.drawn_from.or_worse]
        return [
            Sample((self.y > question).astype(int), self.predicted.answer(question), self.weights)
            for question in range(self.predicted.risks.shape[1])
        ]

    @cached_property
    def ranked_together(self) -> list[Array]:
        """The positions of each set of rows whose risks may be compared."""
        if self.drawn_from:
            return self.drawn_from.ranked_together
        fold = self.predicted.fold * self.predicted.is_scored_by_fold
        return [np.flatnonzero(fold == number) for number in np.unique(fold)]

    @property
    def folds(self) -> list["Sample"]:
        """Those sets as samples. One that kept a list of itself would hold its memory until a collection."""
        return [self] if len(self.ranked_together) < 2 else self._several_folds

    @cached_property
    def _several_folds(self) -> list["Sample"]:
        if self.drawn_from is None:
            return [self.take(rows) for rows in self.ranked_together]
        pairs = zip(self.drawn_from.folds, self.ranked_together, strict=True)
        return [replace(fold, weights=self.weights[rows], drawn_from=fold) for fold, rows in pairs]

    @property
    def risk(self) -> Array:
        return self.predicted.risks[:, 0]

    @cached_property
    def total(self) -> Array:
        return np.ones(len(self.y)) @ self.weights

    def mean(self, values: Array) -> Array:
        return ratio(values.T.astype(float) @ self.weights, self.total)

    def mean_risk(self) -> Array:
        return self.mean(self.risk)

    @cached_property
    def confusion(self) -> Array:
        """Counts by [true class, called class, sample]."""
        classes = self.predicted.risks.shape[1] + 1
        cells = np.arange(classes**2)[:, None] == self.y * classes + self.predicted.call
        return (cells.astype(float) @ self.weights).reshape(classes, classes, -1)

    @cached_property
    def _by_risk(self) -> list[Array]:
        """The rows of the healthy, then of the diseased, by ascending risk."""
        sides = [np.flatnonzero(self.y == side) for side in (0, 1)]
        return [rows[np.argsort(self.risk[rows], kind="stable")] for rows in sides]

    @cached_property
    def _ranked(self) -> list[tuple[Array, Array]]:
        """For the healthy, then the diseased: ascending risks, and the weight below each position."""
        ranked = []
        for rows in self.original._by_risk:
            below = np.zeros((len(rows) + 1, self.weights.shape[1]))
            np.cumsum(self.weights.take(rows, axis=0), axis=0, out=below[1:])
            ranked.append((self.risk[rows], below))
        return ranked

    def at_or_above(self, side: int, thresholds: Array) -> Array:
        """The weight of the healthy (0) or diseased (1) who are called positive at each threshold."""
        risks, below = self._ranked[side]
        return below[-1] - below[np.searchsorted(risks, thresholds)]

    def net_benefit(self, thresholds: Array) -> Array:
        odds = (thresholds / (1 - thresholds))[:, None]
        return ratio(self.at_or_above(1, thresholds) - self.at_or_above(0, thresholds) * odds, self.total)

    def concordance(self) -> tuple[Array, Array]:
        """The diseased-healthy pairs that are ranked right, ties counting half, and all such pairs."""
        (well, well_below), (sick, sick_below) = self._ranked
        lower = np.searchsorted(well, sick, "left")
        upper = np.searchsorted(well, sick, "right")
        beaten = well_below[lower]
        if (lower != upper).any():
            beaten = (beaten + well_below[upper]) / 2
        return np.einsum("ij,ij->j", np.diff(sick_below, axis=0), beaten), well_below[-1] * sick_below[-1]

    def auc(self) -> Array:
        return mean_of_known([ratio(*fold.concordance()) for fold in self.folds])

    def average_precision(self) -> Array:
        sick, sick_below = self._ranked[1]
        true = self.at_or_above(1, sick)
        false = self.at_or_above(0, sick)
        precision = true / np.maximum(true + false, np.finfo(float).tiny)
        return ratio(np.einsum("ij,ij->j", np.diff(sick_below, axis=0), precision), sick_below[-1])

    def recalibration(self) -> Array:
        """Intercept and slope of the outcome on the log-odds of the risk."""
        return self._coefficients(self.original._line)

    def calibration_in_the_large(self) -> Array:
        return self._coefficients(self.original._shift)[:, 0]

    def calibration_curve(self, risks: Array | None = None) -> Array:
        """The observed risk at some predicted `risks`, by default each row's: a spline on the log-odds."""
        curve = self.original._curve
        design = curve.design if risks is None else self.original._spline(risks)
        return expit_in_place(design @ self._coefficients(curve).T)

    def ici(self) -> Array:
        """The mean distance of the risks from the calibration curve.

        Resampling adds noise to the curve, and so only ever lengthens it. But it can change by no more than
        the curve moves, so the bootstrap samples lie that far from the estimate, on either side in turn.
        """
        reference = self.risk[:, None] if self.drawn_from is None else self.drawn_from._observed_risks
        gaps = self._observed_risks - reference
        distance = ratio(np.einsum("ij,ij->j", np.abs(gaps, out=gaps), self.weights), self.total)
        if self.drawn_from is None:
            return distance
        return self.drawn_from.ici() + distance * (-1) ** np.arange(len(distance))

    @cached_property
    def _observed_risks(self) -> Array:
        return self.calibration_curve()

    def _coefficients(self, regression: Logistic) -> Array:
        if self.drawn_from is None and self.weights.shape[1] == 1:
            return regression.coefficients[None]
        return regression.reweighted(self.weights)

    def _regression(self, design: Array, **options: Array) -> Logistic:
        return Logistic(design, self.y, self.weights.mean(axis=1), **options)

    @cached_property
    def _line(self) -> Logistic:
        return self._regression(np.column_stack([np.ones(len(self.y)), logit(self.risk)]))

    @cached_property
    def _shift(self) -> Logistic:
        return self._regression(np.ones((len(self.y), 1)), offset=logit(self.risk))

    @cached_property
    def _curve(self) -> Logistic:
        design = self._spline(self.risk)
        return self._regression(design, ridge=np.r_[0, np.full(design.shape[1] - 1, _TRACE_OF_RIDGE)])

    @cached_property
    def _knots(self) -> Array:
        return spline_knots(logit(self.risk))

    def _spline(self, risks: Array) -> Array:
        log_odds = logit(risks)
        return np.column_stack([np.ones(len(risks)), log_odds, spline_terms(log_odds, self._knots)])
