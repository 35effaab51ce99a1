"""scikit-learn's families, described through their public attributes."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from cadrisk.arrays import Array, to_risks
from cadrisk.families.family import QUICK_COST, Family, Params, Prefixes
from cadrisk.model.links import Link
from cadrisk.model.predictors.linear import Linear, Network
from cadrisk.model.predictors.trees import Tree, Trees
from cadrisk.model.predictors.with_rows import Neighbours, SupportVectors, output_of
from cadrisk.outcomes.layouts import TrainingRows

_OF_A_TREE = frozenset(
    {"criterion", "max_depth", "min_samples_split", "min_samples_leaf", "min_weight_fraction_leaf"}
    | {"max_features", "max_leaf_nodes", "min_impurity_decrease", "ccp_alpha", "monotonic_cst"}
    | {"class_weight", "random_state", "verbose"}
)


def link_of(margins: int, *, classifies: bool) -> Link:
    if not classifies:
        return "identity"
    return "logistic" if margins == 1 else "softmax"


def logistic_regression(fitted: Any, rows: Any = None) -> Linear:
    return Linear(fitted.coef_, fitted.intercept_, link_of(len(fitted.coef_), classifies=True))


def linear_regression(fitted: Any, rows: Any = None) -> Linear:
    return Linear(np.atleast_2d(fitted.coef_), np.atleast_1d(fitted.intercept_), "identity")


def linear_margin(fitted: Any, rows: Any = None) -> Linear:
    """Margins aim at -1 and +1, and scores at 0 and 1."""
    margin = linear_regression(fitted)
    return Linear(margin.coefficients / 2, (margin.intercepts + 1) / 2, "identity")


def network(fitted: Any, rows: Any = None) -> Network:
    return Network(tuple(fitted.coefs_), tuple(fitted.intercepts_), fitted.activation, fitted.out_activation_)


def support_vectors(fitted: Any, gamma: float, *, classifies: bool) -> SupportVectors:
    kernel = {"metric": fitted.kernel, "gamma": gamma, "degree": fitted.degree, "coef0": fitted.coef0}
    weights = fitted.dual_coef_[0]
    intercept = float(fitted.intercept_[0])
    if classifies:
        return SupportVectors(fitted.support_vectors_, weights / 2, (intercept + 1) / 2, kernel)
    return SupportVectors(fitted.support_vectors_, weights, intercept, kernel)


def _support_vectors(fitted: Any, rows: TrainingRows) -> SupportVectors:
    columns = rows.Z.shape[1]
    by_rule = {"auto": 1 / columns, "scale": 1 / (columns * rows.Z.var() or 1)}
    gamma = float(by_rule.get(fitted.gamma, fitted.gamma))
    return support_vectors(fitted, gamma, classifies=hasattr(fitted, "classes_"))


def _neighbours(fitted: Any, rows: TrainingRows) -> Neighbours:
    return Neighbours(rows.Z, rows.labels, fitted.get_params())


def _tree(grown: Any) -> Tree:
    return Tree(
        left=grown.children_left,
        right=grown.children_right,
        column=grown.feature,
        threshold=grown.threshold,
        values=grown.value[:, 0],
        cover=grown.weighted_n_node_samples,
    )


def forest(trees: Sequence[Tree]) -> Trees:
    """The mean of some trees."""
    margins = trees[0].values.shape[1]
    shares = [tree._replace(values=tree.values / len(trees)) for tree in trees]
    return Trees.of(shares, np.zeros(margins), "shares" if margins > 1 else "identity", "float32")


def boosted(trees: Sequence[Tree], base: Array, precision: str) -> Trees:
    """Each round has one tree for each margin in `base`."""
    margins = np.eye(len(base))
    placed = [tree._replace(values=tree.values * margins[n % len(base)]) for n, tree in enumerate(trees)]
    return Trees.of(placed, base, link_of(len(base), classifies=True), precision)


def _forest(fitted: Any, rows: TrainingRows) -> Trees:
    return forest([_tree(member.tree_) for member in getattr(fitted, "estimators_", [fitted])])


def _boosted(fitted: Any, trees: list[Tree], rows: TrainingRows, precision: str) -> Trees:
    """The base is whatever the trees leave of a row's margins."""
    margins = fitted.decision_function(rows.Z[:1]).ravel()
    without_base = boosted(trees, np.zeros(len(margins)), precision)
    return replace(without_base, base=margins - without_base.margins(rows.Z[:1])[0])


