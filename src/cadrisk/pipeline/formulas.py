"""Engineered features. A formula is arithmetic that this module walks; it is never run as code."""

import ast
import re
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.errors import UserError, suggestion
from cadrisk.pipeline.preprocess import Step
from cadrisk.reading.text import level_keys, name_key

_OPERATORS: dict[type, Callable[..., Any]] = {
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
_FUNCTIONS: dict[str, Any] = {
    "log": np.log,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "min": np.minimum,
    "max": np.maximum,
}


class Derive(Step):
    """Keeps some columns, and appends one for each formula from `compile_formula`."""

    def __init__(self, keep: tuple[int, ...] = (0,), formulas: tuple[str, ...] = ()) -> None:
        self.keep = keep
        self.formulas = formulas

    def _learn(self, X: Array) -> None:
        self.sources_ = np.array([*self.keep, *[-1] * len(self.formulas)])

    def _apply(self, X: Array) -> Array:
        with np.errstate(all="ignore"):
            derived = [_evaluate(ast.parse(formula, mode="eval").body, X) for formula in self.formulas]
        return np.column_stack(
            [X[:, list(self.keep)], *(np.where(abs(d) < 1e30, d, np.nan) for d in derived)]
        )


def _evaluate(node: ast.expr, X: Array) -> Array:
    """A result is missing wherever one of its inputs is."""

    def apply(function: Callable[..., Any], *parts: Array) -> Array:
        return np.where(np.isnan(sum(parts)), np.nan, function(*parts))

    match node:
        case ast.Constant(int() | float() as number):
            return np.full(len(X), float(number))
        case ast.Name(name):
            return X[:, int(name[1:])]
        case ast.UnaryOp(operator, operand) if type(operator) in _OPERATORS:
            return apply(_OPERATORS[type(operator)], _evaluate(operand, X))
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return apply(_OPERATORS[type(op)], _evaluate(left, X), _evaluate(right, X))
        case ast.BoolOp(joiner, parts):
            return reduce(
                lambda a, b: apply(_OPERATORS[type(joiner)], a, b), [_evaluate(p, X) for p in parts]
            )
        case ast.Compare(left, tests, others) if all(type(test) in _OPERATORS for test in tests):
            sides = [_evaluate(side, X) for side in [left, *others]]
            return np.prod(
                [apply(_OPERATORS[type(t)], *sides[i : i + 2]) for i, t in enumerate(tests)], axis=0
            )
        case ast.Call(ast.Name(name), inputs, []) if (
            name in _FUNCTIONS and len(inputs) == _FUNCTIONS[name].nin
        ):
            return apply(_FUNCTIONS[name], *(_evaluate(part, X) for part in inputs))
    raise ValueError(
        f"only numbers, columns, arithmetic, comparisons and {', '.join(_FUNCTIONS)} are allowed."
    )


class _Positions(ast.NodeTransformer):
    """Rewrites column names as x0, x1, ... and level names as their codes."""

    def __init__(self, columns: Sequence[Column], quoted: list[str]) -> None:
        self.columns, self.quoted, self.used = columns, quoted, False

    def _find(self, node: ast.Name) -> int:
        name = self.quoted[int(node.id[7:])] if node.id.startswith("_quoted") else node.id
        for at, column in enumerate(self.columns):
            if name_key(column.name) == name_key(name):
                self.used = True
                return at
        raise ValueError(f"'{name}' is not a predictor. {suggestion(name, [c.name for c in self.columns])}")

    def visit_Name(self, node: ast.Name) -> ast.expr:
        column = self.columns[at := self._find(node)]
        if column.levels and level_keys(column.levels) != ["no", "yes"]:
            raise ValueError(
                f"compare the category with a level, as in {column.name} == '{column.levels[0]}'."
            )
        return ast.Name(f"x{at}")

    def visit_Call(self, node: ast.Call) -> ast.expr:
        return ast.Call(node.func, [self.visit(part) for part in node.args], node.keywords)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        match node:
            case ast.Compare(ast.Name() as name, [ast.Eq() | ast.NotEq()], [ast.Constant(str(level))]):
                levels = self.columns[at := self._find(name)].levels
                if (key := level_keys([level], like=levels)[0]) not in level_keys(levels):
                    raise ValueError(f"there is no level '{level}'. {suggestion(level, levels)}")
                return ast.Compare(
                    ast.Name(f"x{at}"), node.ops, [ast.Constant(level_keys(levels).index(key))]
                )
        return self.generic_visit(node)


def compile_formula(name: str, formula: str, columns: Sequence[Column]) -> str:
    """Check a formula, and restate it by column position. Odd column names go in `backticks`."""
    quoted = re.findall(r"`([^`]*)`", formula)
    plain = re.sub(r"`([^`]*)`", lambda match: f"_quoted{quoted.index(match[1])}", formula)
    try:
        positions = _Positions(columns, quoted)
        tree = positions.visit(ast.parse(plain.strip(), mode="eval")).body
        _evaluate(tree, np.empty((0, len(columns))))
        if not positions.used:
            raise ValueError("it uses no predictor.")
    except (SyntaxError, ValueError, RecursionError, OverflowError, IndexError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else error
        raise UserError(f"preprocessing.derive.{name}: cannot use '{formula}': {reason}") from error
    return ast.unparse(tree)
