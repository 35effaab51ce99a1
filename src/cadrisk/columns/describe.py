"""Describing each predictor from its cells and from what the config says about it."""

import re
from collections import Counter
from dataclasses import replace
from difflib import get_close_matches
from typing import Literal

import numpy as np

from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.config.column import ColumnConfig
from cadrisk.errors import counted, listing
from cadrisk.findings import Finding, column_override, stop
from cadrisk.reading.numbers import Numbers, read_numbers
from cadrisk.reading.table import Table
from cadrisk.reading.text import SEX, fold, level_keys, natural, spelling

_WITH_UNIT = re.compile(
    r"(.+?) ?[(\[](\S+/\S+|%|mm ?hg|[kmc]?[gm][²2]?|ms|bpm|y|years|days)[)\]]", re.IGNORECASE
)
_TROUBLE = {
    "unseen_level": "none of its known levels, and read as missing",
    "not_a_number": "not a number, and read as missing",
    "implausible_value": "outside its plausible range, and read as missing",
    "far_outside": "far outside the training range, and may be in another unit",
    "limit_value": "a limit, and read as that limit",
    "missing_code": "a code for 'not measured', and read as missing",
}


def as_numbers(table: Table, name: str) -> Numbers | None:
    """The column as numbers, unless it is plainly made of words, bands or codes."""
    cells = table.distinct(name)[1]
    if len(cells) < 40 and set(level_keys(cells)) - {None} == {"yes", "no"}:
        return None
    numbers = read_numbers(table, name)
    exact = ~np.isnan(numbers.values) & ~numbers.limits
    distinct = len(np.unique(numbers.values[exact]))
    if distinct <= 10:
        exact &= numbers.units == ""  # 1a, 2b and 3rd are levels
    mostly = exact.any() and exact.sum() >= (~np.isnan(numbers.values) | numbers.strays).sum() / 2
    measured = distinct > 10 and distinct > len(set(table.cells[name][numbers.strays].tolist()))
    return numbers if mostly or measured else None


def describe(
    table: Table, name: str, declared: ColumnConfig, numbers: Numbers | None
) -> tuple[Column, Array, list[Finding]]:
    """A predictor's description, its values, and what was decided on the way."""
    label = declared.label or table.labels.get(name, name)
    column = Column(name, label, declared.unit or "", missing=declared.missing or ())
    column = replace(column, range=declared.range or (), modifiable=declared.modifiable)
    findings: list[Finding] = []
    kind = declared.kind or ("category" if declared.levels or numbers is None else None)
    if kind == "category":
        levels = declared.levels or _levels(table, name, column.missing)
        column = replace(column, levels=tuple(levels), level_names=tuple(levels.values()))
    else:
        numbers = numbers or read_numbers(table, name)
        column = _as_number(column, table, numbers, declared, findings)

    values, trouble = column.encode(table, name)
    findings += trouble_findings(table, name, trouble, guessed=declared.missing is None)
    if not column.levels and not np.isnan(values).all():
        column = replace(column, seen=tuple(np.nanquantile(values, [0.005, 0.995]).tolist()))
        findings += _extremes(name, values) + ([] if declared.kind else _perhaps_codes(name, values))
    elif column.levels and not declared.levels:
        findings += _merged_spellings(table, name, values) + _misspelt_levels(column, values)
    return column, values, findings


def trouble_findings(
    table: Table, name: str, trouble: dict[str, Array], guessed: bool = False
) -> list[Finding]:
    """`guessed` says that the codes for missing values came from the cells and not from the user."""
    findings = []
    for code, rows in trouble.items():
        if rows.any():
            message = f"In {counted(rows.sum(), 'row')}, '{name}' is {_TROUBLE[code]}. "
            message += f"The first is on line {table.lines[rows][0]}."
            if code == "missing_code" and guessed:
                message += f" If that is a real value, set {column_override(name, 'missing=[]')}."
            expected = code == "missing_code" and not guessed
            severity: Literal["info", "warning"] = "info" if expected else "warning"
            findings.append(Finding(code, severity, name, message, table.quote(name, rows)))
    return findings


def _levels(table: Table, name: str, missing: tuple[str, ...]) -> dict[str, str]:
    """Each level in its commonest spelling, in an order that does not depend on spelling."""
    positions, cells = table.distinct(name)
    keys = level_keys(cells)
    spellings: dict[str, Counter[str]] = {}
    for key, cell, times in zip(keys, cells, np.bincount(positions), strict=True):
        if key is not None and fold(cell) not in map(fold, missing):
            spellings.setdefault(key, Counter())[spelling(cell)] += times
    plain = {"yes", "no", *SEX.values()}
    names = [
        key if key in plain else spellings[key].most_common(1)[0][0] for key in sorted(spellings, key=natural)
    ]
    return dict(zip(names, names, strict=True))


