"""Nested cross-validation against scikit-learn's, on the same splits."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import StackingClassifier

from cadrisk.config.compose import compose
from cadrisk.config.locations import UCI_TABLE
from cadrisk.engine.workers import LocalWorkers
from cadrisk.pipeline.build import make
from measure import CADRISK, develop, process, race, report, seconds, with_pool
from rivals import grid_search
from rivals.uci import encode


def _whole_processes(what, experiment, inner, target):
    overrides = (f"experiment={experiment}", f"validation.inner={inner}", "analyses=[]")
    (folder := Path(f"{experiment}_{inner}")).mkdir()
    (folder / "config.json").write_text(compose(overrides).config.model_dump_json())
    ours, memory = process(*CADRISK, "run", *overrides, "engine.cache=false", f"hydra.run.dir={folder}/run")
    theirs, _ = process(sys.executable, "-m", "rivals.grid_search", UCI_TABLE, folder / "config.json", folder)
    race(what, ours, theirs, target)
    if (folder / "intervals.txt").exists():
        fitting = theirs - float((folder / "intervals.txt").read_text())
        report(
            "  if only cadrisk computes intervals",
            f"{ours:.3g} s against {fitting:.3g} s: {fitting / ours:.2f}x",
        )
    # The SVM is left out: scikit-learn stops its Platt fit at a looser tolerance.
    risks = pd.read_csv(folder / "risks.csv").drop(columns="svm", errors="ignore")
    own = pd.read_csv(folder / "run/predictions.csv").pivot(index="row", columns="model", values="risk")
    gap = (own[risks.columns] - risks).abs().max(axis=None)
    report(
        "  largest difference in a risk; peak memory",
        f"{gap:.1g}; {memory:.2f} GB",
        "1e-9; 1.5 GB",
        gap <= 1e-9 and memory < 1.5,
    )


def grid():
    _whole_processes("CatBoost grid, default folds", "catboost_smote", "null", 3.5)
    _whole_processes("CatBoost grid, validation.inner=3", "catboost_smote", 3, 2.2)


def ten_models():
    _whole_processes("Ten models, default folds", "ten_models", "null", 3)


def _uci():
    table = pd.read_csv(UCI_TABLE)
    return encode(table), (table.num > 0).to_numpy(int)


@with_pool
def families(pool):
    """In one process, after both sides' workers have started and imported the library."""
    study, workers = (
        ("experiment=ten_models", "validation.inner=null", "analyses=[]"),
        LocalWorkers(None, pool),
    )
    for name, model in compose(study).config.model_dump()["models"].items():
        if model["estimator"]:
            cheapest = {axis: values[:1] for axis, values in model["grid"].items()}
            grid_search.nested(model | {"grid": cheapest}, *_uci(), 2)
            for started in [workers.submit(make, model["estimator"], {}, 0) for _ in range(8)]:
                started.result()
            ours = seconds(partial(develop, *study, f"models=[{name}]", pool=pool))
            race(
                f"  in-process: {name}", ours, seconds(partial(grid_search.nested, model, *_uci(), None)), 1.5
            )


@with_pool
def stack(pool):
    """Study E's two levels in five folds and on all rows, with warm workers on both sides."""
    study = ("experiment=catboost_smote", "models=[stack_two_levels]", "validation.inner=null", "analyses=[]")
    (members, blenders), (X, y) = (
        compose(study).config.model_dump()["models"]["stack_two_levels"]["levels"],
        _uci(),
    )

    def theirs():
        risk = np.empty(len(y))
        for train, test, cv in grid_search.splits(y, None):
            base = [(name, grid_search.pipeline(member)) for name, member in members.items()]
            blender = make(blenders["mlp"]["estimator"], blenders["mlp"]["params"], 42)
            fitted = StackingClassifier(base, blender, cv=cv, n_jobs=-1).fit(X[train], y[train])
            if len(test):
                risk[test] = fitted.predict_proba(X[test])[:, 1]

    race(
        "Two-level stack against StackingClassifier",
        seconds(partial(develop, *study, pool=pool), 3),
        seconds(theirs, 3),
        1.7,
    )
