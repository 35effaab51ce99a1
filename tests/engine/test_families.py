"""What a family's record decides, and what a stranger's estimator gets without one."""

import importlib
import sys
from pathlib import Path

import numpy as np
import pytest

import cadrisk as api
from helpers import LIGHT, QUICK, cadrisk, develop, estimate, patients, read, run_file

OWN_ESTIMATOR = """
from sklearn.linear_model import LogisticRegression
from own_settings import SIGN

class Own(LogisticRegression):
    def predict_proba(self, X):
        return super().predict_proba(SIGN * X)
"""


def as_model(estimator, params="null"):
    return (
        "models=[decision_tree]",
        f"models.decision_tree={{estimator:{estimator},params:{params},grid:null}}",
    )


@pytest.mark.parametrize(
    "model",
    [
        as_model("sklearn.linear_model.LogisticRegression", "{class_weight:balanced}"),
        as_model("xgboost.XGBClassifier", "{scale_pos_weight:4,n_estimators:5,n_jobs:1}"),
        as_model("imblearn.ensemble.BalancedRandomForestClassifier", "{n_estimators:15}"),
        (
            "models=[recommended]",
            "models.recommended.levels=[[ridge,svm],[average]]",
            "models.recommended.members.svm.grid=null",
        ),
    ],
    ids=["class weights", "a weight for events", "a stranger that resamples", "an average of scores"],
)
def test_the_mean_risk_is_the_prevalence_by_default(model):
    table = patients(400, intercept=-1.5)
    study = develop(table, *model, "validation.folds=3")
    assert study.primary_repeats[0].risks.mean() == pytest.approx(table.cad.mean(), abs=0.02)


def test_a_calibrated_stranger_is_left_alone_and_its_certainty_is_bounded():
    study = develop(patients(), *as_model("sklearn.ensemble.BaggingClassifier", "{n_estimators:3}"))
    decision = study.final["decision_tree"].decision
    assert (decision.calibration, decision.scale) == ("none", "votes")


@pytest.fixture
def own_estimator(monkeypatch):
    Path("own_model.py").write_text(OWN_ESTIMATOR)
    Path("own_settings.py").write_text("SIGN = 1\n")
    monkeypatch.syspath_prepend(Path.cwd())
    yield (*as_model("own_model.Own"), *LIGHT)
    for module in ("own_model", "own_settings"):
        del sys.modules[module]


def test_editing_your_own_code_is_never_served_a_stale_result(own_estimator):
    run_file(patients(), *own_estimator, into="before")
    run_file(patients(), *own_estimator, into="again")
    assert api.Run.open("again").manifest["fits"]["fitted"] == 0

    Path("own_settings.py").write_text("SIGN = -1.0\n")
    run_file(patients(), *own_estimator, into="not_yet_imported")
    for module in ("own_settings", "own_model"):
        importlib.reload(sys.modules[module])
    run_file(patients(), *own_estimator, into="after")
    run_file(patients(), *own_estimator, "engine.cache=false", into="fresh")
    assert estimate("after", "roc_auc") == estimate("fresh", "roc_auc") != estimate("before", "roc_auc")


def test_your_own_estimator_loads_once_you_trust_it(own_estimator, monkeypatch):
    done = run_file(patients(), *own_estimator)
    assert done.status == 0 and "CADRISK_TRUSTED_PACKAGES=own_model" in done.stderr
    assert cadrisk("predict", "run", "cohort.csv").refused("CADRISK_TRUSTED_PACKAGES=own_model")
    monkeypatch.setenv("CADRISK_TRUSTED_PACKAGES", "own_model")
    assert cadrisk("predict", "run", "cohort.csv").status == 0


def test_a_model_that_would_not_load_is_not_passed_off_as_saved(own_estimator):
    forgetful = (
        "    def __setstate__(self, state):\n        vars(self).update(state)\n        self.coef_ *= 2\n"
    )
    Path("own_model.py").write_text(OWN_ESTIMATOR + forgetful)
    done = run_file(patients(), *own_estimator)
    assert done.status == 1 and "cannot be saved" in done.stderr
    assert not api.Run.open("run").manifest["saved_models"]


def test_any_sampler_leaves_a_model_that_loads():
    borderline = ("augmentation=smote", "augmentation.sampler=imblearn.over_sampling.BorderlineSMOTE")
    assert run_file(patients(intercept=-1), *QUICK, *borderline).status == 0
    assert cadrisk("predict", "run", "cohort.csv").status == 0


def test_a_step_that_sees_the_outcome_selects_inside_each_training_set():
    random = np.random.default_rng(0)
    noise = patients()[["cad"]].assign(**{f"x{n}": random.normal(size=200) for n in range(100)})
    select = "{transformer:sklearn.feature_selection.SelectKBest,params:{k:10}}"
    done = run_file(noise, *QUICK, f"preprocessing.steps=[impute,scale,encode,{select}]")
    assert done.status == 0, done.stderr
    assert estimate("run", "roc_auc") < 0.62  # selecting on all rows gives over 0.7
    names = api.load_model("run")[-1].model_.body.get_feature_names_out(noise.columns[1:])
    assert len(names) == 10 and set(names) < set(noise)
    assert run_file(noise, *QUICK, "preprocessing.steps=[scale]").refused("impute must come first")


def test_the_methods_are_told_by_what_ran():
    Path("study.yaml").write_text(
        """
        models:
          - recommended:
              label: Pair
              features: [age, sex, st]
              levels: [[logistic_spline, {decision_tree: {augmentation: smote, grid: null}}], [average]]
        """
    )
    run_file(patients(), "--study", "study.yaml", *LIGHT)
    text = Path("run/report.html").read_text("utf-8")
    assert "with 3 predictors" in text and "No resampling" not in text
    assert "For Decision tree in Pair, training rows were resampled with SMOTE" in text
    assert "For Spline logistic regression in Pair, continuous predictors entered as restricted cubic" in text
    assert "Spline logistic regression with a ridge penalty" in text
    assert read("run/tables/folds.csv").calibration.eq("platt").all()
