"""The engine's savings are exact: scikit-learn's nested GridSearchCV chooses and predicts the same."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict
from sklearn.preprocessing import StandardScaler

from cadrisk.pipeline.build import make
from helpers import develop, graded, patients

CASES = {
    "logistic": ("logistic", "{C:[0.01,0.1,10]}"),
    "svm": ("svm", "{C:[0.1,10],gamma:[0.01,0.3]}"),
    "knn": ("knn", "{n_neighbors:[4,15],weights:[uniform,distance]}"),
    "decision tree": ("decision_tree", "{max_depth:[2,5],min_samples_leaf:[3]}"),
    "random forest": ("random_forest", "{n_estimators:[3,8],min_samples_leaf:[1,5]}"),
    "extra trees": ("extra_trees", "{n_estimators:[3,8],min_samples_leaf:[5]}"),
    "histogram boosting": ("hist_boosting", "{max_iter:[4,12],max_depth:[2],learning_rate:[0.1,0.9]}"),
    "gradient boosting": ("gradient_boosting", "{n_estimators:[4,15],max_depth:[2],learning_rate:[0.1,0.9]}"),
    "xgboost": ("xgboost", "{n_estimators:[5,40],max_depth:[3],learning_rate:[0.5]}"),
    "lightgbm": ("lightgbm", "{n_estimators:[5,40],num_leaves:[4],learning_rate:[0.5],subsample:[0.7]}"),
    "catboost": ("catboost", "{iterations:[200,230],depth:[1],learning_rate:[0.2]}"),
    "mlp": ("mlp", "{alpha:[0.01,5],max_iter:[15]}"),
    "forest regressor": ("random_forest_regressor", "{n_estimators:[3,8],min_samples_leaf:[3]}"),
    "xgboost regressor": ("xgboost_regressor", "{n_estimators:[5,30],max_depth:[2],learning_rate:[0.5]}"),
    "lightgbm regressor": ("lightgbm_regressor", "{n_estimators:[5,30],num_leaves:[4],learning_rate:[0.5]}"),
    "svr": ("svr", "{C:[0.1,1],gamma:[0.1]}"),
    # In these, the first trees of the largest ensemble are not the smaller ensemble.
    "catboost across 200": ("catboost", "{iterations:[20,200],depth:[2],learning_rate:[0.3]}"),
    "catboost's own rate": ("catboost", "{iterations:[200,240],depth:[1],learning_rate:[null]}"),
    "lightgbm dart": (
        "lightgbm",
        "{n_estimators:[10,40],num_leaves:[4],learning_rate:[0.9],boosting_type:[dart]}",
    ),
    "xgboost dart": ("xgboost", "{n_estimators:[4,12],max_depth:[3],learning_rate:[0.9],booster:[dart]}"),
    "early stopping": (
        "hist_boosting",
        "{max_iter:[5,30],max_depth:[2],learning_rate:[0.9],early_stopping:[true]}",
    ),
}
SCORING = {"log_loss": "neg_log_loss", "accuracy": "accuracy", "roc_auc": "roc_auc", "f1": "f1"}
SCORING |= {"rmse": "neg_root_mean_squared_error"}

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def numeric(table):
    codes = {name: pd.factorize(table[name], sort=True)[0] for name in ("sex", "pain", "smoker")}
    return table.assign(**codes).drop(columns="cad").to_numpy(float), table.cad.to_numpy()


def platt(scores, y, new):
    target = np.where(y, (y.sum() + 1) / (y.sum() + 2), 1 / ((1 - y).sum() + 2))
    fitted = sm.GLM(target, sm.add_constant(scores), sm.families.Binomial()).fit(tol=1e-14)
    return fitted.predict(sm.add_constant(new))


def check(name, grid, metric, inner=None, table=None, extra=()):
    table = patients(120, intercept=-0.5) if table is None else table
    overrides = [f"models=[{name}]", f"models.{name}.grid={grid}", f"search.metric={metric}", *extra]
    overrides += ["preprocessing=label_zscore", "augmentation=smote", "decision.calibration=none"]
    ours = develop(table, *overrides, "validation.folds=3", f"validation.inner={inner or 'null'}")
    model, (X, y) = ours.models[name], numeric(table)
    steps = [
        ("impute", SimpleImputer(strategy="median")),
        ("scale", StandardScaler()),
        ("smote", SMOTE(random_state=42)),
    ]
    pipeline = Pipeline([*steps, ("model", make(model.estimator, model.params, 42))])
    axes = {f"model__{axis}": list(values) for axis, values in model.grid.items()}

    outer = list(StratifiedKFold(3, shuffle=True, random_state=42).split(X, y))
    for fold, (train, test) in zip(
        [*ours.folds[name], ours.final[name]], [*outer, (np.arange(len(y)), [])], strict=True
    ):
        inside = [np.isin(train, other) for _, other in outer if other is not test]
        shared = [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in inside]
        cv = StratifiedKFold(inner, shuffle=True, random_state=42) if inner else shared
        search = GridSearchCV(pipeline, axes, scoring=SCORING[metric], cv=cv).fit(X[train], y[train])
        assert {f"model__{k}": v for k, v in fold.developed.chosen.items()} == search.best_params_
        if not len(test):
            continue
        if hasattr(search, "predict_proba"):
            risk = search.predict_proba(X[test])[:, 1:].astype(float).sum(axis=1)
        else:
            method = "decision_function" if name == "svm" else "predict"
            scores = cross_val_predict(search.best_estimator_, X[train], y[train], cv=cv, method=method)
            risk = platt(scores.astype(float), y[train], getattr(search, method)(X[test]).astype(float))
        np.testing.assert_allclose(ours.predictions[name][0].risks[test, 0], risk, rtol=0, atol=1e-9)
    return ours


@pytest.mark.parametrize("case", CASES)
def test_each_family(case):
    name, grid = CASES[case]
    check(
        name,
        grid,
        "rmse" if "regressor" in name or name == "svr" else "accuracy" if name == "svm" else "log_loss",
    )


@pytest.mark.parametrize("metric", ["accuracy", "roc_auc", "f1"])
@pytest.mark.parametrize("case", ["logistic", "knn", "random forest"])
def test_separate_inner_folds_and_ties(case, metric):
    check(*CASES[case], metric, inner=3)


@pytest.mark.parametrize("case", ["logistic", "lightgbm"])
def test_grades(case):
    check(*CASES[case], "log_loss", table=graded(), extra=["dataset.grades=[0,1,2]"])


def test_the_default_folds_need_fifteen_fits_for_a_whole_axis_of_sizes():
    sizes = "models.random_forest.grid={n_estimators:[2,4,6],min_samples_leaf:[5]}"
    ours = develop(patients(), "models=[random_forest]", sizes)
    assert ours.assessor.developer.engine.counts["fitted"] == 15 + 1  # and the final model


def test_bayesian_search_stays_within_the_grids_bounds_and_is_seeded():
    overrides = ("models=[logistic]", "models.logistic.grid.C=[0.001,10]", "search=bayes", "search.trials=6")
    first, again = (
        [f.developed.chosen["C"] for f in develop(patients(), *overrides).folds["logistic"]] for _ in "12"
    )
    assert first == again
    assert all(0.05 < C < 10 for C in first)  # the signal is strong, so the lowest values must lose
