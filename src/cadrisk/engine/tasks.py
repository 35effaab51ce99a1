"""Running a task. This is the one place where an estimator is fitted."""

import pickle
import time
import warnings
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from threading import Lock
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import has_fit_parameter

from cadrisk.arrays import sample_rows
from cadrisk.engine.fits import Data, FitError, Result
from cadrisk.engine.planning import Candidate, Ladder, Task
from cadrisk.families.family import Family, Params
from cadrisk.families.lookup import family_of, make
from cadrisk.model.fitted import Chain
from cadrisk.model.imputed import Copies, prepared_copies
from cadrisk.model.predictors.predictor import Predictor
from cadrisk.model.predictors.with_rows import Foreign
from cadrisk.outcomes.layouts import Learned, TrainingRows
from cadrisk.pipeline.one_regression import with_marks
from cadrisk.pipeline.training_set import TrainingSet
from cadrisk.threads import limit_threads

_PREPARED_BYTES = 200_000_000
_MOST_PREPARED = 300
_ROWS_TO_COMPARE = 200


@dataclass(frozen=True)
class _Prepared:
    training: TrainingSet
    others: Copies  # the rows to predict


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
    family_of(task.estimator)  # its library must be loaded for its threads to be found
    with limit_threads(1):
        for ladder in task.ladders:
            try:
                with warnings.catch_warnings(action="ignore"):
                    results |= _climb(data, task, ladder)
            except Exception as error:  # whatever a library raises is this model's failure alone
                reason = FitError(f"{type(error).__name__}: {' '.join(str(error).split())[:300]}")
                results |= {candidate.key: reason for candidate in ladder}
    return results


def _climb(data: Data, task: Task, ladder: Ladder) -> dict[str, Result]:
    prepared = _prepare(data, task)
    largest, *smaller = ladder
    fitted = _fit(task, largest.params, prepared.training)
    result = _result(prepared, fitted, partial(fitted.family.output, fitted.estimator), largest)
    if largest.keep_model:
        result = _with_model(result, prepared.training, fitted)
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


def _fit(task: Task, params: Params, training: TrainingSet) -> _Fitted:
    family = family_of(task.estimator)
    estimator = make(task.estimator, params, task.seed)
    if family.inverse_penalty and training.most_copies > 1:
        inverse = estimator.get_params()[family.inverse_penalty]
        estimator.set_params(**{family.inverse_penalty: inverse / training.most_copies})
        training = training.in_full()
    start = time.perf_counter()
    with warnings.catch_warnings(record=True, action="always") as raised:
        if family.takes_outcome:
            rows = TrainingRows(training.one_each().copies.X, training.observed.y)
            estimator.fit(rows.Z, training.observed)
        else:
            rows = training.rows(gives_score=family.scale_of(estimator) == "score")
            if not has_fit_parameter(estimator, "sample_weight"):
                rows = rows.unweighted()
            told: Params = {} if rows.weights is None else {"sample_weight": rows.weights}
            if family.takes_groups:
                told["groups"] = with_marks(training.groups, rows.Z)
                told["ordered"] = training.observed.has_ordered_classes
            # Copies, because some estimators write into their input, which other fits share.
            estimator.fit(rows.Z.copy(order="K"), rows.labels.copy(), **told)
    converged = not any(issubclass(warning.category, ConvergenceWarning) for warning in raised or ())
    return _Fitted(estimator, family, rows, time.perf_counter() - start, converged)


def _result(prepared: _Prepared, fitted: _Fitted, learned: Learned, candidate: Candidate) -> Result:
    observed = prepared.training.observed
    outputs = np.empty((0, observed.questions))
    if len(prepared.others.X):
        outputs = prepared.others.averaged(fitted.rows.layout.outputs(learned, prepared.others.X))
    if not np.isfinite(outputs).all():
        raise ValueError(f"predictions are not finite with {candidate.params}")
    counts = tuple(np.bincount(observed.y).tolist())
    return Result(outputs, counts, fitted.converged, fitted.seconds)


def _with_model(result: Result, training: TrainingSet, fitted: _Fitted) -> Result:
    family = fitted.family
    chain = Chain(training.learned, _described(fitted), family.scale_of(fitted.estimator), fitted.rows.layout)
    result = replace(result, packed_chain=pickle.dumps(chain))
    if family.gains:
        with suppress(AttributeError):  # as with XGBoost's linear booster
            gains = family.gains(fitted.estimator)[: training.copies.X.shape[1]]
            if gains.sum() > 0:
                return replace(result, gains=chain.by_input(gains / gains.sum(), training.inputs))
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
            training = TrainingSet.prepared(task.steps, data.X[task.rows], data.observed.take(task.rows))
            others = np.delete(data.X, task.rows, axis=0)
            copies = prepared_copies(training.learned if len(others) else (), others)
            _prepared[task.training_key] = _Prepared(training, copies)
            while len(_prepared) > 1 and _keeps_too_much():
                _prepared.popitem(last=False)
        _prepared.move_to_end(task.training_key)
        return _prepared[task.training_key]


def _keeps_too_much() -> bool:
    size = sum(one.training.copies.X.nbytes + one.others.X.nbytes for one in _prepared.values())
    return size > _PREPARED_BYTES or len(_prepared) > _MOST_PREPARED
