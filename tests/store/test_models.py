import hashlib
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from imblearn.pipeline import Pipeline
from sklearn.base import clone
from sklearn.inspection import permutation_importance
from sklearn.model_selection import cross_val_score

import cadrisk as api
from cadrisk.store.archive import pack
from helpers import ROOT, cadrisk, patients


@pytest.mark.parametrize("stored", ["families", "steps", "grades"])
def test_a_shipped_family_is_stored_as_data_that_names_no_class(stored):
    shutil.unpack_archive(ROOT / f"tests/fixtures/format_2/{stored}.zip")
    archives = list(Path("run/models").glob("*.zip"))
    assert len(archives) >= 4
    for path in archives:
        with zipfile.ZipFile(path) as archive:
            assert {Path(name).suffix for name in archive.namelist()} <= {".json", ".npy", ".bin"}
            model = dict(json.loads(archive.read("index.json"))["mapping"])["model"]
        assert "sklearn" not in json.dumps(model) and "cadrisk" not in json.dumps(model)


@pytest.mark.parametrize(
    "damage", ["cut", "missing", "schema", "risks", "foreign type", "manifest", "later format"]
)
def test_a_damaged_model_is_refused(damage, trained):
    shutil.copytree(trained / "run", "run")
    model = Path("run/models/logistic.zip")
    schema_path = Path("run/models/logistic.json")
    schema = json.loads(schema_path.read_text("utf-8"))
    if damage == "cut":
        model.write_bytes(model.read_bytes()[:-50])
    elif damage == "missing":
        model.unlink()
    elif damage == "schema":
        schema["columns"][1]["levels"].reverse()
    elif damage == "risks":
        schema["check"]["risks"][0][0] += 0.001
    elif damage == "foreign type":
        model.write_bytes(pack({"model": json.JSONDecoder}))
        schema["sha256"] = hashlib.sha256(model.read_bytes()).hexdigest()
    else:
        Path("run/manifest.json").write_text("{" if damage == "manifest" else '{"format_version": 99}')
    schema_path.write_text(json.dumps(schema))
    words = {"foreign type": "untrusted", "later format": "Upgrade"}.get(damage, "damaged")
    assert cadrisk("predict", "run", trained / "cohort.csv").refused(words)


def test_the_saved_model_works_in_ordinary_scikit_learn_code(trained):
    model = api.load_model(trained / "run")
    table = patients(seed=3)
    X = table.drop(columns="cad")
    assert isinstance(model, Pipeline)
    assert list(model[:-1].get_feature_names_out()) == list(X)
    scored = api.predict(trained / "run", X.set_index(X.index + 100))
    assert scored.index[0] == 100 and "risk" not in X
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], scored.risk)
    np.testing.assert_array_equal(model.predict(X), scored.risk >= model[-1].decision_.threshold)
    assert cross_val_score(model, X, table.cad, cv=3, scoring="roc_auc").mean() > 0.7
    importance = permutation_importance(model, X, table.cad, scoring="roc_auc", n_repeats=2, random_state=0)
    assert importance.importances_mean[0] > importance.importances_mean[5]


def test_a_clone_fitted_to_the_same_rows_is_the_same_model(trained):
    model = api.load_model(trained / "run")
    table = patients()
    again = clone(model).fit(table, table.cad)
    np.testing.assert_allclose(again.predict_proba(table), model.predict_proba(table))
    assert again[-1].decision_.threshold == pytest.approx(model[-1].decision_.threshold)
