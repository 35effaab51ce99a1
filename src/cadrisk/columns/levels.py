"""Finding a category's levels. One that only a few patients have may be their own words, and is not named."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from cadrisk.arrays import Array
from cadrisk.columns.column import Column
from cadrisk.columns.encode import encode_levels
from cadrisk.columns.trouble import trouble_findings
from cadrisk.config.column import ColumnConfig
from cadrisk.errors import counted, listing
from cadrisk.findings import Finding, column_override
from cadrisk.privacy import FEW_PATIENTS
from cadrisk.reading.table import Table
from cadrisk.reading.text import SEX, YES_NO, fold, level_keys, natural, spelling, synonyms

POOL = "other (rare)"

_STANDARD_WORDS = {*YES_NO.values(), *SEX.values()}
_TICKS = {"x", *(text for text, meaning in YES_NO.items() if meaning == "yes")}
# With fewer blanks than this share, a column of one word is a constant with gaps.
_LEAST_BLANK = 0.1
# Spellings of no and yes in which the no could also be a missing value, or a woman.
_DOUBTFUL_PAIRS = (("-", "+"), ("F", "T"))
# How alike a rare level and a common one must be, by difflib's ratio, to suspect a slip.
_ALIKE = 0.75


@dataclass(frozen=True)
class Level:
    key: str
    spellings: Counter[str]  # with their numbers of rows
    patients: int

    @property
    def rows(self) -> int:
        return self.spellings.total()

    @property
    def text(self) -> str:
        return self.key if self.key in _STANDARD_WORDS else self.spellings.most_common(1)[0][0]

    @property
    def is_rare(self) -> bool:
        return self.patients < FEW_PATIENTS and self.key not in _STANDARD_WORDS


def count_patients(rows: Array, patient: Array | None) -> int:
    """How many patients some rows belong to. Without `patient`, each row is one."""
    return int(rows.sum()) if patient is None else len(np.unique(patient[rows]))


def tally(
    table: Table, name: str, *, missing: Sequence[str] = (), patient: Array | None = None
) -> tuple[list[Level], Array]:
    """A column's levels in order of appearance, and each row's position among them, or -1."""
    cells = table.distinct(name)[1]
    levels, by_row = _tally(table, name, level_keys(cells), missing, patient)
    common = [level.text for level in levels if not level.is_rare]
    if len(common) < len(levels) and synonyms(map(fold, common)):
        # A few remarks must not hide that Y and yes are the same.
        return _tally(table, name, level_keys(cells, like=common), missing, patient)
    return levels, by_row


def _tally(
    table: Table, name: str, keys: list[str | None], missing: Sequence[str], patient: Array | None
) -> tuple[list[Level], Array]:
    positions, cells = table.distinct(name)
    if codes := {fold(code) for code in missing}:
        keys = [None if fold(cell) in codes else key for cell, key in zip(cells, keys, strict=True)]
    by_cell, distinct_keys = pd.factorize(np.array(keys, object))
    spellings: list[Counter[str]] = [Counter() for _ in distinct_keys]
    for level, cell, rows in zip(by_cell.tolist(), cells, np.bincount(positions).tolist(), strict=True):
        if level >= 0:
            spellings[level][spelling(cell)] += rows
    by_row = by_cell[positions]
    once = by_row
    if patient is not None:
        once = pd.DataFrame({"level": by_row, "patient": patient}).drop_duplicates()["level"].to_numpy()
    patients = np.bincount(once[once >= 0]).tolist()
    return [Level(*parts) for parts in zip(distinct_keys, spellings, patients, strict=True)], by_row


def word_or_blank(levels: list[Level], rows: int) -> Level | None:
    """The one word of a column that is filled in for some patients and left blank for the others."""
    named = [level for level in levels if not level.is_rare or level.key in _TICKS]
    blanks = rows - sum(level.rows for level in levels)
    if len(named) != 1 or blanks <= _LEAST_BLANK * rows or YES_NO.get(named[0].key) == "no":
        return None
    return named[0]


def describe_category(
    column: Column, table: Table, declared: ColumnConfig, patient: Array | None
) -> tuple[Column, Array, list[Finding]]:
    """`column` with its levels, its values, and what was decided on the way."""
    name = column.name
    levels, by_row = tally(table, name, missing=column.missing, patient=patient)
    if declared.levels:
        column = _with_levels(column, declared.levels)
    else:
        column = _with_found_levels(column, table, levels)
    column = _with_doubtful_spellings(column, table)
    values, troubles = encode_levels(column, table, name)
    pooled = troubles.pop("levels_pooled", None)
    findings = trouble_findings(table, name, troubles)
    if not declared.levels:
        findings += _merged_spellings(name, levels)
    if pooled is not None:
        findings.append(_pooled(table, name, pooled))
        findings += _misspelt_levels(table, name, levels, by_row)
    # Cells that the user's list left out on purpose must not make the coding look foreign later.
    left_out = [level.text for level in levels if not level.is_rare and _is_left_out(column, level)]
    return replace(column, missing=(*column.missing, *left_out)), values, findings


def _is_left_out(column: Column, level: Level) -> bool:
    return all(column.level_of(text) is None for text in level.spellings)


def _with_levels(column: Column, names: dict[str, str], *, pooled: bool = False) -> Column:
    pool = (POOL,) if pooled else ()
    return replace(column, levels=(*names, *pool), level_names=(*names.values(), *pool), pooled=pooled)


def _with_found_levels(column: Column, table: Table, levels: list[Level]) -> Column:
    if word := word_or_blank(levels, len(table)):
        names = {"": "no", word.text: "yes" if word.key in _TICKS else word.text}
        return _with_levels(column, names, pooled=len(levels) > 1)
    common = _in_order(
        [level for level in levels if not level.is_rare], table.level_order.get(column.name, ())
    )
    texts = [level.text for level in common]
    if {fold(text) for level in common for text in level.spellings} == {"0", "1"}:
        texts = ["0", "1"]
    return _with_levels(column, {text: text for text in texts}, pooled=len(common) < len(levels))


def _in_order(levels: list[Level], stated: Sequence[str]) -> list[Level]:
    """In the file's own order, if it states one. No before yes, and female before male, in any file."""
    if synonyms(level.key for level in levels):
        stated = ()
    ranks = {fold(text): rank for rank, text in enumerate(stated)}
    return sorted(levels, key=lambda level: (ranks.get(level.key, len(ranks)), natural(level.key)))


