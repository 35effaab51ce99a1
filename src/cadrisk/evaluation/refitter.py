"""For the analyses that need more than a study's results: its fitted models, or its procedure once more."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cadrisk.config.schema import ModelConfig
from cadrisk.engine.fits import Data, FitError
from cadrisk.engine.queue import Engine, Plan, together
from cadrisk.engine.training import Fold, Trainer
from cadrisk.evaluation.folds import out_of_fold, train_all
from cadrisk.evaluation.study import Study, trainer_for
from cadrisk.folds.splits import Split
from cadrisk.model.fitted import Model
from cadrisk.stats.sample import Predicted


class Refitter:
    def __init__(self, study: Study, engine: Engine) -> None:
        self.study = study.learned
        self._trainer = trainer_for(study.config, study.cohort, engine)
        self._fold_models: dict[str, list[tuple[Split, Model]]] = {}

    @property
    def data(self) -> Data:
        return self._trainer.data

    def final_model(self, name: str) -> Model:
        return self.models([self.study.final[name]])[0]

    def fold_models(self, name: str) -> list[tuple[Split, Model]]:
        """The fitted model of each fold of the first repeat."""
        if name not in self._fold_models:
            folds = [fold for fold in self.study.folds[name] if fold.split.repeat == 0]
            self._fold_models[name] = list(
                zip([fold.split for fold in folds], self.models(folds), strict=True)
            )
        return self._fold_models[name]

    def again(
        self, name: str, splits: Sequence[Split], data: Data | None = None, **changes: Any
    ) -> list[Fold]:
        """A model's whole procedure once more. Raises FitError if it fails.

        Args:
            name: One of the study's models.
            splits: Rows of `data`.
            data: Other rows with the cohort's columns; by default the cohort's own.
            changes: Settings to change for each learner that sees the predictors.
        """
        return self.all_at_once([self.plan(name, splits, data, **changes)])[0]

    def risks_again(self, name: str, splits: Sequence[Split]) -> list[Predicted]:
        """The held-out risks of `again`, without the fits that only a threshold needs. Ignore the calls."""
        trainer = replace(self._trainer, only_test_risks=True)
        return out_of_fold(trainer.engine.carry_out(self._plan(trainer, name, splits, {})))

    def plan(
        self, name: str, splits: Sequence[Split], data: Data | None = None, **changes: Any
    ) -> Plan[list[Fold]]:
        """As `again`, but only planned, for `all_at_once`."""
        return self._plan(replace(self._trainer, data=data or self.data), name, splits, changes)

    def _plan(
        self, trainer: Trainer, name: str, splits: Sequence[Split], changes: dict[str, Any]
    ) -> Plan[list[Fold]]:
        models = self.study.models
        if models[name].among is None:
            models = {name: models[name]}
        changed = {key: _changed(model, changes) for key, model in models.items()}
        folds = (yield from train_all(trainer, changed, self.study.cohort.columns, splits))[name]
        if isinstance(folds, FitError):
            raise folds
        return folds

    def all_at_once(self, plans: Sequence[Plan[list[Fold]]]) -> list[list[Fold]]:
        return self._trainer.engine.carry_out(together(plans))

    def models(self, folds: Sequence[Fold]) -> list[Model]:
        """The fitted model of each of some folds."""
        return self._trainer.engine.carry_out(together(map(self._trainer.model, folds)))


def _changed(model: ModelConfig, changes: dict[str, Any]) -> ModelConfig:
    if not model.levels:
        return model.model_copy(update=changes)
    first = {name: _changed(member, changes) for name, member in model.levels[0].items()}
    return model.model_copy(update={"levels": (first, *model.levels[1:])})
