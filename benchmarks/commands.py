"""Whole commands: start-up, a warm cache, scoring, and large cohorts."""

import sys
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from cadrisk import Run
from cadrisk.config.compose import compose
from cadrisk.config.locations import UCI_TABLE, data_folder
from measure import CADRISK, in_turn, process, race, report, seconds
from rivals.grid_search import pipeline
from rivals.uci import encode

_CARDIO = "wild/cardio_train.csv"
_SCORED_ROWS = 100_000
_WIDE_ROWS = 3000
_MOST_FOR_EXPLANATIONS = 15  # seconds
_MOST_SECONDS_AT_SCALE = 300
_MOST_GIGABYTES_AT_SCALE = 3


def start_up():
    ours, theirs = in_turn(
        partial(process, *CADRISK, "--help"),
        partial(process, sys.executable, "-c", "import sklearn.ensemble"),
    )
    race("cadrisk --help against importing sklearn.ensemble", ours, theirs, 3)


def warm_cache():
    run = partial(process, *CADRISK, "run", "experiment=catboost_smote", "analyses=[]")
    cold = seconds(run)
    warm = seconds(run, times=3)
    race("catboost_smote with a warm cache against its cold run", warm, cold, 8)


def predict():
    """The same CatBoost model, saved by cadrisk and as a pickled pipeline."""
    settings = ("experiment=catboost_smote", "models.catboost.grid=null", "analyses=[]")
    process(*CADRISK, "run", *settings, "hydra.run.dir=scoring")
    uci = pd.read_csv(UCI_TABLE)
    model = compose(settings).config.model_dump()["models"]["catboost"]
    fitted = pipeline(model).fit(encode(uci), (uci.num > 0).astype(int))
    joblib.dump(fitted, "catboost.joblib")

    random = np.random.default_rng(0)
    new = pd.DataFrame({name: random.choice(values.to_numpy(), _SCORED_ROWS) for name, values in uci.items()})
    new.assign(id=range(_SCORED_ROWS)).to_csv("new.csv", index=False)
    ours, theirs = in_turn(
        partial(process, *CADRISK, "predict", "scoring", "new.csv", "-o", "ours.csv"),
        partial(process, sys.executable, "-m", "rivals.predict", "catboost.joblib", "new.csv", "theirs.csv"),
    )
    race(f"predict, {_SCORED_ROWS:,} rows", ours, theirs, 0.8)


def explanations():
    """What they add to a run whose fits are in the cache."""
    for name, study in {"catboost_smote": "experiment=catboost_smote", "recommended": "dataset=uci"}.items():
        run = partial(process, *CADRISK, "run", study)
        run("analyses=[]")  # fills the cache
        without = run("analyses=[]").seconds
        added = run("analyses=[shap,effects,importance]").seconds - without
        report(
            f"Default explanations for {name}",
            f"add {added:.1f} s",
            f"at most {_MOST_FOR_EXPLANATIONS} s",
            added <= _MOST_FOR_EXPLANATIONS,
        )


def rows():
    if path := cardio_file(rows=70_000):
        usage, result = _default_run(path, "cardio")
        report(
            "Default run, 70,000 rows",
            result,
            f"{_MOST_SECONDS_AT_SCALE} s, {_MOST_GIGABYTES_AT_SCALE} GB",
            usage.seconds <= _MOST_SECONDS_AT_SCALE and usage.gigabytes <= _MOST_GIGABYTES_AT_SCALE,
        )


def columns():
    for width in (50, 500):
        _, result = _default_run(wide_file(columns=width), "cad")
        report(f"Default run, {_WIDE_ROWS:,} rows of {width} columns", result)


def wide_file(columns):
    """A file of simulated patients, whose outcome `cad` depends on the first ten columns."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(_WIDE_ROWS, 500)).round(2)).add_prefix("x")
    outcome = table.iloc[:, :10].sum(axis=1) / 2 + random.logistic(size=len(table)) > 0
    path = Path(f"wide_{columns}.csv")
    table.iloc[:, :columns].assign(cad=outcome).to_csv(path, index=False)
    return path


def cardio_file(rows):
    """A file with a seeded sample of a public table of 70,000 patients. None, and says so, without that."""
    source = data_folder() / _CARDIO
    if not source.is_file():
        report(f"Default run, {rows:,} rows", f"skipped: no {_CARDIO} in CADRISK_DATA_DIR")
        return None
    table = pd.read_csv(source, sep=";")
    if rows < len(table):
        table = table.sample(rows, random_state=0)
    path = Path(f"cardio_{rows}.csv")
    table.to_csv(path, index=False)
    return path


def _default_run(path, target):
    """What it used, as numbers and in words."""
    folder = f"run_{path.stem}"
    usage = process(
        *CADRISK, "run", f"dataset.path={path}", f"dataset.target={target}", f"hydra.run.dir={folder}"
    )
    fitting = Run.open(folder).manifest["timings"]["evaluation"]
    return usage, f"{usage.seconds:.0f} s ({fitting:.0f} s for fits and metrics), {usage.gigabytes:.2f} GB"
