"""Stratified splits that never part a patient's rows."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedKFold

from cadrisk.arrays import Array
from cadrisk.cohort.patients import HANDFUL
from cadrisk.findings import stop

InnerFolds = tuple[tuple[Array, Array], ...]  # the training and validation rows of each


@dataclass(frozen=True, eq=False)
class Split:
    """Sorted rows of the cohort. The inner validation sets partition `train`."""

    train: Array
    test: Array
    inner: InnerFolds
    repeat: int = 0
    fold: int = 0
    name: str = ""
    is_scored_alone: bool = False  # as one fold of a cross-validation, whose intervals need its inner fits


def held_out(splitter: Any, rows: Array, y: Array, patient: Array) -> Iterator[Array]:
    """The test rows of each split of a scikit-learn splitter, with each patient on one side."""
    _, first, owner = np.unique(patient[rows], return_index=True, return_inverse=True)
    if len(rows) - len(first) <= HANDFUL * len(rows):
        strata = y[rows]  # the ordinary folds
        decider = first[owner]  # twins follow their first row
    else:
        strata = np.zeros(len(first), int)  # each patient's worst outcome
        decider = owner
        np.maximum.at(strata, owner, y[rows])
    try:
        with warnings.catch_warnings(action="ignore"):  # thin classes are reported before fitting
            tests = [test for _, test in splitter.split(strata, strata)]
    except ValueError as error:
        counts = ", ".join(map(str, np.bincount(strata)))
        raise stop(
            "too_few_events", "", f"Too few patients to split: the outcome's classes hold {counts}."
        ) from error
    return (rows[np.isin(decider, test)] for test in tests)


def with_rest(rows: Array, tests: list[Array]) -> InnerFolds:
    return tuple((np.setdiff1d(rows, test, assume_unique=True), test) for test in tests)


def inner_folds(rows: Array, y: Array, patient: Array, folds: int, seed: int) -> InnerFolds:
    splitter = StratifiedKFold(folds, shuffle=True, random_state=seed)
    return with_rest(rows, list(held_out(splitter, rows, y, patient)))
