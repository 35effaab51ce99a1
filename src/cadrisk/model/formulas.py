"""Evaluating a formula over the columns x0, x1, ... It is walked as arithmetic, never run as code."""

import ast
import re
from collections.abc import Callable
from functools import partial, reduce
from itertools import pairwise
from typing import Any

import numpy as np

from cadrisk.arrays import Array

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    ast.Not: np.logical_not,
}
FUNCTIONS: dict[str, Any] = {
    "log": np.log,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "min": np.minimum,
    "max": np.maximum,
}
# A larger result comes from dividing by next to nothing, and would overflow a tree's single precision.
LARGEST = 1e30


def evaluate(formula: str, X: Array) -> Array:
    """The result is missing wherever an input is, and where it is not a finite number."""
    with np.errstate(all="ignore"):
        values = _walk(ast.parse(formula, mode="eval").body, X)
    return np.where(np.abs(values) < LARGEST, values, np.nan)


def columns_in(formula: str) -> set[int]:
    """The positions of the columns that a formula reads."""
    names = {node.id for node in ast.walk(ast.parse(formula)) if isinstance(node, ast.Name)}
    return {int(name[1:]) for name in names - FUNCTIONS.keys()}


def renumbered(formula: str, kept: tuple[int, ...]) -> str:
    """The formula for a table of only the `kept` columns."""
    return re.sub(r"\bx(\d+)\b", lambda name: f"x{kept.index(int(name[1]))}", formula)


def _apply(function: Callable[..., Any], *parts: Array) -> Array:
    return np.where(np.isnan(sum(parts)), np.nan, function(*parts))


def _walk(node: ast.expr, X: Array) -> Array:
    match node:
        case ast.Constant(int() | float() as number):
            return np.full(len(X), float(number))
        case ast.Name(name):
            return X[:, int(name[1:])]
        case ast.UnaryOp(sign, operand) if type(sign) in OPERATORS:
            return _apply(OPERATORS[type(sign)], _walk(operand, X))
        case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
            return _apply(OPERATORS[type(operator)], _walk(left, X), _walk(right, X))
        case ast.BoolOp(joiner, parts):
            return reduce(partial(_apply, OPERATORS[type(joiner)]), [_walk(part, X) for part in parts])
        case ast.Compare(left, tests, others) if all(type(test) in OPERATORS for test in tests):
            sides = pairwise(_walk(side, X) for side in [left, *others])
            results = [_apply(OPERATORS[type(test)], *pair) for test, pair in zip(tests, sides, strict=True)]
            return np.prod(results, axis=0)
        case ast.Call(ast.Name(name), inputs, []) if name in FUNCTIONS and len(inputs) == FUNCTIONS[name].nin:
            return _apply(FUNCTIONS[name], *(_walk(part, X) for part in inputs))
    raise ValueError(
        f"only numbers, columns, arithmetic, comparisons and {', '.join(FUNCTIONS)} are allowed."
    )
