"""A finished model in scikit-learn's interface. Fitting it again goes through the engine, like any fit."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from cadrisk.arrays import Array, to_probabilities
from cadrisk.config.schema import DecisionConfig, EngineConfig, SearchConfig
from cadrisk.engine.fits import Data, FitError
from cadrisk.engine.pool import Pool
from cadrisk.engine.queue import Engine
from cadrisk.engine.training import Trainer
from cadrisk.folds.splits import Split, inner_folds
from cadrisk.model.decision import Decision
from cadrisk.model.fitted import Model
from cadrisk.outcomes.kinds import of_classes
from cadrisk.pipeline.recipes import Recipe

_IN_THIS_PROCESS = EngineConfig(workers=1, cache=False, cache_gb=1, scheduler=None)
_SEARCH = SearchConfig(method="grid", metric="log_loss")
_MOST_FOLDS = 5


class RiskModel(ClassifierMixin, BaseEstimator):
    """A model with its calibration and its threshold. `predict` applies the threshold.

    Args:
        recipe: Its steps and learners, with the settings that the run chose.
        calibration: As `decision.calibration` in a run.
        threshold: As `decision.threshold`.
        sensitivity: As `decision.sensitivity`.
        random_state: The seed of its learners and of its inner folds.
    """

    def __init__(
        self,
        recipe: Recipe,
        calibration: str = "auto",
        threshold: float | str = 0.5,
        sensitivity: float = 0.9,
        random_state: int = 42,
    ) -> None:
        self.recipe = recipe
        self.calibration = calibration
        self.threshold = threshold
        self.sensitivity = sensitivity
        self.random_state = random_state

    @classmethod
    def holding(cls, model: Model, *, inputs: int, classes: int, **params: Any) -> Self:
        """One that is fitted already."""
        fitted = cls(**params)
        fitted.model_ = model
        fitted.classes_ = np.arange(classes)
        fitted.n_features_in_ = inputs
        return fitted

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=float, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        self.classes_, grades = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds one class, and at least two are needed.")
        data = Data(X, of_classes(grades, len(self.classes_)))

        rows = np.arange(len(X))
        folds = int(np.bincount(data.observed.y).min().clip(2, _MOST_FOLDS))
        split = Split(rows, rows[:0], inner_folds(rows, data.observed.y, rows, folds, self.random_state))
        settings = {
            "calibration": self.calibration,
            "threshold": self.threshold,
            "sensitivity": self.sensitivity,
        }
        with Engine(_IN_THIS_PROCESS, Pool()) as engine:
            trainer = Trainer(
                engine, data, _SEARCH, DecisionConfig.model_validate(settings), self.random_state
            )
            try:
                fold = engine.carry_out(
                    trainer.fold("", self.recipe, split, needs_inner=False, keep_model=True)
                )
            except FitError as error:
                raise ValueError(f"The model cannot be fitted to these rows: {error}") from error
            self.model_ = engine.carry_out(trainer.model(fold))
        return self

    @property
    def decision_(self) -> Decision:
        """The calibration and the threshold that were learned."""
        return self.model_.decision

    def predict_proba(self, X: Any) -> Array:
        return to_probabilities(self._risks(X))

    def predict(self, X: Any) -> Array:
        risks = self._risks(X)
        return self.classes_[self.model_.call(risks)]

    def _risks(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.model_.risks(
            validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", reset=False)
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
