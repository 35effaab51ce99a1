"""The boosters' trees as plain arrays, read from each library's public dump.

Each keeps its library's precision and side of the cut, so a value that lies on a cut goes the same way.
"""

import json
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cadrisk.arrays import Array, to_risks
from cadrisk.model.links import Link, through_link
from cadrisk.model.predictors.boosters import Booster, CatBoost, LightGBM, XGBoost
from cadrisk.model.predictors.predictor import Predictor
from cadrisk.model.predictors.trees import LEAF, Tree, Trees

Dump = dict[str, Any]


class Unsupported(Exception):
    """The message names a part of a model that a page cannot hold."""


class SingleTrees(Trees):
    """XGBoost also adds its leaves and applies its link in single precision. A stack magnifies that."""

    def output(self, Z: Array) -> Array:
        leaves = self._leaves(np.ascontiguousarray(Z.astype(np.float32), float), self._roots)
        margins = np.tile(self.base, (len(Z), 1)).astype(np.float32)
        for of_one_tree in leaves:
            margins += self.values[of_one_tree].astype(np.float32)
        if self.link == "logistic":
            return (1 / (1 + _single_exp(-margins))).astype(float)
        if self.link == "softmax":
            odds = _single_exp(margins - margins.max(axis=1, keepdims=True))
            return to_risks(odds / odds.sum(axis=1, keepdims=True, dtype=float).astype(np.float32))
        return margins.astype(float)


def _single_exp(values: Array) -> Array:
    """Correctly rounded, which numpy's own single-precision `exp` is not."""
    return np.exp(values.astype(float)).astype(np.float32)


class SymmetricTree(NamedTuple):
    """Each cut that a row exceeds sets one bit of its leaf's number, the lowest first."""

    columns: Array
    thresholds: Array
    leaves: Array  # by (leaf, margin)


@dataclass(frozen=True, eq=False)
class SymmetricTrees(Predictor):
    """CatBoost's usual trees, which ask one question at each depth. Rows are in single precision."""

    trees: tuple[SymmetricTree, ...]
    base: Array
    link: Link

    def output(self, Z: Array) -> Array:
        Z = Z.astype(np.float32)
        margins = np.tile(self.base, (len(Z), 1))
        for columns, thresholds, leaves in self.trees:
            margins += leaves[(Z[:, columns] > thresholds) @ 2 ** np.arange(len(columns))]
        return through_link(margins, self.link)


class _Cut(NamedTuple):
    column: int
    threshold: float
    left: Dump
    right: Dump


def _flattened(root: Dump, read: Callable[[Dump], _Cut | Array]) -> Tree:
    """A tree of nested nodes, each of which `read` gives as a cut or as a leaf's values."""
    nodes = [read(root)]
    left = []
    for node in nodes:
        if isinstance(node, _Cut):
            left.append(len(nodes))
            nodes += [read(node.left), read(node.right)]
        else:
            left.append(LEAF)
    no_values = np.zeros_like(nodes[-1])
    return Tree(
        left=np.array(left),
        right=np.array([LEAF if child == LEAF else child + 1 for child in left]),
        column=np.array([node.column if isinstance(node, _Cut) else 0 for node in nodes]),
        threshold=np.array([node.threshold if isinstance(node, _Cut) else 0.0 for node in nodes]),
        values=np.array([no_values if isinstance(node, _Cut) else node for node in nodes]),
        cover=np.zeros(len(nodes)),
    )


def _link(booster: Booster, margins: int) -> Link:
    if not booster.classifies:
        return "identity"
    return "logistic" if margins == 1 else "softmax"


def from_xgboost(booster: XGBoost) -> SingleTrees:
    learner = json.loads(booster.live.save_raw("json"))["learner"]
    if (kind := learner["gradient_booster"]["name"]) != "gbtree":
        raise Unsupported(f"XGBoost's {kind} booster")
    dump = learner["gradient_booster"]["model"]
    base = np.array(json.loads(learner["learner_model_param"]["base_score"]), np.float32, ndmin=1)
    link = _link(booster, len(base))
    if link == "logistic":
        base = -np.log((1 / base - 1).astype(float)).astype(np.float32)

    trees = []
    for tree, margin in zip(dump["trees"], dump["tree_info"], strict=True):
        numbers = np.array(tree["split_conditions"], np.float32)  # a cut, or a leaf's value
        just_below = np.nextafter(numbers, np.float32(-np.inf))  # a value on a cut goes right
        trees.append(
            Tree(
                left=np.array(tree["left_children"]),
                right=np.array(tree["right_children"]),
                column=np.array(tree["split_indices"]),
                threshold=just_below.astype(float),
                values=np.outer(numbers, np.eye(len(base))[margin]),
                cover=np.zeros(len(numbers)),
            )
        )
    return SingleTrees.of(trees, base.astype(float), link, "float32")


def from_lightgbm(booster: LightGBM) -> Trees:
    if not booster.trees:
        raise Unsupported("LightGBM's own handling of categories or zeros")
    return booster.trees


def from_catboost(booster: CatBoost) -> SymmetricTrees | Trees:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        booster.live.save_model(str(path), format="json")
        dump = json.loads(path.read_text("utf-8"))
    scale, bias = dump["scale_and_bias"]
    base = np.array(bias, float)
    link = _link(booster, len(base))

    def read(node: Dump) -> _Cut | Array:
        if "value" in node:
            return scale * np.array(node["value"], float, ndmin=1)
        return _Cut(
            node["split"]["float_feature_index"], node["split"]["border"], node["left"], node["right"]
        )

    if "trees" in dump:
        return Trees.of([_flattened(root, read) for root in dump["trees"]], base, link, "float32")
    trees = [
        SymmetricTree(
            columns=np.array([cut["float_feature_index"] for cut in tree["splits"] or []], int),
            thresholds=np.array([cut["border"] for cut in tree["splits"] or []], float),
            leaves=scale * np.array(tree["leaf_values"], float).reshape(-1, len(base)),
        )
        for tree in dump["oblivious_trees"]
    ]
    return SymmetricTrees(tuple(trees), base, link)
