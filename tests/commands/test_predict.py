from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cadrisk as api
from helpers import LIGHT, QUICK, cadrisk, graded, patients, read, run_file


def predict(trained, table, *options):
    table.to_csv("new.csv", index=False)
    done = cadrisk("predict", trained / "run", "new.csv", "-o", "risks.csv", *options)
    assert done.status == 0, done.stderr
    return read("risks.csv")


def test_any_order_extra_columns_and_missing_values(trained):
    new = patients(30, seed=5).drop(columns="cad")
    plain = predict(trained, new)
    shuffled = predict(trained, new.iloc[::-1, ::-1].assign(id=[f"{n:04d}" for n in range(30)], risk="mine"))
    assert shuffled.risk.tolist() == pytest.approx(plain.risk.tolist()[::-1], abs=1e-12)
    assert pd.read_csv("risks.csv", dtype=str).id.tolist() == [f"{n:04d}" for n in range(30)]
    assert set(shuffled.risk_input) == {"mine"}
    assert (
        plain["flags"].fillna("").tolist()
        == np.where(new.chol.isna(), "chol: missing, so imputed", "").tolist()
    )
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


def test_flags_name_what_was_imputed_and_the_terminal_names_an_empty_predictor(trained):
    patients(20, seed=5).assign(st=np.nan, pain="", chol=200).to_csv("new.csv", index=False)
    done = cadrisk("predict", trained / "run", "new.csv")
    assert "'st' has no value in any row" in done.stderr and "'pain' has no value" in done.stderr
    assert set(read("new_risks.csv")["flags"]) == {"pain: missing, so imputed; st: missing, so imputed"}


def test_a_negative_code_is_no_measurement(trained):
    out = predict(trained, patients(1).iloc[[0, 0, 0, 0]].assign(chol=200, st=[-9, -1, np.nan, -0.2]))
    assert out.risk[0] == out.risk[1] == out.risk[2] != out.risk[3]
    assert out["flags"].str.split(",").str[0].tolist() == [
        "st: never negative in training",
        "st: never negative in training",
        "st: missing",
        "st: far outside the training range",
    ]


def test_a_huge_value_is_refused_by_its_place(trained):
    patients(3).assign(st=[1, 1e300, 2]).to_csv("new.csv", index=False)
    assert cadrisk("predict", trained / "run", "new.csv").refused("new.csv, line 3, column 'st'", "too large")


def test_a_stated_mapping_settles_another_coding(trained):
    run, new = trained / "run", patients(40, seed=5)
    recoded = new.assign(smoker=new.smoker.map({"no": 1, "yes": 2}))
    recoded.to_csv("recoded.csv", index=False)
    assert cadrisk("predict", run, "recoded.csv").refused("coding_mismatch", "dataset.columns.smoker.levels=")
    with pytest.raises(api.UserError, match="another coding"):
        api.load_model(run).predict_proba(recoded)

    mapping = "dataset.columns.smoker.levels={1: no, 2: yes}"
    expected = api.predict(run, new).risk.tolist()
    assert predict(trained, recoded, mapping).risk.tolist() == pytest.approx(expected, abs=1e-12)
    from_python = api.predict(run, recoded, overrides=[mapping])
    assert from_python.risk.tolist() == expected and from_python.smoker.equals(recoded.smoker)
    assert cadrisk("predict", run, "recoded.csv", mapping.replace("yes", "yess")).refused(
        "Did you mean 'yes'"
    )


def test_the_saved_pipeline_gives_no_risk_where_predict_gives_none(trained):
    with pytest.raises(api.UserError, match="row 2: no predictor has a value"):
        api.load_model(trained / "run").predict_proba(patients(1).reindex([0, 1]))
