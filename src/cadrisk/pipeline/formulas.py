"""Checking a user's formula, and restating it by column position."""

import ast
import re
from collections.abc import Sequence

import numpy as np

from cadrisk.columns.column import Column
from cadrisk.errors import UserError, suggestion
from cadrisk.model.formulas import columns_in, evaluate
from cadrisk.reading.text import name_key

_IN_BACKTICKS = re.compile(r"`([^`]*)`")
_STAND_IN = "_quoted"


def compile_formula(formula: str, columns: Sequence[Column], *, key: str) -> str:
    """The formula over the columns x0, x1, ... Odd column names go in `backticks`.

    Args:
        formula: As the user wrote it.
        columns: The columns that it may use.
        key: The setting that holds it, for a message.
    """
    quoted = _IN_BACKTICKS.findall(formula)
    plain = _IN_BACKTICKS.sub(lambda match: f"{_STAND_IN}{quoted.index(match[1])}", formula)
    try:
        compiled = ast.unparse(_ByPosition(columns, quoted).visit(ast.parse(plain.strip(), mode="eval")))
        evaluate(compiled, np.empty((0, len(columns))))
        if not columns_in(compiled):
            raise ValueError("it uses no predictor.")
    except (SyntaxError, ValueError, RecursionError, OverflowError, IndexError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else error
        raise UserError(f"{key}: cannot use '{formula}': {reason}") from error
    return compiled


class _ByPosition(ast.NodeTransformer):
    """Rewrites column names as x0, x1, ... and level names as their codes."""

    def __init__(self, columns: Sequence[Column], quoted: list[str]) -> None:
        self.columns = columns
        self.quoted = quoted

    def visit_Name(self, node: ast.Name) -> ast.expr:
        position = self._position(node)
        column = self.columns[position]
        if column.levels and not column.is_yes_no:
            example = f"{column.name} == '{column.level_names[0]}'"
            raise ValueError(f"compare the category with a level, as in {example}.")
        return ast.Name(f"x{position}")

    def visit_Call(self, node: ast.Call) -> ast.expr:
        return ast.Call(node.func, [self.visit(part) for part in node.args], node.keywords)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        match node:
            case ast.Compare(ast.Name() as name, [ast.Eq() | ast.NotEq()], [ast.Constant(str(level))]):
                position = self._position(name)
                code = _code(self.columns[position], level)
                return ast.Compare(ast.Name(f"x{position}"), node.ops, [ast.Constant(code)])
        return self.generic_visit(node)

    def _position(self, node: ast.Name) -> int:
        name = node.id
        if name.startswith(_STAND_IN):
            name = self.quoted[int(name.removeprefix(_STAND_IN))]
        for position, column in enumerate(self.columns):
            if name_key(column.name) == name_key(name):
                return position
        names = [column.name for column in self.columns]
        raise ValueError(f"'{name}' is not a predictor. {suggestion(name, names)}")


def _code(column: Column, level: str) -> int:
    """A level is known by its spelling in the file, or by the name that the user gave it."""
    code = column.level_of(level)
    if code is None:
        raise ValueError(f"there is no level '{level}'. {suggestion(level, column.level_names)}")
    return code
