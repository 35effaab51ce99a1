"""A risk that the user gives, as a column or as a formula over columns."""

import ast
import re

import numpy as np

from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.cohort.outcome import outcome_columns
from cadrisk.cohort.questions import setting
from cadrisk.cohort.times import follow_up_columns
from cadrisk.config.dataset import DatasetConfig
from cadrisk.errors import UserError, counted
from cadrisk.findings import stop
from cadrisk.model.formulas import evaluate
from cadrisk.pipeline.formulas import compile_formula
from cadrisk.reading.table import Table
from cadrisk.reading.text import words
from cadrisk.scores.sources import read_source

_IN_BACKTICKS = re.compile(r"`([^`]*)`")
_STAND_IN = "_column"
# Arithmetic with no other numbers only changes a risk's unit, or turns survival into risk.
_UNIT_FACTORS = {1, 100, 1000, 0.01, 0.001}
_SCORE_NAME = re.compile(r"\b(risk\w*|score|points?|prob\w*|pred|predict\w*|lp|logit|odds|ptp)\b")
_AGE_NAME = re.compile(r"\bage\b")
# Another program's rounding may leave a risk this far outside 0 to 1.
_ROUNDING = 1e-9


def own_column(risk: str, table: Table, dataset: DatasetConfig) -> str | None:
    """The column that holds the score itself, as opposed to the measurements that it is computed from.

    That is a formula's only column, if the formula just changes its unit or the column is named like a score.
    """
    tree, names = _parse(_quoted(risk, table))
    name = table.find(names[0]) if len(names) == 1 else None
    if name is None:
        return None
    if _SCORE_NAME.search(words(name)):
        return name
    stated_age = dataset.pretest and table.find(dataset.pretest.age)
    is_age = name == stated_age or _AGE_NAME.search(words(name))
    return name if _only_changes_unit(tree) and not is_age else None


def given_risks(risk: str, cohort: Cohort, dataset: DatasetConfig, *, key: str) -> Array:
    """Each row's risk, or NaN. Stops unless all lie between 0 and 1.

    Args:
        risk: A column's name, or a formula.
        cohort: The patients.
        dataset: What the user said about their columns.
        key: The setting that holds `risk`, for a message.
    """
    table = cohort.table
    formula = _quoted(risk, table)
    _, names = _parse(formula)
    outcomes = {*outcome_columns(table, dataset), *follow_up_columns(table, dataset)}
    if used := outcomes & set(map(table.find, names)):
        raise UserError(f"{key}: '{min(used)}' is part of the outcome, so no risk may be computed from it.")
    sources = [read_source(cohort, dataset, name, wanted_by=key) for name in names]
    columns = [column for column, _ in sources]
    if table.find(risk) and columns[0].levels and not columns[0].is_yes_no:
        raise UserError(
            f"{key}: '{risk}' holds categories, not risks. Give each level its risk, as in "
            f"0.05 + 0.15 * ({formula} == 'high')."
        )
    compiled = compile_formula(formula, columns, key=key)
    risks = evaluate(compiled, np.column_stack([values for _, values in sources]))
    _check_range(risks, table, formula, key)
    return np.clip(risks, 0, 1)


def given_inputs(risk: str, cohort: Cohort, dataset: DatasetConfig, *, key: str) -> dict[str, Array]:
    """The values of each column that `risk` reads."""
    _, names = _parse(_quoted(risk, cohort.table))
    return {name: read_source(cohort, dataset, name, wanted_by=key)[1] for name in names}


def _quoted(risk: str, table: Table) -> str:
    """The formula, with backticks around the table's odd names where the user left them out."""
    if name := table.find(risk):
        return name if name.isidentifier() else f"`{name}`"
    odd = [name for name in table.cells if not name.isidentifier() and any(map(str.isalpha, name))]
    if "`" in risk or not odd:
        return risk
    longest_first = "|".join(map(re.escape, sorted(odd, key=len, reverse=True)))
    return re.sub(rf"(?<![\w'\"])({longest_first})(?![\w'\"])", r"`\1`", risk)


def _parse(formula: str) -> tuple[ast.AST, list[str]]:
    """A formula's tree and the names of its columns. One that cannot be parsed has none."""
    quoted = _IN_BACKTICKS.findall(formula)
    plain = _IN_BACKTICKS.sub(lambda match: f"{_STAND_IN}{quoted.index(match[1])}", formula)
    try:
        tree = ast.parse(plain.strip(), mode="eval")
    except (SyntaxError, ValueError, RecursionError):
        return ast.Constant(0), []  # compiling it says what is wrong
    functions = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    names = [node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node not in functions]
    stand_ins = {f"{_STAND_IN}{number}": name for number, name in enumerate(quoted)}
    return tree, list(dict.fromkeys(stand_ins.get(name, name) for name in names))


def _only_changes_unit(tree: ast.AST) -> bool:
    nodes = list(ast.walk(tree))
    numbers = {node.value for node in nodes if isinstance(node, ast.Constant)}
    return numbers <= _UNIT_FACTORS and not any(isinstance(node, ast.Call | ast.Compare) for node in nodes)


def _check_range(risks: Array, table: Table, formula: str, key: str) -> None:
    outside = (risks < -_ROUNDING) | (risks > 1 + _ROUNDING)
    if not outside.any():
        return
    term = formula if formula.isidentifier() or _IN_BACKTICKS.fullmatch(formula) else f"({formula})"
    advice = []
    if outside.sum() < np.isfinite(risks).sum() / 10:
        advice.append("If those are slips or codes for a missing risk, correct or empty their cells.")
    if np.nanmin(risks) < 0:
        advice.append(f"If these are log-odds, use {setting(key, f'1/(1+exp(-{term}))')}.")
    elif np.nanmax(risks) <= 100:
        advice.append(f"If these are percentages, use {setting(key, f'{term}/100')}.")
    advice.append("Points need their authors' formula for the risk, or a model that learns one from them.")
    message = (
        f"{key}: a risk lies between 0 and 1, but {formula} is outside that in "
        f"{counted(outside.sum(), 'row')}, the first on line {table.lines[outside][0]}. {' '.join(advice)}"
    )
    raise stop("risk_out_of_range", "", message, tuple(f"{risk:g}" for risk in risks[outside][:3]))
