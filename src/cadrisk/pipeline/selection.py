"""Choosing a few predictors within a training set."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cadrisk.arrays import Array
from cadrisk.errors import counted
from cadrisk.model.steps import Positions, places, sources_of
from cadrisk.outcomes.observed import Observed
from cadrisk.pipeline.group_lasso import WAYPOINTS, Path
from cadrisk.pipeline.one_regression import OneRegression, with_marks
from cadrisk.pipeline.steps import Expand, Fill, Scale, Step, prepare

# The first predictors to enter a lasso are often stand-ins for each other. Among twice as many, they part.
_SHORTLIST = 2


@dataclass(frozen=True)
class Select(Step):
    """Keeps the `most` predictors with the largest effects in a lasso. Later steps see only those."""

    most: int
    categorical: Positions = ()
    indicators: bool = False

    def choose(self, X: Array, observed: Observed) -> Positions:
        problem, _ = plain_regression(X, observed, self.categorical, indicators=self.indicators)
        path = Path(problem)
        for penalty in WAYPOINTS:
            sizes = path.sizes(path.at(penalty))
            kept = np.count_nonzero(sizes)
            if kept >= min(_SHORTLIST * self.most, len(sizes)):
                break
        largest = np.argsort(-sizes, kind="stable")[: np.clip(kept, 1, self.most)]
        return tuple(sorted(path.names[largest].tolist()))

    def among(self, kept: Positions) -> Self:
        return replace(self, categorical=places(self.categorical, kept))

    def told(self) -> list[str]:
        return [
            f"At most {counted(self.most, 'predictor')} went on to the fit: those with the largest "
            f"standardised effects in a group lasso whose penalty kept {_SHORTLIST * self.most}, or all."
        ]


def plain_regression(
    X: Array, observed: Observed, categorical: Positions, *, indicators: bool, splines: bool = False
) -> tuple[OneRegression, Array]:
    """A regression of the event itself, with a group for each column of `X`, and its prepared columns."""
    numeric = tuple(position for position in range(X.shape[1]) if position not in categorical)
    steps = [
        Fill(categorical, indicators=indicators),
        Scale(numeric, "half", clipped=numeric),
        Expand(categorical, numeric if splines else ()),
    ]
    learned, Z, _ = prepare(steps, X, observed)
    rows = observed.training_rows(Z, gives_score=True)
    groups = with_marks(sources_of(learned, X.shape[1]), rows.Z)
    return OneRegression.of(rows.Z, rows.labels, rows.weights, groups, ordered=True), Z
