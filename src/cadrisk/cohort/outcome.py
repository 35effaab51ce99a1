"""The outcome: which values mean disease, or which grade. Asked for when it is not plain."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from cadrisk.arrays import Array
from cadrisk.cohort.questions import setting
from cadrisk.config.dataset import Count, DatasetConfig
from cadrisk.errors import UserError, counted, listing, suggestion
from cadrisk.findings import Finding, column_override, stop
from cadrisk.privacy import FEW_PATIENTS
from cadrisk.reading.table import Table
from cadrisk.reading.text import level_keys, natural, spelling, words

DAYS_IN = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
# An outcome with more common values than this is a measurement, and no guess at its classes is of use.
_MOST_VALUES = 10

_UNKNOWN = {"unknown", "pending", "not done", "not known", "not recorded", "not available", "no data", "unk"}
_HEALTHY = {"no", "normal", "healthy", "control", "none", "absence", "absent", "negative"}
_NEGATED = re.compile(r"(?:no|non|not|without)[-_ ](.+)")
_DISEASE = re.compile(r"\b(cad|chd|disease|event|stenosis)")
_WELL_BEING = re.compile(r"\b(surviv|alive|healthy|normal|censor)")

Classes = tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Outcome:
    column: str
    label: str
    classes: Classes  # the values in each class, healthiest first
    names: tuple[str, ...]  # of the classes, as the reader sees them
    # With follow-up.
    horizon: float | None = None
    unit: str = ""
    competing: tuple[str, ...] = ()  # those of the first class's values that rule the event out

    @property
    def graded(self) -> bool:
        return len(self.classes) > 2

    def time_span(self, time: float | None = None) -> str:
        """A time with its unit. By default, the horizon."""
        amount = f"{self.horizon if time is None else time:,.6g}"
        unit = re.sub(r"s\b", "", self.unit, count=1) if amount == "1" else self.unit
        return f"{amount} {unit}"

    def as_people_say(self, time: float) -> str:
        """As `time_span`, but days that make whole years, with or without leap days, are called years."""
        years = round(time / DAYS_IN["years"])
        is_whole = years * 365 <= time <= np.ceil(years * DAYS_IN["years"])
        if self.unit == "days" and is_whole:
            return counted(years, "year")
        return self.time_span(time)


@dataclass(frozen=True)
class _Values:
    """The outcome's column, before its values are put in classes."""

    name: str
    by_row: Array  # each row's value, or None
    rows: Counter[str]  # how many have each value, in the values' natural order
    spelled: dict[str, str]  # each value as the file has it
    common: list[str]  # a rarer value may be a slip or a note, which no file names unless the user did

    @property
    def recorded(self) -> Array:
        return np.not_equal(self.by_row, np.array(None))

    def keys(self, given: tuple[str, ...]) -> tuple[str, ...]:
        """Values that someone named, in the form that this column's have."""
        return tuple(map(str, level_keys(given, like=self.spelled.values())))

    def spell(self, classes: Classes) -> Classes:
        return tuple(tuple(self.spelled[value] for value in members) for members in classes)

    def grades(self, classes: Classes) -> Array:
        y = np.full(len(self.by_row), -1)
        for grade, members in enumerate(classes):
            y[np.isin(self.by_row, members)] = grade
        return y


def matches(table: Table, name: str, levels: tuple[str, ...]) -> Array:
    """The rows whose cell is one of `levels`."""
    positions, cells = table.distinct(name)
    wanted = level_keys(levels, like=cells)
    return np.array([key in wanted for key in level_keys(cells)], bool)[positions]


def outcome_columns(table: Table, dataset: DatasetConfig) -> list[str]:
    if dataset.count:
        return [table.require(name, "dataset.count") for name in dataset.count.columns]
    return [table.require(str(dataset.target), "dataset.target")]


