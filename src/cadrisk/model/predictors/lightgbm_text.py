"""LightGBM's text file of a model, read as plain trees without the library."""

import re

import numpy as np

from cadrisk.arrays import Array
from cadrisk.model.links import Link
from cadrisk.model.predictors.trees import LEAF, Tree, Trees

Fields = dict[str, str]

# The bits of a cut's `decision_type` under which it is more than a comparison.
_ON_CATEGORIES = 1
_ZERO_IS_MISSING = 4
_USUAL_OBJECTIVE = re.compile(
    r"^objective=(binary sigmoid:1|multiclass num_class:\d+|regression)$", re.MULTILINE
)


def has_usual_link(text: str) -> bool:
    """Whether its link is the one that `read_trees` assumes."""
    return bool(_USUAL_OBJECTIVE.search(text))


def read_trees(text: str, *, classifies: bool) -> Trees | None:
    """For rows without missing values. None unless every cut is a comparison, and every leaf a number."""
    header, *stored = map(_fields, text.partition("end of trees")[0].split("\nTree="))
    if not stored or not all(map(_is_plain, stored)):
        return None
    margins = int(header["num_tree_per_iteration"])
    shares = np.eye(margins)
    if "average_output" in header:
        shares /= len(stored) // margins
    link: Link = "identity"
    if classifies:
        link = "logistic" if margins == 1 else "softmax"
    trees = [_tree(fields, shares[number % margins]) for number, fields in enumerate(stored)]
    return Trees.of(trees, np.zeros(margins), link, "float64")


def _fields(block: str) -> Fields:
    return {name: value for name, _, value in (line.partition("=") for line in block.splitlines())}


def _is_plain(tree: Fields) -> bool:
    is_special = any(
        int(kind) & (_ON_CATEGORIES | _ZERO_IS_MISSING) for kind in tree["decision_type"].split()
    )
    return not is_special and tree.get("is_linear", "0") == "0"


def _tree(fields: Fields, shares: Array) -> Tree:
    """The cuts, and then the leaves. The file numbers its leaves -1, -2 and so on."""
    leaves = [float(value) for value in fields["leaf_value"].split()]
    cuts = len(leaves) - 1

    def children(side: str) -> Array:
        nodes = [child if child >= 0 else cuts + ~child for child in map(int, fields[side].split())]
        return np.array(nodes + [LEAF] * len(leaves))

    return Tree(
        left=children("left_child"),
        right=children("right_child"),
        column=np.array(fields["split_feature"].split() + [0] * len(leaves), int),
        threshold=np.array(fields["threshold"].split() + [0] * len(leaves), float),
        values=np.outer([0] * cuts + leaves, shares),
        cover=np.zeros(cuts + len(leaves)),
    )
