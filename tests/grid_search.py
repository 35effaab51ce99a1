"""A study done again with scikit-learn's nested GridSearchCV."""

import numpy as np
import pandas as pd
import statsmodels.api as sm
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict
from sklearn.preprocessing import StandardScaler

from cadrisk.families.lookup import make

SAME_STEPS = (
    "preprocessing=label_zscore",
    "augmentation=smote",
    "decision.calibration=none",
    "validation.folds=3",
)
SCORING = {"log_loss": "neg_log_loss", "rmse": "neg_root_mean_squared_error"}


def numeric(table):
    codes = {name: pd.factorize(table[name], sort=True)[0] for name in table.select_dtypes(exclude="number")}
    return table.assign(**codes).drop(columns="cad").to_numpy(float), table.cad.to_numpy()


def platt(scores, y, new):
    target = np.where(y, (y.sum() + 1) / (y.sum() + 2), 1 / ((1 - y).sum() + 2))
    fitted = sm.GLM(target, sm.add_constant(scores), sm.families.Binomial()).fit(tol=1e-14)
    return fitted.predict(sm.add_constant(new))


def assert_same_as_grid_search(study, table):
    name = study.primary
    model = study.models[name]
    X, y = numeric(table)
    steps = [
        ("impute", SimpleImputer(strategy="median")),
        ("scale", StandardScaler()),
        ("smote", SMOTE(random_state=42)),
    ]
    pipeline = Pipeline([*steps, ("model", make(model.estimator, model.params, 42))])
    axes = {f"model__{axis}": list(values) for axis, values in model.grid.items()}
    if "model__monotone_constraints" in axes:  # CatBoost cannot be cloned with a list, and takes this for it
        axes["model__monotone_constraints"] = [
            str(tuple(one)).replace(" ", "") for one in model.grid["monotone_constraints"]
        ]
    metric = study.config.search.metric
    inner = study.config.validation.inner

    outer = list(StratifiedKFold(3, shuffle=True, random_state=42).split(X, y))
    everyone = (np.arange(len(y)), [])
    for fold, (train, test) in zip([*study.folds[name], study.final[name]], [*outer, everyone], strict=True):
        inside = [np.isin(train, other) for _, other in outer if other is not test]
        shared = [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in inside]
        cv = StratifiedKFold(inner, shuffle=True, random_state=42) if inner else shared
        search = GridSearchCV(
            pipeline, axes, scoring=SCORING.get(metric, metric), cv=cv, refit=bool(len(test))
        )
        search.fit(X[train], y[train])
        for axis, values in model.grid.items():
            theirs = axes[f"model__{axis}"].index(search.best_params_[f"model__{axis}"])
            assert fold.trained.chosen[axis] == values[theirs]
        if not len(test):
            continue
        if hasattr(search, "predict_proba"):
            risk = search.predict_proba(X[test])[:, 1:].astype(float).sum(axis=1)
        else:
            method = "decision_function" if hasattr(search, "decision_function") else "predict"
            scores = cross_val_predict(search.best_estimator_, X[train], y[train], cv=cv, method=method)
            risk = platt(scores.astype(float), y[train], getattr(search, method)(X[test]).astype(float))
        np.testing.assert_allclose(study.predictions[name][0].risks[test, 0], risk, rtol=0, atol=1e-9)
