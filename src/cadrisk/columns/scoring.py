"""Reading a saved model's predictors from another table, for `predict`, `validate` and the saved pipeline.

A cell's value depends on that cell and on the model alone. The other rows can only get the table refused.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cadrisk.arrays import Array
from cadrisk.columns.coding import check_levels, check_numbers
from cadrisk.columns.column import Column
from cadrisk.columns.encode import coded_rows, encode_levels, encode_numbers, rows_holding
from cadrisk.columns.pressure import halves_of, split_pressures
from cadrisk.columns.trouble import TROUBLE, Troubles, trouble_findings
from cadrisk.findings import Finding, Stop, column_override, stop
from cadrisk.reading.numbers import MARKS, Numbers, ambiguity, in_other_unit, marks_in_use, parse_numbers
from cadrisk.reading.table import Table
from cadrisk.reading.text import MISSING

IMPUTED = "missing, so imputed"
NO_RISK = "no predictor has a value, so there is no risk"

# Where percentages reach this high, a bare 0.55 is more likely 55% than half a percent.
_WIDE_PERCENT = 10


@dataclass(frozen=True)
class Predictors:
    """A table as a model sees it. A column that was refused has an error in `findings`, and no values."""

    columns: Sequence[Column]
    X: Array
    troubles: list[Troubles]  # one for each column
    blank: Array  # the rows in which no predictor has a value
    findings: list[Finding]

    def unless_refused(self) -> "Predictors":
        if any(finding.severity == "error" for finding in self.findings):
            raise Stop(self.findings)
        return self

    def flags(self) -> Array:
        """For each row, in words, every cell that was imputed or is in doubt."""
        flags = np.full(len(self.X), "", object)
        for column, values, troubles in zip(self.columns, self.X.T, self.troubles, strict=True):
            imputed = np.isnan(values)
            for code, rows in troubles.items():
                flags[rows] += f"; {column.name}: {TROUBLE[code].flag}"
                imputed &= ~rows
            flags[imputed & ~self.blank] += f"; {column.name}: {IMPUTED}"
        flags[self.blank] += f"; {NO_RISK}"
        return np.array([text.removeprefix("; ") for text in flags], object)


def with_halves(table: Table, columns: Sequence[Column]) -> Table:
    """The table with each blood pressure split as in training, unless it has the halves already."""
    for column in columns:
        if column.split_from and not table.find(column.name):
            name = table.require(column.split_from, "a predictor of the model")
            table = split_pressures(table, name, halves_of(column.split_from))
    return table


def read_predictors(table: Table, columns: Sequence[Column]) -> Predictors:
    """Read the `columns` of a saved model from `table`, in which they may have any order."""
    table = with_halves(table, columns)
    X = np.full((len(table), len(columns)), np.nan, order="F")
    blank = np.ones(len(table), bool)
    all_troubles: list[Troubles] = []
    findings: list[Finding] = []
    for position, column in enumerate(columns):
        name = table.require(column.name, "a predictor of the model")
        read = _read_levels if column.levels else _read_numbers
        try:
            values, troubles = read(column, table, name)
        except Stop as refusal:
            findings += refusal.findings
            all_troubles.append({})
            continue
        X[:, position] = values
        all_troubles.append({code: rows for code, rows in troubles.items() if rows.any()})
        empty = rows_holding(table, name, MISSING) if column.blank_is_no else np.isnan(values)
        blank &= empty
        if empty.all() and not column.blank_is_no:
            message = f"'{name}' has no value in any row of {table.source}, so it is imputed for everyone."
            findings.append(Finding("empty_predictor", "warning", name, message))
        findings += trouble_findings(table, name, troubles)
    if all(column.blank_is_no for column in columns):
        blank[:] = False
    return Predictors(columns, X, all_troubles, blank, findings)


def _read_levels(column: Column, table: Table, name: str) -> tuple[Array, Troubles]:
    values, troubles = encode_levels(column, table, name)
    check_levels(column, table, name, values, troubles["levels_pooled" if column.pooled else "unseen_level"])
    if column.levels[0] in ("", "-"):
        # A blank may well mean "not asked" in a file that spells out its no, or that has nothing but blanks.
        unsaid = (values == 0) & rows_holding(table, name, MISSING)
        if (column.blank_is_no and unsaid.all()) or ((values == 0) & ~unsaid).any():
            troubles["blank_as_no"] = unsaid
    return values, troubles


def _read_numbers(column: Column, table: Table, name: str) -> tuple[Array, Troubles]:
    numbers = _settle_marks(column, table, name, parse_numbers(table, name))
    numbers = _percent_as_in_training(column, numbers)
    coded = coded_rows(column, table, name, numbers)
    foreign_unit = in_other_unit(numbers, column.units) & ~coded
    other_unit = np.zeros(len(table), bool)
    if column.units:
        other_unit = foreign_unit
        _check_units(column, table, name, numbers, other_unit)
        numbers = numbers.without(other_unit)
    check_numbers(column, table, name, np.where(coded, np.nan, numbers.values), numbers.strays & ~coded)

    values, troubles = encode_numbers(column, table, name, numbers)
    troubles["not_a_number"] &= ~other_unit
    troubles["other_unit"] = other_unit
    troubles["unknown_unit"] = foreign_unit & ~other_unit
    if column.never_negative and not column.range:
        troubles["negative_code"] = (values < 0) & (values % 1 == 0)
        values[troubles["negative_code"]] = np.nan
    troubles["far_outside"] = column.is_far(values)
    if "%" in column.units and column.seen and column.seen[1] > _WIDE_PERCENT:
        troubles["far_outside"] |= (values > 0) & (values < 1) & (numbers.units == "")
    return values, troubles


def _settle_marks(column: Column, table: Table, name: str, numbers: Numbers) -> Numbers:
    """Read 1,250 as the user says, or else as the model expects. The file can only confirm or contradict."""
    marks = numbers.open_marks
    if not numbers.ambiguous.any():
        return numbers
    if table.decimal:
        return numbers.settled(thousands=marks != MARKS[table.decimal])
    fits_as_fraction = ~column.is_far(numbers.values)
    fits_as_thousands = ~column.is_far(1000 * np.where(numbers.ambiguous, numbers.values, 0))
    range_decides = fits_as_fraction != fits_as_thousands
    thousands = np.where(range_decides, fits_as_thousands, marks != column.decimal_mark)
    if decimal_marks := marks_in_use(table, name):
        doubtful = thousands == np.isin(marks, list(decimal_marks))
    else:
        doubtful = ~range_decides & (marks != column.thousands_mark)
    doubtful &= numbers.ambiguous
    if doubtful.any():
        raise Stop([ambiguity(table, name, doubtful)])
    return numbers.settled(thousands)


def _percent_as_in_training(column: Column, numbers: Numbers) -> Numbers:
    """55% is 0.55 to a model that was trained on fractions."""
    if column.units or not column.seen or column.seen[1] > 1:
        return numbers
    percent = numbers.units == "%"
    values = numbers.values.copy()
    values[percent] = np.round(values[percent] / 100, 12)
    return replace(numbers, values=values, units=np.where(percent, "", numbers.units))


def _check_units(column: Column, table: Table, name: str, numbers: Numbers, other_unit: Array) -> None:
    """Refuse what is surely another unit. A word after a few of the numbers may be only a remark."""
    surely_units = any("/" in unit or unit == "%" for unit in set(numbers.units[other_unit].tolist()))
    if surely_units or 2 * other_unit.sum() > np.isfinite(numbers.values).sum():
        unit = column.unit or column.written_unit
        message = (
            f"{table.place(name, other_unit)} is not in {unit}, the unit in training. Convert it. "
            f"If that is the same unit in another spelling, set {column_override(name, f'unit={unit}')}."
        )
        raise stop("unit_mismatch", name, message, table.quote(name, other_unit))
