"""Multiple imputation, for prediction and for Rubin's rules."""

import zipfile

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

import cadrisk as api
from cadrisk.outcomes.yes_no import YesNo
from cadrisk.pipeline.imputation import Impute, completed_tables
from cadrisk.store.models import open_model
from helpers import LIGHT, develop, graded, refitter_of
from regressions import TIME, followed

MULTIPLE = ("preprocessing.impute=multiple", "preprocessing.indicators=false", "validation.folds=3")


def related(n):
    """`b` and the category `c`, whose levels have no order, follow `a`. They are missing at random."""
    random = np.random.default_rng(0)
    a = random.normal(size=n)
    b = 0.8 * a + 0.6 * random.normal(size=n)
    c = np.array([4.0, 0, 2])[np.digitize(a + random.normal(size=n), [-0.5, 0.5])]
    y = (random.random(n) < expit(1.5 * b + (c == 4))).astype(int)
    whole = np.column_stack([a, b, c])
    X = whole.copy()
    X[random.random(n) < expit(a - 0.5), 1] = np.nan
    X[random.random(n) < 0.3, 2] = np.nan
    return X, y, whole


def test_completed_tables_recover_the_odds_ratios_and_keep_what_was_known():
    X, y, whole = related(3000)

    def slopes(table):
        design = np.column_stack([table[:, :2], table[:, 2] == 4])
        return sm.Logit(y, sm.add_constant(design)).fit(disp=0).params[1:]

    tables = completed_tables(X, (2,), y, imputations=5, seed=0)
    np.testing.assert_allclose(np.mean([slopes(table) for table in tables], axis=0), slopes(whole), atol=0.15)
    for table in tables:
        np.testing.assert_array_equal(table[~np.isnan(X)], X[~np.isnan(X)])
        assert set(table[:, 2]) == {0, 2, 4}
    assert (tables[0] != tables[1])[np.isnan(X[:, 1]), 1].all()


def test_the_draws_of_the_parameters_carry_their_uncertainty():
    """With 25 values known of 2,000, the completed mean must vary by about their standard error."""
    X = np.random.default_rng(0).normal(size=(2000, 1))
    X[25:] = np.nan
    means = [table.mean() for table in completed_tables(X, (), np.zeros(2000), imputations=60, seed=0)]
    assert np.std(means) == pytest.approx(np.nanstd(X) / 5, rel=0.3)


def test_a_new_patient_is_drawn_from_the_distribution_given_their_other_values():
    X, y, _ = related(2000)
    imputed = Impute((2,), imputations=40).learn(X, YesNo(y))
    copies = imputed.copies(np.array([[1.5, np.nan, np.nan], [0, 0, 0]]))
    assert copies.counts.tolist() == [40, 1]
    _, b, c = copies.X[:40].T
    assert b.mean() == pytest.approx(1.2, abs=0.1)
    assert b.std() == pytest.approx(0.6, abs=0.1)
    assert set(c) <= {0, 1, 2} and (c == 1).mean() == pytest.approx(0.84, abs=0.1)


def test_odd_columns_do_no_harm():
    X, y, _ = related(60)
    nearly_empty = np.r_[1, 2, np.full(58, np.nan)]
    X = np.column_stack([X, np.full((60, 2), np.nan), nearly_empty, nearly_empty, np.ones((60, 2))])
    imputed = Impute((2, 3, 5, 7)).learn(X, YesNo(y))
    assert np.isfinite(imputed.copies(np.vstack([X, np.full(9, np.nan), np.full(9, 7.0)])).X).all()


def test_the_saved_model_scores_each_patient_alone_and_holds_no_rows():
    X, y, _ = related(600)
    table = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "c": pd.Series(X[:, 2]).map({0: "x", 2: "y", 4: "z"})})
    settings = ("models=[logistic]", "models.logistic.grid.C=[1]", *MULTIPLE, *LIGHT)
    run = api.run("dataset.target=cad", *settings, data=table.assign(cad=y))
    together = api.predict(run, table).risk
    gaps = table.index[table.isna().any(axis=1)][:3]
    for row in gaps:
        assert api.predict(run, table.loc[[row]]).risk[row] == pytest.approx(together[row], abs=1e-12)

    saved = open_model(run)
    chain = saved.model.body
    rows = chain.steps[0].copies(np.array([[0.5, np.nan, 0]])).X
    assert saved.model.risk(np.array([[0.5, np.nan, 0]])) == pytest.approx(saved.model.risk(rows).mean())
    assert not saved.model.keeps_rows
    with zipfile.ZipFile(run.folder / "models/logistic.zip") as archive:
        assert sum(member.file_size for member in archive.infolist()) < 600 * 8 * 2
    assert "imputed 5 times" in run.report.read_text("utf-8")


def test_imputed_values_do_not_dilute_an_effect():
    X, y, whole = related(1500)

    def slope(values):
        table = pd.DataFrame({"a": values[:, 0], "b": values[:, 1], "cad": y})
        settings = ("models=[logistic]", "models.logistic.grid.C=[10]", *MULTIPLE)
        low, high = refitter_of(table, *settings).final_model("logistic").risk(np.array([[0, 0], [0, 1.0]]))
        return np.log(high / (1 - high) * (1 - low) / low)

    assert slope(X) == pytest.approx(slope(whole), abs=0.2)


@pytest.mark.parametrize(
    ("table", "model", "settings"),
    [
        (graded(), "ordinal_logistic", ["dataset.grades=[0,1,2]"]),
        (followed(), "cox", TIME),
        (followed(), "logistic", TIME),
    ],
    ids=["grades", "cox", "periods"],
)
def test_a_patient_counts_once_however_often_imputed(table, model, settings):
    """`chol` is noise, so under a strong penalty the risks must be those of the median."""
    settings = [*settings, f"models=[{model}]", f"models.{model}.grid.C=[0.05]", *MULTIPLE]
    multiple = develop(table, *settings).primary_repeats[0].risks
    median = develop(table, *settings, "preprocessing.impute=median").primary_repeats[0].risks
    assert 0 < np.abs(multiple - median).mean() < 0.005
