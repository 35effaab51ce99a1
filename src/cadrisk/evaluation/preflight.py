"""What can be known to go wrong before any time is spent."""

from collections.abc import Iterator

import numpy as np
from sklearn.model_selection import ParameterGrid

from cadrisk.cohort.cohort import Cohort
from cadrisk.config.schema import Config, ModelConfig
from cadrisk.engine.procedure import model_scale
from cadrisk.errors import UserError, counted
from cadrisk.findings import stop
from cadrisk.folds.schemes import Scheme
from cadrisk.pipeline.build import check_parameters, make_sampler, make_steps


def _estimators(key: str, model: ModelConfig, depth: int = 0) -> Iterator[tuple[str, ModelConfig, int]]:
    if model.estimator:
        yield key, model, depth
    for above, level in enumerate(model.levels):
        for name, member in level.items():
            yield from _estimators(f"{key}.members.{name}", member, depth + above)


def estimators(config: Config) -> list[tuple[str, ModelConfig, int]]:
    """Each estimator with its config key, and its level if it is in a stack."""
    return [part for name, model in config.models.items() for part in _estimators(f"models.{name}", model)]


def check_models(config: Config) -> None:
    if config.augmentation.params and not config.augmentation.sampler:
        key = next(iter(config.augmentation.params))
        raise UserError(f"augmentation.{key} needs an augmentation, as in augmentation=moving_average.")
    for key, model, _ in estimators(config):
        candidates = [model.params | candidate for candidate in ParameterGrid(model.grid)]
        check_parameters(str(model.estimator), candidates, key)
        if model.augmentation.sampler:
            check_parameters(model.augmentation.sampler, [model.augmentation.params], "augmentation")


def with_features(model: ModelConfig, cohort: Cohort, groups: dict[str, tuple[str, ...]]) -> ModelConfig:
    """Restate `features`, which may name groups, as the cohort's own column names."""
    names = [name for entry in model.features for name in groups.get(entry, (entry,))]
    # A group may list a column that turned out constant, or that the user dropped.
    absent = {name for group in groups.values() for name in group} - {c.name for c in cohort.columns}
    positions = [cohort.position(name, "features") for name in names if name not in absent]
    if names and not positions:
        raise UserError(f"features: {', '.join(model.features)} holds no predictor.")
    levels = tuple({k: with_features(m, cohort, groups) for k, m in level.items()} for level in model.levels)
    return model.model_copy(
        update={"features": tuple(cohort.columns[at].name for at in positions), "levels": levels}
    )


def check_fit(config: Config, cohort: Cohort, scheme: Scheme) -> None:
    """Whether these models can be fitted to this cohort on these splits."""
    splits = [*scheme.outer, scheme.final]

    def fewest(sets: list[np.ndarray]) -> int:
        return min(int(np.bincount(cohort.y[rows], minlength=cohort.classes).min()) for rows in sets)

    trained = fewest([rows for split in splits for rows, _ in split.inner])
    tested = [rows for split in splits for _, rows in split.inner]
    if config.validation.scheme != "by_site":  # a centre may well hold one class only
        tested += [split.test for split in scheme.outer]
    counts = np.bincount(cohort.y, minlength=cohort.classes)
    rarest = f"'{cohort.outcome.names[counts.argmin()]}' has {counted(counts.min(), 'row')}"
    if trained < 2 or fewest(tested) < 1:
        remedy = "merge grades with dataset.grades" if cohort.outcome.graded else "collect more patients"
        message = (
            f"Too few events: {rarest}, which leaves a fold without any. Lower validation.folds, or {remedy}."
        )
        raise stop("too_few_events", cohort.outcome.column, message)

    for key, model, depth in estimators(config):
        if model.max_rows and len(cohort) > model.max_rows:
            message = (
                f"{model.label} does not scale to {len(cohort):,} rows: its time grows with their square. "
                f"Leave it out, or set {key}.max_rows=null to wait for it."
            )
            raise stop("too_many_rows", "", message)
        if cohort.outcome.graded and model_scale(model) == "score":
            raise UserError(f"{key}: {model.label} gives one score, and cannot predict grades. Leave it out.")
        if depth == 0:
            make_steps(model, cohort.columns, tuple(range(len(cohort.columns))), config.seed)
        sampler = make_sampler(model.augmentation, (), 0) if model.augmentation.active else None
        if "SMOTE" in type(sampler).__name__ and trained <= (
            neighbours := getattr(sampler, "k_neighbors", 5)
        ):
            message = (
                f"Too few events for SMOTE: {rarest}, so an inner training fold has {trained} and needs "
                f"{neighbours + 1}. Use augmentation=none, or augmentation.k_neighbors={trained - 1}."
            )
            raise stop("too_few_events", cohort.outcome.column, message)
