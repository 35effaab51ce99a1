"""What a release stored must open in every later one. The fixtures are never regenerated."""

import numpy as np
import pytest

from cadrisk import UCI_TABLE, Run
from helpers import ROOT, cadrisk, read

STORED = ROOT / "tests/fixtures/format_1"


@pytest.mark.parametrize("model", ["recommended", "xgboost", "random_forest"])
def test_predict_gives_the_risks_it_gave_then(model):
    done = cadrisk("predict", STORED / "run", UCI_TABLE, "--model", model, "--explain", "-o", "risks.csv")
    assert done.status == 0, done.stderr
    np.testing.assert_allclose(read("risks.csv").risk[::40], read(STORED / "risks.csv")[model], atol=1e-6)


def test_compare_pairs_it_with_a_new_run(monkeypatch):
    monkeypatch.setattr("cadrisk.report.page.render", lambda exhibit: (b"", b"", 1))
    assert Run.open(STORED / "run").manifest["format_version"] == 1
    cadrisk("run", "dataset=cleveland", "models=[logistic]", "analyses=[]", "validation=holdout", into="new")
    assert cadrisk("compare", STORED / "run", "new", "-o", "both").status == 0
    assert read("both/metrics.csv").model.nunique() == 4
    assert len(read("both/tables/paired_differences.csv")) == 2


def test_validate_knows_its_patients():
    done = cadrisk("validate", STORED / "run", UCI_TABLE, "-o", "external")
    assert done.status == 0 and "Left out 303 rows" in done.stderr, done.stderr
