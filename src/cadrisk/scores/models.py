"""Given and published scores among a study's models."""

from dataclasses import replace

import numpy as np

from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.config.schema import Config, ModelConfig
from cadrisk.errors import UserError, refuse_unknown
from cadrisk.scores.given import given_risks
from cadrisk.scores.inputs import read_inputs, require_mapped
from cadrisk.scores.published import SCORES
from cadrisk.stats.sample import Predicted

# Without a fixed threshold, since none may be learned. Both ESC guidelines end their low band at 15%.
_PUBLISHED_THRESHOLD = 0.15
_GIVEN_THRESHOLD = 0.5


def scores_in(config: Config) -> dict[str, ModelConfig]:
    """The models that learn nothing."""
    return {name: model for name, model in config.models.items() if model.is_given}


def published_in(config: Config) -> list[str]:
    """The published scores among the models, as keys of `SCORES`."""
    return list(dict.fromkeys(model.score for model in config.models.values() if model.score))


def check_scores(config: Config) -> None:
    """Whether each score is stated in full, and is asked for nothing that needs learning."""
    scores = scores_in(config)
    for name, model in scores.items():
        if model.score is not None:
            refuse_unknown([model.score], SCORES, f"models.{name}.score")
            require_mapped(model.score, config.dataset.pretest)
        elif not str(model.risk).strip():
            raise UserError(f"Say where the risk is, with models.{name}.risk=COLUMN or a formula.")
        if model.features:
            raise UserError(f"models.{name}.features: a score learns nothing, so it takes no features.")
    for name, model in config.models.items():
        members = [member for level in model.levels for member in level.values()]
        if any(member.is_given for member in members) or scores.keys() & set(model.among or ()):
            raise UserError(
                f"models.{name}: a score learns nothing, so it cannot be stacked or chosen. "
                "List it in models, beside the others."
            )
    choosing = [name for name, model in config.models.items() if model.among is not None]
    if choosing and len(choosing) + len(scores) == len(config.models):
        raise UserError(f"models.{choosing[0]} needs learned models to choose among.")


def risks_of(name: str, config: Config, cohort: Cohort) -> Array:
    """One score's risk for each row of the cohort, or NaN."""
    model = config.models[name]
    if model.score:
        return SCORES[model.score].risk(read_inputs(cohort, config.dataset, [model.score]))
    return given_risks(str(model.risk), cohort, config.dataset, key=f"models.{name}.risk")


def threshold_of(model: ModelConfig, config: Config) -> float:
    """The risk from which a score calls a patient positive."""
    if isinstance(config.decision.threshold, float):
        return config.decision.threshold
    return _PUBLISHED_THRESHOLD if model.score else _GIVEN_THRESHOLD


def predict_scores(
    config: Config, cohort: Cohort, like: list[Predicted] | None = None
) -> dict[str, list[Predicted]]:
    """Each score's predictions.

    Args:
        config: Names the scores.
        cohort: With its `scores`.
        like: Another model's predictions, whose rows and folds these get. By default, all rows and no folds.
    """
    predictions = {}
    for name, model in scores_in(config).items():
        risks = np.full((len(cohort), cohort.observed.questions), np.nan)  # it knows only the horizon
        risks[:, 0] = cohort.scores[name]
        call = (risks[:, 0] >= threshold_of(model, config)).astype(int)
        everyone = Predicted.of(np.arange(len(cohort)), risks, call)
        predictions[name] = in_folds_of(like, everyone) if like else [everyone]
    return predictions


def in_folds_of(repeats: list[Predicted], everyone: Predicted) -> list[Predicted]:
    """A score's predictions for `everyone`, on another model's rows and folds. No refitting varies them."""
    return [
        replace(everyone.take(repeat.rows), fold=repeat.fold, is_scored_by_fold=repeat.is_scored_by_fold)
        for repeat in repeats
    ]
