"""How to learn a model on any rows of one cohort: a learner with its steps and grid, or levels of them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

from cadrisk.families.family import Family, Params
from cadrisk.families.lookup import family_of, make
from cadrisk.model.formulas import columns_in
from cadrisk.model.links import Scale
from cadrisk.model.steps import Positions
from cadrisk.pipeline.selection import Select
from cadrisk.pipeline.steps import Derive, Resample, Step, steps_among

Grid = dict[str, tuple[Any, ...]]


@dataclass(frozen=True, eq=False)
class Learner:
    estimator: str
    params: Params = field(default_factory=dict)
    steps: tuple[Step, ...] = ()
    grid: Grid = field(default_factory=dict)
    label: str = ""

    @property
    def family(self) -> Family:
        return family_of(self.estimator)

    @property
    def scale(self) -> Scale:
        return self.family.scale_of(make(self.estimator, self.params, seed=0))

    @property
    def regresses(self) -> bool:
        return self.family.regresses(make(self.estimator, self.params, seed=0))

    @property
    def gives_risks(self) -> bool:
        """Whether its output is a risk before it is calibrated."""
        return self.scale != "score"

    @property
    def shifts_risks(self) -> bool:
        """Whether it learns from another prevalence than the patients have."""
        return self.weighs_classes or any(isinstance(step, Resample) for step in self.steps)

    @property
    def weighs_classes(self) -> bool:
        settings = [self.params, *({axis: value} for axis, values in self.grid.items() for value in values)]
        return any(map(self.family.weighs_classes, settings))

    @property
    def selects(self) -> bool:
        """Whether it chooses among its predictors."""
        return self.family.selects or any(isinstance(step, Select) for step in self.steps)

    def among(self, kept: Positions) -> Self:
        """The same recipe, for a table of only the `kept` columns."""
        return replace(self, steps=tuple(steps_among(self.steps, kept)))

    def learners(self) -> Iterator["Learner"]:
        yield self

    def first_level(self) -> Iterator["Learner"]:
        """The learners that see the predictors."""
        yield self

    def candidates(self, total: int) -> int:
        """How many predictors it may choose among. A formula counts as one."""
        for step in self.steps:
            if isinstance(step, Derive):
                return len(step.keep) + len(step.formulas)
        return total

    def columns(self, total: int) -> set[int]:
        """The positions of the predictors that it may use, among the cohort's `total`."""
        for step in self.steps:
            if isinstance(step, Derive):
                return set(step.keep).union(*map(columns_in, step.formulas.values()))
        return set(range(total))


@dataclass(frozen=True, eq=False)
class Ensemble:
    levels: tuple[dict[str, "Learner | Ensemble"], ...]
    passthrough: bool = False
    label: str = ""

    regresses = False

    @property
    def blender(self) -> "Learner | Ensemble":
        return next(iter(self.levels[-1].values()))

    @property
    def averages(self) -> bool:
        return isinstance(self.blender, Learner) and self.blender.family.averages

    @property
    def scale(self) -> Scale:
        return self.blender.scale

    @property
    def gives_risks(self) -> bool:
        if self.averages:
            blended = self.levels[:-1] if self.passthrough else self.levels[-2:-1]
            return all(member.gives_risks for level in blended for member in level.values())
        return self.blender.gives_risks

    @property
    def shifts_risks(self) -> bool:
        return any(learner.shifts_risks for learner in self.learners())

    @property
    def selects(self) -> bool:
        return all(learner.selects for learner in self.first_level())

    def among(self, kept: Positions) -> Self:
        first = {name: member.among(kept) for name, member in self.levels[0].items()}
        return replace(self, levels=(first, *self.levels[1:]))

    def learners(self) -> Iterator[Learner]:
        for level in self.levels:
            for member in level.values():
                yield from member.learners()

    def first_level(self) -> Iterator[Learner]:
        for member in self.levels[0].values():
            yield from member.first_level()

    def columns(self, total: int) -> set[int]:
        return set().union(*(learner.columns(total) for learner in self.first_level()))


Recipe = Learner | Ensemble
