"""Exact SHAP values for linear models and trees, summed back to the cohort's columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cadrisk.arrays import Array
from cadrisk.pipeline.learners import Average, OrdinalLogistic
from cadrisk.pipeline.models import Stack
from cadrisk.pipeline.outputs import scale_of

_SHAP_TREES = ("RandomForest", "ExtraTrees", "DecisionTree", "GradientBoosting", "HistGradientBoosting")


@dataclass(frozen=True)
class Terms:
    """`base` plus a row of `values` is the model's output for that row, on `scale`."""

    values: Array
    base: Array
    scale: str  # risk, log_odds, score, or contrast: the log-odds of the worst grade against the best


def through_steps(pipeline: Any, X: Array) -> tuple[Array, Array]:
    """What the estimator sees, and the cohort's column behind each of its columns (-1 for a formula)."""
    sources = np.arange(X.shape[1])
    for _, step in pipeline.steps[:-1]:
        if hasattr(step, "transform"):
            X, sources = step.transform(X), np.r_[sources, -1][step.sources_]
    return X, sources


def by_source(values: Array, sources: Array, columns: int) -> Array:
    """Signed sums, so that a category's one-hot columns and a missing-value indicator count as one."""
    return values @ (sources[:, None] == np.arange(columns))


def exact_terms(estimator: Any, X: Array, background: Array) -> Terms | None:
    if isinstance(estimator, Stack):
        return _averaged(estimator, X, background)
    Z, sources = through_steps(estimator, X)
    model = estimator.steps[-1][1]
    if (sources < 0).any():
        return None  # a formula's share belongs to several columns
    found: Array | None
    if type(model).__module__.startswith("sklearn.linear_model") or isinstance(model, OrdinalLogistic):
        found = _linear(model, Z, through_steps(estimator, background)[0].mean(axis=0))
    else:
        found = _trees(model, Z)
    if found is None:
        return None
    scale = {"votes": "risk"}.get(scale_of(model), scale_of(model))
    if scale == "risk":
        terms = found[:, 1:].sum(axis=1)
    elif found.shape[1] > 1:
        terms, scale = found[:, -1] - found[:, 0], "contrast"
    else:
        terms = found[:, 0]
    return Terms(by_source(terms[:, :-1], sources, X.shape[1]), terms[:, -1], scale)


def _linear(model: Any, Z: Array, centre: Array) -> Array:
    """Shape (rows, outputs, columns + 1), with the base value last, as the boosters give it."""
    coef = np.atleast_2d(model.coef_)
    base = coef @ centre + np.atleast_1d(model.intercept_)[: len(coef)]
    if hasattr(model, "decision_function") and scale_of(model) == "score":
        coef, base = coef / 2, (base + 1) / 2
    return np.dstack([(Z - centre)[:, None] * coef, np.tile(base, (len(Z), 1))])


def _trees(model: Any, Z: Array) -> Array | None:
    library, name = type(model).__module__.partition(".")[0], type(model).__name__
    if library == "catboost":
        from catboost import Pool

        terms = model.get_feature_importance(Pool(Z), type="ShapValues")
    elif library == "xgboost":
        from xgboost import DMatrix

        terms = model.get_booster().predict(DMatrix(Z), pred_contribs=True)
    elif library == "lightgbm":
        terms = model.booster_.predict(Z, pred_contrib=True)
        terms = terms / model.booster_.current_iteration() if model.boosting_type == "rf" else terms
    elif name.startswith(_SHAP_TREES) and not (name == "GradientBoostingClassifier" and model.n_classes_ > 2):
        from shap import TreeExplainer

        explainer = TreeExplainer(model)
        values = explainer.shap_values(Z, check_additivity=False).reshape(*Z.shape, -1).transpose(0, 2, 1)
        terms = np.dstack([values, np.tile(np.ravel(explainer.expected_value), (len(Z), 1))])
    else:
        return None
    return np.asarray(terms, float).reshape(len(Z), -1, Z.shape[1] + 1)


def _averaged(stack: Stack, X: Array, background: Array) -> Terms | None:
    """A plain average of log-odds is explained by the average of its members' values."""
    *below, (blender,) = stack.levels_
    plain = isinstance(blender.steps[-1][1], Average) and blender.named_steps["scale"].method == "none"
    if not plain or len(below) > 1 or len(stack.classes_) > 2:
        return None
    members = [exact_terms(member, X, background) for member in below[0]]
    terms = [member for member in members if member and member.scale == "log_odds"]
    if len(terms) < len(members):
        return None
    return Terms(
        np.mean([t.values for t in terms], axis=0), np.mean([t.base for t in terms], axis=0), "log_odds"
    )
