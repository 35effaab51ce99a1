from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cadrisk.columns.describe import as_numbers, describe
from cadrisk.config.column import ColumnConfig
from cadrisk.reading.table import from_frame
from helpers import QUICK, cadrisk, cohort_of, patients, read, run_file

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
        ("x7", 20200101 + N % 28 + 100 * (N % 12), "date"),
        ("x7", 5000 + RANDOM.permutation(600)[:200], "identifier"),
        ("x7", np.where(N < 3, 5_550_100 + N, np.nan), "constant"),
        ("x7", np.where(N < 3, [f"call his son, {n}" for n in N], ""), "free_text"),
        ("x7", np.where(N % 2, "no", ""), "constant"),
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
        ("days since index date", RANDOM.integers(1, 90, 200)),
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


@pytest.mark.parametrize("seed", range(5))
def test_the_zeros_of_a_skewed_count_stay(seed):
    random = np.random.default_rng(seed)
    episodes = np.ceil(random.lognormal(0.7, 1.5, 600)) * (random.random(600) < 0.4)
    np.testing.assert_array_equal(cohort_of(patients(600).assign(episodes=episodes)).X[:, -1], episodes)


def test_minus_one_is_missing_only_far_below_all_measurements():
    cohort = cohort_of(patients().fillna(-1).assign(change=RANDOM.integers(-1, 30, 200)))
    assert [column.name for column in cohort.columns if column.missing] == ["chol"]


@pytest.mark.parametrize(
    ("word", "shown"), [("current", "current"), ("x", "yes"), ("1", "yes"), ("是", "yes")]
)
def test_a_word_or_a_blank_is_yes_or_no(word, shown):
    cohort = cohort_of(patients().assign(smoker=np.where(N % 3, "", word)))
    assert cohort.columns[-1].level_names == ("no", shown) and cohort.columns[-1].is_yes_no
    np.testing.assert_array_equal(cohort.X[:, -1], N % 3 == 0)


def test_a_column_of_0_and_1_keeps_its_codes_unless_they_are_named():
    table = patients().assign(sex=N % 2)
    plain = cohort_of(table).columns[1]
    assert plain.describe(1) == "sex: 1" and plain.is_yes_no
    assert [plain.level_of(cell) for cell in ("no", "Yes", True, 0.0, "male")] == [0, 1, 1, 0, None]
    named = cohort_of(table, "dataset.columns.sex.levels={0: male, 1: female}").columns[1]
    assert [named.level_of(cell) for cell in ("F", "male", 1)] == [1, 0, 1]
    as_older_study_files_say = cohort_of(table, "dataset.columns.sex.levels=[no,yes]")
    assert as_older_study_files_say.columns[1].describe(1) == "sex: yes"
    np.testing.assert_array_equal(as_older_study_files_say.X[:, 1], N % 2)


def test_levels_follow_the_order_that_the_file_states():
    table = patients()
    table["pain"] = pd.Categorical(table.pain, ["typical", "unused", "atypical", "none"], ordered=True)
    table["smoker"] = pd.Categorical(table.smoker, ["yes", "no"], ordered=True)
    columns = cohort_of(table).columns
    assert columns[2].levels == ("typical", "atypical", "none") and columns[-1].levels == ("no", "yes")


def test_a_minus_among_pluses_is_a_level():
    cohort = cohort_of(patients().assign(protein=np.array(["-", "+", "++", "+++"])[N % 4]))
    assert len(cohort.columns[-1].levels) == 4 and not np.isnan(cohort.X[:, -1]).any()


def test_a_level_is_rare_by_its_patients_and_not_by_its_rows():
    table = from_frame(patients().assign(pain=lambda t: t.pain.mask(N < 8, "his own words")))

    def levels(patient):
        return describe(table, "pain", ColumnConfig(), as_numbers(table, "pain"), patient=patient)[0].levels

    assert levels(None) == ("atypical", "his own words", "none", "typical")
    assert levels(N // 4) == ("atypical", "none", "typical", "other (rare)")


def test_a_rare_level_is_named_if_it_is_a_yes_or_was_listed():
    table = patients().assign(smoker=np.where(N < 2, "Y", "N"), pain=lambda t: t.pain.mask(N < 2, "crushing"))
    columns = cohort_of(table, "dataset.columns.pain.levels=[none,atypical,typical,crushing]").columns
    assert columns[2].levels[-1] == "crushing" and columns[-1].levels == ("no", "yes")


def test_the_seen_range_is_no_patients_value():
    crp = RANDOM.lognormal(1, 1, 201).round(4)
    low, high = cohort_of(patients(201).assign(crp=crp)).columns[-1].seen
    assert low <= np.quantile(crp, 0.005) and np.quantile(crp, 0.995) <= high < 2 * crp.max()
    assert float(f"{low:.2g}") == low and float(f"{high:.2g}") == high


def test_a_blood_pressure_is_two_predictors_in_training_study_files_and_scoring():
    systolic, diastolic = RANDOM.integers(105, 190, 200), RANDOM.integers(55, 100, 200)
    table = patients().assign(bp=[f"{high}/{low}" for high, low in zip(systolic, diastolic, strict=True)])
    table.loc[:3, "bp"] = [f"{systolic[0]} / {diastolic[0]} mmHg", "", "refused", "120"]
    expected = np.column_stack([systolic, diastolic]).astype(float)
    expected[1:4] = np.nan
    np.testing.assert_array_equal(cohort_of(table).X[:, -2:], expected)
    assert cohort_of(table, "dataset.drop=[bp_diastolic]").columns[-1].title == "bp systolic (mm Hg)"
    assert len(cohort_of(table, "dataset.drop=[bp]").columns) == 6

    table.to_csv("cohort.csv", index=False)
    assert cadrisk("init", "cohort.csv", "--target", "cad").status == 0
    assert cadrisk("run", "--study", "study.yaml", *QUICK, into="run").status == 0
    halves = table.drop(columns="bp").assign(bp_systolic=expected[:, 0], bp_diastolic=expected[:, 1])
    halves.to_csv("halves.csv", index=False)
    for name in ("cohort", "halves"):
        assert cadrisk("predict", "run", f"{name}.csv").status == 0
    assert read("cohort_risks.csv").risk.tolist() == read("halves_risks.csv").risk.tolist()
    assert "bp systolic: not a number" in read("cohort_risks.csv")["flags"][3]


@pytest.mark.parametrize(
    "cells", [["10/20", "11/21", "12/19"], ["28/30", "25/30", "30/30"], ["6/6", "6/9", "20/200"]]
)
def test_other_fractions_are_no_blood_pressure(cells):
    assert cohort_of(patients().assign(score=np.array(cells)[N % 3])).columns[-1].name == "score"


def test_every_doubtful_column_is_asked_about_in_one_message():
    table = patients().assign(
        age=lambda t: t.age.astype(object).mask(N < 60, "adult"),
        chol=np.where(N % 3, "200 mg/dL", [f"{n} mmol/L" for n in N]),
        st=[f"{n + 1},250" for n in N],
        dose=np.where(N == 7, "1e300", (N % 40).astype(str)),
    )
    done = run_file(table, *QUICK)
    assert done.refused("[mixed_column]", "[mixed_units]", "[ambiguous_number]", "[huge_value]")
    assert "cohort.csv, line 9, column 'dose'" in done.stderr
    assert not Path("run/predictions.csv").exists()
