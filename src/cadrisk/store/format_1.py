"""The migration of a model in format 1.

That was a skops file of live objects, tied to our class names and to one version of scikit-learn. The file is
a zip of JSON and arrays, so it is read here as data, and the objects are never made.
"""

import io
import json
import zipfile
from dataclasses import dataclass
from typing import Any

import numpy as np

from cadrisk.families import scikit_learn
from cadrisk.families.lookup import parameter_names
from cadrisk.model.decision import Decision
from cadrisk.model.fitted import Chain, Model, Stack
from cadrisk.model.links import Scale
from cadrisk.model.predictors.boosters import CatBoost, LightGBM, XGBoost
from cadrisk.model.predictors.linear import Linear
from cadrisk.model.predictors.predictor import Predictor
from cadrisk.model.predictors.trees import LEAF, Tree, Trees
from cadrisk.model.predictors.with_rows import Foreign, Neighbours
from cadrisk.model.steps import Derived, Expanded, Filled, LearnedStep, Scaled
from cadrisk.pipeline import steps
from cadrisk.pipeline.funnel import funnel_network
from cadrisk.pipeline.recipes import Ensemble, Learner, Recipe
from cadrisk.store import foreign

# Of the classifiers with probabilities, format 1 took these for votes, and all others for log-odds.
_VOTERS = ("RandomForestClassifier", "ExtraTreesClassifier", "DecisionTreeClassifier", "KNeighborsClassifier")


@dataclass(frozen=True)
class _Object:
    """What was stored of one object. Its attributes are read when they are asked for."""

    node: dict[str, Any]
    archive: zipfile.ZipFile

    @property
    def class_name(self) -> str:
        return self.node["__class__"]

    @property
    def path(self) -> str:
        """Through the public module, as a config would name it."""
        package, *modules = self.node["__module__"].split(".")
        depth = {"sklearn": 1, "imblearn": 1, "cadrisk": 2}.get(package, 0)
        return ".".join([package, *modules[:depth], self.class_name])

    @property
    def attributes(self) -> dict[str, Any]:
        return self.node.get("content", {}).get("content", {})

    def __getattr__(self, name: str) -> Any:
        if name not in self.attributes:
            raise AttributeError(name)
        return _read(self.attributes[name], self.archive)

    def params(self) -> dict[str, Any]:
        given = {name: getattr(self, name) for name in parameter_names(self.path) & self.attributes.keys()}
        return {name: value for name, value in given.items() if not isinstance(value, _Object)}


def migrate(stored: bytes, seed: int) -> dict[str, Any]:
    """The content that format 2 would have stored."""
    archive = zipfile.ZipFile(io.BytesIO(stored))
    (_, reader), (_, risk) = _read(json.loads(archive.read("schema.json")), archive).steps
    graded = len(risk.classes_) > 2
    old = risk.decision_
    decision = Decision(old.scale, old.calibration, old.curves, None if graded else float(old.threshold))
    refitting = {name: getattr(risk, name) for name in ("calibration", "threshold", "sensitivity")}
    return {
        "model": Model(_body(risk.estimator_), decision, "grades" if graded else "yes_no"),
        "recipe": _recipe(risk.estimator, seed),
        "refitting": refitting | {"random_state": seed},
        "columns": reader.columns,
    }


def _read(node: dict[str, Any], archive: zipfile.ZipFile) -> Any:
    content = node.get("content", ())
    match node["__loader__"]:
        case "JsonNode":
            return json.loads(content)
        case "ListNode":
            return [_read(item, archive) for item in content]
        case "TupleNode":
            return tuple(_read(item, archive) for item in content)
        case "DictNode":
            is_number = [kind["__class__"] == "int" for kind in node["key_types"]["content"]]
            keys = [int(key) if number else key for key, number in zip(content, is_number, strict=True)]
            return {key: _read(item, archive) for key, item in zip(keys, content.values(), strict=True)}
        case "BytesNode":
            return archive.read(node["file"])
        case "NdArrayNode" if "file" in node:
            return np.load(io.BytesIO(archive.read(node["file"])), allow_pickle=False)[()]
        case "NdArrayNode":
            return [_read(item, archive) for item in content]
    return _Object(node, archive)


def _body(old: _Object) -> Chain | Stack:
    if old.class_name == "Stack":
        levels = [
            {name: _body(member) for (name, _), member in zip(names, members, strict=True)}
            for names, members in zip(old.levels, old.levels_, strict=True)
        ]
        return Stack(tuple(levels), old.passthrough)
    *before, (_, estimator) = old.steps
    learned = tuple(_learned(step) for name, step in before if name not in ("outliers", "augment"))
    predictor = _predictor(estimator)
    return Chain(learned, predictor, _scale(estimator, predictor))


def _formulas(old: _Object) -> dict[str, str]:
    return {f"formula {number}": formula for number, formula in enumerate(old.formulas, 1)}


def _learned(old: _Object) -> LearnedStep:
    match old.class_name:
        case "Derive":
            return Derived(old.keep, _formulas(old))
        case "Fill":
            return Filled(old.categorical, tuple(old.seen_), old.fill_, old.indicated_)
        case "Scale":
            quantiles = old.normal_.quantiles_ if old.quantile else np.empty((0, 0))
            return Scaled(old.low_, old.high_, old.quantile, quantiles, old.centre_, old.spread_)
    columns = [str(position) for position in range(old.n_features_in_)]
    one_hot = {column: levels for column, levels in old.levels_.items() if len(levels) > 2}
    knots = old.knots_
    return Expanded(
        levels=tuple(one_hot.get(column, np.empty(0)) for column in columns),
        knots=tuple(knots.get(column, np.empty(0)) for column in columns),
    )


