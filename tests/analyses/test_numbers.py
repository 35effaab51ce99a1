"""A number of each analysis against a calculation that shares nothing with it."""

import shutil

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from dcurves import dca
from scipy import stats
from scipy.special import expit, logit
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    StratifiedKFold,
    StratifiedShuffleSplit,
    cross_val_predict,
    cross_val_score,
)

from cadrisk.config.catalogue import Catalogue
from cadrisk.report import figures
from helpers import LIGHT, cadrisk, read

STUDY = """
models:
  - logistic: {grid: null, params: {tol: 1.0e-10}}
  - weaker: {base: logistic, label: Weaker, grid: null, features: [sex, noise]}
  - pair:
      base: recommended
      label: Pair
      levels:
        - - strong: {base: logistic, label: Strong, grid: null, params: {tol: 1.0e-10}}
          - faint: {base: logistic, label: Faint, grid: null, features: [noise]}
        - [average]
preprocessing: {scale: none, outliers: keep, indicators: false}
decision: {threshold: 0.5}
dataset: {path: cohort.csv, target: cad, columns: {x: {modifiable: true}}}
"""
OPTIONS = (
    *("analyses.instability.refits=30", "analyses.lime.seeds=2", "analyses.lime.top=2"),
    *("analyses.pareto.generations=3", "analyses.split_lottery.splits=3", "analyses.noise.levels=[0.5]"),
    "analyses.importance.shuffles=20",
    "analyses.added_value.markers=[sex]",
    "analyses.added_value.threshold=0.3",
)
ELSEWHERE = {
    "equation": "test_printed_equation.py",
    "selection": "test_short_models.py",
    "points": "test_short_models.py",
    "centres": "test_report.py",
    "clinical_scores": "test_report.py",
    "severity": "test_report.py",
    "leakage_audit": "test_report.py",
    "over_time": "follow_up/test_use.py",
    "hazard_ratios": "test_against_r.py",
    "case_mix": "below, in a validation",
    "complete_case": "below, with gaps",
}
FOLDS = StratifiedKFold(5, shuffle=True, random_state=42)


def cohort():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"x": random.normal(size=400), "sex": random.integers(0, 2, 400), "noise": random.normal(size=400)}
    )
    return table.assign(cad=(random.random(400) < expit(1.5 * table.x + 0.8 * table.sex - 0.5)).astype(int))


TABLE = cohort()
X = TABLE.drop(columns="cad").to_numpy()
Y = TABLE.cad.to_numpy()
LEARNER = LogisticRegression(tol=1e-10)
RISK = cross_val_predict(LEARNER, X, Y, cv=FOLDS, method="predict_proba")[:, 1]


def fold_models():
    return [
        (LogisticRegression(tol=1e-10).fit(X[train], Y[train]), train, test)
        for train, test in FOLDS.split(X, Y)
    ]


def held_out_risk(changed):
    risk = np.empty(len(Y))
    for model, _, test in fold_models():
        risk[test] = model.predict_proba(changed[test])[:, 1]
    return risk


def mean_auc(risk, within=None):
    """Over the folds, as the report scores it."""
    tests = [test if within is None else test[within[test]] for _, test in FOLDS.split(X, Y)]
    return np.mean([sk.roc_auc_score(Y[test], risk[test]) for test in tests])


def run(folder, table, *overrides):
    table.to_csv(folder / "cohort.csv", index=False)
    (folder / "study.yaml").write_text(STUDY)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(figures, "render", lambda exhibit: figures.Drawing(b"", b"", 1))
        done = cadrisk("run", "--study", folder / "study.yaml", *LIGHT, *overrides, into=folder / "run")
    assert done.status == 0, done.stderr
    return lambda name: read(folder / "run/tables" / f"{name}.csv")


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    analyses = [name for name in Catalogue().files("analyses") if name not in ELSEWHERE]
    return run(tmp_path_factory.mktemp("numbers"), TABLE, f"analyses=[{','.join(analyses)}]", *OPTIONS)


def test_every_analysis_has_a_test():
    tested = {name.removeprefix("test_") for name in globals()}
    assert Catalogue().files("analyses").keys() <= tested | ELSEWHERE.keys()


def test_characteristics(table):
    row = table("characteristics").set_index("Characteristic").iloc[:, 2]
    assert float(row["x"].split()[0]) == pytest.approx(TABLE.x[Y == 1].median(), abs=0.001)
    assert int(row["sex: 1"].split()[0]) == TABLE.sex[Y == 1].sum()


