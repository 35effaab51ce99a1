"""The whole specification of a regression model."""

from dataclasses import dataclass, replace

import numpy as np

from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.equation.links import Link
from cadrisk.equation.terms import Effect, Quantity, rounded
from cadrisk.model.decision import Decision


class NoEquation(Exception):
    """Its message completes "The model has no equation, because ..."."""


@dataclass(frozen=True, eq=False)
class Equation:
    columns: tuple[Column, ...]
    intercepts: Array  # one for each sum
    effects: tuple[Effect, ...]
    link: Link
    decision: Decision  # with whatever recalibration the coefficients do not hold
    included_platt: tuple[Array, ...] = ()  # the intercepts and slopes that they do hold
    needs_every_value: bool = False  # a gap is imputed several times, which no sum can do
    is_points: bool = False  # the sum is a straight line in a total of whole points

    @property
    def positions(self) -> list[int]:
        """Of the columns that it reads."""
        return sorted({position for effect in self.effects for position in effect.quantity.positions})

    def column_of(self, quantity: Quantity) -> Column:
        if quantity.position is None:
            return Column(quantity.name, quantity.name)
        return self.columns[quantity.position]

    def rounded(self, digits: int) -> "Equation":
        effects = [
            replace(effect, coefficients=rounded(effect.coefficients, digits)) for effect in self.effects
        ]
        return replace(self, intercepts=rounded(self.intercepts, digits), effects=tuple(effects))

    def sums(self, X: Array) -> Array:
        sums = np.tile(self.intercepts, (len(X), 1))
        for effect in self.effects:
            sums += effect.of(effect.quantity.values(X))
        return sums

    def risks_from(self, sums: Array) -> Array:
        return self.decision.risks(self.link.outputs(sums))

    def risks(self, X: Array) -> Array:
        return self.risks_from(self.sums(X))
