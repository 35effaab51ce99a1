"""What a user waits for, and what they are told about it. Nothing here is timed."""

import logging
import subprocess
import sys

import numpy as np
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor

from cadrisk.commands.terminal import Forecast
from cadrisk.engine.pool import Pool
from cadrisk.engine.queue import Engine
from cadrisk.evaluation.folds import out_of_fold
from cadrisk.evaluation.refitter import Refitter
from cadrisk.evaluation.study import run_study
from cadrisk.folds.schemes import centres_in_turn, make_scheme, scheme_of_sides
from cadrisk.model.predictors.boosters import LightGBM
from helpers import LIGHT, cadrisk, cohort_of, configure, patients, read, run_file, small


def forecasts(caplog, monkeypatch, *reports):
    """What is said on reports of (seconds, done, total)."""
    monkeypatch.setattr(logging.getLogger("cadrisk"), "handlers", [caplog.handler])
    monkeypatch.setattr(logging.getLogger("cadrisk"), "propagate", False)
    caplog.set_level(logging.INFO, "cadrisk")
    forecast = Forecast(clock=lambda: now)
    for report in reports:
        now, done, total = report
        forecast(done, total)
    return [message.removeprefix("These fits will probably take another ") for message in caplog.messages]


def test_a_long_queue_is_forecast_once_from_its_first_fits(caplog, monkeypatch):
    first = [(100, 0, 50), (101, 0.01, 50), (110, 2, 50), (200, 20, 50), (350, 50, 50)]
    second = [(351, 50, 60), (361, 52, 60)]
    said = forecasts(caplog, monkeypatch, *first, *second)
    assert [sentence.split(".")[0] for sentence in said] == ["4 minutes", "40 seconds"]


def test_a_short_run_is_not_forecast(caplog, monkeypatch):
    assert not forecasts(caplog, monkeypatch, (0, 0, 50), (3, 1, 50), (10, 20, 50), (25, 50, 50))


def test_scoring_a_few_patients_needs_no_scikit_learn():
    assert run_file(patients(), *small("recommended"), *LIGHT).status == 0
    command = ("-X", "importtime", "-m", "cadrisk", "predict", "run", "cohort.csv", "-o", "alone.csv")
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pandas" in imported and not imported & {"sklearn", "lightgbm", "scipy.stats", "matplotlib"}
    cadrisk("predict", "run", "cohort.csv", "-o", "by_library.csv")
    assert read("alone.csv").risk.to_numpy() == pytest.approx(read("by_library.csv").risk, abs=1e-14)


@pytest.mark.parametrize(
    ("kind", "classes", "settings"),
    [
        (LGBMClassifier, 3, {}),
        (LGBMClassifier, 2, {"boosting_type": "rf", "subsample": 0.6, "subsample_freq": 1}),
        (LGBMClassifier, 2, {"min_child_samples": 500}),  # a single leaf
        (LGBMClassifier, 2, {"sigmoid": 2}),
        (LGBMClassifier, 2, {"zero_as_missing": True}),
        (LGBMRegressor, 3, {}),
        (LGBMRegressor, 3, {"objective": "poisson"}),
        (LGBMRegressor, 3, {"linear_tree": True}),
    ],
)
def test_lightgbm_predicts_the_same_without_its_library(kind, classes, settings, monkeypatch):
    random = np.random.default_rng(0)
    X = random.integers(-2, 3, (200, 4)).astype(float)
    fitted = kind(n_estimators=5, n_jobs=1, verbose=-1, **settings).fit(X, X[:, :2].sum(axis=1) % classes)
    stored = LightGBM(fitted.booster_.model_to_string().encode(), classifies=kind is LGBMClassifier)
    by_library = stored.output(X)
    monkeypatch.delitem(sys.modules, "lightgbm")
    assert stored.output(X) == pytest.approx(by_library, abs=1e-14)


@pytest.mark.parametrize(
    ("setting", "spares_fits"),
    [
        ("seed=42", True),
        ("decision.calibration=platt", False),
        ("models.recommended.members.average.preprocessing.scale=standard", True),
    ],
)
def test_risks_alone_are_the_same_from_fewer_fits(setting, spares_fits):
    config = configure(*small("recommended"), "validation.folds=3", setting)
    cohort = cohort_of(patients())
    engine = Engine(config.engine, Pool())
    study = run_study(config, cohort, make_scheme(config.validation, cohort, config.seed), engine)
    refitter = Refitter(study, engine)
    sides = centres_in_turn(np.resize(["a", "b"], len(cohort)), 2)
    splits = scheme_of_sides(sides, config.validation, cohort, config.seed).outer

    (alone,) = refitter.risks_again("recommended", splits)
    fitted = engine.counts["fitted"]
    (whole,) = out_of_fold(refitter.again("recommended", splits))
    assert np.array_equal(alone.risks, whole.risks)
    assert (engine.counts["fitted"] > fitted) == spares_fits
