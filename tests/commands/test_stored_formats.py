"""What a release stored must open in every later one. The fixtures are never written again."""

import shutil

import numpy as np
import pytest
from sklearn.base import clone

import cadrisk as api
from cadrisk import UCI_TABLE, Run
from helpers import ROOT, cadrisk, read

FIXTURES = ROOT / "tests/fixtures"
STORED = FIXTURES / "format_1"
ARCHIVES = sorted(FIXTURES.glob("format_*/*.zip"))


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_every_stored_model_gives_the_risks_it_gave_then(archive):
    shutil.unpack_archive(archive)
    new, then = read("new.csv"), read("risks.csv")
    assert list(then.model.unique()) == Run.open("run").manifest["saved_models"]
    for model, expected in then.groupby("model"):
        expected = expected.drop(columns=["model", "row"])
        now = api.predict("run", new, model)[expected.columns]
        np.testing.assert_allclose(now.astype(float), expected, rtol=0, atol=1e-9, err_msg=model)


@pytest.mark.parametrize("model", ["logistic_spline", "recommended"])
def test_a_stored_model_can_be_refitted(model):
    shutil.unpack_archive(STORED / "steps.zip")
    new = read("new.csv")
    refitted = clone(api.load_model("run", model)).fit(new, new.cad)
    assert np.corrcoef(refitted.predict_proba(new)[:, 1], new.cad)[0, 1] > 0.3


@pytest.mark.parametrize("model", ["recommended", "xgboost", "random_forest"])
def test_predict_gives_the_risks_it_gave_then(model):
    done = cadrisk("predict", STORED / "run", UCI_TABLE, "--model", model, "--explain", "-o", "risks.csv")
    assert done.status == 0, done.stderr
    np.testing.assert_allclose(read("risks.csv").risk[::40], read(STORED / "risks.csv")[model], atol=1e-6)


def test_compare_pairs_it_with_a_new_run(no_figures):
    assert Run.open(STORED / "run").manifest["format_version"] == 1
    cadrisk("run", "dataset=cleveland", "models=[logistic]", "analyses=[]", "validation=holdout", into="new")
    assert cadrisk("compare", STORED / "run", "new", "-o", "both").status == 0
    assert read("both/metrics.csv").model.nunique() == 4
    assert len(read("both/tables/paired_differences.csv")) == 2


def test_validate_knows_its_patients():
    done = cadrisk("validate", STORED / "run", UCI_TABLE, "-o", "external")
    assert done.status == 0 and "Left out 303 rows" in done.stderr, done.stderr
