"""The validation schemes: nested, holdout, by centre and in time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedShuffleSplit

from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.config.schema import ValidationConfig
from cadrisk.errors import UserError
from cadrisk.folds.splits import InnerFolds, Split, held_out, inner_folds, with_rest
from cadrisk.reading.dates import read_dates

# In a cohort of fewer patients than this, the luck of one set of folds shows in the results.
REPEAT_BELOW = 2000
REPEATS = 3
MOST_TRAINING_ROWS = 200_000_000

Sides = dict[str, tuple[Array, Array]]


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
    sides = by_site(cohort) if validation.scheme == "by_site" else _in_time(validation, cohort)
    return scheme_of_sides(sides, validation, cohort, seed)


def scheme_of_sides(sides: Sides, validation: ValidationConfig, cohort: Cohort, seed: int) -> Scheme:
    """One split for each named pair of training rows and test rows."""
    outer = []
    for fold, (name, (train, test)) in enumerate(sides.items()):
        # A patient seen on both sides is tested, and gives nothing to the training.
        train = train[~np.isin(cohort.patient[train], cohort.patient[test])]
        inner = _inner(validation, train, cohort.y, cohort.patient, seed)
        outer.append(Split(train, test, inner, fold=fold, name=name))
    rows = np.arange(len(cohort))
    final = Split(rows, rows[:0], _inner(validation, rows, cohort.y, cohort.patient, seed))
    return Scheme(tuple(outer), final)


def random_scheme(validation: ValidationConfig, y: Array, patient: Array, seed: int) -> Scheme:
    """Nested folds or a holdout, stratified by `y`."""
    rows = np.arange(len(y))
    if validation.scheme == "nested":
        folds = validation.folds
        repeats = validation.repeats or (REPEATS if len(np.unique(patient)) < REPEAT_BELOW else 1)
        splitter = RepeatedStratifiedKFold(n_splits=folds, n_repeats=repeats, random_state=seed)
    else:
        folds = 1
        repeats = validation.repeats or 1
        splitter = StratifiedShuffleSplit(repeats, test_size=validation.test_size, random_state=seed)
    _check_size(len(rows) * repeats * folds * (validation.inner or validation.folds))

    def inner(train: Array, other_folds: list[Array]) -> InnerFolds:
        if validation.inner is None and folds > 2:
            return with_rest(train, other_folds)
        return _inner(validation, train, y, patient, seed)

    tests = list(held_out(splitter, rows, y, patient))
    by_fold = validation.scheme == "nested" and validation.scoring == "folds"
    outer = []
    for number, (train, test) in enumerate(with_rest(rows, tests)):
        repeat, fold = divmod(number, folds)
        others = [other for other in tests[repeat * folds :][:folds] if other is not test]
        outer.append(Split(train, test, inner(train, others), repeat, fold, is_scored_alone=by_fold))
    return Scheme(tuple(outer), Split(rows, rows[:0], inner(rows, tests[:folds])))


def _check_size(rows: int) -> None:
    if rows > MOST_TRAINING_ROWS:
        raise UserError(
            f"The training sets of these folds hold {rows:,} rows in all, over the limit of "
            f"{MOST_TRAINING_ROWS:,}. Lower validation.repeats or validation.folds."
        )


def _inner(validation: ValidationConfig, rows: Array, y: Array, patient: Array, seed: int) -> InnerFolds:
    return inner_folds(rows, y, patient, validation.inner or validation.folds, seed)


def by_site(cohort: Cohort) -> Sides:
    site = cohort.site
    if site is None or len(set(site)) < 2:
        raise UserError(
            "validation=by_site needs two or more centres. Name their column with dataset.site=COLUMN."
        )
    return centres_in_turn(site, most=len(site))


def centres_in_turn(site: Array, most: int) -> Sides:
    """Each centre against the others. If there are over `most`, they are dealt into that many groups."""
    names = pd.unique(site)
    if len(names) > most:
        names = pd.Series(site).value_counts().index.to_numpy()
    sides = {}
    for turn, name in enumerate(names[:most]):
        left_out = np.isin(site, names[turn::most])
        sides[name] = (np.flatnonzero(~left_out), np.flatnonzero(left_out))
    return sides


def _in_time(validation: ValidationConfig, cohort: Cohort) -> Sides:
    cutoff = pd.to_datetime(validation.cutoff or "", format="ISO8601", errors="coerce")
    if validation.date is None or pd.isna(cutoff):
        raise UserError("validation=temporal needs validation.date=COLUMN and validation.cutoff=2020-01-31.")
    dates = read_dates(cohort.table, cohort.table.require(validation.date, "validation.date"))
    before = np.flatnonzero(dates < cutoff)
    after = np.flatnonzero(dates >= cutoff)
    if not len(before) or not len(after):
        raise UserError(
            f"validation.cutoff={validation.cutoff} leaves {len(before)} "
            f"rows before it and {len(after)} from it "
            "on. Choose a date within the cohort's."
        )
    return {f"from {cutoff:%Y-%m-%d}": (before, after)}
