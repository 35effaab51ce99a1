from functools import partial
from itertools import permutations

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.inspection import partial_dependence

from cadrisk.columns.column import Column
from cadrisk.engine.estimator import RiskModel
from cadrisk.explain import effects, shapley
from cadrisk.explain.explainer import Explainer
from cadrisk.explain.lime import POOR_FIT, lime, mean_jaccard
from cadrisk.explain.pareto import pareto_front
from helpers import graded, patients, refitter_of, small

FEW = ("validation.folds=3", "analyses=[shap]", "analyses.shap.patients=24")


def test_with_follow_up_sampling_keeps_to_the_same_number_of_predictions(monkeypatch):
    monkeypatch.setattr("cadrisk.explain.explainer._SAMPLING_CELLS", 2 * shapley.BACKGROUND * 6**2 * 160)
    table = patients().assign(years=np.random.default_rng(0).uniform(0.1, 8, 200).round(2))
    refitter = refitter_of(
        table, *small("lightgbm"), "validation.folds=3", "dataset.time=years", "dataset.horizon=5"
    )
    _, fitted = refitter.fold_models("lightgbm")[0]
    rows_each = fitted.body.layout.rows_per_patient
    assert rows_each > 1
    assert len(Explainer(refitter).attribution("lightgbm").patients.rows) == 160 // rows_each


def check_adds_up(refitter, exact):
    study = refitter.study
    model = study.primary
    found = Explainer(refitter).attribution(model)
    assert found.exact == exact
    assert found.terms.values.shape == (24, len(study.cohort.columns))
    assert np.abs(found.terms.values).sum() > 0
    risks = study.predictions[model][0].risks[found.patients.rows]  # the run's own held-out risks
    explained = {
        "risk": risks[:, 0],
        "log_odds": logit(risks[:, 0]),
        "contrast": np.log(risks[:, -1] / (1 - risks[:, 0])),
    }
    total = found.terms.base + found.terms.values.sum(axis=1)
    np.testing.assert_allclose(total, explained[found.terms.scale], atol=1e-5)


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize(
    ("model", "setting", "exact"),
    [
        ("catboost", "augmentation=smote", True),
        ("recommended", "decision.calibration=platt", True),
        ("random_forest", "decision.calibration=platt", False),
        ("logistic", "decision.calibration=isotonic", False),
        ("logistic", "preprocessing.derive.ratio=chol/age", False),
        ("xgboost", "models.xgboost.features=[st,pain,chol]", True),
    ],
)
def test_contributions_add_up_through_calibration_and_features(model, setting, exact):
    check_adds_up(refitter_of(patients(150), *small(model), setting, *FEW), exact)


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize(
    "model",
    [
        "ordinal_logistic",
        "logistic",
        "catboost",
        "xgboost",
        "lightgbm",
        "random_forest",
        "hist_boosting",
        "recommended",
    ],
)
def test_contributions_add_up_for_grades(model):
    check_adds_up(
        refitter_of(graded(), *small(model), "dataset.grades=[0,1,2]", *FEW), exact=model != "recommended"
    )


def test_contributions_land_on_the_right_column():
    ours = refitter_of(patients(), "models=[logistic]", "models.logistic.features=[pain,chol]", *FEW)
    assert np.flatnonzero(Explainer(ours).attribution("logistic").importance).tolist() == [2, 3]


def test_sampling_agrees_with_exact_shapley_values():
    random = np.random.default_rng(0)
    X, background = random.normal(size=(3, 4)), random.normal(size=(8, 4))
    X[0, 3], X[1, 2], background[:2, 3] = np.nan, background[0, 2], np.nan

    def predict(rows):
        return expit(
            rows[:, 0] * rows[:, 1] + rows[:, 2] * (rows[:, 0] > 0) + np.nan_to_num(rows[:, 3], nan=1)
        )

    expected = np.zeros(X.shape)
    for patient, x in enumerate(X):
        for order in permutations(range(4)):
            worth = [
                predict(np.where(np.isin(range(4), order[:size]), x, background)).mean() for size in range(5)
            ]
            expected[patient, list(order)] += np.diff(worth) / 24
    np.testing.assert_allclose(
        shapley.sampled(predict, X, background, 0, rounds=200).values, expected, atol=0.003
    )


