"""Training a model inside one training set: tuning, stacking, calibration and the threshold.

It is all arithmetic on stored predictions. Nothing here reads an outcome of `split.test`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from cadrisk.arrays import Array
from cadrisk.config.schema import DecisionConfig, SearchConfig
from cadrisk.engine.fits import Data, Fit, FitError, Result, Training
from cadrisk.engine.queue import Engine, Plan, together
from cadrisk.engine.race import Judge, race
from cadrisk.engine.search import racing_metric, search, tuning_metric
from cadrisk.families.family import Params
from cadrisk.folds.splits import Split
from cadrisk.model.decision import Decision
from cadrisk.model.fitted import Chain, Model, Stack, next_inputs
from cadrisk.model.links import Scale, linear
from cadrisk.pipeline.decision import learn_decision, needs_inner_outputs
from cadrisk.pipeline.recipes import Ensemble, Learner, Recipe
from cadrisk.pipeline.steps import Fill
from cadrisk.pipeline.steps import Scale as Scaling
from cadrisk.stats.sample import Predicted

_ANY_THRESHOLD = 0.5  # a fixed one takes no fits to learn


@dataclass(frozen=True)
class Trained:
    """A learner, or levels of them, as one training set chose it."""

    recipe: Recipe  # with the chosen settings in place of its grids
    inner: Array | None  # out-of-fold outputs for the training rows
    test: Array
    chosen: Params = field(default_factory=dict)
    fit: Fit | None = None
    result: Result | None = None
    levels: tuple[dict[str, "Trained"], ...] = ()

    def learners(self, path: str = "") -> Iterator[tuple[str, Params, Result]]:
        """Each learner's name within the stack, the settings it chose, and the result of its fit."""
        if self.result:
            yield path, self.chosen, self.result
        for level in self.levels:
            for name, member in level.items():
                yield from member.learners(f"{path}.{name}".lstrip("."))


@dataclass(frozen=True)
class Fold:
    """Everything that was learned from one split's training rows."""

    split: Split
    model: str  # for a choice among models, the one that was chosen
    trained: Trained
    decision: Decision

    @property
    def risks(self) -> Array:
        """Of the test rows."""
        return self.decision.risks(self.trained.test)


