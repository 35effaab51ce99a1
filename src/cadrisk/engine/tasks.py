"""Grouping fits into tasks that share work, and running a task."""

import pickle
import time
import warnings
from collections import OrderedDict, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from threading import Lock
from typing import Any

import numpy as np
from imblearn.pipeline import Pipeline
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from cadrisk.arrays import Array
from cadrisk.engine.fits import Data, Fit, FitError, Result, digest
from cadrisk.engine.prefixes import output_of_first, shares_trees, size_parameter
from cadrisk.pipeline.build import Steps, find_class, make
from cadrisk.pipeline.outputs import output

_QUICK = ("sklearn.linear_model", "sklearn.tree", "sklearn.neighbors", "cadrisk.pipeline.learners")
_PREPARED_BYTES = 200_000_000


@dataclass(frozen=True)
class Candidate:
    key: str
    params: dict[str, Any]
    keep: bool


@dataclass(frozen=True, eq=False)
class Task:
    """Fits of one estimator on one training set. Each family is fitted once, as its first member."""

    data_key: str
    training_key: str
    steps: Steps
    rows: Array
    estimator: str
    seed: int
    families: list[list[Candidate]]
    cost: float  # a rough guess in seconds, to order the queue

    @property
    def keys(self) -> list[str]:
        return [candidate.key for family in self.families for candidate in family]


def plan_tasks(fits: Iterable[Fit]) -> list[Task]:
    """Longest first, so that no core waits at the end for one slow fit."""
    families: dict[Any, list[Fit]] = defaultdict(list)
    for fit in fits:
        size = size_parameter(fit.estimator)
        shared = shares_trees(fit.estimator, fit.params) and not fit.keep
        rest = digest({k: v for k, v in fit.params.items() if k != size}) if shared else fit.key
        families[fit.training.key, fit.estimator, fit.seed, rest].append(fit)
    bundles: dict[Any, list[list[Fit]]] = defaultdict(list)
    for key, family in families.items():
        family.sort(key=_trees, reverse=True)
        bundles[key[:3] if _cost(family[0]) < 0.05 else key].append(family)
    return sorted(map(_task, bundles.values()), key=lambda task: -task.cost)


def _task(families: list[list[Fit]]) -> Task:
    fit = families[0][0]
    candidates = [
        [Candidate(member.key, member.params, member.keep) for member in family] for family in families
    ]
    training, cost = fit.training, sum(_cost(family[0]) for family in families)
    return Task(
        training.data.key,
        training.key,
        training.steps,
        training.rows,
        fit.estimator,
        fit.seed,
        candidates,
        cost,
    )


def _trees(fit: Fit) -> int:
    size = fit.params.get(size_parameter(fit.estimator) or "")
    return size if isinstance(size, int) else 2 if fit.estimator.startswith(_QUICK) else 200


def _cost(fit: Fit) -> float:
    depth = fit.params.get("depth") or fit.params.get("max_depth")
    growth = 1.3 ** (min(depth, 10) - 4) if isinstance(depth, int) and depth > 0 else 1
    cells = (len(fit.training.rows) + 500) * (fit.training.data.X.shape[1] + 5)
    return 0.002 + 1.5e-8 * cells * _trees(fit) * growth


def run_task(data: Data, task: Task) -> dict[str, Result | FitError]:
    """Single-threaded wherever it runs, so that results never depend on the number of workers."""
    results: dict[str, Result | FitError] = {}
    with _thread_pools(task.estimator).limit(limits=1):
        for family in task.families:
            try:
                with warnings.catch_warnings(record=True, action="always") as raised:
                    results |= _fit_family(data, task, family, raised)
            except Exception as error:  # whatever a library raises is this model's failure alone
                reason = FitError(f"{type(error).__name__}: {' '.join(str(error).split())[:300]}")
                results |= {candidate.key: reason for candidate in family}
    return results


@cache
def _thread_pools(estimator: str) -> ThreadpoolController:
    find_class(estimator)  # its library must be loaded to be found
    return ThreadpoolController()


def _fit_family(data: Data, task: Task, family: list[Candidate], raised: Any) -> dict[str, Result]:
    steps, X, y, others = _prepare(data, task)
    start = time.perf_counter()
    fitted = make(task.estimator, family[0].params, task.seed).fit(X, y)
    seconds = time.perf_counter() - start
    converged = not any(issubclass(warning.category, ConvergenceWarning) for warning in raised)
    results = {}
    for candidate in family:
        if not len(others):
            outputs = np.empty((0, data.y.max()))
        elif candidate is family[0]:
            outputs = output(fitted, others)
        else:
            size = candidate.params[str(size_parameter(task.estimator))]
            outputs = output_of_first(task.estimator, fitted, others, size)
        if not np.isfinite(outputs).all():
            raise ValueError(f"predictions are not finite with {candidate.params}")
        pipeline = pickle.dumps(Pipeline([*steps, ("model", fitted)])) if candidate.keep else None
        results[candidate.key] = Result(outputs, tuple(np.bincount(y).tolist()), converged, seconds, pipeline)
    return results


_prepared: OrderedDict[str, tuple[Steps, Array, Array, Array]] = OrderedDict()
_preparing = Lock()


def _prepare(data: Data, task: Task) -> tuple[Steps, Array, Array, Array]:
    """Preprocess and resample a training set once, for every candidate that this process fits on it."""
    with _preparing:
        if task.training_key not in _prepared:
            X, y, others = data.X[task.rows], data.y[task.rows], np.delete(data.X, task.rows, axis=0)
            steps = [(name, clone(step)) for name, step in task.steps]
            for _, step in steps:
                if hasattr(step, "fit_resample"):
                    X, y = clone(step).fit_resample(X, y)  # a fitted sampler holds patients, and is let go
                else:
                    X = step.fit_transform(X)
                    others = step.transform(others) if len(others) else others
            _prepared[task.training_key] = steps, X, y, others
        _prepared.move_to_end(task.training_key)
        while (
            len(_prepared) > 1
            and sum(p[1].nbytes + p[3].nbytes for p in _prepared.values()) > _PREPARED_BYTES
        ):
            _prepared.popitem(last=False)
        return _prepared[task.training_key]