def test_describe(table):
    assert table("shapes")["skew"][0] == pytest.approx(stats.skew(TABLE.x, bias=False))
    assert table("correlations").Outcome[0] == pytest.approx(stats.pearsonr(TABLE.x, Y).statistic)
    assert table("distributions").groupby("predictor").rows.sum().tolist() == [400, 400]


def test_discrimination(table):
    roc = table("roc").query("model == 'Logistic regression'")
    assert np.trapezoid(roc.sensitivity, roc.false_positive_rate) == pytest.approx(
        sk.roc_auc_score(Y, RISK), abs=0.002
    )
    assert (
        table("confusion_matrix").iloc[:, 1:].to_numpy().tolist()
        == sk.confusion_matrix(Y, RISK >= 0.5).tolist()
    )


def test_calibration(table):
    strata = pd.DataFrame({"risk": RISK, "y": Y}).groupby(np.digitize(RISK, [0.15, 0.5, 0.85])).mean()
    np.testing.assert_allclose(table("risk_strata")[["mean_risk", "observed"]], strata, atol=1e-6)


def test_decision_curve(table):
    theirs = dca(pd.DataFrame({"y": Y, "p": RISK}), "y", ["p"], [0.3]).net_benefit
    ours = table("decision_curve").query("threshold == 0.3").set_index("strategy").net_benefit
    np.testing.assert_allclose(ours[["Logistic regression", "Treat all", "Treat none"]], theirs)


def test_comparison(table):
    both = [cross_val_score(LEARNER, columns, Y, cv=FOLDS, scoring="roc_auc") for columns in (X, X[:, 1:])]
    row = table("comparison").iloc[0]
    assert row.estimate == pytest.approx((both[0] - both[1]).mean(), abs=1e-3)
    assert (row.against, row.verdict) == ("Weaker", "better")


def test_added_value(table):
    without = cross_val_predict(LEARNER, X[:, [0, 2]], Y, cv=FOLDS, method="predict_proba")[:, 1]
    benefits = dca(pd.DataFrame({"y": Y, "with": RISK, "without": without}), "y", ["with", "without"], [0.3])
    likelihoods = [sm.Logit(Y, sm.add_constant(columns)).fit(disp=False).llf for columns in (X, X[:, [0, 2]])]
    expected = {
        "likelihood_ratio": 2 * (likelihoods[0] - likelihoods[1]),
        "roc_auc": mean_auc(RISK) - mean_auc(without),
        "brier": sk.brier_score_loss(Y, RISK) - sk.brier_score_loss(Y, without),
        "net_benefit": benefits.net_benefit[0] - benefits.net_benefit[1],
    }
    ours = table("added_value")
    assert list(ours) == ["marker", "measure", "estimate", "low", "high", "p"]
    assert ours.set_index("measure").estimate.to_dict() == pytest.approx(expected, abs=1e-4)


def test_rule_out(table):
    rules = table("rule_out").set_index("rule")
    row = rules.loc["Risk under 15%"]
    positive, negative = sk.class_likelihood_ratios(Y, RISK >= 0.15)
    assert (row.positive_likelihood_ratio, row.negative_likelihood_ratio) == pytest.approx(
        (positive, negative)
    )
    assert row.share_ruled_out == pytest.approx(np.mean(RISK < 0.15))
    assert row.missed_per_1000 == pytest.approx(1000 * np.mean((RISK < 0.15) & (Y == 1)))
    assert rules.sensitivity["90% sensitivity"] == pytest.approx(0.9, abs=0.03)
    of_women = table("rule_out_by_sex").set_index(["group", "rule"]).loc["sex: 0", "Risk under 15%"]
    assert of_women.share_ruled_out == pytest.approx(np.mean(RISK[X[:, 1] == 0] < 0.15))


def test_case_mix(tmp_path, no_figures):
    run(tmp_path, TABLE, "models=[logistic]")
    other = TABLE.assign(x=1.5 * TABLE.x + 1, noise=TABLE.noise + 0.01)
    other.to_csv("other.csv", index=False)
    assert cadrisk("validate", tmp_path / "run", "other.csv", "-o", "other").status == 0
    differences = read("other/tables/case_mix.csv").set_index("characteristic").standardised_difference
    spread = np.sqrt((other.x.var() + TABLE.x.var()) / 2)
    assert differences["x"] == pytest.approx((other.x.mean() - TABLE.x.mean()) / spread, abs=0.005)
    assert "differ markedly from the training cohort" in (tmp_path / "other/report.html").read_text("utf-8")


