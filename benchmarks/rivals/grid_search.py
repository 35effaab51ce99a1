"""Study A with scikit-learn's nested GridSearchCV on all cores, with the final model.

A study of one model also gets its intervals, whose seconds are written to FOLDER/intervals.txt.

Usage: python -m rivals.grid_search TABLE.csv CONFIG.json FOLDER
"""

import json
import sys
import time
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

from rivals.intervals import intervals
from rivals.uci import encode


def pipeline(model):
    module, _, name = model["estimator"].rpartition(".")
    seed = {} if name == "KNeighborsClassifier" else {"random_state": 42}
    estimator = getattr(import_module(module), name)(**seed, **model["params"])
    steps = [
        ("impute", SimpleImputer(strategy="median")),
        ("scale", StandardScaler()),
        ("smote", SMOTE(random_state=42)),
    ]
    return Pipeline([*steps, ("model", estimator)])


def splits(y, inner):
    """(train, test, inner folds) for each outer fold, and then for the final model."""
    outer = list(StratifiedKFold(5, shuffle=True, random_state=42).split(y, y))
    for train, test in [*outer, (np.arange(len(y)), np.arange(0))]:
        inside = [np.isin(train, other) for _, other in outer if other is not test]
        shared = [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in inside]
        yield train, test, StratifiedKFold(inner, shuffle=True, random_state=42) if inner else shared


def nested(model, X, y, inner):
    """Out-of-fold risks and the final model."""
    risk, grid = np.empty(len(y)), {f"model__{axis}": values for axis, values in model["grid"].items()}
    for train, test, cv in splits(y, inner):
        search = GridSearchCV(pipeline(model), grid, scoring="accuracy", cv=cv, n_jobs=-1, refit=False)
        best = pipeline(model).set_params(**search.fit(X[train], y[train]).best_params_)
        if not hasattr(best, "predict_proba"):
            best = CalibratedClassifierCV(best, cv=cv, ensemble=False, n_jobs=-1)
        elif "thread_count" in model["params"]:
            best.set_params(model__thread_count=-1)  # a refit has the machine to itself
        best.fit(X[train], y[train])
        if len(test):
            risk[test] = best.predict_proba(X[test])[:, 1]
    return risk, best


if __name__ == "__main__":
    table, config, folder = (
        pd.read_csv(sys.argv[1]),
        json.loads(Path(sys.argv[2]).read_text()),
        Path(sys.argv[3]),
    )
    risks = {}
    for name, model in config["models"].items():
        if model["estimator"]:
            risks[name], final = nested(
                model, encode(table), (table.num > 0).to_numpy(int), config["validation"]["inner"]
            )
            joblib.dump(final, folder / f"{name}.joblib")
    pd.DataFrame(risks).to_csv(folder / "risks.csv", index=False)
    if len(risks) == 1:
        start = time.perf_counter()
        print(intervals((table.num > 0).to_numpy(int), *risks.values(), n_jobs=-1))
        (folder / "intervals.txt").write_text(str(time.perf_counter() - start))
