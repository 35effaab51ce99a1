"""One model on one split, from tuning to threshold; and many of them as out-of-fold predictions."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
from sklearn.base import clone

from cadrisk.config.schema import DecisionConfig, ModelConfig
from cadrisk.engine.fits import FitError
from cadrisk.engine.procedure import Developed, Developer, inner_score, model_scale
from cadrisk.engine.queue import Plan, attempt, together
from cadrisk.folds.splits import Split
from cadrisk.pipeline.decision import Decision, learn_decision, learns, settle
from cadrisk.pipeline.models import RiskModel
from cadrisk.stats.sample import Predicted


@dataclass(frozen=True)
class Fold:
    """Everything that was learned from one split's training rows."""

    split: Split
    model: str  # for a choice among models, the one that was chosen
    developed: Developed
    settings: DecisionConfig
    decision: Decision


@dataclass(frozen=True)
class Assessor:
    developer: Developer
    decision: DecisionConfig

    def assess(
        self,
        models: dict[str, ModelConfig],
        splits: Sequence[Split],
        keep: Collection[tuple[str, Split]] = (),
    ) -> dict[str, list[Fold] | FitError]:
        """Each model on each split, in one queue. `keep` names the fitted models that will be asked for."""
        rivals = {name: model for name, model in models.items() if model.among is None}
        choosing = len(rivals) < len(models)
        plans = [
            attempt(together([self._fold(name, model, s, choosing, (name, s) in keep) for s in splits]))
            for name, model in rivals.items()
        ]
        done = dict(zip(rivals, self.developer.engine.carry_out(together(plans)), strict=True))
        return {
            name: done[name]
            if name in done
            else self._choose([done[rival] for rival in model.among or rivals])
            for name, model in models.items()
        }

    def _fold(self, name: str, model: ModelConfig, split: Split, choosing: bool, keep: bool) -> Plan[Fold]:
        y = self.developer.data.y
        settings = settle(self.decision, model_scale(model), model.resampled)
        developed = yield from self.developer.develop(
            model, split, choosing or learns(settings, y.max() + 1), keep
        )
        decision = learn_decision(settings, developed.scale, developed.inner, y[split.train])
        return Fold(split, name, developed, settings, decision)

    def _choose(self, rivals: list[list[Fold] | FitError]) -> list[Fold] | FitError:
        """In each training set, the model with the best inner score."""

        def score(fold: Fold) -> float:
            assert fold.developed.inner is not None
            risks = fold.decision.risks(fold.developed.inner)
            return inner_score(
                self.developer.search.metric, "log_odds", risks, self.developer.data.y, fold.split
            )

        finished = [folds for folds in rivals if isinstance(folds, list)]
        if len(finished) < len(rivals):
            return FitError("a model that it chooses among failed")
        return [max(folds, key=score) for folds in zip(*finished, strict=True)]

    def fitted(self, folds: Sequence[Fold]) -> list[RiskModel]:
        developer = self.developer
        estimators = developer.engine.carry_out(
            together(developer.assemble(fold.developed) for fold in folds)
        )
        models = []
        for fold, estimator in zip(folds, estimators, strict=True):
            model = RiskModel(clone(estimator), **fold.settings.model_dump())
            model.estimator_, model.decision_ = estimator, fold.decision
            model.classes_, model.n_features_in_ = np.unique(developer.data.y), len(developer.columns)
            models.append(model)
        return models


def out_of_fold(folds: Sequence[Fold]) -> list[Predicted]:
    """The held-out predictions of each repeat, in the order of the cohort's rows."""
    repeats = []
    for _, group in groupby(folds, lambda fold: fold.split.repeat):
        own = list(group)
        risks = [fold.decision.risks(fold.developed.test) for fold in own]
        predicted = Predicted(
            rows=np.concatenate([fold.split.test for fold in own]),
            fold=np.concatenate([np.full(len(fold.split.test), fold.split.fold) for fold in own]),
            risks=np.vstack(risks),
            call=np.concatenate([fold.decision.call(r) for fold, r in zip(own, risks, strict=True)]),
        )
        if all(fold.developed.fit and _regresses(fold.developed.fit.estimator) for fold in folds):
            predicted = replace(predicted, score=np.vstack([fold.developed.test for fold in own])[:, 0])
        repeats.append(predicted.take(np.argsort(predicted.rows)))
    return repeats


def _regresses(estimator: str) -> bool:
    return estimator.endswith(("Regressor", "SVR"))
