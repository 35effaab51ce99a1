"""Choosing a model's parameters: every point of its grid, a race among them, or Bayesian search."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid

from cadrisk.config.schema import SearchConfig
from cadrisk.engine.queue import Plan
from cadrisk.families.family import Params
from cadrisk.model.links import Scale
from cadrisk.pipeline.recipes import Grid, Learner

Scorer = Callable[[list[Params]], Plan[list[float]]]
Racer = Callable[[list[Params]], Plan[list[Params]]]


def search(grid: Grid, settings: SearchConfig, seed: int, score: Scorer, finalists: Racer) -> Plan[Params]:
    """The best candidate. Of equals, the first in scikit-learn's order, as GridSearchCV has it."""
    candidates = list(ParameterGrid(grid))
    if settings.method == "race" and len(candidates) > 1:
        candidates = yield from finalists(candidates)
    if len(candidates) == 1:
        return candidates[0]
    if settings.method == "bayes":
        return (yield from _bayes(grid, settings.trials, seed, score))
    scores = yield from score(candidates)
    return candidates[int(np.argmax(scores))]


def tuning_metric(settings: SearchConfig, scale: Scale) -> str:
    """The name of the metric that the best candidate is chosen on."""
    if scale == "score" and settings.metric in ("log_loss", "brier"):
        return "roc_auc"  # a score is not a probability yet
    return settings.metric


def racing_metric(settings: SearchConfig, learner: Learner) -> str:
    """The name of the metric that candidates are dropped on. Counts of right calls are too coarse."""
    if settings.metric not in ("accuracy", "f1"):
        return tuning_metric(settings, learner.scale)
    if learner.gives_risks and not learner.weighs_classes:
        return "log_loss"
    return "roc_auc"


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
        scores = yield from score(candidates)
        for trial, candidate, value in zip(asked, candidates, scores, strict=True):
            study.tell(trial, value)
            tried.append((value, candidate))
    return max(tried, key=lambda pair: pair[0])[1]


def _suggest(trial: Any, name: str, values: tuple[Any, ...]) -> Any:
    if not all(type(value) in (int, float) for value in values) or min(values) < 0:
        return values[trial.suggest_categorical(name, range(len(values)))]
    low = min(values)
    high = max(values)
    suggest = trial.suggest_int if all(type(value) is int for value in values) else trial.suggest_float
    return suggest(name, low, high, log=low > 0 and high / low >= 10)
