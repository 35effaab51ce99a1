"""Whole commands: start-up, a warm cache, scoring, and large cohorts."""

import os
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from cadrisk import Run
from cadrisk.config.compose import compose
from cadrisk.config.locations import UCI_TABLE
from measure import CADRISK, process, race, report, seconds
from rivals.grid_search import pipeline
from rivals.uci import encode


def _median(*command):
    return seconds(lambda: process(*command), 5)


def start_up():
    theirs = _median(sys.executable, "-c", "import sklearn.ensemble")
    race("cadrisk --help against importing sklearn.ensemble", _median(*CADRISK, "--help"), theirs, 3)


def warm_cache():
    command = (*CADRISK, "run", "experiment=catboost_smote", "analyses=[]")
    cold, _ = process(*command)
    race("catboost_smote with a warm cache against its cold run", _median(*command), cold, 8)


def predict():
    study, uci = (
        ("experiment=catboost_smote", "models.catboost.grid=null", "analyses=[]"),
        pd.read_csv(UCI_TABLE),
    )
    process(*CADRISK, "run", *study, "hydra.run.dir=scoring")
    model = compose(study).config.model_dump()["models"]["catboost"]
    joblib.dump(pipeline(model).fit(encode(uci), (uci.num > 0) * 1), "catboost.joblib")
    random = np.random.default_rng(0)
    new = pd.DataFrame({name: random.choice(values.to_numpy(), 100_000) for name, values in uci.items()})
    new.assign(id=range(len(new))).to_csv("new.csv", index=False)
    theirs = _median(sys.executable, "-m", "rivals.predict", "catboost.joblib", "new.csv", "theirs.csv")
    race(
        "predict, 100,000 rows",
        _median(*CADRISK, "predict", "scoring", "new.csv", "-o", "ours.csv"),
        theirs,
        0.8,
    )


def explanations():
    for name, study in {"catboost_smote": "experiment=catboost_smote", "recommended": "dataset=uci"}.items():
        without, _ = process(*CADRISK, "run", study, "analyses=[]", f"hydra.run.dir={name}")
        without, _ = process(
            *CADRISK, "run", study, "analyses=[]", f"hydra.run.dir={name}"
        )  # warm, like the next
        added = process(*CADRISK, "run", study, "analyses=[shap,effects,importance]")[0] - without
        report(f"Default explanations for {name}", f"add {added:.1f} s", "at most 15 s", added <= 15)


def _default_run(what, path, target, limits=None):
    folder = f"scale_{Path(path).stem}"
    taken, memory = process(
        *CADRISK, "run", f"dataset.path={path}", f"dataset.target={target}", f"hydra.run.dir={folder}"
    )
    fitting = Run.open(folder).manifest["timings"]["evaluation"]
    met = not limits or (taken <= limits[0] and memory <= limits[1])
    report(
        what,
        f"{taken:.0f} s ({fitting:.0f} s fitting), {memory:.2f} GB",
        "{} s, {} GB".format(*limits) if limits else "",
        met,
    )


def rows():
    path = Path(os.environ.get("CADRISK_DATA_DIR", "")) / "wild/cardio_train.csv"
    if not path.is_file():
        return report("Default run, 70,000 rows", "skipped: no wild/cardio_train.csv in CADRISK_DATA_DIR")
    pd.read_csv(path, sep=";").sample(7000, random_state=0).to_csv("tenth.csv", index=False)
    _default_run("Default run, 7,000 rows", "tenth.csv", "cardio")
    return _default_run("Default run, 70,000 rows", path, "cardio", (300, 3))


def columns():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(3000, 500)).round(2)).add_prefix("x")
    outcome = table.iloc[:, :10].sum(axis=1) / 2 + random.logistic(size=3000) > 0
    for width in (50, 500):
        table.iloc[:, :width].assign(cad=outcome).to_csv(f"wide{width}.csv", index=False)
        _default_run(f"Default run, 3,000 rows of {width} columns", f"wide{width}.csv", "cad")
