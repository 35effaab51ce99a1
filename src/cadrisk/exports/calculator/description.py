"""A model as the JSON that model.js evaluates: the stored description, with the boosters' trees laid open."""

import ast
from dataclasses import fields, replace
from typing import Any

import numpy as np

from cadrisk.arrays import Array
from cadrisk.exports.calculator import boosters
from cadrisk.exports.calculator.boosters import Unsupported
from cadrisk.model import imputed, steps
from cadrisk.model.decision import Decision
from cadrisk.model.fitted import Chain, Model, Stack
from cadrisk.model.predictors.boosters import CatBoost, LightGBM, XGBoost
from cadrisk.model.predictors.cox import Cox
from cadrisk.model.predictors.linear import Linear, Network
from cadrisk.model.predictors.predictor import Predictor
from cadrisk.model.predictors.trees import Trees
from cadrisk.model.predictors.with_rows import Foreign, Neighbours, SupportVectors
from cadrisk.outcomes.layouts import OneRowEach, Periods

SAME_RISK = 1e-6

# Each tag has a function in model.js.
_TAGS: dict[type, str] = {
    Model: "model",
    Decision: "decision",
    Chain: "chain",
    Stack: "stack",
    OneRowEach: "one_row_each",
    steps.Derived: "derived",
    steps.Filled: "filled",
    steps.Scaled: "scaled",
    steps.Expanded: "expanded",
    steps.Scored: "scored",
    imputed.Imputed: "imputed",
    imputed.Regression: "imputing_regression",
    Linear: "linear",
    Cox: "cox",
    Trees: "trees",
    boosters.SingleTrees: "single_trees",
    boosters.SymmetricTrees: "symmetric_trees",
}
_FAMILIES: dict[type, str] = {
    Network: "a neural network",
    SupportVectors: "a support vector machine",
    Neighbours: "nearest neighbours",
}


def describe(model: Model, rows: Array) -> dict[str, Any]:
    """Raises `Unsupported` unless the description gives `rows` the risks that `model` gives them."""
    plain = replace(model, body=_without_libraries(model.body))
    description = _encode(plain)
    if not np.allclose(plain.risks(rows), model.risks(rows), rtol=0, atol=SAME_RISK):
        raise Unsupported("a booster setting under which its trees alone give other risks")
    return description


def as_lists(numbers: Array) -> list[Any]:
    """JSON has no NaN, which becomes null, and no infinity, which becomes the largest number."""
    return np.where(np.isnan(numbers), np.array(None), np.nan_to_num(numbers)).tolist()


def _without_libraries(body: Chain | Stack) -> Chain | Stack:
    if isinstance(body, Chain):
        return replace(body, predictor=_as_arrays(body.predictor))
    levels = [{name: _without_libraries(member) for name, member in level.items()} for level in body.levels]
    return replace(body, levels=tuple(levels))


def _as_arrays(predictor: Predictor) -> Predictor:
    match predictor:
        case CatBoost():
            return boosters.from_catboost(predictor)
        case LightGBM():
            return boosters.from_lightgbm(predictor)
        case XGBoost():
            return boosters.from_xgboost(predictor)
    return predictor


def _encode(value: Any) -> Any:
    match value:
        case np.ndarray():
            return as_lists(value)
        case np.generic():
            return value.item()
        case None | int() | float() | str():
            return value
        case tuple() | list():
            return [_encode(item) for item in value]
        case dict():
            return [_encode(item) for item in value.values()]  # JavaScript would sort keys that are numbers
        case steps.Derived():
            formulas = [_formula(ast.parse(text, mode="eval").body) for text in value.formulas.values()]
            return {"is": "derived", "keep": _encode(value.keep), "formulas": formulas}
        case Periods():
            periods = value.rows_per_patient
            return {
                "is": "periods",
                "marks": value.marks()[:periods].tolist(),
                "shares": value.shares()[:periods].tolist(),
                "gives_score": value.gives_score,
            }
    if type(value) not in _TAGS:
        raise Unsupported(_name_of(value))
    names = [field.name for field in fields(value) if field.name != "cover"]  # it counts patients
    return {"is": _TAGS[type(value)]} | {name: _encode(getattr(value, name)) for name in names}


def _name_of(part: Any) -> str:
    match part:
        case Foreign(estimator=foreign) | steps.Borrowed(transformer=foreign):
            return type(foreign).__name__
    return _FAMILIES.get(type(part), type(part).__name__)


def _formula(node: ast.expr) -> list[Any]:
    """An operation's name and then its operands. The leaves are `number` and `column`."""
    match node:
        case ast.Constant(int() | float() as number):
            return ["number", float(np.nan_to_num(float(number)))]
        case ast.Name(name):
            return ["column", int(name[1:])]
        case ast.UnaryOp(sign, operand):
            return [type(sign).__name__, _formula(operand)]
        case ast.BinOp(left, operator, right):
            return [type(operator).__name__, _formula(left), _formula(right)]
        case ast.BoolOp(joiner, parts):
            return [type(joiner).__name__, *map(_formula, parts)]
        case ast.Compare(left, tests, others):
            pairs = zip(tests, [left, *others], others, strict=False)
            return ["And", *([type(test).__name__, _formula(a), _formula(b)] for test, a, b in pairs)]
        case ast.Call(ast.Name(name), inputs):
            return [name, *map(_formula, inputs)]
    raise Unsupported(f"the formula {ast.unparse(node)}")
