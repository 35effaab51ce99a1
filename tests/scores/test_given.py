"""Someone else's risks are scored as they are."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import brier_score_loss, roc_auc_score

import cadrisk as api
from helpers import LIGHT, QUICK, cadrisk, estimate, graded, patients, read, run_file

ALONE = ("models=[given]", *LIGHT)
BESIDE = ("models=[given,logistic]", *QUICK[1:])


def scored(n=200):
    """The published risks are 2.39 times too low."""
    table = patients(n)
    risk = expit((table.age - 57) / 14 + table.st - 1)
    return table.assign(percent=100 * risk * table.cad.sum() / risk.sum() / 2.39)


def predictors(model="logistic"):
    return Path(f"run/models/{model}.json").read_text("utf-8")


def test_a_column_of_risks_is_an_external_validation(no_figures):
    table = scored()
    done = run_file(table, "models=[given]", "models.given.risk=percent/100", "bootstrap=50")
    assert done.status == 0, done.stderr
    assert estimate("run", "observed_expected") == pytest.approx(2.39)
    assert estimate("run", "roc_auc") == pytest.approx(roc_auc_score(table.cad, table.percent))
    assert estimate("run", "brier") == pytest.approx(brier_score_loss(table.cad, table.percent / 100))
    html = Path("run/report.html").read_text("utf-8")
    assert "External validation" in html and "a risk of 0.5 or more" in html
    assert Path("run/tables/updating.csv").exists()
    for words in ("is internal", "In cross-validation", "Fold by fold", "saved model, with"):
        assert words not in html
    assert cadrisk("predict", "run", "cohort.csv", "-o", "risks.csv").refused("given", "learn")


def test_the_outcome_and_a_risk_are_enough_even_if_it_is_dropped_or_perfect():
    table = pd.DataFrame({"cad": [0, 1] * 30, "Their risk (%)": np.tile([10, 70], 30) + np.arange(60) / 7})
    settings = ("models.given.risk=Their risk (%)/100", "dataset.drop=['Their risk (%)']")
    run = api.run(
        "dataset.target=cad", *ALONE, *settings, "decision.threshold=0.15", data=table, folder="run"
    )
    np.testing.assert_allclose(run.predictions.risk, table.iloc[:, 1] / 100)
    assert estimate("run", "specificity") == pytest.approx((table.iloc[::2, 1] < 15).mean())


@pytest.mark.parametrize(
    ("settings", "is_warned"),
    [(BESIDE, True), ((*BESIDE, "decision.threshold=0.2"), False), (ALONE, False)],
)
def test_the_table_of_performance_says_when_thresholds_differ(settings, is_warned):
    done = run_file(scored(), *settings, "models.given.risk=percent/100", "models.given.label=Theirs")
    assert done.status == 0, done.stderr
    html = Path("run/report.html").read_text("utf-8")
    assert ("The threshold is fixed at 0.5 for Theirs." in html) == is_warned
    assert ("do not show which model is better" in html) == is_warned


def test_a_score_changes_nothing_for_a_learned_model_and_shares_its_folds(no_figures):
    table = scored().assign(percent=lambda rows: rows.percent / 2 + 50 * rows.cad)  # it would count as a leak
    analyses = "analyses=[comparison,sample_size,importance,stacking,cost,complete_case]"
    done = run_file(table, *BESIDE, "models.given.risk=percent/100", analyses)
    assert done.status == 0, done.stderr
    assert "percent" not in predictors() and not Path("run/models/given.json").exists()
    assert len(read("run/tables/comparison.csv")) == 2
    assert cadrisk("predict", "run", "cohort.csv", "--model", "given", "-o", "r.csv").refused(
        "given", "learn"
    )
    run_file(patients(), *QUICK, into="without")
    given, learned = (rows for _, rows in read("run/predictions.csv").groupby("model"))
    np.testing.assert_allclose(learned.risk, read("without/predictions.csv").risk)
    np.testing.assert_allclose(given.risk, table.percent / 100)
    assert given.fold.tolist() == learned.fold.tolist()


@pytest.mark.parametrize("formula", ["age/100", "1/(1+exp(3-age/20))", "0.1*(sex=='male')+st/20"])
def test_a_formula_takes_no_ordinary_predictor_away(formula):
    assert run_file(patients(), *BESIDE, f"models.given.risk={formula}").status == 0
    assert "score_column" not in set(read("run/findings.csv").code)
    assert all(f'"{name}"' in predictors() for name in ("age", "sex", "st"))


def test_rows_without_a_risk_are_left_out_for_every_model():
    table = scored().assign(other=lambda rows: rows.age / 100)
    table.loc[:6, "percent"] = np.nan
    table.loc[5:9, "other"] = np.nan
    table.to_csv("cohort.csv", index=False)
    Path("study.yaml").write_text(
        "dataset: {path: cohort.csv, target: cad}\n"
        "models: [logistic, first: {base: given, risk: percent/100}, second: {base: given, risk: other}]\n"
    )
    done = cadrisk("run", "--study", "study.yaml", *QUICK[1:], into="run")
    assert done.status == 0, done.stderr
    assert read("run/predictions.csv").groupby("model").row.min().tolist() == [10, 10, 10]
    flow = read("run/tables/patient_flow.csv").set_index("step")["count"]
    assert flow.filter(like="no risk").tolist() == [7, 3]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["models.given.risk=percent"], ["percentages", "models.given.risk=percent/100"]),
        (["models.given.risk=log(percent/100)"], ["log-odds"]),
        (["models.given.risk=chol"], ["Points need"]),
        (["models.given.risk=prcent/100"], ["'percent'"]),
        (["models.given.risk=cad"], ["outcome"]),
        (["models.given.risk=pain"], ["categories"]),
        (["models.given.risk=percent/"], ["cannot use"]),
        (["models.given.risk=percent/0"], ["no risk in 200 rows"]),
        ([], ["models.given.risk=COLUMN"]),
        (["models=[given,logistic,best]", "models.given.risk=st/9", "models.best.among=[given]"], ["chosen"]),
    ],
)
def test_what_is_no_risk_is_refused(settings, words):
    assert run_file(scored(), *ALONE, *settings).refused(*words)


def test_one_risk_cannot_predict_grades():
    assert run_file(graded(), *ALONE, "models.given.risk=age/100", "dataset.grades=[0,1,2]").refused("grades")


def test_follow_up_matches_r(reference):
    path = reference("follow-up/gbsg_risks.csv")
    settings = ("dataset.time=ryear", "dataset.horizon=4.99", "models.given.risk=pred")
    assert run_file(path, *ALONE, *settings, target="rfs").status == 0
    frozen = {"roc_auc": 0.6774637, "brier": 0.2247775, "c_index": 0.6353713, "observed_expected": 1.0173902}
    assert {metric: estimate("run", metric) for metric in frozen} == pytest.approx(frozen, abs=1e-6)
    assert "identical_rows" not in set(read("run/findings.csv").code)


def test_a_score_stands_beside_a_follow_up_model():
    random = np.random.default_rng(0)
    table = patients(300)[["age", "sex"]]
    rate = np.exp((table.age - 57) / 20) / 8
    event = random.exponential(1 / rate)
    table = table.assign(years=event.clip(max=6), cad=(event < 6).astype(int), risk=1 - np.exp(-5 * rate))
    settings = ("dataset.time=years", "dataset.horizon=5", "models.given.risk=risk")
    done = run_file(table, "models=[given,cox]", *LIGHT, *settings)
    assert done.status == 0, done.stderr
    assert estimate("run", "observed_expected", "given") == pytest.approx(
        (event <= 5).sum() / table.risk.sum()
    )


def test_a_sweep_of_formulas_is_paired(no_figures):
    scored().to_csv("cohort.csv", index=False)
    settings = ("dataset.path=cohort.csv", "dataset.target=cad", "models.given.risk=percent/100,percent/50")
    done = cadrisk("run", "-m", *ALONE, *settings, "hydra.sweep.dir=sweep")
    assert done.status == 0, done.stderr
    paired = read("sweep/tables/paired_differences.csv").set_index("metric")
    assert paired.estimate["roc_auc"] == 0 and paired.verdict["brier"] == "better"


@pytest.mark.parametrize(
    ("formula", "reason"),
    [
        ("min(age, weight)/1000", "it lacks weight."),
        ("exp(log(age - 45) - 9)", "its formula gives no number."),
    ],
)
def test_rows_without_a_risk_are_told_their_cause(formula, reason):
    table = patients().assign(weight=np.r_[[np.nan] * 3, np.linspace(50, 110, 197)])
    done = run_file(table, *ALONE, f"models.given.risk='{formula}'")
    assert done.status == 0 and reason in done.stderr, done.stderr