@dataclass(frozen=True)
class Trainer:
    engine: Engine
    data: Data
    search: SearchConfig
    decision: DecisionConfig
    seed: int
    only_test_risks: bool = False  # nobody will read a call, or look inside a stack

    def fold(
        self, name: str, recipe: Recipe, split: Split, *, needs_inner: bool, keep_model: bool
    ) -> Plan[Fold]:
        """Train a model on a split.

        Args:
            name: The model's name.
            recipe: How it is learned.
            split: Its training rows with their inner folds, and the rows to predict.
            needs_inner: Whether the caller wants out-of-fold outputs for the training rows.
            keep_model: Whether `model` will be asked for, so that no fit need be done twice.
        """
        observed = self.data.observed.within(split.train)
        decision = self.decision
        if self.only_test_risks:
            decision = decision.model_copy(update={"threshold": _ANY_THRESHOLD})
        needs_inner |= split.is_scored_alone or needs_inner_outputs(decision, recipe, observed)
        trained = yield from self._train(recipe, split, needs_inner=needs_inner, keep_model=keep_model)
        inner = None if trained.inner is None else Predicted.of(split.train, trained.inner)
        return Fold(split, name, trained, learn_decision(decision, recipe, observed, inner))

    def model(self, fold: Fold) -> Plan[Model]:
        body = yield from self._body(fold.trained)
        return Model(body, fold.decision, self.data.observed.kind)

    def inner_score(self, outputs: Array, scale: Scale, split: Split) -> float:
        """The mean over inner folds, signed so that higher is better. `outputs` are for `split.train`."""
        observed = self.data.observed.within(split.train)
        metric = observed.tuning_metric(tuning_metric(self.search, scale))
        predicted = Predicted.of(split.train, outputs, observed.plain_call(outputs))
        folds = [predicted.take(np.searchsorted(split.train, rows)) for _, rows in split.inner]
        value = float(np.mean([metric.formula(observed.sample(fold))[0] for fold in folds]))
        if not np.isfinite(value):
            raise FitError(f"its inner {metric.label} is not finite, so no setting can be chosen")
        return value * metric.direction

    def _train(self, recipe: Recipe, split: Split, *, needs_inner: bool, keep_model: bool) -> Plan[Trained]:
        if isinstance(recipe, Ensemble):
            return self._stack(recipe, split, needs_inner=needs_inner, keep_model=keep_model)
        return self._tune(recipe, split, needs_inner=needs_inner, keep_model=keep_model)

    def _tune(self, learner: Learner, split: Split, *, needs_inner: bool, keep_model: bool) -> Plan[Trained]:
        software = tuple(self.engine.software(path) for step in learner.steps for path in step.imports)
        trainings = [Training(self.data, learner.steps, rows, software) for rows, _ in split.inner]

        def fit(training: Training, candidate: Params) -> Fit:
            params = learner.params | candidate
            return Fit(
                training, learner.estimator, params, self.seed, self.engine.software(learner.estimator)
            )

        def on_inner_folds(candidates: list[Params]) -> list[list[Fit]]:
            return [[fit(training, candidate) for training in trainings] for candidate in candidates]

        def score(candidates: list[Params]) -> Plan[list[float]]:
            by_candidate = on_inner_folds(candidates)
            yield [one for fits in by_candidate for one in fits]
            scale = learner.scale
            return [self.inner_score(self._out_of_fold(fits, split), scale, split) for fits in by_candidate]

        def finalists(candidates: list[Params]) -> Plan[list[Params]]:
            positions = yield from race(
                on_inner_folds(candidates), split, self._judge(learner, split), self.seed
            )
            return [candidates[position] for position in positions]

        chosen = yield from search(learner.grid, self.search, self.seed, score, finalists)
        whole = fit(Training(self.data, learner.steps, split.train, software), chosen)
        inner_fits = [fit(training, chosen) for training in trainings] if needs_inner else []
        yield [replace(whole, keep_model=keep_model), *inner_fits]
        return Trained(
            recipe=replace(learner, params=whole.params, grid={}),
            inner=self._out_of_fold(inner_fits, split) if needs_inner else None,
            test=self.engine.outputs(whole, split.test),
            chosen=chosen,
            fit=whole,
            result=self.engine.result(whole),
        )

    def _judge(self, learner: Learner, split: Split) -> Judge:
        observed = self.data.observed.within(split.train)
        metric = observed.tuning_metric(racing_metric(self.search, learner))

        def judge(fit: Fit, rows: Array, counts: Array) -> Array:
            sample = observed.sample(Predicted.of(rows, self.engine.outputs(fit, rows)))
            return metric.formula(sample.resampled(counts)) * metric.direction

        return judge

    def _out_of_fold(self, fits: list[Fit], split: Split) -> Array:
        outputs = np.empty((len(split.train), self.data.observed.questions))
        for fit, (_, rows) in zip(fits, split.inner, strict=True):
            outputs[np.searchsorted(split.train, rows)] = self.engine.outputs(fit, rows)
        return outputs

    def _stack(
        self, ensemble: Ensemble, split: Split, *, needs_inner: bool, keep_model: bool
    ) -> Plan[Trained]:
        """Each level is trained like any model, on a table of the predictions below it."""
        trainer = self
        levels = []
        below = []
        feeds_blender = not (self.only_test_risks and _blends_without_learning(ensemble))
        for level in ensemble.levels:
            is_last = level is ensemble.levels[-1]
            with_inner = needs_inner or (feeds_blender and not is_last)
            members = yield from together(
                trainer._train(member, split, needs_inner=with_inner, keep_model=keep_model)
                for member in level.values()
            )
            levels.append(dict(zip(level, members, strict=True)))
            if not is_last:
                below.append(np.hstack([self._as_inputs(member, split) for member in members]))
                X = next_inputs(below, passthrough=ensemble.passthrough)
                trainer = replace(self, data=Data(X, self.data.observed))
        (blender,) = members
        recipes = tuple({name: member.recipe for name, member in level.items()} for level in levels)
        return Trained(replace(ensemble, levels=recipes), blender.inner, blender.test, levels=tuple(levels))

    def _as_inputs(self, member: Trained, split: Split) -> Array:
        inputs = np.zeros((len(self.data.X), member.test.shape[1]))
        if member.inner is not None:
            inputs[split.train] = linear(member.inner, member.recipe.scale)
        inputs[split.test] = linear(member.test, member.recipe.scale)
        return inputs

    def _body(self, trained: Trained) -> Plan[Chain | Stack]:
        if trained.fit:
            kept = replace(trained.fit, keep_model=True)
            yield [kept]
            return self.engine.result(kept).chain()
        assert isinstance(trained.recipe, Ensemble)
        bodies = yield from together(together(map(self._body, level.values())) for level in trained.levels)
        levels = [
            dict(zip(names, level, strict=True)) for names, level in zip(trained.levels, bodies, strict=True)
        ]
        return Stack(tuple(levels), trained.recipe.passthrough)


def _blends_without_learning(ensemble: Ensemble) -> bool:
    """Whether it is a plain average of one level, which the training rows' outputs cannot change."""
    blender = ensemble.blender
    if len(ensemble.levels) > 2 or not isinstance(blender, Learner) or not blender.family.averages:
        return False
    # No output is ever missing, so there is nothing to fill.
    return all(
        isinstance(step, Fill) or (isinstance(step, Scaling) and step == Scaling(step.columns, "none"))
        for step in blender.steps
    )