def read_outcome(
    table: Table, dataset: DatasetConfig, *, patient: Array | None = None
) -> tuple[Outcome, Array, Finding]:
    """The outcome, each row's class (-1 where it is missing), and how it was read.

    If that finding is a question, the classes are a guess that serves only to ask the other questions.
    `patient` tells which values only a few patients have. Without it, each row is a patient.
    """
    if dataset.count:
        outcome, y = _counted_outcome(table, dataset, dataset.count)
        return outcome, y, _as_read(outcome, outcome.classes)

    values = _read_values(table, dataset, patient)
    if len(values.rows) < 2:
        message = f"The outcome '{values.name}' needs two values, but has {len(values.rows)}."
        raise stop("too_few_events", values.name, message)
    if classes := _classes(values, dataset):
        outcome = _named(values, classes, dataset.label, table.labels.get(values.name, values.name))
        return outcome, values.grades(classes), _as_read(outcome, values.spell(classes))

    guess = Outcome(values.name, values.name, ((), ()), ("", ""))
    return guess, _guessed_grades(values), _question(table, values)


def as_in_training(dataset: DatasetConfig, table: Table, outcome: Outcome) -> DatasetConfig:
    """Settings that read another file's outcome as a model's was read, if it has the same values.

    Args:
        dataset: the settings for the other file. What they say about the outcome stands.
        table: the other file.
        outcome: the model's outcome.
    """
    if dataset.positive or dataset.grades or dataset.count:
        return dataset
    table.require(str(dataset.target), "the outcome; name another with --target")
    values = _read_values(table, dataset)
    grades = tuple(
        tuple(dict.fromkeys(key for key in values.keys(members) if key in values.rows))
        for members in outcome.classes
    )
    if _covers(grades, values):
        return dataset.model_copy(update={"grades": grades})
    return dataset


def spelled_classes(table: Table, dataset: DatasetConfig, outcome: Outcome) -> Classes:
    """Each class's values as the file has them: 1 where `Outcome.classes` says yes."""
    return _read_values(table, dataset).spell(outcome.classes)


def _counted_outcome(table: Table, dataset: DatasetConfig, count: Count) -> tuple[Outcome, Array]:
    names = outcome_columns(table, dataset)
    y = np.sum([matches(table, name, (count.level,)) for name in names], axis=0)
    y[np.any([matches(table, name, ("",)) for name in names], axis=0)] = -1
    counts = tuple(map(str, range(len(names) + 1)))
    return Outcome("", dataset.label or "Count", tuple(zip(counts)), counts), y


def _read_values(table: Table, dataset: DatasetConfig, patient: Array | None = None) -> _Values:
    name = table.require(str(dataset.target), "dataset.target")
    positions, cells = table.distinct(name)
    absent: set[str | None] = set(_UNKNOWN)
    for declared_name, declared in dataset.columns.items():
        if table.find(declared_name) == name:
            absent.update(level_keys(declared.missing or (), like=cells))
    cells = ["" if key in absent else cell for cell, key in zip(cells, level_keys(cells), strict=True)]

    keys = level_keys(cells)
    spelled: dict[str, str] = {}
    for key, cell in zip(keys, cells, strict=True):
        if key is not None:
            spelled.setdefault(key, spelling(cell))
    by_row = np.array(keys, object)[positions]
    rows = Counter(by_row.tolist())
    rows = Counter({key: rows[key] for key in sorted(spelled, key=natural)})
    patients = rows
    if patient is not None:
        patients = Counter(value for value, _ in set(zip(by_row.tolist(), patient.tolist(), strict=True)))
    return _Values(name, by_row, rows, spelled, [value for value in rows if patients[value] >= FEW_PATIENTS])


def _classes(values: _Values, dataset: DatasetConfig) -> Classes | None:
    """None unless every value has its class, from the user or plainly."""
    if dataset.grades:
        classes = tuple(_named_values(values, members, "grades") for members in dataset.grades)
        return classes if _covers(classes, values) else None

    named = _named_values(values, dataset.positive, "positive")
    positive = named or _plainly_positive(values)
    classes = (tuple(value for value in values.rows if value not in positive), positive)
    # A slip must not count as a healthy patient.
    slips = set(values.rows) - {*values.common, *named}
    is_yes_no = set(values.rows) == {"yes", "no"}
    return classes if _covers(classes, values) and (is_yes_no or not slips) else None


