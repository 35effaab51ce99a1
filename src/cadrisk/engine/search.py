"""Choosing a model's parameters: every point of its grid, or Bayesian search within the grid's bounds."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid

from cadrisk.config.schema import SearchConfig
from cadrisk.engine.queue import Plan

Params = dict[str, Any]
Grid = dict[str, tuple[Any, ...]]
Scorer = Callable[[list[Params]], Plan[list[float]]]


def search(grid: Grid, settings: SearchConfig, seed: int, score: Scorer) -> Plan[Params]:
    """The best candidate. Of equals, the first in scikit-learn's order, as GridSearchCV has it."""
    if settings.method == "bayes":
        return (yield from _bayes(grid, settings.trials, seed, score))
    candidates = list(ParameterGrid(grid))
    return candidates[int(np.argmax((yield from score(candidates))))]


def _bayes(grid: Grid, trials: int, seed: int, score: Scorer) -> Plan[Params]:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    opening = max(2, trials // 2)
    sampler = optuna.samplers.TPESampler(n_startup_trials=opening, seed=seed)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    tried: list[tuple[float, Params]] = []
    while len(tried) < trials:
        # The random opening is the same in every fold, so its fits are shared like a grid's.
        asked = [study.ask() for _ in range(1 if tried else min(opening, trials))]
        candidates = [
            {name: _suggest(trial, name, values) for name, values in grid.items()} for trial in asked
        ]
        for trial, candidate, value in zip(asked, candidates, (yield from score(candidates)), strict=True):
            study.tell(trial, value)
            tried.append((value, candidate))
    return max(tried, key=lambda pair: pair[0])[1]


def _suggest(trial: Any, name: str, values: tuple[Any, ...]) -> Any:
    if not all(type(value) in (int, float) for value in values) or min(values) < 0:
        return values[trial.suggest_categorical(name, range(len(values)))]
    low, high = min(values), max(values)
    suggest = trial.suggest_int if all(type(value) is int for value in values) else trial.suggest_float
    return suggest(name, low, high, log=low > 0 and high / low >= 10)
