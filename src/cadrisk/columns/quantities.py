"""Describing a numeric predictor: its unit, its codes for a missing value, and where its values lie."""

import math
import re
from collections import Counter
from dataclasses import replace

import numpy as np

from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.columns.encode import coded_rows, encode_numbers
from cadrisk.columns.levels import count_patients
from cadrisk.columns.trouble import trouble_findings
from cadrisk.config.column import ColumnConfig
from cadrisk.errors import counted
from cadrisk.findings import Finding, Stop, column_override
from cadrisk.privacy import FEW_PATIENTS
from cadrisk.reading.numbers import Numbers, ambiguity, in_other_unit
from cadrisk.reading.table import Table
from cadrisk.reading.text import spelling

_WITH_UNIT = re.compile(
    r"(.+?) ?[(\[](\S+/\S+|%|mm ?hg|[kmc]?[gm][²2]?|ms|bpm|y|years|days)[)\]]", re.IGNORECASE
)
# Up to this many cells of text, or this share of the numbers, are slips and remarks.
_MOST_STRAYS = 3
_STRAY_SHARE = 0.1
_USUAL_CODES = (-9, -99, -999, -9999, 999, 9999, 99999)
# A 999 is a code if it is this many times the highest measurement.
_CODE_MARGIN = 1.5
# With fewer distinct values a column is a count or a dose, in which a 0 is real.
_MEASURED_VALUES = 20
# A 0 stands apart if the lowest measurement is over this share of the median, and this many steps away.
_ZERO_GAP_SHARE = 0.25
_ZERO_GAP_STEPS = 5
# Whole numbers this few and this small may be codes.
_MOST_CODES = 6
_LARGEST_CODE = 99
# A value is extreme this many widths of the middle 90% away from its centre.
_EXTREME_WIDTHS = 10


def split_heading(heading: str) -> tuple[str, str]:
    """`Gradient (mmHg)` as a label and a unit. The unit is empty if the heading has none."""
    parts = _WITH_UNIT.fullmatch(heading)
    return (parts[1], parts[2]) if parts else (heading, "")


def refuse_if_doubtful(column: Column, table: Table, declared: ColumnConfig, numbers: Numbers) -> None:
    """Raise a `Stop` with every question that a column of numbers leaves open."""
    name = column.name
    questions = []
    strays = numbers.strays & ~coded_rows(column, table, name, numbers)
    tolerated = max(_MOST_STRAYS, _STRAY_SHARE * np.isfinite(numbers.values).sum())
    if declared.kind is None and strays.sum() > tolerated:
        message = (
            f"{table.place(name, strays)} is one of {strays.sum()} cells of text among numbers. "
            f"Set {column_override(name, 'kind=number')} to read them as missing, "
            "or =category to keep them as levels."
        )
        questions.append(Finding("mixed_column", "error", name, message, table.quote(name, strays)))
    other_unit = in_other_unit(numbers, {_commonest_unit(numbers)})
    if other_unit.any():
        message = (
            f"{table.place(name, other_unit)} has another unit than most cells: the column mixes the units. "
            "Convert it to one unit."
        )
        questions.append(Finding("mixed_units", "error", name, message, table.quote(name, other_unit)))
    if numbers.ambiguous.any():
        questions.append(ambiguity(table, name, numbers.ambiguous))
    if questions:
        raise Stop(questions)


def describe_quantity(
    column: Column, table: Table, declared: ColumnConfig, numbers: Numbers, patient: Array | None
) -> tuple[Column, Array, list[Finding]]:
    """`column` with what its `numbers` show, its values, and what was decided on the way."""
    name = column.name
    column = _with_unit(column, table, declared, numbers, patient)
    decimal_mark = numbers.decimal_mark if (numbers.values % 1 > 0).any() else ""
    column = replace(column, decimal_mark=decimal_mark, thousands_mark=numbers.thousands_mark)
    codes_guessed = declared.missing is None and declared.kind is None
    if codes_guessed:
        column = replace(column, missing=_missing_codes(numbers.values[~np.isnan(numbers.values)]))
    values, troubles = encode_numbers(column, table, name, numbers)
    findings = trouble_findings(table, name, troubles, codes_guessed=codes_guessed)
    if numbers.decimal_mark == ",":
        findings.append(Finding("decimal_comma", "info", name, f"'{name}' is written with decimal commas."))

    measured = values[~np.isnan(values)]
    if not len(measured):
        return column, values, findings
    seen = _round_range(*np.quantile(measured, [0.005, 0.995]))
    if column.range:
        seen = (max(seen[0], column.range[0]), min(seen[1], column.range[1]))
    column = replace(column, seen=seen, never_negative=bool(measured.min() >= 0), codes=_codes(measured))
    findings += _extremes(table, name, values)
    if len(column.codes) > 2 and not declared.kind:
        message = (
            f"'{name}' holds {len(column.codes)} whole numbers, and is read as a quantity. "
            f"If they are codes without an order, set {column_override(name, 'kind=category')}."
        )
        findings.append(Finding("numeric_codes", "info", name, message))
    return column, values, findings


