"""What is known about a family of estimators. The defaults are the cautious ones, for a stranger."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from cadrisk.arrays import Array
from cadrisk.model.links import Scale
from cadrisk.model.predictors.predictor import Predictor
from cadrisk.model.predictors.with_rows import output_of
from cadrisk.outcomes.layouts import TrainingRows

Params = dict[str, Any]

# The parameters that make a classifier believe in another prevalence than its training rows have.
_CLASS_WEIGHTS = ("class_weight", "class_weights", "auto_class_weights", "scale_pos_weight", "is_unbalance")
_NO_WEIGHT = (None, False, 1, "None")

# Costs are in units of one tree of depth 4.
USUAL_COST = 200
QUICK_COST = 2
_COST_PER_LEVEL = 1.3


@dataclass(frozen=True)
class Prefixes:
    """When one fit holds others exactly, and how to read them: its first trees, or a path of penalties."""

    size: str  # the parameter that counts the trees, or the penalty
    safe: frozenset[str]  # the parameters under which a tree does not depend on how many follow it
    output: Callable[[Any, Array, Any], Array]
    holds: Callable[[Params], bool] = lambda params: True  # further conditions on their values
    is_whole: Callable[[Any, int], bool] = lambda fitted, size: True  # a check of the fitted estimator
    size_type: type = int
    reach: Callable[[Any], float] = float  # how far a fit must go for a size

    def shared_under(self, params: Params) -> bool:
        given = {name for name, value in params.items() if value is not None}
        return (
            isinstance(params.get(self.size), self.size_type)
            and given <= self.safe | {self.size}
            and self.holds(params)
        )


def _tuples(params: Params) -> Params:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in params.items()}


@dataclass(frozen=True)
class Family:
    # The scale of its probabilities. An estimator without any gives a score.
    scale: Scale = "votes"
    # The fitted estimator as data, which also decides its SHAP values and whether it keeps rows.
    describe: Callable[[Any, TrainingRows], Predictor] | None = None
    output: Callable[[Any, Array], Array] = output_of
    prefixes: Prefixes | None = None
    cost: float = USUAL_COST
    # Each column's share of what its trees gained.
    gains: Callable[[Any], Array] | None = None
    # What a methods paragraph must say beside the model's label.
    words: Callable[[Params], str] = lambda params: ""
    arguments: Callable[[Params], Params] = _tuples
    extra_parameters: tuple[str, ...] = ()  # taken beside the constructor's own
    needs: str | None = None  # an optional package
    takes_outcome: bool = False  # it is fitted to the `Observed` outcomes, whatever their kind
    takes_groups: bool = False  # it is told which columns make up each predictor
    takes_points: bool = False  # its columns are whole points, in place of the usual preprocessing
    selects: bool = False  # it may drop predictors
    # If it takes no weights, this parameter is divided by the number of imputed tables that it is fitted to.
    inverse_penalty: str | None = None
    only_for: str | None = None  # the one kind of outcome that it can predict
    needs_ordered_classes: bool = False
    averages: bool = False  # as a blender, it passes on whatever is wrong with its members' risks

    @property
    def is_known(self) -> bool:
        return self.describe is not None

    def scale_of(self, estimator: Any) -> Scale:
        if self.takes_outcome or hasattr(estimator, "predict_proba"):
            return self.scale
        return "score"

    def regresses(self, estimator: Any) -> bool:
        """Whether its score is an estimate of the outcome itself, whose error can be measured."""
        return self.scale_of(estimator) == "score" and not hasattr(estimator, "decision_function")

    def weighs_classes(self, params: Params) -> bool:
        return any(params.get(name) not in _NO_WEIGHT for name in _CLASS_WEIGHTS)

    def size(self, params: Params) -> float:
        """The number of trees, or a cost that stands for it."""
        trees = params.get(self.prefixes.size) if self.prefixes else None
        return trees if isinstance(trees, int) else self.cost

    def depth(self, params: Params) -> int | None:
        """The limit on the depth of its trees, if one is set."""
        depth = params.get("depth") or params.get("max_depth")
        return depth if isinstance(depth, int) and depth > 0 else None

    def relative_cost(self, params: Params) -> float:
        depth = self.depth(params)
        if depth is None:
            return self.size(params)
        return self.size(params) * _COST_PER_LEVEL ** (min(depth, 10) - 4)