def _gradient_boosting(fitted: Any, rows: TrainingRows) -> Trees:
    trees = [_tree(member.tree_) for member in fitted.estimators_.ravel()]
    shrunk = [tree._replace(values=tree.values * fitted.learning_rate) for tree in trees]
    return _boosted(fitted, shrunk, rows, "float32")


def _histogram_boosting(fitted: Any, rows: TrainingRows) -> Trees:
    """scikit-learn does not show these trees, but shap can read them."""
    from shap import TreeExplainer

    trees = [
        Tree(
            left=tree.children_left,
            right=tree.children_right,
            column=tree.features,
            threshold=tree.thresholds,
            values=tree.values.sum(axis=1, keepdims=True),
            cover=tree.node_sample_weight,
        )
        for tree in TreeExplainer(fitted).model.trees
    ]
    return _boosted(fitted, trees, rows, "float64")


def _first_of_forest(fitted: Any, Z: Array, size: int) -> Array:
    smaller = copy(fitted)
    smaller.estimators_ = fitted.estimators_[:size]
    return output_of(smaller, Z)


def _stage(fitted: Any, Z: Array, size: int) -> Array:
    return to_risks(next(islice(fitted.staged_predict_proba(Z), size - 1, None)))


def _gains(fitted: Any) -> Array:
    return fitted.feature_importances_


def _penalty(params: Params) -> str:
    if params.get("C") == np.inf:
        return "unpenalised"
    share_of_lasso = params.get("l1_ratio") or 0
    return {0: "with a ridge penalty", 1: "with a lasso penalty"}.get(
        share_of_lasso, "with an elastic-net penalty"
    )


_LINEAR_REGRESSION = Family(describe=linear_regression, cost=QUICK_COST)
_TREE = Family(describe=_forest, cost=QUICK_COST, gains=_gains)
_FOREST = Family(
    describe=_forest,
    prefixes=Prefixes("n_estimators", _OF_A_TREE | {"bootstrap", "max_samples", "n_jobs"}, _first_of_forest),
    gains=_gains,
)
_NETWORK = Family(scale="log_odds", describe=network)
_SUPPORT_VECTORS = Family(scale="log_odds", describe=_support_vectors)

FAMILIES = {
    "LogisticRegression": Family("log_odds", logistic_regression, cost=QUICK_COST, words=_penalty),
    "LinearDiscriminantAnalysis": Family("log_odds", logistic_regression, cost=QUICK_COST),
    "RidgeClassifier": Family(describe=linear_margin, cost=QUICK_COST),
    "LinearSVC": Family(describe=linear_margin, cost=QUICK_COST),
    "LinearRegression": _LINEAR_REGRESSION,
    "Ridge": _LINEAR_REGRESSION,
    "Lasso": _LINEAR_REGRESSION,
    "ElasticNet": _LINEAR_REGRESSION,
    "MLPClassifier": _NETWORK,
    "MLPRegressor": _NETWORK,
    "SVC": _SUPPORT_VECTORS,
    "SVR": _SUPPORT_VECTORS,
    "KNeighborsClassifier": Family(describe=_neighbours, cost=QUICK_COST),
    "DecisionTreeClassifier": _TREE,
    "DecisionTreeRegressor": _TREE,
    "RandomForestClassifier": _FOREST,
    "RandomForestRegressor": _FOREST,
    "ExtraTreesClassifier": _FOREST,
    "ExtraTreesRegressor": _FOREST,
    "GradientBoostingClassifier": Family(
        scale="log_odds",
        describe=_gradient_boosting,
        prefixes=Prefixes("n_estimators", _OF_A_TREE | {"learning_rate", "subsample", "loss"}, _stage),
        gains=_gains,
    ),
    "HistGradientBoostingClassifier": Family(
        scale="log_odds",
        describe=_histogram_boosting,
        prefixes=Prefixes(
            "max_iter",
            _OF_A_TREE | {"learning_rate", "l2_regularization", "max_bins", "early_stopping"},
            _stage,
            holds=lambda params: params.get("early_stopping") is False,
        ),
    ),
}
