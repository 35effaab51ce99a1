import numpy as np
import pandas as pd
import pytest

from helpers import QUICK, cohort_of, patients, run_file

N = np.arange(200)
RANDOM = np.random.default_rng(0)


def found(cohort):
    return {(finding.code, finding.column) for finding in cohort.findings}


@pytest.mark.parametrize(
    ("name", "values", "code"),
    [
        ("PatientID", RANDOM.permutation(200) * 37, "identifier"),
        ("ref", [f"AB-{n * 7:04d}" for n in N], "identifier"),
        ("insurance", 10**8 + RANDOM.permutation(200) * 991, "identifier"),
        ("doctor_id", N % 15, "identifier"),
        ("X", N + 1, "row_number"),
        ("comment", [f"seen in clinic, case {n}" for n in N], "free_text"),
        ("cath", pd.date_range("2020-01-01", periods=200).strftime("%d/%m/%Y"), "date"),
        ("admitted", pd.date_range("2020-01-01", periods=200), "date"),
        ("visit_date", 43000 + N // 2, "date"),
        ("ward", "A", "constant"),
        ("blank", np.nan, "constant"),
        ("Hospital", ["north", "south"] * 100, "centre"),
    ],
)
def test_what_is_no_predictor(name, values, code):
    cohort = cohort_of(patients().assign(**{name: values}))
    assert (code, name) in found(cohort) and len(cohort.columns) == 6 and cohort.patients == 200


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("PT", RANDOM.integers(10, 40, 200)),
        ("platelets", RANDOM.integers(150_000, 450_000, 200)),
        ("age_days", 15_000 + RANDOM.permutation(9000)[:200]),
        ("patient_weight", RANDOM.integers(50, 120, 200)),
        ("lipid", RANDOM.normal(size=200)),
        ("stent", np.where(N % 3, "", "x")),
        ("age_band", RANDOM.choice(["<40", "40-60", ">60"], 200)),
        ("hospital", RANDOM.choice(["yes", "no"], 200)),
    ],
)
def test_what_only_looks_like_no_predictor(name, values):
    assert cohort_of(patients().assign(**{name: values})).columns[-1].name == name


def test_stray_text_never_turns_a_number_into_a_category():
    table = patients().astype({"age": object})
    table.loc[:3, "age"] = ["<40", "n/a", "forty", "5O"]
    cohort = cohort_of(table)
    np.testing.assert_array_equal(cohort.X[:5, 0], [40, np.nan, np.nan, np.nan, table.age[4]])
    assert {("limit_value", "age"), ("not_a_number", "age")} <= found(cohort)
    table.loc[:60, "age"] = "adult"
    assert run_file(table, *QUICK).refused("line 2", "dataset.columns.age.kind=number")
    assert run_file(table, *QUICK, "dataset.columns.age.kind=number").status == 0
    table["age"] = np.where(
        N % 2, patients().age.astype(str) + " years", (patients().age * 12).astype(str) + " months"
    )
    assert run_file(table, *QUICK).refused("mixes the units")


def test_a_misspelt_level_is_pointed_out():
    table = patients()
    table.loc[0, "pain"] = "typicl"
    table.loc[0, "sex"] = "M"
    assert {("rare_level", "pain"), ("levels_merged", "sex")} <= found(cohort_of(table))


def test_a_cholesterol_of_zero_is_missing_but_an_st_depression_of_zero_is_not():
    table = patients().fillna(0)
    table.loc[:40, "st"] = 0
    cohort = cohort_of(table)
    assert np.isnan(cohort.X).sum(axis=0).tolist() == [0, 0, 0, (table.chol == 0).sum(), 0, 0]
    assert not np.isnan(cohort_of(table, "dataset.columns.chol.missing=[]").X).any()
