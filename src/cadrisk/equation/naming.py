"""An equation's formulas as a user would type them, with the names of columns and levels."""

import ast
import keyword
from collections.abc import Sequence

from cadrisk.columns.column import Column
from cadrisk.equation.terms import Level, Quantity, Term
from cadrisk.model.formulas import FUNCTIONS

# A name cannot hold the mark that quotes it. Names are compared after NFKC, which makes this one a backtick.
_WIDE_BACKTICK = "\N{FULLWIDTH GRAVE ACCENT}"


def quantity_text(quantity: Quantity, columns: Sequence[Column]) -> str:
    """A formula stands in parentheses, and is the same text in every term."""
    if quantity.position is not None:
        return _name(columns[quantity.position])
    return f"({_named(quantity.formula, columns)})"


def term_text(term: Term, quantity: Quantity, columns: Sequence[Column]) -> str:
    if isinstance(term, Level):
        return _named(term.formula(quantity.formula), columns)
    return term.formula(quantity_text(quantity, columns))


def level_text(column: Column, code: int) -> str:
    """As the file spells a level, unless the file leaves it blank."""
    return column.levels[code] or column.level_names[code]


def _name(column: Column) -> str:
    name = column.name
    if name.isidentifier() and not (keyword.iskeyword(name) or name in FUNCTIONS or name.startswith("_")):
        return name
    return f"`{name.replace('`', _WIDE_BACKTICK)}`"


def _named(formula: str, columns: Sequence[Column]) -> str:
    return ast.unparse(_ByName(columns).visit(ast.parse(formula, mode="eval")))


class _ByName(ast.NodeTransformer):
    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns

    def visit_Name(self, node: ast.Name) -> ast.expr:
        column = self.columns[int(node.id[1:])]
        return _has_level(column, 1) if column.levels else ast.Name(_name(column))

    def visit_Call(self, node: ast.Call) -> ast.expr:
        return ast.Call(node.func, [self.visit(part) for part in node.args], [])

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        match node:
            case ast.Compare(ast.Name(name), [ast.Eq() | ast.NotEq() as test], [ast.Constant(int(code))]):
                column = self.columns[int(name[1:])]
                if code < len(column.levels):
                    return (
                        _has_level(column, code) if isinstance(test, ast.Eq) else _compare(column, test, code)
                    )
        return self.generic_visit(node)


def _has_level(column: Column, code: int) -> ast.expr:
    if column.levels == ("0", "1") and code == 1:
        return ast.Name(_name(column))
    if column.pooled and code == len(column.levels) - 1:
        return ast.BoolOp(ast.And(), [_compare(column, ast.NotEq(), other) for other in range(code)])
    return _compare(column, ast.Eq(), code)


def _compare(column: Column, test: ast.cmpop, code: int) -> ast.expr:
    literal = repr(level_text(column, code)).replace("`", r"\x60")
    return ast.Compare(ast.Name(_name(column)), [test], [ast.Name(literal)])
