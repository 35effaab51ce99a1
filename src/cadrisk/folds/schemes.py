"""The validation schemes: nested, holdout, by centre and in time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedShuffleSplit

from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.config.schema import ValidationConfig
from cadrisk.errors import UserError
from cadrisk.folds.splits import Split, held_out, inner_folds, with_rest
from cadrisk.reading.dates import read_dates

REPEAT_BELOW = 2000


@dataclass(frozen=True)
class Scheme:
    outer: tuple[Split, ...]
    final: Split  # trains on every row and tests none

    @property
    def first_repeat(self) -> list[Split]:
        return [split for split in self.outer if split.repeat == 0]


def make_scheme(validation: ValidationConfig, cohort: Cohort, seed: int) -> Scheme:
    if validation.scheme in ("nested", "holdout"):
        return random_scheme(validation, cohort.y, cohort.patient, seed)
    sides = _by_site(cohort) if validation.scheme == "by_site" else _in_time(validation, cohort)
    outer = []
    for fold, (name, (train, test)) in enumerate(sides.items()):
        # A patient seen on both sides is tested, and gives nothing to the training.
        train = train[~np.isin(cohort.patient[train], cohort.patient[test])]
        outer.append(
            Split(train, test, _inner(validation, train, cohort.y, cohort.patient, seed), 0, fold, name)
        )
    rows = np.arange(len(cohort))
    return Scheme(
        tuple(outer), Split(rows, rows[:0], _inner(validation, rows, cohort.y, cohort.patient, seed))
    )


def random_scheme(validation: ValidationConfig, y: Array, patient: Array, seed: int) -> Scheme:
    rows, nested = np.arange(len(y)), validation.scheme == "nested"
    repeats = validation.repeats or (3 if nested and len(np.unique(patient)) < REPEAT_BELOW else 1)
    folds = validation.folds if nested else 1
    splitter = (
        RepeatedStratifiedKFold(n_splits=folds, n_repeats=repeats, random_state=seed)
        if nested
        else StratifiedShuffleSplit(repeats, test_size=validation.test_size, random_state=seed)
    )
    tests = list(held_out(splitter, rows, y, patient))
    shared = validation.inner is None and folds > 2
    outer = []
    for number, (train, test) in enumerate(with_rest(rows, tests)):
        repeat, fold = divmod(number, folds)
        others = [other for other in tests[repeat * folds :][:folds] if other is not test]
        inner = with_rest(train, others) if shared else _inner(validation, train, y, patient, seed)
        outer.append(Split(train, test, inner, repeat, fold))
    inner = with_rest(rows, tests[:folds]) if shared else _inner(validation, rows, y, patient, seed)
    return Scheme(tuple(outer), Split(rows, rows[:0], inner))


def _inner(
    validation: ValidationConfig, rows: Array, y: Array, patient: Array, seed: int
) -> tuple[tuple[Array, Array], ...]:
    return inner_folds(rows, y, patient, validation.inner or validation.folds, seed)


def _by_site(cohort: Cohort) -> dict[str, tuple[Array, Array]]:
    site = cohort.site
    if site is None or len(set(site)) < 2:
        raise UserError(
            "validation=by_site needs two or more centres. Name their column with dataset.site=COLUMN."
        )
    return {name: (np.flatnonzero(site != name), np.flatnonzero(site == name)) for name in pd.unique(site)}


def _in_time(validation: ValidationConfig, cohort: Cohort) -> dict[str, tuple[Array, Array]]:
    cutoff = pd.to_datetime(validation.cutoff or "", format="ISO8601", errors="coerce")
    if validation.date is None or pd.isna(cutoff):
        raise UserError("validation=temporal needs validation.date=COLUMN and validation.cutoff=2020-01-31.")
    dates = read_dates(cohort.table, cohort.table.require(validation.date, "validation.date"))
    before, after = np.flatnonzero(dates < cutoff), np.flatnonzero(dates >= cutoff)
    if not len(before) or not len(after):
        raise UserError(
            f"validation.cutoff={validation.cutoff} leaves {len(before)} "
            f"rows before it and {len(after)} from it "
            "on. Choose a date within the cohort's."
        )
    return {f"from {cutoff:%Y-%m-%d}": (before, after)}
