"""When a smaller ensemble is exactly the first trees of a larger one, and how to read it."""

from copy import copy
from itertools import islice
from typing import Any

from cadrisk.arrays import Array, to_risks
from cadrisk.pipeline.outputs import output

_FORESTS = ("sklearn.ensemble.RandomForest", "sklearn.ensemble.ExtraTrees")
_SIZES = {
    "catboost.": "iterations",
    "xgboost.": "n_estimators",
    "lightgbm.": "n_estimators",
    "sklearn.ensemble.HistGradientBoosting": "max_iter",
    "sklearn.ensemble.GradientBoosting": "n_estimators",
} | dict.fromkeys(_FORESTS, "n_estimators")
# With any of these, training stops on its own or later trees change earlier ones.
_BREAKERS = (
    *("early_stopping", "early_stopping_rounds", "n_iter_no_change", "od_type", "od_wait", "od_pval"),
    *("use_best_model", "eval_fraction", "model_shrink_rate", "langevin", "posterior_sampling", "callbacks"),
)


def size_parameter(estimator: str) -> str | None:
    return next((name for family, name in _SIZES.items() if estimator.startswith(family)), None)


def shares_trees(estimator: str, params: dict[str, Any]) -> bool:
    size = params.get(size_parameter(estimator) or "")
    if not isinstance(size, int) or any(params.get(name) for name in _BREAKERS):
        return False
    if estimator.startswith("catboost."):
        # CatBoost derives its learning rate from the size, and its leaf estimation too below 200 trees.
        return params.get("learning_rate") is not None and (
            size >= 200 or "leaf_estimation_iterations" in params
        )
    if estimator.startswith("xgboost."):
        return params.get("booster") in (None, "gbtree") and not estimator.startswith("xgboost.XGBRF")
    if estimator.startswith("lightgbm."):
        return params.get("boosting_type", "gbdt") == "gbdt"
    return "Hist" not in estimator or params.get("early_stopping") is False


def output_of_first(estimator: str, fitted: Any, X: Array, size: int) -> Array:
    if estimator.startswith("catboost."):
        return output(fitted, X, ntree_end=size)
    if estimator.startswith("xgboost."):
        return output(fitted, X, iteration_range=(0, size))
    if estimator.startswith("lightgbm."):
        return output(fitted, X, num_iteration=size)
    if estimator.startswith(_FORESTS):
        smaller = copy(fitted)
        smaller.estimators_ = fitted.estimators_[:size]
        return output(smaller, X)
    if hasattr(fitted, "staged_predict_proba"):
        return to_risks(next(islice(fitted.staged_predict_proba(X), size - 1, None)))
    return next(islice(fitted.staged_predict(X), size - 1, None))[:, None]
