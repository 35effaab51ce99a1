"""The group lasso, `max_predictors`, and saved models that ask only for what they use."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import cadrisk as api
from cadrisk.folds.schemes import Scheme
from cadrisk.model.narrowing import used_columns
from cadrisk.model.steps import Scored
from cadrisk.pipeline.lasso import GroupLasso
from cadrisk.pipeline.learners import OrdinalLogistic
from cadrisk.pipeline.one_regression import FREE
from cadrisk.pipeline.points import round_cuts
from cadrisk.privacy import FEW_PATIENTS
from cadrisk.store.models import open_model
from helpers import LIGHT, develop, graded, patients, read, refitter_of, run_file, small
from regressions import TIME, followed

THREE = "validation.folds=3"


def rows(n=400):
    random = np.random.default_rng(0)
    X = random.normal(size=(n, 9)) + random.normal(size=(n, 1))
    margin = X[:, 0] - 0.6 * X[:, 1] + 0.4 * X[:, 3]
    return X, margin + random.logistic(size=n), random.uniform(0.2, 2, n)


def with_noise(table, columns=6):
    noise = np.random.default_rng(1).normal(size=(len(table), columns)).round(2)
    return table.join(pd.DataFrame(noise).add_prefix("noise"))


@pytest.mark.parametrize("l1_ratio", [1.0, 0.5])
def test_single_columns_give_scikit_learns_elastic_net(l1_ratio):
    X, latent, weights = rows()
    y = latent > 0
    X -= np.average(X, axis=0, weights=weights)
    X /= np.sqrt(np.average(X**2, axis=0, weights=weights))
    strength = 0.1 * np.abs((weights * y) @ X).max() / l1_ratio
    theirs = LogisticRegression(C=1 / strength, l1_ratio=l1_ratio, solver="saga", tol=1e-9, max_iter=9999)
    theirs.fit(X, y, weights)
    ours = GroupLasso(0.1, l1_ratio).fit(X, y, weights).predictor_
    np.testing.assert_allclose(ours.coefficients, theirs.coef_, atol=5e-4)
    assert 0 < (ours.coefficients == 0).sum() == (theirs.coef_ == 0).sum()


def test_hundreds_of_columns_give_scikit_learns_lasso():
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 250)) + 0.5 * random.normal(size=(400, 1))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    y = X[:, :3].sum(axis=1) + 2 * random.logistic(size=400) > 0
    strength = 0.04 * np.abs(y @ X).max()
    theirs = LogisticRegression(C=1 / strength, l1_ratio=1, solver="saga", tol=1e-5, max_iter=9999).fit(X, y)
    ours = GroupLasso(0.04).fit(X, y).predictor_
    assert np.count_nonzero(ours.coefficients) > 120
    np.testing.assert_allclose(ours.coefficients, theirs.coef_, atol=2e-3)


def test_groups_meet_the_conditions_of_an_optimum_and_free_columns_are_not_shrunk():
    X, latent, _ = rows()
    y = latent > 0
    groups = np.array([0, 0, 0, 1, 1, 2, 2, 3, FREE])
    spreads = np.sqrt(np.bincount(groups[:-1], X[:, :-1].var(axis=0)))

    def fitted(penalty):
        model = GroupLasso(penalty).fit(X, y, groups=groups)
        gradient = (y - model.predict_proba(X)[:, 1]) @ X / len(y)
        pulls = np.sqrt(np.bincount(groups[:-1], gradient[:-1] ** 2)) / spreads
        return model.predictor_.coefficients[0], gradient, pulls

    coefficients, gradient, pulls = fitted(0.15)
    strength = 0.15 * fitted(1 - 1e-9)[2].max()
    assert (coefficients != 0).tolist() == [True] * 5 + [False] * 3 + [True]
    np.testing.assert_allclose(pulls[:2], strength, rtol=0.01)
    assert (pulls[2:] < strength).all()
    assert abs(gradient[-1]) < 1e-5


def test_grades_and_competing_events_approach_their_full_likelihoods():
    X, latent, _ = rows(3000)
    grades = np.digitize(latent, [-1, 1])
    ordinal = GroupLasso(0.001).fit(X, grades).predict_proba(X)
    assert np.abs(ordinal - OrdinalLogistic(1e6).fit(X, grades).predict_proba(X)).mean() < 0.005

    noise = np.random.default_rng(1).gumbel(size=(len(X), 3))
    causes = (np.column_stack([np.ones(len(X)), X[:, 0], -X[:, 1]]) + noise).argmax(axis=1)
    competing = GroupLasso(0.001).fit(X, causes, ordered=False).predict_proba(X)
    assert np.abs(competing - LogisticRegression(C=1e6).fit(X, causes).predict_proba(X)).mean() < 0.01


def test_a_penalty_gives_the_same_whatever_else_the_path_served():
    X, latent, _ = rows()
    longest = GroupLasso(0.003).fit(X, latent > 0)
    for penalty in (0.95, 0.2, 0.18, 0.04):
        alone = GroupLasso(penalty).fit(X, latent > 0).predictor_
        np.testing.assert_array_equal(longest.predictor_at(penalty).coefficients, alone.coefficients)


@pytest.mark.parametrize("kind", ["yes_no", "grades", "follow_up"])
def test_levels_splines_and_indicators_stay_or_go_together(kind):
    table, settings = {
        "yes_no": (patients(), []),
        "grades": (graded(), ["dataset.grades=[0,1,2]"]),
        "follow_up": (followed(), TIME),
    }[kind]
    table.loc[::9, ["age", "pain"]] = np.nan
    lasso = ("models=[lasso]", "models.lasso.params.penalty=0.4", "preprocessing.splines=true", THREE)
    chain = refitter_of(table, *lasso, *settings).final_model("lasso").body
    sources = chain.sources(6)
    kept = chain.predictor.coefficients[0] != 0
    by_predictor = pd.Series(kept[: len(sources)]).groupby(sources).mean()
    assert set(by_predictor) == {0, 1}
    assert by_predictor[0] == 1 and (sources == 0).sum() == 4
    assert kept[len(sources) :].all() and (len(kept) > len(sources)) == (kind == "follow_up")


@pytest.mark.parametrize(
    "settings",
    [
        ("models=[lasso]", "models.lasso.grid.penalty=[0.5,0.2]"),
        ("models=[logistic]", "models.logistic.max_predictors=4", "models.logistic.grid.C=[0.1,1]"),
        ("models=[points]", "models.points.max_predictors=4", "models.points.grid.shrinkage=[1,0.7]"),
        ("models=[logistic]", "models.logistic.grid.C=[1]", "preprocessing.impute=multiple"),
    ],
    ids=["lasso", "max_predictors", "points", "multiple imputation"],
)
def test_held_out_patients_change_no_choice_cut_point_or_imputation(settings):
    table = with_noise(patients(150))
    table.loc[::4, "chol"] = np.nan
    before = develop(table, *settings, THREE)
    split = before.scheme.outer[0]
    watched = split.test[:12]
    assert table.chol[watched].isna().any()

    # The held-out outcomes are reversed, and a column and the other held-out patients give them away.
    changed = table.copy()
    changed.loc[split.test, "cad"] = 1 - table.cad
    others = split.test[12:]
    changed.loc[others, "noise0"] = 9 * changed.cad - 4.5
    changed.loc[others, ["age", "chol", "st"]] *= 2

    def risks(cohort, scheme):
        return develop(cohort, *settings, THREE, scheme=scheme).folds[before.primary][0].risks[:12].tolist()

    honest = Scheme((split,), before.scheme.final)
    assert risks(changed, honest) == before.folds[before.primary][0].risks[:12].tolist()


def test_selection_among_noise_scores_no_better_than_chance():
    table = with_noise(patients(200)[["cad"]], columns=150)
    settings = ("models=[logistic,points]", "models.logistic.max_predictors=8", "models.logistic.grid.C=[1]")
    refitter = refitter_of(table, *settings, THREE)
    study = refitter.study
    for name, repeats in study.predictions.items():
        assert study.point("roc_auc", repeats) < 0.6
        apparent = refitter.final_model(name).risk(study.cohort.X)
        assert np.corrcoef(apparent, table.cad)[0, 1] > 0.3  # which a leak would report


def test_the_members_of_a_stack_share_one_choice():
    settings = (*small("recommended"), "models.recommended.max_predictors=3", THREE)
    refitter = refitter_of(with_noise(patients(300)), *settings)
    used = used_columns(refitter.final_model("recommended"), 12)
    assert len(used) == 3
    assert {refitter.study.cohort.columns[position].name for position in used} < {"age", "sex", "pain", "st"}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["models=[best,logistic]", "models.best.max_predictors=3"], "fits nothing itself"),
        (["models=[lasso]", "models.lasso.max_predictors=0"], "greater than 0"),
        (["models=[lasso]", "models.lasso.params.penalty=2"], "'penalty'"),
        (
            ["models.recommended.max_predictors=1", "models.recommended.members.boosting.features=[age,st]"],
            "cannot share one choice",
        ),
    ],
)
def test_refusals(settings, words):
    assert run_file(patients(), *LIGHT, *settings).refused(words)


@given(st.lists(st.integers(-300, 3000), min_size=1, max_size=200), st.sampled_from([1, 100, 1e4]))
def test_cuts_rise_and_leave_several_patients_in_each_band(numbers, divisor):
    values = np.array(numbers) / divisor
    cuts = round_cuts(values)
    assert (np.diff(cuts) > 0).all()
    if len(cuts):
        assert np.bincount(np.searchsorted(cuts, values, "right")).min() >= FEW_PATIENTS


def test_cuts_are_round():
    random = np.random.default_rng(0)
    assert round_cuts(random.integers(35, 86, 5000)).tolist() == [40, 50, 60, 70, 80]
    assert round_cuts(random.integers(35, 86, 5000) / 100).tolist() == [0.4, 0.5, 0.6, 0.7, 0.8]
    assert round_cuts(random.integers(0, 3, 100)).tolist() == [1, 2]


def test_a_missing_value_scores_as_the_usual_one_unless_many_lacked_it():
    random = np.random.default_rng(0)
    table = patients(500)[["age", "st", "cad"]]
    table.loc[random.random(500) < expit(4 * table.cad - 4), "st"] = np.nan
    scored = refitter_of(table, "models=[points]", THREE).final_model("points").body.steps[-1]
    assert isinstance(scored, Scored)
    missing, usual = scored.transform(np.array([[np.nan, np.nan], [table.age.median(), table.st.median()]]))
    assert missing[0] == usual[0] > 0
    assert missing[1] > usual[1] + 2


STUDY = """
dataset: {path: cohort.csv, target: cad}
models:
  - lasso: {params: {penalty: 0.5}, preprocessing: {splines: true, quantile: [noise1, st]}}
  - few: {base: logistic, grid: null, features: [st, pain], preprocessing: {derive: {old: age > 60}}}
  - tree: {base: decision_tree, grid: null, max_predictors: 2, augmentation: smote_nc}
