"""Study A with scikit-learn's nested GridSearchCV on all cores, with the final model and no intervals.

Usage: python -m rivals.grid_search TABLE.csv CONFIG.json FOLDER
"""

import json
import sys
from importlib import import_module
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline
from sklearn.calibration import CalibratedClassifierCV
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import StandardScaler

from rivals.uci import encode

SEED = 42
FOLDS = 5


def patients(path):
    """The UCI table's predictors, and who has disease."""
    table = pd.read_csv(path)
    return encode(table), (table.num > 0).to_numpy(int)


def estimator(model):
    module, _, name = model["estimator"].rpartition(".")
    seed = {} if name == "KNeighborsClassifier" else {"random_state": SEED}
    return getattr(import_module(module), name)(**seed, **model["params"])


def pipeline(model):
    return Pipeline(
        [
            ("impute", SimpleImputer(strategy="median")),
            ("scale", StandardScaler()),
            ("smote", SMOTE(random_state=SEED)),
            ("model", estimator(model)),
        ]
    )


def splits(y, inner):
    """(train, test, inner folds) for each outer fold, and then for the final model.

    Without a number of `inner` folds, the other outer folds serve.
    """
    outer = list(StratifiedKFold(FOLDS, shuffle=True, random_state=SEED).split(y, y))
    final = (np.arange(len(y)), np.arange(0))
    for train, test in [*outer, final]:
        if inner:
            yield train, test, StratifiedKFold(inner, shuffle=True, random_state=SEED)
        else:
            masks = [np.isin(train, other) for _, other in outer if other is not test]
            yield train, test, [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in masks]


def nested(model, X, y, inner):
    """Out-of-fold risks and the final model."""
    risk = np.empty(len(y))
    grid = {f"model__{axis}": values for axis, values in model["grid"].items()}
    for train, test, cv in splits(y, inner):
        search = GridSearchCV(pipeline(model), grid, scoring="accuracy", cv=cv, n_jobs=-1, refit=False)
        search.fit(X[train], y[train])
        best = pipeline(model).set_params(**search.best_params_)
        if not hasattr(best, "predict_proba"):
            best = CalibratedClassifierCV(best, cv=cv, ensemble=False, n_jobs=-1)
        elif "thread_count" in model["params"]:
            best.set_params(model__thread_count=-1)  # a refit has the machine to itself
        best.fit(X[train], y[train])
        if len(test):
            risk[test] = best.predict_proba(X[test])[:, 1]
    return risk, best


def main(table, config_file, folder):
    X, y = patients(table)
    config = json.loads(config_file.read_text())
    risks = {}
    for name, model in config["models"].items():
        if model["estimator"]:
            risks[name], final = nested(model, X, y, config["validation"]["inner"])
            joblib.dump(final, folder / f"{name}.joblib")
    pd.DataFrame(risks).to_csv(folder / "risks.csv", index=False)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