def _as_number(
    column: Column, table: Table, numbers: Numbers, declared: ColumnConfig, findings: list[Finding]
) -> Column:
    name, values = column.name, numbers.values[~np.isnan(numbers.values)]
    strays = numbers.strays.copy()
    strays[strays] = [fold(cell) not in map(fold, column.missing) for cell in table.cells[name][strays]]
    if declared.kind is None and strays.sum() > max(3, 0.1 * len(values)):
        raise stop(
            "mixed_column",
            name,
            f"{table.place(name, strays)} is one of {strays.sum()} cells of text among numbers. Set "
            f"{column_override(name, 'kind=number')} to read them as "
            "missing, or =category to keep them as levels.",
        )
    units = sorted(set(numbers.units.tolist()) - {""})
    if len(units) > 1:
        raise stop(
            "mixed_units",
            name,
            f"{table.place(name, numbers.units == units[1])}: the column mixes the units {listing(units)}. "
            "Convert it to one unit.",
        )
    if numbers.comma:
        findings.append(Finding("decimal_comma", "info", name, f"'{name}' is written with decimal commas."))
    if declared.kind is None and np.isin(values, (0, 1)).all():
        return replace(column, levels=("no", "yes"), level_names=("no", "yes"))
    codes = _missing_codes(values) if declared.missing is None and declared.kind is None else column.missing
    column = replace(column, unit=column.unit or "".join(units), missing=codes)
    headed = None if declared.label or column.unit else _WITH_UNIT.fullmatch(column.label)
    return replace(column, label=headed[1], unit=headed[2]) if headed else column


def _missing_codes(values: Array) -> tuple[str, ...]:
    """Values such as -9, 999 or a cholesterol of 0, which stand apart from every measurement."""
    distinct = np.unique(values)
    real = distinct[~np.isin(distinct, (-9, -99, -999, -9999, 999, 9999, 99999))]
    if len(real) < 2:
        return ()
    codes = [v for v in np.setdiff1d(distinct, real) if v < 0 <= real[0] or v > 1.5 * real[-1] > 0]
    if len(real) > 20 and real[0] == 0 and real[1] > 0.25 * np.median(values[values > 0]):
        codes.append(0.0)
    return tuple(spelling(float(code)) for code in codes)


def _perhaps_codes(name: str, values: Array) -> list[Finding]:
    distinct = np.unique(values[~np.isnan(values)])
    message = (
        f"'{name}' holds {len(distinct)} whole numbers, and is read as a quantity. "
        f"If they are codes without an order, set {column_override(name, 'kind=category')}."
    )
    return (
        [Finding("numeric_codes", "info", name, message)]
        if 2 < len(distinct) < 7 and not (distinct % 1).any()
        else []
    )


def _merged_spellings(table: Table, name: str, values: Array) -> list[Finding]:
    positions, cells = table.distinct(name)
    spellings: dict[float, set[str]] = {}
    for at, row in zip(*np.unique(positions, return_index=True), strict=True):
        if not np.isnan(values[row]):
            spellings.setdefault(values[row], set()).add(spelling(cells[at]))
    merged = "; ".join(listing(sorted(own)) for own in spellings.values() if len(own) > 1)
    return (
        [Finding("levels_merged", "info", name, f"In '{name}', these are read as one level: {merged}.")]
        if merged
        else []
    )


def _misspelt_levels(column: Column, values: Array) -> list[Finding]:
    counts = dict(zip(column.levels, np.bincount(values[~np.isnan(values)].astype(int)), strict=True))
    common = [level for level, count in counts.items() if count >= 10]
    return [
        Finding(
            "rare_level",
            "warning",
            column.name,
            f"In '{column.name}', '{level}' is kept as a level of its own, with {counted(count, 'row')}. "
            f"If it is a slip for '{near[0]}', correct the file.",
        )
        for level, count in counts.items()
        if count <= 2 and (near := get_close_matches(level, common, 1, 0.75))
    ]


def _extremes(name: str, values: Array) -> list[Finding]:
    low, high = np.nanquantile(values, [0.05, 0.95])
    far = np.abs(values - (low + high) / 2) > 10 * (high - low)
    if high == low or not far.any():
        return []
    message = (
        f"In {counted(far.sum(), 'row')}, '{name}' lies far from "
        f"the usual {low:g} to {high:g}. If such values "
        f"are impossible, set {column_override(name, 'range=[LOW,HIGH]')} to read them as missing."
    )
    return [Finding("extreme_values", "warning", name, message)]
