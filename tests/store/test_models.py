import io
import json
import shutil
import zipfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from imblearn.pipeline import Pipeline
from sklearn.inspection import permutation_importance
from sklearn.model_selection import cross_val_score

import cadrisk as api
from cadrisk.config.catalogue import Catalogue
from helpers import LIGHT, cadrisk, develop, patients, small

FAMILIES = sorted(Catalogue().files("models").keys() - {"best", "average", "mlp_5_6"})


@pytest.mark.parametrize("model", FAMILIES)
def test_every_family_is_saved_whole_without_pickle_or_patients(model):
    if model == "funnel_mlp" and not find_spec("torch"):
        pytest.skip("needs the torch extra")
    table, overrides = (
        patients(120),
        (*small(model), "augmentation=smote", "validation=holdout", "validation.inner=2"),
    )
    run = api.run("dataset.target=cad", *overrides, *LIGHT, data=table)
    developed = develop(table, *overrides)
    final = developed.final_model(model)
    np.testing.assert_array_equal(api.predict(run, table).risk, final.risks(developed.cohort.X)[:, 0])

    by_nature = model in ("svm", "svr", "knn", "stack_three_levels")
    assert (
        json.loads((run.folder / f"models/{model}.json").read_text("utf-8"))["keeps_patient_rows"]
        == by_nature
    )
    assert ("hold patients&#39; rows" in run.report.read_text("utf-8")) == by_nature
    with zipfile.ZipFile(run.folder / f"models/{model}.skops") as archive:
        arrays = [
            np.load(io.BytesIO(archive.read(n)), allow_pickle=False)
            for n in archive.namelist()
            if n.endswith(".npy")
        ]
        assert b"NearestNeighbors" not in archive.read("schema.json")
    assert (
        by_nature
        or "mlp" in model
        or not [a for a in arrays if a.ndim == 2 and len(a) > 40 and a.shape[1] >= 6]
    )


@pytest.mark.parametrize(
    "damage", ["cut", "missing", "schema", "risks", "foreign type", "manifest", "later format"]
)
def test_a_damaged_model_is_refused(damage, trained):
    import hashlib

    import skops.io

    shutil.copytree(trained / "run", "run")
    model, schema_path = Path("run/models/logistic.skops"), Path("run/models/logistic.json")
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
        model.write_bytes(skops.io.dumps(Pipeline([("read", json.JSONDecoder), ("risk", None)])))
        schema["sha256"] = hashlib.sha256(model.read_bytes()).hexdigest()
    else:
        Path("run/manifest.json").write_text("{" if damage == "manifest" else '{"format_version": 99}')
    schema_path.write_text(json.dumps(schema))
    words = {"foreign type": "Untrusted", "later format": "Upgrade"}.get(damage, "damaged")
    assert cadrisk("predict", "run", trained / "cohort.csv").refused(words)


def test_the_saved_model_works_in_ordinary_scikit_learn_code(trained):
    model, table = api.load_model(trained / "run"), patients(seed=3)
    X, y = table.drop(columns="cad"), table.cad
    assert isinstance(model, Pipeline)
    scored = api.predict(trained / "run", X.set_index(X.index + 100))
    assert scored.index[0] == 100 and "risk" not in X
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], scored.risk)
    np.testing.assert_array_equal(model.predict(X), scored.risk >= model[-1].decision_.threshold)
    assert cross_val_score(model, X, y, cv=3, scoring="roc_auc").mean() > 0.7
    importance = permutation_importance(
        model, X, y, scoring="roc_auc", n_repeats=2, random_state=0
    ).importances_mean
    assert importance[0] > importance[5]
