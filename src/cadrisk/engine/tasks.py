"""Running a task. This is the one place where an estimator is fitted."""

import pickle
import time
import warnings
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from threading import Lock
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import ThreadpoolController

from cadrisk.arrays import Array, sample_rows
from cadrisk.engine.fits import Data, FitError, Result
from cadrisk.engine.planning import Candidate, Ladder, Task
from cadrisk.families.family import Family, Params
from cadrisk.families.lookup import family_of, make
from cadrisk.model.fitted import Chain
from cadrisk.model.predictors.predictor import Predictor
from cadrisk.model.predictors.with_rows import Foreign
from cadrisk.model.steps import LearnedStep
from cadrisk.outcomes.layouts import Learned, TrainingRows
from cadrisk.outcomes.observed import Observed
from cadrisk.pipeline.steps import prepare
from cadrisk.threads import limit_threads

_PREPARED_BYTES = 200_000_000
_ROWS_TO_COMPARE = 200


@dataclass(frozen=True)
class _Prepared:
    steps: list[LearnedStep]
    Z: Array
    observed: Observed
    others: Array  # the rows to predict


@dataclass(frozen=True)
class _Fitted:
    estimator: Any
    family: Family
    rows: TrainingRows
    seconds: float
    converged: bool


def run_task(data: Data, task: Task) -> dict[str, Result | FitError]:
    """Single-threaded wherever it runs, so that results never depend on the number of workers."""
    results: dict[str, Result | FitError] = {}
    with limit_threads(1, _thread_pools(task.estimator)):
        for ladder in task.ladders:
            try:
                with warnings.catch_warnings(action="ignore"):
                    results |= _climb(data, task, ladder)
            except Exception as error:  # whatever a library raises is this model's failure alone
                reason = FitError(f"{type(error).__name__}: {' '.join(str(error).split())[:300]}")
                results |= {candidate.key: reason for candidate in ladder}
    return results


@cache
def _thread_pools(estimator: str) -> ThreadpoolController:
    family_of(estimator)  # its library must be loaded to be found
    return ThreadpoolController()


def _climb(data: Data, task: Task, ladder: Ladder) -> dict[str, Result]:
    prepared = _prepare(data, task)
    largest, *smaller = ladder
    fitted = _fit(task, largest.params, prepared)
    result = _result(prepared, fitted, partial(fitted.family.output, fitted.estimator), largest)
    if largest.keep_model:
        result = _with_model(result, prepared, fitted, inputs=data.X.shape[1])
    results = {largest.key: result}
    if not smaller:
        return results

    prefixes = fitted.family.prefixes
    assert prefixes
    if not prefixes.is_whole(fitted.estimator, largest.params[prefixes.size]):
        return results | _climb(data, task, smaller)
    for candidate in smaller:
        size = candidate.params[prefixes.size]
        first_trees = partial(prefixes.output, fitted.estimator, size=size)  # type: ignore[call-arg]
        results[candidate.key] = _result(prepared, fitted, first_trees, candidate)
    return results


def _fit(task: Task, params: Params, prepared: _Prepared) -> _Fitted:
    family = family_of(task.estimator)
    estimator = make(task.estimator, params, task.seed)
    start = time.perf_counter()
    with warnings.catch_warnings(record=True, action="always") as raised:
        if family.takes_outcome:
            rows = TrainingRows(prepared.Z, prepared.observed.y)
            estimator.fit(rows.Z, prepared.observed)
        else:
            gives_score = family.scale_of(estimator) == "score"
            rows = prepared.observed.training_rows(prepared.Z, gives_score=gives_score)
            if not has_fit_parameter(estimator, "sample_weight"):
                rows = rows.unweighted()
            weights = {} if rows.weights is None else {"sample_weight": rows.weights}
            # Copies, because some estimators write into their input, which other fits share.
            estimator.fit(rows.Z.copy(order="K"), rows.labels.copy(), **weights)
    converged = not any(issubclass(warning.category, ConvergenceWarning) for warning in raised or ())
    return _Fitted(estimator, family, rows, time.perf_counter() - start, converged)


def _result(prepared: _Prepared, fitted: _Fitted, learned: Learned, candidate: Candidate) -> Result:
    outputs = np.empty((0, prepared.observed.questions))
    if len(prepared.others):
        outputs = fitted.rows.layout.outputs(learned, prepared.others)
    if not np.isfinite(outputs).all():
        raise ValueError(f"predictions are not finite with {candidate.params}")
    counts = tuple(np.bincount(prepared.observed.y).tolist())
    return Result(outputs, counts, fitted.converged, fitted.seconds)


def _with_model(result: Result, prepared: _Prepared, fitted: _Fitted, inputs: int) -> Result:
    family = fitted.family
    chain = Chain(
        tuple(prepared.steps), _described(fitted), family.scale_of(fitted.estimator), fitted.rows.layout
    )
    result = replace(result, packed_chain=pickle.dumps(chain))
    if family.gains:
        with suppress(AttributeError):  # as with XGBoost's linear booster
            gains = family.gains(fitted.estimator)[: prepared.Z.shape[1]]
            if gains.sum() > 0:
                return replace(result, gains=chain.by_input(gains / gains.sum(), inputs))
    return result


def _described(fitted: _Fitted) -> Predictor:
    """The estimator as data, unless an odd setting makes that description miss what it predicts."""
    if fitted.family.describe:
        rows = sample_rows(fitted.rows.Z, _ROWS_TO_COMPARE, seed=0)
        with suppress(Exception):  # a setting that the description does not know can fail in any way
            predictor = fitted.family.describe(fitted.estimator, fitted.rows)
            if np.allclose(predictor.output(rows), fitted.family.output(fitted.estimator, rows), 0, 1e-9):
                return predictor
    return Foreign(fitted.estimator)


_prepared: OrderedDict[str, _Prepared] = OrderedDict()
_preparing = Lock()


def _prepare(data: Data, task: Task) -> _Prepared:
    """Preprocess and resample a training set once, for every candidate that this process fits on it."""
    with _preparing:
        if task.training_key not in _prepared:
            steps, Z, observed = prepare(task.steps, data.X[task.rows], data.observed.take(task.rows))
            others = np.delete(data.X, task.rows, axis=0)
            if len(others):
                for step in steps:
                    others = step.transform(others)
            _prepared[task.training_key] = _Prepared(steps, Z, observed, others)
        _prepared.move_to_end(task.training_key)
        while len(_prepared) > 1 and _bytes_prepared() > _PREPARED_BYTES:
            _prepared.popitem(last=False)
        return _prepared[task.training_key]


def _bytes_prepared() -> int:
    return sum(prepared.Z.nbytes + prepared.others.nbytes for prepared in _prepared.values())
