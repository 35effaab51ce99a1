"""Outcomes and predictions under many weightings, with the counts that statistics share."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from cadrisk.arrays import Array, expit, logit, ratio
from cadrisk.stats.logistic import fit_logistic, spline_knots, spline_terms


@dataclass(frozen=True)
class Predicted:
    """One prediction for each of some rows of a cohort: one repeat of a validation."""

    rows: Array
    fold: Array
    risks: Array
    call: Array  # the class given to the patient
    score: Array | None = None  # a regressor's output before it became a risk

    def take(self, chosen: Array) -> Self:
        return replace(self, **{key: value[chosen] for key, value in vars(self).items() if value is not None})


@dataclass(frozen=True)
class Sample:
    """`weights` has one column per bootstrap sample, and every result has one value for each."""

    y: Array
    predicted: Predicted
    weights: Array

    @classmethod
    def of(cls, y: Array, risks: Array, call: Array | None = None) -> Self:
        """The patients as they are, each counted once."""
        risks, rows = risks.reshape(len(y), -1), np.arange(len(y))
        call = (risks[:, 0] >= 0.5).astype(int) if call is None else call
        return cls(y, Predicted(rows, rows * 0, risks, call), np.ones((len(y), 1)))

    def take(self, chosen: Array) -> "Sample":
        return Sample(self.y[chosen], self.predicted.take(chosen), self.weights[chosen])

    @cached_property
    def cuts(self) -> list["Sample"]:
        """The yes/no question 'this grade or worse?' for each grade but the first."""
        p = self.predicted
        return [
            Sample(
                (self.y > k).astype(int),
                replace(p, risks=p.risks[:, [k]], call=(p.call > k) * 1),
                self.weights,
            )
            for k in range(p.risks.shape[1])
        ]

    @property
    def risk(self) -> Array:
        return self.predicted.risks[:, 0]

    @cached_property
    def total(self) -> Array:
        return np.ones(len(self.y)) @ self.weights

    def mean(self, values: Array) -> Array:
        return ratio(values.T.astype(float) @ self.weights, self.total)

    @cached_property
    def confusion(self) -> Array:
        """Counts by [true class, called class, sample]."""
        classes = self.predicted.risks.shape[1] + 1
        cells = np.arange(classes**2)[:, None] == self.y * classes + self.predicted.call
        return (cells.astype(float) @ self.weights).reshape(classes, classes, -1)

    @cached_property
    def _ranked(self) -> list[tuple[Array, Array]]:
        """For the healthy, then the diseased: ascending risks, and the weight below each position."""
        ranked = []
        for side in (0, 1):
            rows = np.flatnonzero(self.y == side)
            rows = rows[np.argsort(self.risk[rows], kind="stable")]
            below = np.zeros((len(rows) + 1, self.weights.shape[1]))
            np.cumsum(self.weights[rows], axis=0, out=below[1:])
            ranked.append((self.risk[rows], below))
        return ranked

    def at_or_above(self, side: int, thresholds: Array) -> Array:
        """The weight of the healthy (0) or diseased (1) who are called positive at each threshold."""
        risks, below = self._ranked[side]
        return below[-1] - below[np.searchsorted(risks, thresholds)]

    def concordance(self) -> tuple[Array, Array]:
        """The diseased-healthy pairs that are ranked right, ties counting half, and all such pairs."""
        (well, well_below), (sick, sick_below) = self._ranked
        lower, upper = (np.searchsorted(well, sick, side) for side in ("left", "right"))
        beaten = well_below[lower] if (lower == upper).all() else (well_below[lower] + well_below[upper]) / 2
        return np.einsum("ij,ij->j", np.diff(sick_below, axis=0), beaten), well_below[-1] * sick_below[-1]

    def average_precision(self) -> Array:
        sick, sick_below = self._ranked[1]
        found, false = self.at_or_above(1, sick), self.at_or_above(0, sick)
        precision = found / np.maximum(found + false, 1e-300)
        return ratio(np.einsum("ij,ij->j", np.diff(sick_below, axis=0), precision), sick_below[-1])

    def recalibration(self) -> Array:
        """Intercept and slope of the outcome on the log-odds of the risk."""
        design = np.column_stack([np.ones(len(self.y)), logit(self.risk)])
        return fit_logistic(design, self.y, self.weights)

    def calibration_in_the_large(self) -> Array:
        return fit_logistic(np.ones((len(self.y), 1)), self.y, self.weights, logit(self.risk))[:, 0]

    def calibration_curve(self, at: Array) -> Array:
        """The observed risk at some predicted risks: a restricted cubic spline on the log-odds."""
        knots = spline_knots(logit(self.risk))

        def design(risk: Array) -> Array:
            return np.column_stack([np.ones(len(risk)), logit(risk), spline_terms(logit(risk), knots)])

        terms = design(self.risk)
        # A trace of ridge keeps the curve finite when its ends hold only one class.
        ridge = np.r_[0, np.full(terms.shape[1] - 1, 1e-3)]
        return expit(design(at) @ fit_logistic(terms, self.y, self.weights, ridge=ridge).T)
