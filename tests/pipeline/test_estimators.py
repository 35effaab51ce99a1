from importlib.util import find_spec

import numpy as np
import pytest
from imblearn.pipeline import make_pipeline
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import QuantileTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks
from statsmodels.miscmodels.ordinal_model import OrderedModel

from cadrisk.engine.estimator import RiskModel
from cadrisk.errors import UserError
from cadrisk.model.formulas import evaluate
from cadrisk.pipeline.formulas import compile_formula
from cadrisk.pipeline.funnel import FunnelMLP
from cadrisk.pipeline.learners import OrdinalLogistic
from cadrisk.pipeline.recipes import Learner
from cadrisk.pipeline.samplers import MixedSMOTE, MovingAverage, NeighbourNoise
from cadrisk.pipeline.steps import Fill, Scale
from helpers import cohort_of, develop, patients

ESTIMATORS = [
    OrdinalLogistic(),
    RiskModel(Learner("sklearn.linear_model.LogisticRegression", steps=(Fill(),))),
]
if find_spec("torch"):
    ESTIMATORS.append(FunnelMLP(layers=(16, 8), epochs=12, learning_rate=0.03, batch_size=32, dropout=0.1))


@parametrize_with_checks(ESTIMATORS)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("sampler", [MovingAverage, NeighbourNoise, MixedSMOTE])
def test_a_sampler_works_in_an_imblearn_pipeline(sampler, rows):
    X, y = rows
    pipeline = clone(make_pipeline(sampler(random_state=0), LogisticRegression())).fit(X, y)
    assert pipeline.score(X, y) == 1


def test_the_quantile_transform_is_scikit_learns():
    X = patients().st.to_numpy()[:, None]
    new = np.r_[X, X + 0.03, [[-1], [99]]]
    theirs = QuantileTransformer(n_quantiles=100, output_distribution="normal").fit(X)
    ours = Scale(columns=(), normalised=(0,)).learn(X, None)
    np.testing.assert_allclose(ours.transform(new), theirs.transform(new), atol=1e-12)


@pytest.fixture
def rows():
    """A number whose sign gives the class away, and a category coded 0, 5 and 9."""
    random = np.random.default_rng(0)
    y = (random.random(80) < 0.3).astype(int)
    return np.column_stack([(2 * y - 1) * random.uniform(1, 2, 80), random.choice([0.0, 5, 9], 80)]), y


@pytest.mark.parametrize("sampler", [MovingAverage(3), NeighbourNoise(3, noise=0.1), MixedSMOTE()])
def test_new_rows_are_plausible_and_keep_real_levels(sampler, rows):
    X, y = rows
    new_X, new_y = sampler.set_params(numeric=(0,), random_state=0).fit_resample(X, y)
    assert len(new_y) > len(y) and np.array_equal(new_X[: len(X)], X)
    assert set(new_X[:, 1]) == {0, 5, 9}
    assert X[:, 0].min() <= new_X[:, 0].min() and new_X[:, 0].max() <= X[:, 0].max()
    assert np.array_equal(new_X[:, 0] > 0, new_y)


@pytest.mark.parametrize(("factor", "added"), [(0, 0), (1, 78), (2, 78 + 76), (3, 78 + 76 + 74)])
def test_moving_averages_add_one_window_for_each_factor(factor, added, rows):
    assert len(MovingAverage(factor).fit_resample(*rows)[1]) == 80 + added


def test_mixed_smote_takes_a_table_of_only_categories(rows):
    assert set(MixedSMOTE(numeric=()).fit_resample(rows[0][:, 1:], rows[1])[0][:, 0]) == {0, 5, 9}


def test_outliers_leave_the_training_rows_only():
    table = patients()
    table.loc[0, "st"] = 9.0
    ours = develop(table, "models=[logistic]", "preprocessing.outliers=remove")
    assert len(ours.predictions["logistic"][0].rows) == len(table)
    assert sum(ours.final["logistic"].trained.result.counts) < len(table)


def test_ordinal_logistic_matches_statsmodels():
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 3))
    y = np.digitize(X @ [1, -0.5, 0] + random.logistic(size=300), [-1, 0.5, 2])
    theirs = OrderedModel(y, X, distr="logit").fit(method="newton", disp=False)
    np.testing.assert_allclose(
        OrdinalLogistic(C=1e9).fit(X, y).predict_proba(X), theirs.predict(X), atol=1e-5
    )


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("chol / (age + 1)", lambda t: t.chol / (t.age + 1)),
        ("(age >= 40) + (age > 60)", lambda t: (t.age >= 40) * 1 + (t.age > 60)),
        ("(pain == 'Typical') + smoker", lambda t: (t.pain == "typical") * 1 + (t.smoker == "yes")),
        ("max(log(`ST (mm)` + 1), 0.5) ** 2", lambda t: np.maximum(np.log(t.st + 1), 0.5) ** 2),
        (
            "200 < chol <= 260 and not smoker",
            lambda t: (t.chol.between(201, 260) & (t.smoker == "no")).where(t.chol.notna()),
        ),
        ("age / 0", lambda t: t.age * np.nan),
    ],
)
def test_formulas(formula, expected):
    cohort = cohort_of(patients().rename(columns={"st": "ST (mm)"}))
    derived = evaluate(compile_formula(formula, cohort.columns, key="f"), cohort.X)
    np.testing.assert_allclose(derived, expected(patients()).astype(float))


@pytest.mark.parametrize(
    "formula",
    [
        "open('x', 'w')",
        "age.__class__",
        "[age for _ in (1,)]",
        "(lambda: age)()",
        "age[0]",
        "cad * 2",
        "pain + 1",
        "pain == 'tipical'",
        "age +",
        "'a' * age",
        "log(age, age)",
    ],
)
def test_a_formula_can_neither_run_code_nor_use_the_outcome(formula):
    with pytest.raises(UserError, match=r"preprocessing\.derive\.f"):
        compile_formula(formula, cohort_of(patients()).columns, key="preprocessing.derive.f")


def test_a_formula_takes_the_names_that_the_user_gave_to_levels():
    table = patients().assign(sex=lambda t: (t.sex == "female").astype(int))
    cohort = cohort_of(table, "dataset.columns.sex.levels={0: man, 1: woman}")
    formula = compile_formula("sex == 'woman'", cohort.columns, key="f")
    np.testing.assert_array_equal(evaluate(formula, cohort.X), table.sex)