def test_partial_dependence_and_ice_match_scikit_learns():
    ours = refitter_of(patients(), *small("hist_boosting"), "validation=holdout")
    sample = Explainer(ours).held_out("hist_boosting", 100)
    model = RiskModel.holding(sample.models[0][1], inputs=6, classes=2, recipe=None)
    for at in (0, 2):
        points = effects.grid(ours.study.cohort.columns[at], sample.X[:, at])
        theirs = partial_dependence(
            model, sample.X, [at], custom_values={at: points}, kind="both", method="brute"
        )
        curves = effects.ice(sample.risk, sample.X, at, points)
        np.testing.assert_allclose(curves.T, theirs["individual"][0])
        np.testing.assert_allclose(curves.mean(axis=1), theirs["average"][0])


def test_ale_recovers_a_known_effect_where_partial_dependence_does_not():
    random = np.random.default_rng(0)
    x = random.uniform(0, 1, 3000)
    X = np.column_stack([x, x + random.normal(0, 0.03, 3000)])

    def risk(rows):
        """x squared plus the second predictor where there are patients, and nonsense where there are none."""
        return rows[..., 0] ** 2 + rows[..., 1] + 5 * (np.abs(rows[..., 0] - rows[..., 1]) > 0.4)

    points, effect = effects.ale(risk, X, 0, categorical=False)
    np.testing.assert_allclose(effect, points**2 - (x**2).mean(), atol=0.01)
    assert np.ptp(effects.ice(risk, X, 0, points).mean(axis=1) - points**2) > 1


def test_ale_of_a_category():
    X = np.repeat([0.0, 1, 2, np.nan], [10, 20, 10, 5])[:, None]
    _, effect = effects.ale(
        lambda rows: np.array([0.1, 0.5, 0.3])[rows[..., 0].astype(int)], X, 0, categorical=True
    )
    np.testing.assert_allclose(effect, np.array([0.1, 0.5, 0.3]) - 0.35)


def local(predict, top=2, seed=0):
    background = np.random.default_rng(0).normal(size=(500, 6))
    background -= background.mean(axis=0)
    return lime(
        predict,
        np.ones(6),
        background,
        tuple(Column(str(at), "") for at in range(6)),
        seed=seed,
        top=top,
        most=32_000,
    )


def test_lime_recovers_a_linear_model_and_says_when_it_cannot_be_trusted():
    weights = np.array([0.1, -0.8, 0.0, 0.5, 0.2, 0.0])
    found = local(lambda X: X @ weights)
    np.testing.assert_allclose(found.effects, weights, atol=1e-8)
    assert found.top == (1, 3) and found.settled and found.r2 > 0.99
    assert not local(lambda X: X[:, 0] + X[:, 1] + 3 * X[:, 2] + np.sin(40 * X[:, 5])).settled
    assert local(lambda X: np.sin(40 * X.sum(axis=1))).r2 < POOR_FIT


def test_lime_holds_still_for_study_cs_network(reference):
    reference("z-alizadeh/Z-Alizadeh sani dataset.xlsx")
    study = ("experiment=feature_groups", "models=[all_scaled]", "explain=null", "validation=holdout")
    ours = refitter_of(
        None, "dataset=z_alizadeh", "dataset.target=Cath", "dataset.confirm=[Exertional CP]", *study
    )
    (split, model), cohort = ours.fold_models("all_scaled")[0], ours.study.cohort
    explain = partial(lime, model.risk, background=cohort.X[split.train], columns=cohort.columns)
    agreement = [
        mean_jaccard([explain(x, seed=seed).top for seed in range(10)]) for x in cohort.X[split.test[:4]]
    ]
    assert np.mean(agreement) >= 0.9


def test_the_pareto_front_moves_only_what_may_move():
    columns = (Column("age", ""), Column("ldl", "", seen=(50, 200), modifiable=True))
    columns += (Column("smoker", "", levels=("no", "yes"), modifiable=True),)
    x = np.array([60.0, 180, 1])
    versions, change, risk = pareto_front(
        lambda X: expit(X @ [0.02, 0.01, 1] - 3),
        x,
        columns,
        np.array([9, 40, 1]),
        generations=8,
        population=20,
        seed=0,
    )
    assert versions[0].tolist() == x.tolist() and (versions[:, 0] == 60).all()
    assert versions[:, 1].min() >= 50 and versions[-1, 1] < 80 and versions[-1, 2] == 0
    assert (np.diff(change) > 0).all() and (np.diff(risk) < 0).all()
