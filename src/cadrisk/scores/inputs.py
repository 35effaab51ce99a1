"""The inputs of the published scores, read through `dataset.pretest`."""

from collections.abc import Iterable

import numpy as np

from cadrisk.arrays import Array
from cadrisk.cohort.cohort import Cohort
from cadrisk.cohort.outcome import matches
from cadrisk.columns.column import Column
from cadrisk.config.dataset import DatasetConfig, Pretest
from cadrisk.errors import UserError, suggestion
from cadrisk.findings import override
from cadrisk.scores.published import RISK_FACTORS, SCORES, Inputs
from cadrisk.scores.sources import read_source
from cadrisk.words import in_words

# A cohort whose median age lies outside these is not adults in years.
_ADULT_AGES = (18, 110)


def lacking(score: str, mapping: Pretest) -> list[str]:
    """The inputs of a published score that `mapping` does not give."""
    return [name for name in SCORES[score].needs if name not in (*mapping.mapped, *mapping.assume_absent)]


def require_mapped(score: str, mapping: Pretest | None) -> None:
    """Refuse a published score unless `mapping` gives all its inputs."""
    label = SCORES[score].label
    if mapping is None:
        raise UserError(
            f"{label} needs {in_words(SCORES[score].needs)}. Map them to your columns under dataset.pretest "
            "in a study file, which `cadrisk init` drafts."
        )
    unmapped = lacking(score, mapping)
    if not unmapped:
        return
    form = "COLUMN" if unmapped[0] == "calcium" else "{COLUMN: LEVEL}"
    message = (
        f"{label} needs {in_words(unmapped)}, which dataset.pretest does not map. Map each, as in "
        f"'dataset.pretest.{unmapped[0]}={form}', or leave the score out."
    )
    if set(unmapped) <= set(RISK_FACTORS):
        assumption = override("dataset.pretest.assume_absent", [*mapping.assume_absent, *unmapped])
        message += f" If they were never recorded, {assumption} says that nobody has them, which lowers it."
    raise UserError(message)


def used_by(scores: Iterable[str]) -> set[str]:
    """The inputs that some published scores read."""
    return {name for score in scores for name in (*SCORES[score].needs, *SCORES[score].may_use)}


def read_inputs(cohort: Cohort, dataset: DatasetConfig, scores: Iterable[str]) -> Inputs:
    """Those inputs of some published `scores` that the dataset maps."""
    mapping = dataset.pretest
    assert mapping is not None
    inputs: dict[str, Array] = {name: np.zeros(len(cohort)) for name in mapping.assume_absent}
    wanted = used_by(scores)
    for name, source in mapping.mapped.items():
        key = f"dataset.pretest.{name}"
        if name not in wanted:
            continue
        if isinstance(source, str):
            inputs[name] = _number(cohort, dataset, source, key)
        else:
            inputs[name] = _any_of(cohort, dataset, source, key)
    _check_age(inputs["age"], mapping.age)
    inputs["atypical"] = np.where(inputs["typical"] == 1, 0, inputs["atypical"])
    return inputs


def _number(cohort: Cohort, dataset: DatasetConfig, name: str, key: str) -> Array:
    column, values = read_source(cohort, dataset, name, wanted_by=key)
    if column.levels:
        raise UserError(f"{key}: '{column.name}' is a category, and the scores need a number.")
    return np.where(values < 0, np.nan, values)


def _check_age(ages: Array, name: str) -> None:
    known = ages[~np.isnan(ages)]
    youngest, oldest = _ADULT_AGES
    if len(known) and not youngest <= np.median(known) <= oldest:
        raise UserError(f"dataset.pretest.age: '{name}' does not hold the ages of adults in years.")


def _any_of(cohort: Cohort, dataset: DatasetConfig, sources: dict[str, tuple[str, ...]], key: str) -> Array:
    """1 if any column has one of its levels; else missing if any column is."""
    present = np.zeros(len(cohort), bool)
    unknown = np.zeros(len(cohort), bool)
    for name, levels in sources.items():
        column, values = read_source(cohort, dataset, name, wanted_by=key)
        unknown |= np.isnan(values) | _is_stray(cohort, dataset, name, column, values)
        for level in levels:
            present |= _has_level(cohort, column, values, level, key)
    return np.where(unknown & ~present, np.nan, present)


def _is_stray(cohort: Cohort, dataset: DatasetConfig, name: str, column: Column, values: Array) -> Array:
    """The rows with a rare level that no input lists. It may be a misspelt yes."""
    if not column.pooled or not dataset.pretest:
        return np.zeros(len(values), bool)
    sources = [source for source in dataset.pretest.mapped.values() if isinstance(source, dict)]
    listed = tuple(level for source in sources for level in source.get(name, ()))
    return (values == len(column.levels) - 1) & ~matches(cohort.table, column.name, listed)


def _has_level(cohort: Cohort, column: Column, values: Array, level: str, key: str) -> Array:
    position = column.level_of(level) if column.levels else None
    if position is not None:
        return values == position
    rows = matches(cohort.table, cohort.table.require(column.name, key), (level,))
    varies = len(np.unique(values[~np.isnan(values)])) > 1
    if varies and not rows.any():
        advice = suggestion(level, column.level_names) if column.levels else ""
        raise UserError(f"{key}: '{column.name}' is never '{level}'. {advice}".strip())
    return rows
