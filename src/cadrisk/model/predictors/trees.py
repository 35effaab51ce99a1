"""A sum of decision trees, as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from cadrisk.arrays import Array
from cadrisk.model.links import Link, through_link
from cadrisk.model.predictors.predictor import Contributions, Predictor

LEAF = -1
_WALKS_AT_ONCE = 40_000  # of a row down a tree: few enough for the processor's cache
_LEVELS_AT_ONCE = 4  # before the walks that have reached their leaves are set aside


class Tree(NamedTuple):
    """One entry for each node, the root first. A row goes left if its value is at most the threshold."""

    left: Array  # LEAF if there is no child
    right: Array
    column: Array
    threshold: Array
    values: Array  # by (node, margin)
    cover: Array  # the weight of the training rows that reached it


@dataclass(frozen=True, eq=False)
class Trees(Predictor):
    """The fields of `Tree`, for one tree after another."""

    left: Array
    right: Array
    column: Array
    threshold: Array
    values: Array
    cover: Array
    sizes: Array
    base: Array
    link: Link
    precision: str  # the type that rows are rounded to before they are compared

    @classmethod
    def of(cls, trees: Sequence[Tree], base: Array, link: Link, precision: str) -> Self:
        left, right, column, threshold, values, cover = map(np.concatenate, zip(*trees, strict=True))
        is_leaf = left == LEAF
        return cls(
            left=left.astype(np.int32),
            right=right.astype(np.int32),
            column=np.where(is_leaf, 0, column).astype(np.int32),
            threshold=np.where(is_leaf, 0.0, threshold),
            values=np.where(is_leaf[:, None], values, 0.0),
            cover=cover.astype(float),
            sizes=np.array([len(tree.left) for tree in trees]),
            base=base,
            link=link,
            precision=precision,
        )

    def each(self) -> list[Tree]:
        arrays = (self.left, self.right, self.column, self.threshold, self.values, self.cover)
        return [Tree(*parts) for parts in zip(*(np.split(a, self._roots[1:]) for a in arrays), strict=True)]

    def output(self, Z: Array) -> Array:
        return through_link(self.margins(Z), self.link)

    def margins(self, Z: Array) -> Array:
        Z = np.ascontiguousarray(Z.astype(self.precision), float)
        margins = np.tile(self.base, (len(Z), 1))
        rows_at_once = min(len(Z), _WALKS_AT_ONCE // 10)
        trees_at_once = _WALKS_AT_ONCE // rows_at_once
        for first_row in range(0, len(Z), rows_at_once):
            rows = slice(first_row, first_row + rows_at_once)
            for first_tree in range(0, len(self.sizes), trees_at_once):
                leaves = self._leaves(Z[rows], self._roots[first_tree : first_tree + trees_at_once])
                margins[rows] += self.values.take(leaves, axis=0).sum(axis=0)
        return margins

    def contributions(self, Z: Array, centre: Array) -> Contributions:
        from shap import TreeExplainer

        trees = [
            {
                "children_left": tree.left,
                "children_right": tree.right,
                "children_default": tree.left,
                "features": tree.column,
                "thresholds": tree.threshold,
                "values": tree.values.copy(),
                "node_sample_weight": tree.cover.copy(),
            }
            for tree in self.each()
        ]
        explainer = TreeExplainer({"trees": trees, "input_dtype": np.float64, "internal_dtype": np.float64})
        values = explainer.shap_values(Z.astype(self.precision).astype(float), check_additivity=False)
        values = values.reshape(*Z.shape, -1).transpose(0, 2, 1)
        base = self.base + np.ravel(explainer.expected_value)
        return Contributions(values, np.tile(base, (len(Z), 1)), self.link)

    @cached_property
    def _roots(self) -> Array:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def _children(self) -> Array:
        """Node n leads to entries 2n and 2n + 1. A leaf leads to itself."""
        children = np.column_stack([self.left, self.right])
        itself = np.arange(len(children))[:, None]
        return np.where(
            children == LEAF, itself, children + np.repeat(self._roots, self.sizes)[:, None]
        ).ravel()

    @cached_property
    def _columns(self) -> Array:
        return self.column.astype(np.intp)

    def _leaves(self, Z: Array, roots: Array) -> Array:
        """The leaf that each row reaches, by (tree, row)."""
        nodes = np.repeat(roots, len(Z))
        row_starts = np.tile(np.arange(len(Z)) * Z.shape[1], len(roots))
        leaves = np.empty(len(nodes), np.intp)
        walks = np.arange(len(nodes))
        while len(walks):
            for _ in range(_LEVELS_AT_ONCE):
                goes_right = Z.take(row_starts + self._columns.take(nodes)) > self.threshold.take(nodes)
                nodes = self._children.take(2 * nodes + goes_right)
            leaves[walks] = nodes
            going_on = np.flatnonzero(self.left.take(nodes) != LEAF)
            walks = walks[going_on]
            nodes = nodes[going_on]
            row_starts = row_starts[going_on]
        return leaves.reshape(len(roots), len(Z))
