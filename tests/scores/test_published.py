"""The published scores, against the values in the tests and tables of pretestcad for R."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from cadrisk.scores.published import RISK_FACTORS, SCORES
from helpers import LIGHT, QUICK, cadrisk, patients, read, run_file

MAPPED = (
    "dataset.pretest.age=age",
    "dataset.pretest.male={sex: male}",
    "dataset.pretest.typical={pain: typical}",
    "dataset.pretest.atypical={pain: atypical}",
)


def risk(score, age, has="", factors=0, **numbers):
    """`has` names the inputs that are present, and `factors` counts risk factors of any kind."""
    names = ("male", "typical", "atypical", "non_anginal", "dyspnoea", *RISK_FACTORS)
    present = (*has.split(), *RISK_FACTORS[:factors])
    inputs = {name: name in present for name in names} | {"age": age} | numbers
    return SCORES[score].risk({name: np.array([value], float) for name, value in inputs.items()})[0]


@pytest.mark.parametrize(
    ("score", "age", "has", "factors", "expected"),
    [
        ("diamond_forrester", 30, "male typical", 0, 0.5199893),
        ("diamond_forrester", 49, "atypical", 0, 0.1455423),
        ("diamond_forrester", 90, "male", 0, 0.6387632),
        ("cad_consortium_basic", 70, "male typical", 0, 0.69550849),
        ("cad_consortium_basic", 89, "atypical", 0, 0.34253898),
        ("cad_consortium_basic", 59, "", 0, 0.03916572),
        ("cad_consortium_clinical", 45, "typical diabetes", 0, 0.089073528),
        ("cad_consortium_clinical", 50, "male atypical diabetes", 0, 0.161650294),
        ("cad_consortium_clinical", 60, "male typical hypertension", 0, 0.462321565),
        ("cad_consortium_clinical", 65, "atypical dyslipidaemia", 0, 0.079146529),
        ("cad_consortium_clinical", 70, "male smoking", 0, 0.196865728),
        ("rf_cl", 30, "non_anginal", 0, 0.00172552),
        ("rf_cl", 39, "male", 3, 0.02816516),
        ("rf_cl", 30, "male atypical", 4, 0.06264959),
        ("rf_cl", 39, "typical", 1, 0.02794158),
        ("rf_cl", 39, "male typical", 5, 0.23914),
        ("rf_cl", 40, "non_anginal dyspnoea", 2, 0.01462918),
        ("rf_cl", 49, "male atypical dyspnoea", 5, 0.1360374),
    ],
)
def test_formulas(score, age, has, factors, expected):
    assert risk(score, age, has, factors) == pytest.approx(expected, rel=1e-5)


def test_cacs_cl():
    cases = [(30, 0, 0), (39, 1, 10), (30, 2, 100), (39, 3, 400), (30, 4, 1000), (39, 5, 9)]
    ours = [risk("cacs_cl", age, factors=factors, calcium=calcium) for age, factors, calcium in cases]
    assert ours == pytest.approx(
        [0.001648728, 0.02671354, 0.1175533, 0.2377107, 0.4153192, 0.01713664], rel=1e-5
    )


@pytest.mark.parametrize(
    ("symptom", "percentages"),
    [
        ("typical", [3, 5, 22, 10, 32, 13, 44, 16, 52, 27]),
        ("atypical dyspnoea", [4, 3, 10, 6, 17, 6, 26, 11, 34, 19]),
        ("non_anginal dyspnoea", [1, 1, 3, 2, 11, 3, 22, 6, 24, 10]),
        ("dyspnoea", [0, 3, 12, 3, 20, 9, 27, 14, 32, 12]),
    ],
)
def test_esc_2019(symptom, percentages):
    """A man at the start of each decade, and a woman at its end."""
    people = [(decade + years, sex) for decade in range(30, 80, 10) for years, sex in [(0, "male"), (9, "")]]
    assert [100 * risk("esc_2019", age, f"{sex} {symptom}") for age, sex in people] == pytest.approx(
        percentages
    )


def test_esc_2024():
    """As the guideline prints it: a row for each decade, by symptoms, sex and risk factors."""
    table = {
        30: [0, 1, 2, 1, 2, 5, 0, 1, 3, 2, 4, 8, 2, 5, 10, 9, 14, 22],
        49: [1, 1, 3, 2, 4, 8, 1, 2, 5, 3, 6, 12, 4, 7, 12, 14, 20, 27],
        50: [1, 2, 5, 4, 7, 12, 2, 3, 7, 6, 11, 17, 6, 10, 15, 21, 27, 33],
        69.5: [2, 4, 7, 8, 12, 17, 3, 6, 11, 12, 17, 25, 10, 14, 19, 32, 35, 39],
        80: [4, 7, 11, 15, 19, 24, 6, 10, 16, 22, 27, 34, 16, 19, 23, 44, 44, 45],
    }
    columns = list(product(["non_anginal", "dyspnoea", "typical"], ["", "male"], [1, 2, 5]))
    for age, row in table.items():
        ours = [100 * risk("esc_2024", age, f"{symptom} {sex}", factors) for symptom, sex, factors in columns]
        assert ours == pytest.approx(row)


@pytest.mark.parametrize("score", SCORES)
def test_a_missing_input_gives_no_risk_if_it_matters(score):
    for name in SCORES[score].needs:
        assert np.isnan(risk(score, **{"age": 55, "calcium": 5, name: np.nan})), name
    assert np.isnan(risk(score, 55, calcium=5, dyspnoea=np.nan)) == ("dyspnoea" in SCORES[score].may_use)
    assert risk(score, 55, "typical", calcium=5, dyspnoea=np.nan) == risk(score, 55, "typical", calcium=5)


def test_a_published_score_is_a_model_and_its_mapping_is_reported():
    table = patients()
    table.loc[0, "age"] = 25
    table.loc[1, "pain"] = "typcal"
    absent = "dataset.pretest.assume_absent=[diabetes,hypertension,dyslipidaemia,family_history]"
    smoking = "dataset.pretest.smoking={smoker: yes}"
    settings = (
        "models=[logistic,esc_2024,esc_2019]",
        *QUICK[1:],
        *MAPPED,
        absent,
        smoking,
        "dataset.drop=[sex]",
    )
    done = run_file(table, *settings)
    assert done.status == 0, done.stderr
    ours = read("run/predictions.csv").query("model == 'esc_2019'").risk
    rest = table.drop(index=1).itertuples()
    assert ours.tolist() == [risk("esc_2019", max(one.age, 30), f"{one.sex} {one.pain}") for one in rest]
    assert {"age_outside_score", "input_assumed", "risk_missing"} <= set(read("run/findings.csv").code)
    assert "typical is pain = typical" in Path("run/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["models=[esc_2019]"], ["dataset.pretest", "cadrisk init"]),
        (["models=[rf_cl]", *MAPPED], ["family_history", "assume_absent"]),
        (["models=[esc_2019]", *MAPPED, "dataset.pretest.typical={pain: typicl}"], ["never 'typicl'"]),
        (["models=[esc_2019]", *MAPPED, "dataset.pretest.age=chol"], ["in years"]),
        (["models=[esc_2019]", *MAPPED, "dataset.pretest.age=sex"], ["category"]),
    ],
)
def test_a_wrong_mapping_is_refused(settings, words):
    assert run_file(patients(), *LIGHT, *settings).refused(*words)


def test_validate_puts_scores_beside_the_saved_model(trained, no_figures):
    other = patients(seed=5).assign(theirs=lambda rows: rows.st / 10)
    other.to_csv("other.csv", index=False)
    scores = ("models=[esc_2019,given]", "models.given.risk=theirs", *MAPPED)
    done = cadrisk("validate", trained / "run", "other.csv", *scores, "-o", "there")
    assert done.status == 0, done.stderr
    predictions = read("there/predictions.csv")
    assert predictions.model.unique().tolist() == ["logistic", "esc_2019", "given"]
    np.testing.assert_allclose(predictions.query("model == 'given'").risk, other.theirs)
    assert len(read("there/tables/clinical_scores.csv")) == 4
    assert cadrisk("validate", trained / "run", "other.csv", "models=[svm]").refused("--model")


def drafted(table):
    table.to_csv("cohort.csv", index=False)
    done = cadrisk("init", "cohort.csv", "--target", "cad", "-o", "study.yaml")
    assert done.status == 0, done.stderr
    text = Path("study.yaml").read_text("utf-8")
    return yaml.safe_load(text)["dataset"].get("pretest"), text


def test_init_drafts_a_mapping_that_runs():
    random = np.random.default_rng(1)
    flags = pd.DataFrame(random.integers(0, 2, (200, 4)), columns=["DM", "HTN", "Family diabetes", "dyspnea"])
    mapping, _ = drafted(patients().join(flags))
    assert mapping["male"] == {"sex": ["male"]} and mapping["typical"] == {"pain": ["typical"]}
    assert mapping["diabetes"] == {"DM": ["1"]} and mapping["smoking"] == {"smoker": ["yes"]}
    assert cadrisk("run", "--study", "study.yaml", "models=[esc_2019]", *LIGHT, into="run").status == 0


def test_init_leaves_codes_to_the_user():
    mapping, text = drafted(patients().assign(sex=lambda rows: 1 + (rows.sex == "male")))
    assert mapping is None and "# pretest:" in text and "which level means male?" in text
