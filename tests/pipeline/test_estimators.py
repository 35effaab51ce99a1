from importlib.util import find_spec

import numpy as np
import pytest
from imblearn.utils.estimator_checks import estimator_checks_generator
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks
from statsmodels.miscmodels.ordinal_model import OrderedModel

from cadrisk.errors import UserError
from cadrisk.pipeline.formulas import Derive, compile_formula
from cadrisk.pipeline.funnel import FunnelMLP
from cadrisk.pipeline.learners import Average, OrdinalLogistic
from cadrisk.pipeline.models import RiskModel, Stack
from cadrisk.pipeline.preprocess import Expand, Fill, Scale
from cadrisk.pipeline.samplers import DropOutliers, MixedSMOTE, MovingAverage, NeighbourNoise
from helpers import cohort_of, develop, patients

BASE = [("linear", LogisticRegression()), ("tree", DecisionTreeClassifier(max_depth=3, random_state=0))]
ESTIMATORS = [Fill(indicators=True), Scale(), Expand(), Derive(), OrdinalLogistic(), Average()]
ESTIMATORS += [RiskModel(LogisticRegression()), Stack([BASE, [("blender", LogisticRegression())]])]
ESTIMATORS += (
    [FunnelMLP(layers=(16, 8), epochs=12, learning_rate=0.03, batch_size=32, dropout=0.1)]
    if find_spec("torch")
    else []
)


@parametrize_with_checks(ESTIMATORS)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


SAMPLERS = [kind(random_state=0) for kind in (MovingAverage, NeighbourNoise, MixedSMOTE)] + [DropOutliers()]


@pytest.mark.parametrize(
    ("estimator", "check"), [pair for one in SAMPLERS for pair in estimator_checks_generator(one)]
)
def test_imbalanced_learns_checks(estimator, check):
    check(estimator)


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
    assert sum(ours.assessor.developer.engine.result(ours.final["logistic"].developed.fit).counts) < len(
        table
    )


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
    derived = Derive((), (compile_formula("f", formula, cohort.columns),)).fit_transform(cohort.X)
    np.testing.assert_allclose(derived[:, 0], expected(patients()).astype(float))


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
        compile_formula("f", formula, cohort_of(patients()).columns)
