"""NSGA-II over one patient's modifiable predictors: lower predicted risk against smaller change."""

from typing import Any

import numpy as np

from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.explain.shapley import Predict


def modifiable(columns: tuple[Column, ...], x: Array) -> list[int]:
    return [at for at, column in enumerate(columns) if column.modifiable and not np.isnan(x[at])]


def pareto_front(
    predict: Predict,
    x: Array,
    columns: tuple[Column, ...],
    spread: Array,
    generations: int,
    population: int,
    seed: int,
) -> tuple[Array, Array, Array]:
    """Versions of the patient that no other beats on both aims, with their change and risk.

    Change is the sum of the moves in standard deviations; a change of level counts as one.
    """
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.NSGAIISampler(population_size=population, seed=seed)
    study = optuna.create_study(directions=["minimize", "minimize"], sampler=sampler)
    free = modifiable(columns, x)

    def version(trial: Any) -> Array:
        changed = x.copy()
        for at in free:
            column = columns[at]
            if column.levels:
                value = trial.suggest_categorical(f"value {at}", range(len(column.levels)))
            else:
                value = trial.suggest_float(f"value {at}", *column.seen)  # plausible, and known to the model
            if trial.suggest_categorical(f"change {at}", (False, True)):
                changed[at] = value
        return changed

    def change(versions: Array) -> Array:
        moves = [
            versions[:, at] != x[at] if columns[at].levels else abs(versions[:, at] - x[at]) / spread[at]
            for at in free
        ]
        return np.sum(moves, axis=0, dtype=float)

    tried = [x[None]]
    for _ in range(generations):
        trials = [study.ask() for _ in range(population)]
        tried.append(versions := np.array([version(trial) for trial in trials]))
        for trial, *aims in zip(trials, change(versions), predict(versions), strict=True):
            study.tell(trial, aims)

    versions = np.vstack(tried)
    changes, risks = change(versions), predict(versions)
    order = np.lexsort([risks, changes])
    front = order[risks[order] < np.r_[np.inf, np.minimum.accumulate(risks[order])[:-1]] - 1e-9]
    return versions[front], changes[front], risks[front]
