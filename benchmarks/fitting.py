"""Nested cross-validation against scikit-learn's on the same splits, and CatBoost against the release."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import StackingClassifier

from cadrisk.config.compose import compose
from cadrisk.config.locations import UCI_TABLE
from commands import cardio_file
from measure import CADRISK, HERE, RELEASE, develop, in_turn, process, race, released, report, with_pool
from rivals import grid_search

_SHARED_FOLDS = "validation.inner=null"
_SAME_RISK = 1e-9
_MOST_GIGABYTES = 1.5
_PATIENTS = (1500, 2000)  # the folds of the first are repeated three times


class Command:
    """A whole process to time, which remembers its peak memory."""

    def __init__(self, *command, path=HERE):
        self._command = command
        self._path = path
        self.gigabytes = 0

    def __call__(self):
        self.gigabytes = max(self.gigabytes, process(*self._command, path=self._path).gigabytes)


def _run(folder, *overrides, path=HERE):
    return Command(*CADRISK, "run", *overrides, "engine.cache=false", f"hydra.run.dir={folder}", path=path)


def _against_grid_search(what, overrides, targets):
    """Each search of `targets` and GridSearchCV, as whole processes. Only cadrisk computes intervals."""
    overrides = (*overrides, "analyses=[]")
    folder = Path(what)
    folder.mkdir()
    (folder / "config.json").write_text(compose(overrides).config.model_dump_json())
    rival = Command(sys.executable, "-m", "rivals.grid_search", UCI_TABLE, folder / "config.json", folder)
    runs = {search: _run(folder / search, *overrides, f"search={search}") for search in targets}

    *ours, theirs = in_turn(*runs.values(), rival)
    for (search, target), taken in zip(targets.items(), ours, strict=True):
        race(f"{what}: search={search}", taken, theirs, target)
    gap = _largest_gap(folder / "grid/predictions.csv", folder / "risks.csv")
    report("  largest difference in a risk, search=grid", f"{gap:.1g}", f"{_SAME_RISK}", gap <= _SAME_RISK)
    memory = max(run.gigabytes for run in runs.values())
    report("  peak memory", f"{memory:.2f} GB", f"{_MOST_GIGABYTES} GB", memory < _MOST_GIGABYTES)


def _largest_gap(our_file, their_file):
    """The SVM is left out: scikit-learn stops its Platt fit at a looser tolerance."""
    theirs = pd.read_csv(their_file).drop(columns="svm", errors="ignore")
    ours = pd.read_csv(our_file).pivot(index="row", columns="model", values="risk")
    return (ours[theirs.columns] - theirs).abs().max(axis=None)


def grid():
    study = ("experiment=catboost_smote", _SHARED_FOLDS)
    _against_grid_search("CatBoost grid with shared folds", study, {"race": 8, "grid": 3.3})


def separate_folds():
    _against_grid_search("CatBoost grid with 3 inner folds", ["experiment=catboost_smote"], {"grid": 2})


def ten_models():
    _against_grid_search(
        "Ten models with shared folds", ("experiment=ten_models", _SHARED_FOLDS), {"grid": 3}
    )


def catboost():
    """A user's run with its report. racing.py compares the two grids' log loss."""
    for patients in _PATIENTS:
        if path := cardio_file(rows=patients):
            study = (f"dataset.path={path}", "dataset.target=cardio", "models=[catboost]")
            ours = _run(f"today_{patients}", *study)
            theirs = _run(f"released_{patients}", *study, path=released())
            race(f"models=[catboost] on {patients:,} patients against {RELEASE}", *in_turn(ours, theirs), 6)
            memory = f"{ours.gigabytes:.2f} GB against {theirs.gigabytes:.2f} GB"
            report("  peak memory", memory, "no higher", ours.gigabytes <= theirs.gigabytes)


def _models(*overrides):
    return compose(overrides).config.model_dump()["models"]


@with_pool
def families(pool):
    """In one process. Only the first round pays for starting the workers and importing the library."""
    study = ("experiment=ten_models", _SHARED_FOLDS, "analyses=[]")
    X, y = grid_search.patients(UCI_TABLE)
    for name, model in _models(*study).items():
        if model["estimator"]:
            ours = partial(develop, *study, f"models=[{name}]", pool=pool)
            theirs = partial(grid_search.nested, model, X, y, inner=None)
            race(f"  in-process: {name}", *in_turn(ours, theirs), 1.5)


@with_pool
def stack(pool):
    """Study E's two levels in five folds and on all rows, in one process."""
    study = ("experiment=catboost_smote", "models=[stack_two_levels]", _SHARED_FOLDS, "analyses=[]")
    members, blenders = _models(*study)["stack_two_levels"]["levels"]
    X, y = grid_search.patients(UCI_TABLE)

    def theirs():
        risk = np.empty(len(y))
        first_level = [(name, grid_search.pipeline(member)) for name, member in members.items()]
        for train, test, cv in grid_search.splits(y, inner=None):
            stacked = StackingClassifier(
                first_level, grid_search.estimator(blenders["mlp"]), cv=cv, n_jobs=-1
            )
            stacked.fit(X[train], y[train])
            if len(test):
                risk[test] = stacked.predict_proba(X[test])[:, 1]

    ours = partial(develop, *study, pool=pool)
    race("Two-level stack against StackingClassifier", *in_turn(ours, theirs), 1.7)
