"""Every model on every split, and their held-out predictions."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
from scipy.stats import rankdata

from cadrisk.columns.column import Column
from cadrisk.config.schema import ModelConfig
from cadrisk.engine.fits import FitError
from cadrisk.engine.queue import Plan, attempt, together
from cadrisk.engine.training import Fold, Trainer
from cadrisk.folds.splits import Split
from cadrisk.pipeline.build import make_recipe
from cadrisk.stats.inference import jackknife_share
from cadrisk.stats.sample import Predicted

FoldsOrError = list[Fold] | FitError


def train_all(
    trainer: Trainer,
    models: dict[str, ModelConfig],
    columns: tuple[Column, ...],
    splits: Sequence[Split],
    keep: Collection[tuple[str, Split]] = (),
) -> Plan[dict[str, FoldsOrError]]:
    """Each model on each split, in one queue. `keep` names the fitted models that will be asked for."""
    rivals = {name: model for name, model in models.items() if model.among is None}
    choosing = len(rivals) < len(models)

    def on_every_split(name: str) -> Plan[list[Fold]]:
        recipe = make_recipe(
            rivals[name], columns, questions=trainer.data.observed.questions, seed=trainer.seed
        )
        return together(
            trainer.fold(name, recipe, split, needs_inner=choosing, keep_model=(name, split) in keep)
            for split in splits
        )

    folds = yield from together(attempt(on_every_split(name)) for name in rivals)
    done = dict(zip(rivals, folds, strict=True))
    for name in models.keys() - rivals:
        done[name] = _choose(trainer, [done[rival] for rival in models[name].among or rivals])
    return {name: done[name] for name in models}


def _choose(trainer: Trainer, rivals: list[FoldsOrError]) -> FoldsOrError:
    """In each training set, the model with the best inner score."""

    def score(fold: Fold) -> float:
        assert fold.trained.inner is not None
        return trainer.inner_score(fold.decision.risks(fold.trained.inner), "log_odds", fold.split)

    finished = [folds for folds in rivals if isinstance(folds, list)]
    if len(finished) < len(rivals):
        return FitError("a model that it chooses among failed")
    return [max(folds, key=score) for folds in zip(*finished, strict=True)]


def out_of_fold(folds: Sequence[Fold]) -> list[Predicted]:
    """The held-out predictions of each repeat, in the order of the cohort's rows."""
    regresses = all(fold.trained.recipe.regresses for fold in folds)
    by_repeat = groupby(folds, lambda fold: fold.split.repeat)
    return [_one_repeat(list(of_repeat), with_scores=regresses) for _, of_repeat in by_repeat]


def _one_repeat(folds: list[Fold], *, with_scores: bool) -> Predicted:
    predicted = Predicted(
        rows=np.concatenate([fold.split.test for fold in folds]),
        fold=np.concatenate([np.full(len(fold.split.test), fold.split.fold) for fold in folds]),
        risks=np.vstack([fold.risks for fold in folds]),
        call=np.concatenate([fold.decision.call(fold.risks) for fold in folds]),
    )
    if folds[0].split.is_scored_alone:
        predicted = replace(predicted, is_scored_by_fold=True, refit_share=_refit_share(folds))
    if with_scores:
        predicted = replace(predicted, score=np.concatenate([fold.trained.test[:, 0] for fold in folds]))
    return predicted.take(np.argsort(predicted.rows))


def _refit_share(folds: list[Fold]) -> float:
    """A row has an inner prediction from each other fold, by a model that lacks that fold's patients."""
    rankings = np.full((len(folds), 1 + max(fold.split.train.max() for fold in folds)), np.nan)
    for ranking, fold in zip(rankings, folds, strict=True):
        assert fold.trained.inner is not None
        for _, rows in fold.split.inner:
            outputs = fold.trained.inner[np.searchsorted(fold.split.train, rows), 0]
            ranking[rows] = rankdata(outputs) / (len(rows) + 1)
    return jackknife_share(rankings)
