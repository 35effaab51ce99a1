"""What can be known to go wrong before any time is spent."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from sklearn.model_selection import ParameterGrid

from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.cohort.times import check_horizon
from cadrisk.config.schema import Config, ModelConfig, TransformerConfig
from cadrisk.errors import UserError, counted
from cadrisk.families.checks import check_parameters
from cadrisk.families.lookup import make
from cadrisk.findings import Stop, stop
from cadrisk.folds.schemes import Scheme
from cadrisk.pipeline.build import make_recipe
from cadrisk.pipeline.recipes import Learner
from cadrisk.scores.models import check_scores

MOST_FITS = 1_000_000


def learners(config: Config) -> Iterator[tuple[str, ModelConfig]]:
    """Each learner's settings, with their key."""
    for name, model in config.models.items():
        yield from _learners(f"models.{name}", model)


def _learners(key: str, model: ModelConfig) -> Iterator[tuple[str, ModelConfig]]:
    if model.estimator:
        yield key, model
    for level in model.levels:
        for name, member in level.items():
            yield from _learners(f"{key}.members.{name}", member)


def check_models(config: Config) -> None:
    """Whether every class exists and takes its parameters."""
    check_scores(config)
    if config.augmentation.params and not config.augmentation.sampler:
        key = next(iter(config.augmentation.params))
        raise UserError(f"augmentation.{key} needs an augmentation, as in augmentation=moving_average.")
    for key, model in learners(config):
        candidates = [model.params | candidate for candidate in ParameterGrid(model.grid)]
        check_parameters(str(model.estimator), candidates, key)
        if model.augmentation.sampler:
            check_parameters(model.augmentation.sampler, [model.augmentation.params], "augmentation")
        for step in model.preprocessing.steps:
            if isinstance(step, TransformerConfig):
                check_parameters(step.transformer, [step.params], "preprocessing.steps")


def with_features(model: ModelConfig, cohort: Cohort, groups: dict[str, tuple[str, ...]]) -> ModelConfig:
    """Restate `features`, which may name groups, as the cohort's own column names."""
    names = [name for entry in model.features for name in groups.get(entry, (entry,))]
    # A group may list a column that turned out constant, or that the user dropped.
    absent = {name for group in groups.values() for name in group} - {
        column.name for column in cohort.columns
    }
    features = tuple(
        cohort.columns[cohort.position(name, "features")].name for name in names if name not in absent
    )
    if names and not features:
        raise UserError(f"features: {', '.join(model.features)} holds no predictor.")
    levels = tuple(
        {name: with_features(member, cohort, groups) for name, member in level.items()}
        for level in model.levels
    )
    return model.model_copy(update={"features": features, "levels": levels})


def check_fit(config: Config, cohort: Cohort, scheme: Scheme) -> None:
    """Whether these models can be fitted to this cohort on these splits."""
    inner = [fold for split in [*scheme.outer, scheme.final] for fold in split.inner]
    tested = [rows for _, rows in inner]
    if config.validation.scheme != "by_site":  # a centre may well hold one class only
        tested += [split.test for split in scheme.outer]
    fewest_trained = _fewest_in_a_class(cohort, (rows for rows, _ in inner))
    if fewest_trained < 2 or _fewest_in_a_class(cohort, tested) < 1:
        remedy = "merge grades with dataset.grades" if cohort.outcome.graded else "collect more patients"
        message = f"Too few events: {_rarest(cohort)}, which leaves a fold without any. "
        raise stop("too_few_events", cohort.outcome.column, f"{message}Lower validation.folds, or {remedy}.")

    _check_follow_up(cohort, scheme)
    _check_number_of_fits(config, len(inner))
    for key, model in learners(config):
        _check_learner(key, model, cohort)
        _check_neighbours(model, cohort, fewest_trained)
    for model in config.models.values():
        if model.among is None and not model.is_given:
            model = with_features(model, cohort, config.dataset.groups)
            make_recipe(model, cohort.columns, questions=cohort.observed.questions, seed=config.seed)


def _check_follow_up(cohort: Cohort, scheme: Scheme) -> None:
    """The latest patients, or those of some centres, may have been followed for less than the others."""
    if cohort.times is None:
        return
    tested = np.unique(np.concatenate([split.test for split in scheme.outer]))
    sides = [("tested patients", tested)]
    sides += [("training patients", split.train) for split in scheme.outer if split.name]
    for who, rows in sides:
        if questions := check_horizon(cohort.times.take(rows), cohort.outcome, who):
            raise Stop(questions)


def _fewest_in_a_class(cohort: Cohort, sets: Iterable[Array]) -> int:
    return min(int(np.bincount(cohort.y[rows], minlength=cohort.classes).min()) for rows in sets)


def _rarest(cohort: Cohort) -> str:
    counts = np.bincount(cohort.y, minlength=cohort.classes)
    return f"'{cohort.outcome.names[counts.argmin()]}' has {counted(counts.min(), 'row')}"


def _check_number_of_fits(config: Config, training_sets: int) -> None:
    candidates = 0
    for _, model in learners(config):
        points = math.prod(map(len, model.grid.values()))
        candidates += config.search.trials if config.search.method == "bayes" and points > 1 else points
    if candidates * training_sets > MOST_FITS:
        raise UserError(
            f"This study needs {candidates * training_sets:,} fits, over the limit of {MOST_FITS:,}. "
            "Use smaller grids, or lower validation.repeats."
        )


def _check_learner(key: str, model: ModelConfig, cohort: Cohort) -> None:
    if model.max_rows and len(cohort) > model.max_rows:
        message = (
            f"{model.label} does not scale to {len(cohort):,} rows: its time grows with their square. "
            f"Leave it out, or set {key}.max_rows=null to wait for it."
        )
        raise stop("too_many_rows", "", message)
    observed = cohort.observed
    learner = Learner(str(model.estimator), model.params)
    if not observed.takes_scores and not learner.gives_risks:
        raise UserError(f"{key}: {model.label} gives one score, and cannot predict grades. Leave it out.")
    if learner.family.only_for not in (None, observed.kind):
        raise UserError(f"{key}: {model.label} needs follow-up. Set dataset.time and dataset.horizon.")
    if learner.family.needs_ordered_classes and not observed.has_ordered_classes:
        raise UserError(f"{key}: {model.label} needs ordered classes, and competing events are none.")
    if model.augmentation.active and not observed.takes_new_rows:
        raise UserError(
            f"{key}: {model.augmentation.label} cannot be used with follow-up. A made-up row has no time, "
            "and resampling by outcome takes the censored for healthy. Use augmentation=none."
        )


def _check_neighbours(model: ModelConfig, cohort: Cohort, fewest_trained: int) -> None:
    """A sampler that blends each rare row with its neighbours needs that many, unless it has a `factor`."""
    if not model.augmentation.active:
        return
    sampler = make(str(model.augmentation.sampler), model.augmentation.params, seed=0).get_params()
    neighbours = sampler.get("k_neighbors")
    if "factor" not in sampler and isinstance(neighbours, int) and fewest_trained <= neighbours:
        message = (
            f"Too few events for SMOTE: {_rarest(cohort)}, so an inner training fold has {fewest_trained} "
            f"and needs {neighbours + 1}. Use augmentation=none, or "
            f"augmentation.k_neighbors={fewest_trained - 1}."
        )
        raise stop("too_few_events", cohort.outcome.column, message)
