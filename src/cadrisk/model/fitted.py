"""Steps and a predictor make a chain, chains make a stack, and a decision makes either a finished model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from cadrisk.arrays import Array
from cadrisk.model.decision import Decision
from cadrisk.model.imputed import prepared_copies
from cadrisk.model.links import Scale, linear
from cadrisk.model.predictors.predictor import Predictor
from cadrisk.model.steps import Borrowed, LearnedStep, sources_of
from cadrisk.outcomes.kinds import KINDS
from cadrisk.outcomes.layouts import Layout, OneRowEach


@dataclass(frozen=True, eq=False)
class Chain:
    steps: tuple[LearnedStep, ...]
    predictor: Predictor
    scale: Scale
    layout: Layout = field(default_factory=OneRowEach)

    def prepare(self, X: Array) -> Array:
        """The rows as the predictor sees them. Of several imputations, that is the first."""
        for step in self.steps:
            X = step.transform(X)
        return X

    def sources(self, inputs: int) -> Array:
        """The input column behind each prepared column, or SEVERAL."""
        return sources_of(self.steps, inputs)

    def by_input(self, values: Array, inputs: int) -> Array:
        """Sums over the prepared columns, so that a category's levels and its missing value count as one."""
        return values @ (self.sources(inputs)[:, None] == np.arange(inputs))

    def get_feature_names_out(self, input_features: Sequence[str]) -> list[str]:
        names = list(input_features)
        for step in self.steps:
            names = step.get_feature_names_out(names)
        return names

    def output(self, X: Array) -> Array:
        copies = prepared_copies(self.steps, X)
        return copies.averaged(self.layout.outputs(self.predictor.output, copies.X))

    @property
    def keeps_rows(self) -> bool:
        return self.predictor.keeps_rows or any(isinstance(step, Borrowed) for step in self.steps)

    def chains(self) -> Iterator["Chain"]:
        yield self


@dataclass(frozen=True, eq=False)
class Stack:
    """Each level sees the log-odds of the one below, or with `passthrough` of all below. The last blends."""

    levels: tuple[dict[str, "Chain | Stack"], ...]
    passthrough: bool = False

    @property
    def blender(self) -> "Chain | Stack":
        return next(iter(self.levels[-1].values()))

    @property
    def scale(self) -> Scale:
        return self.blender.scale

    def output(self, X: Array) -> Array:
        below = []
        for level in self.levels[:-1]:
            below.append(np.hstack([linear(member.output(X), member.scale) for member in level.values()]))
            X = next_inputs(below, passthrough=self.passthrough)
        return self.blender.output(X)

    def chains(self) -> Iterator[Chain]:
        for level in self.levels:
            for member in level.values():
                yield from member.chains()


def next_inputs(levels: Sequence[Array], *, passthrough: bool) -> Array:
    """What a stack's next level sees, given the outputs of each level so far."""
    return np.hstack(levels) if passthrough else levels[-1]


@dataclass(frozen=True, eq=False)
class Model:
    """Takes the cohort's columns as numbers."""

    body: Chain | Stack
    decision: Decision
    outcome_kind: str

    def risks(self, X: Array) -> Array:
        return self.decision.risks(self.body.output(X))

    def risk(self, X: Array) -> Array:
        """Of the outcome's first question: any disease, or an event by the horizon."""
        return self.risks(X)[:, 0]

    def call(self, risks: Array) -> Array:
        return self.decision.call(risks)

    def risk_columns(self, risks: Array) -> dict[str, Array]:
        return KINDS[self.outcome_kind].risk_columns(risks)

    @property
    def keeps_rows(self) -> bool:
        return any(chain.keeps_rows for chain in self.body.chains())
