"""Developing a model inside one training set: tuning and stacking, as arithmetic on stored predictions.

Nothing here reads an outcome of `split.test`.
"""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from cadrisk.arrays import Array, to_probabilities
from cadrisk.columns.column import Column
from cadrisk.config.schema import ModelConfig, SearchConfig
from cadrisk.engine.fits import Data, Fit, FitError, Training
from cadrisk.engine.queue import Engine, Plan, together
from cadrisk.engine.search import Params, search
from cadrisk.folds.splits import Split
from cadrisk.pipeline.build import make, make_steps
from cadrisk.pipeline.models import Stack, next_inputs
from cadrisk.pipeline.outputs import Scale, linear, scale_of
from cadrisk.stats.metrics import tuning_metric
from cadrisk.stats.sample import Sample


@dataclass(frozen=True)
class Developed:
    """A model as one training set chose it."""

    scale: Scale
    inner: Array | None  # out-of-fold outputs for the training rows
    test: Array
    fit: Fit | None = None
    chosen: Params = field(default_factory=dict)
    levels: tuple[dict[str, "Developed"], ...] = ()
    passthrough: bool = False

    def parts(self, path: str = "") -> Iterator[tuple[str, Fit, Params]]:
        """Each estimator in it, with a stack's members by name."""
        if self.fit:
            yield path, self.fit, self.chosen
        for level in self.levels:
            for name, member in level.items():
                yield from member.parts(f"{path}.{name}".lstrip("."))


def model_scale(model: ModelConfig) -> Scale:
    if model.levels:
        return model_scale(*model.levels[-1].values())
    return scale_of(make(str(model.estimator), model.params, 0))


def inner_score(metric_name: str, scale: Scale, outputs: Array, y: Array, split: Split) -> float:
    """The mean over inner folds, signed so that higher is better. `outputs` are for `split.train`."""
    if scale == "score" and metric_name in ("log_loss", "brier"):
        metric_name = "roc_auc"  # a score is not a probability yet
    metric = tuning_metric(metric_name, outputs.shape[1] + 1)
    call = (outputs[:, 0] > 0.5) * 1 if outputs.shape[1] == 1 else to_probabilities(outputs).argmax(axis=1)
    sample = Sample.of(y[split.train], outputs, call)
    folds = [sample.take(np.searchsorted(split.train, rows)) for _, rows in split.inner]
    value = float(np.mean([metric.formula(fold)[0] for fold in folds]))
    if not np.isfinite(value):
        raise FitError(f"its inner {metric.label} is not finite, so no setting can be chosen")
    return value * metric.direction


@dataclass(frozen=True)
class Developer:
    engine: Engine
    data: Data
    columns: tuple[Column, ...]
    search: SearchConfig
    seed: int

    def develop(self, model: ModelConfig, split: Split, inner: bool, keep: bool) -> Plan[Developed]:
        """`inner` asks for out-of-fold outputs, and `keep` for the fitted pipelines."""
        return (
            self._stack(model, split, inner, keep) if model.levels else self._tune(model, split, inner, keep)
        )

    def _tune(self, model: ModelConfig, split: Split, inner: bool, keep: bool) -> Plan[Developed]:
        used = tuple(
            at for at, c in enumerate(self.columns) if not model.features or c.name in model.features
        )
        steps, scale = make_steps(model, self.columns, used, self.seed), model_scale(model)
        trainings = [Training(self.data, steps, rows) for rows, _ in split.inner]

        def fit(training: Training, candidate: Params, keep: bool = False) -> Fit:
            return Fit(training, str(model.estimator), model.params | candidate, self.seed, keep)

        def out_of_fold(fits: list[Fit]) -> Array:
            outputs = np.empty((len(split.train), self.data.y.max()))
            for one, (_, rows) in zip(fits, split.inner, strict=True):
                outputs[np.searchsorted(split.train, rows)] = self.engine.outputs(one, rows)
            return outputs

        def score(candidates: list[Params]) -> Plan[list[float]]:
            fits = [[fit(training, candidate) for training in trainings] for candidate in candidates]
            yield [one for each in fits for one in each]
            return [inner_score(self.search.metric, scale, out_of_fold(f), self.data.y, split) for f in fits]

        grid = ParameterGrid(model.grid)
        chosen = grid[0] if len(grid) == 1 else (yield from search(model.grid, self.search, self.seed, score))
        whole = fit(Training(self.data, steps, split.train), chosen, keep)
        folds = [fit(training, chosen) for training in trainings] if inner else []
        yield [whole, *folds]
        test = self.engine.outputs(whole, split.test)
        return Developed(scale, out_of_fold(folds) if inner else None, test, whole, chosen)

    def _stack(self, model: ModelConfig, split: Split, inner: bool, keep: bool) -> Plan[Developed]:
        """Each level is developed like any model, on a table of the predictions below it."""
        developer, levels, below = self, [], []
        for level in model.levels:
            last = level is model.levels[-1]
            members = yield from together(
                developer.develop(member, split, inner or not last, keep) for member in level.values()
            )
            levels.append(dict(zip(level, members, strict=True)))
            if not last:
                below.append(np.hstack([self._column(member, split) for member in members]))
                X = next_inputs(below, model.passthrough)
                columns = tuple(Column(str(at), "") for at in range(X.shape[1]))
                developer = replace(self, data=Data(X, self.data.y), columns=columns)
        blender = members[0]
        return Developed(
            blender.scale, blender.inner, blender.test, None, {}, tuple(levels), model.passthrough
        )

    def _column(self, member: Developed, split: Split) -> Array:
        assert member.inner is not None
        column = np.zeros((len(self.data.y), member.inner.shape[1]))
        column[split.train], column[split.test] = (
            linear(member.inner, member.scale),
            linear(member.test, member.scale),
        )
        return column

    def assemble(self, developed: Developed) -> Plan[Any]:
        """The fitted pipeline or stack."""
        if developed.fit:
            yield [kept := replace(developed.fit, keep=True)]
            return pickle.loads(self.engine.result(kept).pipeline or b"")
        fitted = yield from together(
            together(map(self.assemble, level.values())) for level in developed.levels
        )
        pairs = zip(developed.levels, fitted, strict=True)
        stack = Stack(
            [list(zip(names, clone(members), strict=True)) for names, members in pairs], developed.passthrough
        )
        stack.levels_, stack.classes_, stack.n_features_in_ = (
            fitted,
            np.unique(self.data.y),
            len(self.columns),
        )
        return stack