def _with_doubtful_spellings(column: Column, table: Table) -> Column:
    """A yes/no column keeps a spelling of no that would not be plain in a file of one patient."""
    keys = level_keys(column.listed_levels)
    if "no" not in keys or "yes" not in keys:
        return column
    texts = {fold(cell) for cell in table.distinct(column.name)[1]}
    for no, yes in _DOUBTFUL_PAIRS:
        if {fold(no), fold(yes)} <= texts:
            levels = list(column.levels)
            levels[keys.index("no")] = no
            levels[keys.index("yes")] = yes
            column = replace(column, levels=tuple(levels))
            break
    return replace(column, dash_is_missing="-" not in column.levels)


def _merged_spellings(name: str, levels: list[Level]) -> list[Finding]:
    merged = [level.text for level in levels if len(level.spellings) > 1 and not level.is_rare]
    if not merged:
        return []
    message = f"In '{name}', several spellings are read as one level for {listing(merged)}."
    return [Finding("levels_merged", "info", name, message)]


def _pooled(table: Table, name: str, rows: Array) -> Finding:
    message = (
        f"In {counted(rows.sum(), 'row')}, '{name}' has a level that under {FEW_PATIENTS} patients share, "
        f"the first on line {table.lines[rows][0]}. Such levels are read as one, '{POOL}'. "
        f"To keep them apart and name them, list all levels in {column_override(name, 'levels=[...]')}."
    )
    return Finding("levels_pooled", "info", name, message, table.quote(name, rows))


def _misspelt_levels(table: Table, name: str, levels: list[Level], by_row: Array) -> list[Finding]:
    common = [level.text for level in levels if not level.is_rare]
    findings = []
    for position, level in enumerate(levels):
        if level.is_rare and level.rows <= 2 and (near := get_close_matches(level.text, common, 1, _ALIKE)):
            line = table.lines[by_row == position][0]
            message = (
                f"On line {line}, '{name}' has a rare level that is spelled almost like '{near[0]}'. "
                "If it is a slip, correct the file."
            )
            findings.append(Finding("rare_level", "warning", name, message, (level.text,)))
    return findings