def _predictor(old: _Object) -> Predictor:
    classifies = old.class_name.endswith("Classifier")
    match old.class_name:
        case "LogisticRegression" | "LinearDiscriminantAnalysis":
            return scikit_learn.logistic_regression(old)
        case "RidgeClassifier":
            return scikit_learn.linear_margin(old)
        case "OrdinalLogistic":
            return Linear(np.tile(old.coef_, (len(old.intercept_), 1)), old.intercept_, "logistic")
        case "Average":
            return Linear(old.coef_, np.zeros(len(old.coef_)), "logistic")
        case "MLPClassifier" | "MLPRegressor":
            return scikit_learn.network(old)
        case "FunnelMLP":
            return funnel_network(old.weights_, old.biases_)
        case "SVC" | "SVR" if getattr(old, "probability", False) is not True:
            return scikit_learn.support_vectors(old, float(old._gamma), classifies=old.class_name == "SVC")
        case "KNeighborsClassifier":
            return Neighbours(old._fit_X, old._y, old.params())
        case "DecisionTreeClassifier":
            return scikit_learn.forest([_tree(old)])
        case "RandomForestClassifier" | "RandomForestRegressor" | "ExtraTreesClassifier":
            return scikit_learn.forest([_tree(member) for member in old.estimators_])
        case "GradientBoostingClassifier" if old.loss == "log_loss" and old.init is None:
            return _gradient_boosting(old)
        case "HistGradientBoostingClassifier":
            return _histogram_boosting(old)
        case "CatBoostClassifier" | "CatBoostRegressor":
            return CatBoost(getattr(old, "__model"), classifies)
        case "XGBClassifier" | "XGBRegressor" | "XGBRFClassifier" | "XGBRFRegressor":
            return XGBoost(old._Booster, classifies)
        case "LGBMClassifier" | "LGBMRegressor":
            return LightGBM(old._Booster._handle.encode(), classifies)
    return Foreign(_as_live_object(old))


def _scale(old: _Object, predictor: Predictor) -> Scale:
    if isinstance(predictor, Foreign):
        is_score = not hasattr(predictor.estimator, "predict_proba")
    else:
        is_score = old.class_name.endswith(("Regressor", "SVC", "SVR", "RidgeClassifier"))
    if is_score:
        return "score"
    return "votes" if old.class_name in _VOTERS else "log_odds"


def _tree(old: _Object) -> Tree:
    nodes = old.tree_.nodes
    return Tree(
        left=nodes["left_child"],
        right=nodes["right_child"],
        column=nodes["feature"],
        threshold=nodes["threshold"],
        values=old.tree_.values[:, 0],
        cover=nodes["weighted_n_node_samples"],
    )


def _gradient_boosting(old: _Object) -> Trees:
    trees = [_tree(member) for one_round in old.estimators_ for member in one_round]
    shrunk = [tree._replace(values=tree.values * old.learning_rate) for tree in trees]
    log_shares = np.log(old.init_.class_prior_)
    base = np.diff(log_shares) if len(log_shares) == 2 else log_shares - log_shares.mean()
    return scikit_learn.boosted(shrunk, base, "float32")


def _histogram_boosting(old: _Object) -> Trees:
    trees = [
        Tree(
            left=np.where(nodes["is_leaf"], LEAF, nodes["left"].astype(int)),
            right=np.where(nodes["is_leaf"], LEAF, nodes["right"].astype(int)),
            column=nodes["feature_idx"],
            threshold=nodes["num_threshold"],
            values=nodes["value"][:, None],
            cover=nodes["count"],
        )
        for nodes in (member.nodes for one_round in old._predictors for member in one_round)
    ]
    return scikit_learn.boosted(trees, old._baseline_prediction.ravel(), "float64")


def _as_live_object(old: _Object) -> Any:
    """Someone else's estimator stays in skops, as a file of its own."""
    whole = json.loads(old.archive.read("schema.json"))
    schema = old.node | {key: whole[key] for key in ("protocol", "_skops_version")}
    alone = io.BytesIO()
    with zipfile.ZipFile(alone, "w") as archive:
        for name in old.archive.namelist():
            archive.writestr(name, json.dumps(schema) if name == "schema.json" else old.archive.read(name))
    return foreign.load(alone.getvalue())


def _recipe(old: _Object, seed: int) -> Recipe:
    if old.class_name == "Stack":
        levels = tuple({name: _recipe(member, seed) for name, member in level} for level in old.levels)
        return Ensemble(levels, old.passthrough)
    *before, (_, estimator) = old.steps
    return Learner(estimator.path, estimator.params(), tuple(_step(step, seed) for _, step in before))


def _step(old: _Object, seed: int) -> steps.Step:
    match old.class_name:
        case "Derive":
            return steps.Derive(old.keep, _formulas(old))
        case "Fill":
            return steps.Fill(old.categorical, old.numbers, old.levels, old.indicators)
        case "DropOutliers":
            return steps.DropOutliers(old.numeric)
        case "Scale":
            return steps.Scale(old.columns, old.method, old.clip, old.quantile)
        case "Expand":
            return steps.Expand(old.categorical, old.splines)
    return steps.Resample(old.path, old.params(), seed, old.class_name)
