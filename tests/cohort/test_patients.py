from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cohort.asking import advice, interpreted, questions, visits
from helpers import QUICK, cadrisk, cohort_of, estimate, patients, read, run_file

N = np.arange(200)
RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("name", "told"), [("patient_id", ()), ("MRN", ()), ("who", ("dataset.patient_id=who",))]
)
def test_a_patients_visits_stay_in_one_fold(name, told):
    table = patients().assign(**{name: N // 4 + 100})
    run_file(table, *QUICK, *told)
    assert read("run/predictions.csv").groupby(table[name]).fold.nunique().max() == 1
    assert "repeated_patients" in set(read("run/findings.csv").code)


def test_copied_rows_are_one_patient_but_three_yes_no_columns_are_not():
    assert cohort_of(pd.concat([patients(100)] * 3, ignore_index=True)).patients == 100
    flags = pd.DataFrame(RANDOM.random((400, 3)) < [0.5, 0.2, 0.03], columns=list("abc"))
    flags["cad"] = RANDOM.random(400) < 0.2 + 0.5 * flags.a
    assert cohort_of(flags).patients == 400
    assert run_file(flags, *QUICK).status == 0 and estimate("run", "roc_auc") > 0.65


def same_partition(one, other):
    return pd.factorize(np.asarray(one))[0].tolist() == pd.factorize(np.asarray(other))[0].tolist()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("form", ["{}", "K-{:07d}", "Anna {} Berg"])
def test_a_patient_number_is_found_by_its_values_in_any_order(form, seed):
    table = visits(40 + 40 * seed, seed).sample(frac=1, random_state=seed)
    cohort = interpreted(table.assign(x7=table.x7.map(form.format)))
    assert same_partition(cohort.patient, table.x7)
    assert [column.name for column in cohort.columns] == ["age", "sex", "pain", "chol", "st", "smoker"]
    assert not [finding for finding in cohort.findings if finding.severity == "error"]


def test_a_dropped_patient_number_still_links_the_rows():
    table = visits()
    assert same_partition(interpreted(table, "dataset.drop=[x7,age,sex]").patient, table.x7)


def test_a_patient_number_is_found_beside_that_of_the_admission():
    table = visits().assign(case_id=lambda t: np.arange(len(t)))
    table = pd.concat([table, table.assign(st=table.st + 0.1)])
    assert same_partition(interpreted(table).patient, table.x7)


def test_names_reach_no_file():
    table = visits(20, each=12)
    names = table.x7.map({number: f"Quill {chr(65 + k)}" for k, number in enumerate(table.x7.unique())})
    assert run_file(table.assign(x7=names), *QUICK, "analyses=[characteristics]").status == 0
    assert cadrisk("init", "cohort.csv", "--target", "cad", "-o", "run/study.yaml").status == 0
    assert read("run/patients.csv").patient.nunique() == 20
    assert not [path for path in Path("run").rglob("*.*") if b"quill" in path.read_bytes().lower()]


@pytest.mark.parametrize("told", [(), ("dataset.positive=1",)])
def test_an_outcome_value_is_rare_if_few_patients_have_it(told):
    table = visits(each=4)
    table["cad"] = table.cad.astype(str).mask(table.index < 12, "ask Mrs Quill")
    assert "Quill" not in questions(table, *told)["outcome_unclear"]


def test_one_witness_is_a_question_with_both_answers():
    table = visits()[["sex", "st", "chol", "x7", "cad"]]
    table = table.sample(frac=2, replace=True, random_state=0).assign(st=lambda t: RANDOM.random(len(t)))
    table = table.drop(columns="chol")
    message = questions(table)["patient_unclear"]
    assert "'sex'" in message
    assert same_partition(interpreted(table, advice(message, "patient_id")).patient, table.x7)
    assert not questions(table, advice(message, "confirm"))


def test_columns_that_derive_from_one_another_are_no_patient_number():
    table = patients(600)
    ward = RANDOM.integers(20, size=600)
    derived = {
        "born": 2020 - table.age,
        "age_squared": table.age**2,
        "decade": table.age // 10,
        "retired": table.age > 64,
        "unit": ward,
        "beds": RANDOM.integers(10, 60, 20)[ward],
        "teaching": ward % 2,
    }
    cohort = interpreted(table.assign(**derived))
    assert cohort.patients == 600 and len(cohort.columns) == 13
    assert not questions(table.assign(**derived))


@pytest.mark.parametrize(("name", "each"), [("patient_id", 4), ("x7", 4), ("patient_id", None)])
def test_a_patient_number_on_first_rows_only_is_asked_about(name, each):
    table = visits(each=each).rename(columns={"x7": name})
    blanked = table.assign(**{name: table[name].mask(table[name].duplicated())})
    message = questions(blanked)["patient_blank"]
    above = (advice(message, "patient_id"), "dataset.blank_id=above")
    assert same_partition(interpreted(blanked, *above).patient, table[name])
    assert not questions(blanked, *above) and not questions(blanked, "dataset.blank_id=separate")


def coarse(n, seed):
    """So few values that strangers often match, and more often than independent columns would."""
    table = patients(n, seed)[["age", "sex", "st", "chol", "cad"]]
    return table.assign(decade=table.age // 10, chol=table.chol.mask(np.arange(n) % 3 == 0))


@pytest.mark.parametrize("seed", range(3))
def test_rows_that_match_by_chance_are_different_patients(seed):
    table = coarse(3000, seed)
    assert table.drop(columns="cad").duplicated().sum() > 100
    assert interpreted(table).patients == 3000


def test_validation_keeps_strangers_who_match_and_leaves_out_training_patients(no_figures):
    training = coarse(1500, 0)
    run_file(training, *QUICK)
    strangers = coarse(1500, 1)
    assert len(strangers.merge(training)) > 30
    strangers.to_csv("other.csv", index=False)
    assert cadrisk("validate", "run", "other.csv", "-o", "external").status == 0
    assert len(read("external/predictions.csv")) == 1500
    assert cadrisk("validate", "run", "cohort.csv").refused("1,500 rows")


@pytest.mark.parametrize(
    ("name", "target", "count"), [("acath", "sigdz", 3504), ("heart_1025", "target", 302)]
)
def test_public_files_have_their_true_number_of_patients(name, target, count, reference):
    table = pd.read_csv(reference(f"wild/{name}.csv"))
    assert interpreted(table, f"dataset.target={target}").patients == count