"""


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    folder = tmp_path_factory.mktemp("short")
    table = with_noise(patients(300))
    table.to_csv(folder / "cohort.csv", index=False)
    (folder / "study.yaml").write_text(STUDY.replace("cohort.csv", str(folder / "cohort.csv")))
    return api.run(*LIGHT, THREE, study=folder / "study.yaml", folder=folder / "run"), table


@pytest.mark.parametrize("name", ["lasso", "few", "tree"])
def test_a_saved_model_asks_only_for_what_it_uses(short, name):
    run, table = short
    names = [column.name for column in open_model(run, name).columns]
    assert set(names) <= {"age", "sex", "pain", "st"}
    assert name != "few" or names == ["age", "pain", "st"]

    scored = api.predict(run, table[names], name, explain=True)
    assert not scored["flags"].str.contains("chol").any()
    assert np.corrcoef(scored.risk, table.cad)[0, 1] > 0.3
    pipeline = api.load_model(run, name)
    np.testing.assert_allclose(pipeline.predict_proba(table)[:, 1], scored.risk)
    refitted = pipeline.fit(table[names], table.cad).predict_proba(table)[:, 1]
    assert np.corrcoef(refitted, scored.risk)[0, 1] > 0.99


@pytest.mark.usefixtures("no_figures")
def test_a_short_model_recognises_its_patients_or_says_that_it_cannot(short):
    run, table = short
    new = patients(80, seed=5).join(table.filter(like="noise")[:80] + 0.5)
    mixed = pd.concat([table[:40], new])

    def overlap(data, folder):
        validation = api.validate(run, data, model="few", folder=folder)
        assert not validation.failures
        findings = read(validation.folder / "findings.csv").set_index("code")
        return len(validation.predictions), findings.message["training_overlap"]

    assert overlap(mixed, "whole") == (80, "Left out 40 rows of patients who were in the training data.")
    tested, message = overlap(mixed[["age", "pain", "st", "cad"]], "narrow")
    assert tested == 120 and "cannot tell" in message
