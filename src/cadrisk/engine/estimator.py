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
from cadrisk.outcomes.follow_up import FollowUp
from cadrisk.outcomes.kinds import of_classes
from cadrisk.outcomes.observed import Observed
from cadrisk.pipeline.recipes import Recipe
from cadrisk.stats.survival import CENSORED, COMPETING, EVENT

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
        horizon: With follow-up, the time by which it gives the risk. `y` then has two columns: the time, and
            how it ended (0 censored, 1 the event, 2 a competing event).
    """

    def __init__(
        self,
        recipe: Recipe,
        calibration: str = "auto",
        threshold: float | str = 0.5,
        sensitivity: float = 0.9,
        random_state: int = 42,
        horizon: float | None = None,
    ) -> None:
        self.recipe = recipe
        self.calibration = calibration
        self.threshold = threshold
        self.sensitivity = sensitivity
        self.random_state = random_state
        self.horizon = horizon

    @classmethod
    def holding(cls, model: Model, *, inputs: int, classes: int, **params: Any) -> Self:
        """One that is fitted already."""
        fitted = cls(**params)
        fitted.model_ = model
        fitted.classes_ = np.arange(classes)
        fitted.n_features_in_ = inputs
        return fitted

    def fit(self, X: Any, y: Any) -> Self:
        has_follow_up = self.horizon is not None
        X, y = validate_data(
            self, X, y, dtype=float, ensure_all_finite="allow-nan", multi_output=has_follow_up
        )
        self.classes_, observed = _as_classes(y) if self.horizon is None else _as_follow_up(y, self.horizon)
        if len(self.classes_) < 2:
            raise ValueError("y holds one class, and at least two are needed.")
        data = Data(X, observed)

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
        risks = self._risks(X)
        return to_probabilities(risks if self.horizon is None else risks[:, :1])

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


def _as_classes(y: Array) -> tuple[Array, Observed]:
    check_classification_targets(y)
    classes, grades = np.unique(y, return_inverse=True)
    return classes, of_classes(grades, len(classes))


def _as_follow_up(y: Array, horizon: float) -> tuple[Array, Observed]:
    if y.shape[1:] != (2,) or not np.isin(y[:, 1], (CENSORED, EVENT, COMPETING)).all() or (y < 0).any():
        raise ValueError(
            "This model has follow-up, so y needs two columns: the time, and how it ended (0 censored, 1 the "
            "event, 2 a competing event)."
        )
    observed = FollowUp.of(y[:, 0].astype(float), y[:, 1].astype(int), horizon)
    return np.unique(observed.y), observed