def test_subgroups(table):
    group = table("subgroups").set_index("group").loc["sex: 0"]
    within = X[:, 1] == 0
    assert (group.rows, group.events) == (within.sum(), Y[within].sum())
    assert group.roc_auc == pytest.approx(mean_auc(RISK, within))
    assert group.recall == pytest.approx(sk.recall_score(Y[within], RISK[within] >= 0.5))
    assert group.observed_expected == pytest.approx(Y[within].sum() / RISK[within].sum())


def test_errors(table):
    missed = (Y == 1) & (RISK < 0.5)
    rows, x, *_ = table("errors")["False negatives"]
    assert int(rows) == missed.sum()
    assert float(x.split()[0].lstrip("'")) == pytest.approx(TABLE.x[missed].median(), abs=0.001)


def test_sample_size(table):
    r2 = 1 - np.exp(2 * (sk.log_loss(Y, RISK) - sk.log_loss(Y, np.full(400, Y.mean()))))
    assert table("sample_size").patients[0] == np.ceil(3 / (-0.1 * np.log(1 - r2 / 0.9)))


def test_odds_ratios(table):
    row = table("odds_ratios").set_index("term").loc["sex: 1 vs 0"]
    cells = pd.crosstab(TABLE.sex, Y).to_numpy() + 0.5  # Firth's method, for one yes/no predictor
    assert row.univariable == pytest.approx(cells[0, 0] * cells[1, 1] / (cells[0, 1] * cells[1, 0]))
    plain = sm.Logit(Y, sm.add_constant(X)).fit(disp=False)
    ours = row[["multivariable", "multivariable_low", "multivariable_high"]].astype(float)
    np.testing.assert_allclose(ours, np.exp([plain.params[2], *plain.conf_int()[2]]), rtol=0.03)


def test_noise(table):
    random = np.random.default_rng(1)
    shaken = [held_out_risk(X * (1 + random.normal(0, 0.5, X.shape) * [1, 0, 1])) for _ in range(10)]
    clean, noisy = (row for _, row in table("noise").iterrows())
    assert clean.mean_change_in_risk == pytest.approx(0, abs=1e-9)
    assert noisy.mean_change_in_risk == pytest.approx(np.abs(shaken - RISK).mean(), rel=0.15)
    assert noisy.roc_auc == pytest.approx(np.mean([sk.roc_auc_score(Y, risk) for risk in shaken]), abs=0.025)


def test_importance(table):
    random = np.random.default_rng(1)
    shuffled = [np.column_stack([random.permutation(X[:, 0]), X[:, 1:]]) for _ in range(10)]
    rise = np.mean([sk.brier_score_loss(Y, held_out_risk(one)) for one in shuffled]) - sk.brier_score_loss(
        Y, RISK
    )
    ours = table("importance_logistic").set_index("predictor")
    assert ours.permutation["x"] == pytest.approx(rise, rel=0.1)
    by_chance = np.mean([sk.mutual_info_score(random.permutation(Y), TABLE.sex) for _ in range(200)])
    assert ours.mutual_information["sex"] == pytest.approx(
        sk.mutual_info_score(Y, TABLE.sex) - by_chance, abs=3e-4
    )


def test_shap(table):
    values = np.vstack(
        [(X[test] - X[train].mean(axis=0)) * model.coef_ for model, train, test in fold_models()]
    )
    np.testing.assert_allclose(table("shap_bar_logistic").mean_shap, np.abs(values).mean(axis=0), atol=1e-5)


def test_effects(table):
    men = table("pdp_logistic").query("predictor == 'sex' and value == 1").effect.item()
    assert men == pytest.approx(held_out_risk(X * [1, 0, 1] + [0, 1, 0]).mean())


def test_lime(table):
    reasons = table("lime").groupby("patient", sort=False).first()
    assert reasons.reason.iloc[-1].startswith("x -")
    assert reasons.effect.iloc[-1] == pytest.approx(np.quantile(RISK, 0.1) - RISK.mean(), abs=0.12)


def test_pareto(table):
    front = table("pareto")
    slope = np.polyfit(front["With x"], logit(front.risk), 1)[0]
    assert min(abs(slope - model.coef_[0, 0]) for model, _, _ in fold_models()) < 0.01
    np.testing.assert_allclose(
        front.change, (front["With x"][0] - front["With x"]) / X[:, 0].std(), atol=0.02
    )


