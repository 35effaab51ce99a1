"""The outcome: which values mean disease, or which grade. Asked for when it is not plain."""

import re
from dataclasses import dataclass

import numpy as np

from cadrisk.arrays import Array
from cadrisk.config.dataset import DatasetConfig
from cadrisk.errors import UserError, listing, suggestion
from cadrisk.findings import column_override, stop
from cadrisk.reading.table import Table
from cadrisk.reading.text import level_keys, natural, spelling

_HEALTHY = re.compile(r"normal|healthy|control|none|absence|absent|negative|(no|non|not|without)[-_ ].+")
_UNKNOWN = {"unknown", "pending", "not done", "not known", "not recorded", "not available", "no data", "unk"}


@dataclass(frozen=True)
class Outcome:
    column: str
    label: str
    classes: tuple[tuple[str, ...], ...]  # the values in each class, healthiest first
    names: tuple[str, ...]  # of the classes, as the reader sees them

    @property
    def graded(self) -> bool:
        return len(self.classes) > 2


def matches(table: Table, name: str, levels: tuple[str, ...]) -> Array:
    """The rows whose cell is one of `levels`."""
    positions, cells = table.distinct(name)
    wanted = level_keys(levels, like=cells)
    return np.array([key in wanted for key in level_keys(cells)], bool)[positions]


def read_outcome(table: Table, dataset: DatasetConfig) -> tuple[Outcome, Array]:
    """The outcome and each row's class, which is -1 where the outcome is missing."""
    if count := dataset.count:
        names = [table.require(name, "dataset.count") for name in count.columns]
        y = np.sum([matches(table, name, (count.level,)) for name in names], axis=0)
        y[np.any([matches(table, name, ("",)) for name in names], axis=0)] = -1
        counts = tuple(map(str, range(len(names) + 1)))
        return Outcome("", dataset.label or "Count", tuple(zip(counts)), counts), y

    name = table.require(str(dataset.target), "dataset.target")
    positions, cells = table.distinct(name)
    declared = dataset.columns.get(str(dataset.target))
    absent = _UNKNOWN | set(level_keys(declared.missing or () if declared else ()))
    cells = ["" if key in absent else cell for cell, key in zip(cells, level_keys(cells), strict=True)]
    keys = level_keys(cells)
    by_row = np.array(keys, object)[positions]
    levels = sorted({key for key in keys if key is not None}, key=natural)
    if len(levels) < 2:
        raise stop("too_few_events", name, f"The outcome '{name}' needs two values, but has {len(levels)}.")

    def known(values: tuple[str, ...], key: str) -> tuple[str, ...]:
        found = tuple(str(level) for level in level_keys(values, like=cells))
        for value, level in zip(values, found, strict=True):
            if level not in levels:
                raise UserError(
                    f"dataset.{key}: '{name}' has no value '{value}'. {suggestion(value, levels)}"
                )
        return found

    if dataset.grades:
        classes = tuple(known(values, "grades") for values in dataset.grades)
    else:
        positive = known(dataset.positive, "positive") or _plainly_positive(levels)
        classes = (tuple(level for level in levels if level not in positive), positive)
    listed = [level for values in classes for level in values]
    if not all(classes) or sorted(listed) != sorted(levels):
        raise _unclear(table, name, levels, by_row)
    grade = {level: at for at, values in enumerate(classes) for level in values}
    y = np.array([grade.get(str(key), -1) for key in keys])[positions]
    if not dataset.grades and len(classes[0]) > 1 and min((by_row == v).sum() for v in classes[0]) <= 2:
        raise _unclear(table, name, levels, by_row)  # a typing error must not count as a healthy patient
    spelled = {key: spelling(cell) for key, cell in zip(keys[::-1], cells[::-1], strict=True)}
    label, shown = (
        dataset.label or table.labels.get(name, name),
        ["/".join(map(spelled.__getitem__, c)) for c in classes],
    )
    if len(classes) == 2 and (dataset.label or classes[1] == ("yes",)):
        shown = [f"No {label}", label]
    elif len(classes) == 2:
        label = f"{label} = {shown[1]}"
    return Outcome(name, label, classes, tuple(shown)), y


def _plainly_positive(levels: list[str]) -> tuple[str, ...]:
    healthy = [level for level in levels if level == "no" or _HEALTHY.fullmatch(level)]
    return tuple(set(levels) - set(healthy)) if len(levels) == 2 and len(healthy) == 1 else ()


def _unclear(table: Table, name: str, levels: list[str], keys: Array) -> UserError:
    message = f"The outcome '{name}' has the values {listing(levels)}. "
    cells: tuple[str, ...] = ()
    if len(levels) == 2:
        message += "Say which one means disease with dataset.positive=VALUE."
    else:
        rarest = min(levels[:50], key=lambda level: (keys == level).sum())
        message += (
            "Name all that mean disease with dataset.positive=[1,2], or put each in "
            "a class, healthiest first, with dataset.grades=[0,1,[2,3]]. If one is a slip, correct it or set "
            f"{column_override(name, 'missing=[VALUE]')}. The rarest "
            f"is at {table.place(name, keys == rarest)}."
        )
        cells = table.quote(name, keys == rarest)
    return stop("outcome_unclear", name, message, cells)
