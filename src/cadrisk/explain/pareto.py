"""NSGA-II over one patient's modifiable predictors: lower predicted risk against smaller change."""

from typing import Any

import numpy as np

from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.explain.shapley import Predict


def modifiable(columns: tuple[Column, ...], x: Array) -> list[int]:
    """The positions of the predictors that this patient has, and could change."""
    return np.flatnonzero(~np.isnan(x) & [column.modifiable for column in columns]).tolist()


def pareto_front(
    predict: Predict,
    x: Array,
    columns: tuple[Column, ...],
    spread: Array,
    *,
    generations: int,
    population: int,
    seed: int,
) -> tuple[Array, Array, Array]:
    """Versions of the patient `x` that no other beats on both aims, with their change and risk.

    Change is the sum of the moves in units of `spread`; a change of level counts as one.
    """
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.NSGAIISampler(population_size=population, seed=seed)
    search = optuna.create_study(directions=["minimize", "minimize"], sampler=sampler)
    free = modifiable(columns, x)
    is_category = np.array([bool(columns[position].levels) for position in free])

    def change(versions: Array) -> Array:
        moves = np.abs(versions - x)[:, free]
        return np.where(is_category, moves > 0, moves / np.where(is_category, 1, spread[free])).sum(axis=1)

    tried = [x[None]]
    for _ in range(generations):
        trials = [search.ask() for _ in range(population)]
        versions = np.array([_version(trial, x, columns, free) for trial in trials])
        tried.append(versions)
        for trial, *aims in zip(trials, change(versions), predict(versions), strict=True):
            search.tell(trial, aims)

    versions = np.vstack(tried)
    changes = change(versions)
    risks = predict(versions)
    order = np.lexsort([risks, changes])
    lowest_before = np.r_[np.inf, np.minimum.accumulate(risks[order])[:-1]]
    front = order[risks[order] < lowest_before - 1e-9]
    return versions[front], changes[front], risks[front]


def _version(trial: Any, x: Array, columns: tuple[Column, ...], free: list[int]) -> Array:
    changed = x.copy()
    for position in free:
        column = columns[position]
        if column.levels:
            value = trial.suggest_categorical(f"value {position}", range(len(column.levels)))
        else:
            value = trial.suggest_float(
                f"value {position}", *column.seen
            )  # plausible, and known to the model
        if trial.suggest_categorical(f"change {position}", (False, True)):
            changed[position] = value
    return changed