def _covers(classes: Classes, values: _Values) -> bool:
    listed = [value for members in classes for value in members]
    return all(classes) and sorted(listed) == sorted(values.rows)


def _named_values(values: _Values, given: tuple[str, ...], key: str) -> tuple[str, ...]:
    keys = values.keys(given)
    if unknown := [text for text, value in zip(given, keys, strict=True) if value not in values.rows]:
        advice = suggestion(unknown[0], values.spelled.values())
        raise UserError(f"dataset.{key}: '{values.name}' has no value '{unknown[0]}'. {advice}")
    return keys


def _plainly_positive(values: _Values) -> tuple[str, ...]:
    """The one of two values that means disease, if the other plainly means health."""
    sick = tuple(value for value in values.rows if not _means_health(value, words(values.name)))
    return sick if len(values.rows) == 2 and len(sick) == 1 else ()


def _means_health(value: str, column: str) -> bool:
    """A denial means health only if it denies something bad: `no CAD` does, and `non-survivor` does not."""
    if value == "no":
        return not _WELL_BEING.search(column)
    if negated := _NEGATED.fullmatch(value):
        denied = words(negated[1])
        is_bad = denied == column or bool(_DISEASE.search(denied))
        return is_bad and not _WELL_BEING.search(denied)
    return value in _HEALTHY


def _guessed_grades(values: _Values) -> Array:
    """The commonest value against the others. Nobody is ill if there are too many values to guess."""
    if not 2 <= len(values.common) <= _MOST_VALUES:
        return np.where(values.recorded, 0, -1)
    commonest = values.rows.most_common(1)[0][0]
    return np.where(values.recorded, values.by_row != commonest, -1)


def _named(values: _Values, classes: Classes, label: str | None, heading: str) -> Outcome:
    names = tuple(map("/".join, values.spell(classes)))
    if len(classes) > 2:
        return Outcome(values.name, label or heading, classes, names)
    if label or classes[1] == ("yes",):
        label = label or heading
        return Outcome(values.name, label, classes, (f"No {label}", label))
    return Outcome(values.name, f"{heading} = {names[1]}", classes, names)


def _as_read(outcome: Outcome, spelled: Classes) -> Finding:
    if outcome.graded:
        message = f"The outcome has ordered grades, from the healthiest: {listing(outcome.names)}."
    else:
        well, sick = map(listing, spelled)
        message = f"In '{outcome.column}', {sick} counts as disease and {well} as none."
    return Finding("outcome_read", "info", outcome.column, message)


def _question(table: Table, values: _Values) -> Finding:
    name = values.name
    common = [values.spelled[value] for value in values.common]
    rare = values.recorded & ~np.isin(values.by_row, values.common)
    sentences = []
    if common:
        sizes = [f"'{values.spelled[value]}' in {values.rows[value]:,} rows" for value in values.common]
        more = ", and more" if len(sizes) > _MOST_VALUES else ""
        sentences.append(f"The outcome '{name}' is {', '.join(sizes[:_MOST_VALUES])}{more}.")
    if rare.any():
        sentences.append(
            f"It has {counted(len(values.rows) - len(common), 'rare value')}, the first at "
            f"{table.place(name, rare)}. If one is a slip, correct it or set "
            f"{column_override(name, 'missing=[VALUE]')}."
        )
    if len(common) == 2:
        answers = [setting("dataset.positive", value) for value in common]
        sentences.append(f"Say which one means disease: {' or '.join(answers)}.")
    else:
        sentences.append("Name all that mean disease, as in dataset.positive=[1,2].")
    if len(values.rows) > 2:
        sentences.append("Or put each in a class, healthiest first, as in dataset.grades=[0,1,[2,3]].")
    return Finding("outcome_unclear", "error", name, " ".join(sentences), table.quote(name, rare))
