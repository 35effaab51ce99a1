from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import cadrisk as api
from cadrisk.engine.pool import Pool
from helpers import cadrisk, estimate, patients, read


def test_external_validation_leaves_out_training_patients_and_finds_the_shift(trained):
    new = patients(600, seed=9, intercept=-1.0)
    both = pd.concat([patients().head(25), new]).assign(cad=lambda t: t.cad.map({0: "no", 1: "yes"}))
    both.iloc[:, ::-1].to_csv("other.csv", sep=";", decimal=",", index=False)
    done = cadrisk("validate", trained / "run", "other.csv", "-o", "external")
    assert done.status == 0 and "Left out 25 rows" in done.stderr, done.stderr
    assert read("external/predictions.csv").row.tolist() == list(range(25, 625))
    assert estimate("external", "roc_auc") == pytest.approx(
        roc_auc_score(new.cad, api.predict(trained / "run", new).risk)
    )
    updating = read("external/tables/updating.csv").set_index("update")
    assert updating.intercept["Intercept"] == pytest.approx(-1, abs=0.4)
    assert updating.brier["Intercept"] < updating.brier["None"]
    assert {"calibration.png", "decision_curve.png", "roc.png"} <= {
        p.name for p in Path("external/figures").iterdir()
    }
    assert not [path for path in (trained / "run/models").iterdir() if b"fingerprint" in path.read_bytes()]


def test_external_validation_notices_another_unit(trained, no_figures):
    external = api.validate(trained / "run", patients(seed=9).assign(chol=lambda t: t.chol / 38.67))
    assert external.findings.query("code == 'far_outside'").column.tolist() == ["chol"]


def test_a_model_is_not_validated_on_its_own_training_data(trained):
    assert cadrisk("validate", trained / "run", trained / "cohort.csv").refused("200 rows", "training data")


def test_another_coding_is_refused_until_it_is_stated_and_empty_predictors_are_named(trained, no_figures):
    new = patients(seed=9).assign(age=np.nan, chol=np.nan)
    new.assign(sex=new.sex.map({"male": 1, "female": 2})).to_csv("other.csv", index=False)
    command = ("validate", trained / "run", "other.csv", "-o", "external")
    assert cadrisk(*command).refused("coding_mismatch", "column 'sex'")
    done = cadrisk(*command, "dataset.columns.sex.levels={1: male, 2: female}")
    assert done.status == 0 and "'age' has no value in any row" in done.stderr, done.stderr
    assert read("external/findings.csv").query("code == 'empty_predictor'").column.tolist() == ["age", "chol"]
    np.testing.assert_allclose(read("external/predictions.csv").risk, api.predict(trained / "run", new).risk)


def test_workers_change_no_result_of_a_validation(trained, monkeypatch):
    monkeypatch.setattr("cadrisk.commands.validate._FEWEST_FOR_WORKERS", 0)
    called = []
    call = Pool.call
    monkeypatch.setattr(Pool, "call", lambda *arguments: called.append(1) or call(*arguments))

    def results(workers):
        folder = api.validate(trained / "run", patients(seed=9), f"engine.workers={workers}").folder
        return {file.name: file.read_bytes() for file in [folder / "metrics.csv", *folder.glob("tables/*")]}

    alone = results(1)
    assert not called
    assert results(2) == alone and called