def test_instability(table):
    random = np.random.default_rng(1)
    final = LogisticRegression().fit(X, Y).predict_proba(X)[:, 1]
    draws = random.integers(400, size=(60, 400))
    refits = np.array([LogisticRegression().fit(X[rows], Y[rows]).predict_proba(X)[:, 1] for rows in draws])
    ours = table("instability")
    np.testing.assert_allclose(ours.risk, np.sort(final), atol=1e-3)
    assert ours.mean_absolute_change.mean() == pytest.approx(np.abs(refits - final).mean(), rel=0.25)


def test_stacking(table):
    members = table("stack_levels_pair").set_index("member").roc_auc
    assert members["Level 1: Strong"] == pytest.approx(mean_auc(RISK))
    faint = cross_val_predict(LEARNER, X[:, 2:], Y, cv=FOLDS, method="predict_proba")[:, 1]
    blend = expit((logit(RISK) + logit(faint)) / 2)
    assert members["Level 2: Average"] == pytest.approx(mean_auc(blend), abs=1e-3)
    shuffled = expit((logit(np.random.default_rng(1).permutation(RISK)) + logit(faint)) / 2)
    reliance = table("stack_blender_pair").set_index("member").reliance
    assert reliance["Level 1: Strong"] == pytest.approx(np.abs(shuffled - blend).mean(), rel=0.15)


def test_split_lottery(table):
    splits = StratifiedShuffleSplit(3, test_size=0.2, random_state=42)
    ours = table("split_lottery").query("model == 'Logistic regression'").roc_auc
    np.testing.assert_allclose(ours, cross_val_score(LEARNER, X, Y, cv=splits, scoring="roc_auc"))


def test_updating(table):
    theirs = sm.Logit(Y, sm.add_constant(logit(RISK))).fit(disp=False).params
    np.testing.assert_allclose(table("updating")[["intercept", "slope"]].iloc[-1], theirs, atol=1e-5)


def test_cost(table):
    costs = table("cost").set_index("model")
    assert (costs > 0).all(axis=None) and list(costs.index) == ["Logistic regression", "Weaker", "Pair"]


def test_complete_case(tmp_path):
    complete = np.arange(400) % 4 > 0
    table = run(
        tmp_path,
        TABLE.assign(noise=TABLE.noise.where(complete)),
        "models=[logistic]",
        "analyses=[complete_case]",
    )
    errors = []
    for train, test in FOLDS.split(X, Y):
        train, test = train[complete[train]], test[complete[test]]
        errors += list(LEARNER.fit(X[train], Y[train]).predict_proba(X[test])[:, 1] - Y[test])
    assert table("complete_case").brier[2] == pytest.approx(np.mean(np.square(errors)), abs=1e-4)


def test_many_levels_of_noise_hold_no_information(tmp_path):
    ward = [f"w{number}" for number in np.random.default_rng(0).integers(0, 30, 400)]
    table = run(tmp_path, TABLE.assign(ward=ward), "models=[logistic]", "analyses=[importance]")
    assert sk.mutual_info_score(ward, Y) > 0.025
    assert table("mutual_information").set_index("predictor").mutual_information["ward"] < 0.012


def test_reproduce(tmp_path, monkeypatch, no_figures):
    """A made-up paper, whose figures lie within and far above what scikit-learn measures."""
    from cadrisk.config import catalogue, groups

    conf = shutil.copytree(catalogue.CONF, tmp_path / "conf")
    for module in (catalogue, groups):
        monkeypatch.setattr(module, "CONF", conf)
    TABLE.to_csv("cohort.csv", index=False)
    (conf / "experiment/made_up.yaml").write_text(
        "# @package _global_\ndefaults: [{override /dataset: file}]\n"
        + STUDY
        + "analyses: []\nbootstrap: 200\nvalidation: {repeats: 1}\nengine: {workers: 1}\n"
        + "published: {study: Z, source: nowhere, protocol: [validation=holdout],\n"
        + f"  figures: {{logistic: {{roc_auc: {mean_auc(RISK):.2f}, accuracy: 0.99}}}}}}\n"
    )
    done = cadrisk("reproduce", "made_up", "-o", "papers")
    assert done.status == 0, done.stderr
    rows = read("papers/tables/reproduction.csv")
    one_split = StratifiedShuffleSplit(1, test_size=0.2, random_state=42)
    assert rows.stated_protocol[0] == pytest.approx(
        cross_val_score(LEARNER, X, Y, cv=one_split, scoring="roc_auc")[0]
    )
    assert rows.nested.tolist() == pytest.approx([mean_auc(RISK), sk.accuracy_score(Y, RISK >= 0.5)])
    assert rows.verdict.tolist() == ["within our interval", "above our interval"]
