"""Our formulas in a spreadsheet's language. No name or level of the user's ever enters one."""

import ast
from collections.abc import Mapping
from itertools import pairwise

_OPERATORS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "^",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "=",
    ast.NotEq: "<>",
}
_FUNCTIONS = {"log": "LN", "exp": "EXP", "sqrt": "SQRT", "abs": "ABS", "min": "MIN", "max": "MAX"}


def translate(formula: str, cells: Mapping[int, str]) -> str:
    """`cells` stand in for the columns x0, x1, ... Raises KeyError for what a spreadsheet cannot compute."""

    def walk(node: ast.expr) -> str:
        # Everything is in parentheses, because a spreadsheet takes -x^2 for (-x)^2.
        match node:
            case ast.Constant(int() | float() as value):
                return number(value)
            case ast.Name(name):
                return cells[int(name[1:])]
            case ast.UnaryOp(ast.Not(), operand):
                return f"IF({walk(operand)}=0,1,0)"
            case ast.UnaryOp(ast.USub(), operand):
                return f"(-{walk(operand)})"
            case ast.BinOp(left, operator, right):
                return f"({walk(left)}{_OPERATORS[type(operator)]}{walk(right)})"
            case ast.BoolOp(joiner, parts):
                return f"IF({type(joiner).__name__.upper()}({','.join(map(walk, parts))}),1,0)"
            case ast.Compare(left, tests, others):
                sides = pairwise(map(walk, [left, *others]))
                checks = [_OPERATORS[type(test)].join(pair) for test, pair in zip(tests, sides, strict=True)]
                return f"IF(AND({','.join(checks)}),1,0)"
            case ast.Call(ast.Name(name), inputs):
                return f"{_FUNCTIONS[name]}({','.join(map(walk, inputs))})"
        raise KeyError(ast.unparse(node))

    return walk(ast.parse(formula, mode="eval").body)


def number(value: float) -> str:
    text = repr(float(value)).removesuffix(".0").upper()
    return f"({text})" if value < 0 else text