def _commonest_unit(numbers: Numbers) -> str:
    units = Counter(numbers.units[numbers.units != ""].tolist())
    return units.most_common(1)[0][0] if units else ""


def _with_unit(
    column: Column, table: Table, declared: ColumnConfig, numbers: Numbers, patient: Array | None
) -> Column:
    in_cells = _commonest_unit(numbers)
    if in_cells and count_patients(numbers.units == in_cells, patient) < FEW_PATIENTS:
        in_cells = ""
    label, in_heading = split_heading(table.labels.get(column.name, column.name))
    column = replace(column, written_unit=in_cells or in_heading)
    if declared.label:
        return replace(column, unit=column.unit or in_cells)
    return replace(column, label=label, unit=column.unit or in_heading or in_cells)


def _missing_codes(values: Array) -> tuple[str, ...]:
    """Values such as -9, 999 or a cholesterol of 0, which stand apart from every measurement."""
    distinct = np.unique(values)
    suspects = np.isin(distinct, _USUAL_CODES)
    real = distinct[~suspects]
    if len(real) < 2:
        return ()
    below = suspects & (distinct < 0) & (real[0] >= 0)
    above = suspects & (distinct > _CODE_MARGIN * real[-1]) & (real[-1] > 0)
    codes = distinct[below | above].tolist()
    lowest = real[real <= 0]
    if np.isin(lowest, (-1, 0)).all() and _starts_far_from_zero(values[np.isin(values, real[real > 0])]):
        codes += lowest.tolist()
    return tuple(spelling(code) for code in codes)


def _starts_far_from_zero(positive: Array) -> bool:
    """Whether measurements end well above 0. A count that goes 0, 1, 2 does not, however skewed it is."""
    distinct = np.unique(positive)
    if len(distinct) < _MEASURED_VALUES:
        return False
    step = np.median(np.diff(distinct[:_MEASURED_VALUES]))
    return bool(distinct[0] > max(_ZERO_GAP_SHARE * np.median(positive), _ZERO_GAP_STEPS * step))


def _codes(measured: Array) -> tuple[float, ...]:
    distinct = np.unique(measured)
    small_and_whole = (distinct % 1 == 0).all() and abs(distinct).max() <= _LARGEST_CODE
    return tuple(distinct.tolist()) if small_and_whole and len(distinct) <= _MOST_CODES else ()


def _round_range(low: float, high: float) -> tuple[float, float]:
    """The range widened to round numbers, so that neither end tells one patient's value."""
    width = high - low or abs(high) or 1
    return -_round_up(-low, width), _round_up(high, width)


def _round_up(bound: float, width: float) -> float:
    """To a step of about a tenth of `width`, or to one significant digit if that is finer."""
    if bound == 0:
        return float(bound)
    power = 10.0 ** math.floor(math.log10(width / 10))
    step = max(factor * power for factor in (1, 2, 5) if factor == 1 or factor * power <= width / 10)
    step = min(step, 10.0 ** math.floor(math.log10(abs(bound))))
    return float(f"{math.ceil(round(bound / step, 6)) * step:.12g}")


def _extremes(table: Table, name: str, values: Array) -> list[Finding]:
    low, high = np.nanquantile(values, [0.05, 0.95])
    extreme = abs(values - (low + high) / 2) > _EXTREME_WIDTHS * (high - low)
    if high == low or not extreme.any():
        return []
    low, high = _round_range(low, high)
    message = (
        f"In {counted(extreme.sum(), 'row')}, '{name}' lies far from the usual {low:g} to {high:g}. "
        f"The first is on line {table.lines[extreme][0]}. If such values are impossible, "
        f"set {column_override(name, 'range=[LOW,HIGH]')} to read them as missing."
    )
    return [Finding("extreme_values", "warning", name, message, table.quote(name, extreme))]
