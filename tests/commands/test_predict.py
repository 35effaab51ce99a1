import io
import json
import shutil
import zipfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import Pipeline
from sklearn.inspection import permutation_importance
from sklearn.model_selection import cross_val_score

import cadrisk as api
from cadrisk.config.catalogue import Catalogue
from helpers import LIGHT, QUICK, cadrisk, develop, graded, patients, read, run_file, small

FAMILIES = sorted(Catalogue().files("models").keys() - {"best", "average", "mlp_5_6"})


def predict(trained, table, *options):
    table.to_csv("new.csv", index=False)
    done = cadrisk("predict", trained / "run", "new.csv", "-o", "risks.csv", *options)
    assert done.status == 0, done.stderr
    return read("risks.csv")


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


def test_any_order_extra_columns_and_missing_values(trained):
    new = patients(30, seed=5).drop(columns="cad")
    plain = predict(trained, new)
    shuffled = predict(trained, new.iloc[::-1, ::-1].assign(id=[f"{n:04d}" for n in range(30)], risk="mine"))
    assert shuffled.risk.tolist() == pytest.approx(plain.risk.tolist()[::-1], abs=1e-12)
    assert pd.read_csv("risks.csv", dtype=str).id.tolist() == [f"{n:04d}" for n in range(30)]
    assert set(shuffled.risk_input) == {"mine"} and plain["flags"].isna().all()
    assert predict(trained, new.iloc[[3]]).risk[0] == pytest.approx(plain.risk[3])
    assert predict(trained, new.assign(st=np.nan, pain="")).risk.between(0, 1).all()


def test_each_row_is_flagged_for_its_own_trouble(trained):
    new = patients(5, seed=5).assign(id=range(5)).astype(object)
    new.loc[0, "pain"], new.loc[1, "chol"], new.loc[2, "age"] = "crushing", 5.2, "old"
    new.iloc[3, :-1] = np.nan
    out = predict(trained, new)
    assert out["flags"].str.split(",").str[0].fillna("").tolist() == [
        "pain: unseen level",
        "chol: far outside the training range",
        "age: not a number",
        "no predictor has a value",
        "",
    ]
    assert out.risk.isna().tolist() == [False, False, False, True, False]


def test_reasons_are_in_the_users_words(trained):
    old_man = patients(1).assign(age=79, sex="male", pain="none", st=1.2, chol=240)
    out = predict(trained, old_man, "--explain")
    assert out.reason_1[0].startswith("age 79 (raises log-odds by")
    assert any(out[f"reason_{n}"][0].startswith("sex: male (raises") for n in (2, 3))


def test_grades_get_a_probability_each():
    words = graded().assign(cad=lambda t: t.cad.map({0: "none", 1: "mild", 2: "severe"}))
    assert run_file(words, *QUICK).refused("dataset.grades")
    assert (
        run_file(words, *LIGHT, "models=[ordinal_logistic]", "dataset.grades=[none,mild,severe]").status == 0
    )
    for table in (predict(Path(), words, "--explain"), read("run/predictions.csv")):
        np.testing.assert_allclose(table.filter(like="p_grade_").sum(axis=1), 1)
        np.testing.assert_allclose(table.risk, 1 - table.p_grade_0)
    assert table.p_grade_2[graded().cad == 2].mean() > table.p_grade_2[graded().cad == 0].mean()


def test_mistakes(trained):
    run = trained / "run"
    patients().drop(columns="chol").to_csv("short.csv", index=False)
    before = Path("short.csv").read_bytes()
    Path("link.csv").hardlink_to("short.csv")
    assert cadrisk("predict", run, "short.csv").refused("no column 'chol'")
    assert cadrisk("predict", run, "short.csv", "-o", "link.csv").refused("input")
    assert cadrisk("predict", run, "short.csv", "--model", "logistc").refused("'logistic'")
    assert cadrisk("predict", run, "absent.csv").refused("absent.csv")
    assert Path("short.csv").read_bytes() == before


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
