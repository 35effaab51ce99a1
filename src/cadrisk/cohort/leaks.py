"""Finding columns that give the outcome away: together for nearly everyone, or alone for one side.

The search only ever stops a run. It selects nothing, so looking at every row leaks nothing.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from cadrisk.arrays import Array, sample_rows
from cadrisk.cohort.questions import extended
from cadrisk.cohort.rows import Selection
from cadrisk.columns.column import Column
from cadrisk.config.dataset import DatasetConfig
from cadrisk.errors import listing
from cadrisk.findings import Finding
from cadrisk.reading.text import name_key

# A leak makes at most this share of the mistakes that always guessing the commoner class makes.
TOLERANCE = 0.1
# Combinations of each size are tried among this many of the columns that say most alone.
_POOL = {1: None, 2: 40, 3: 16}
# Fewer patients of the rarer class than this, for each column of a combination, are told apart by chance.
_FEWEST_PATIENTS = 8
# A sample of this many rows, with this many of the rarer class, shows a leak as well as all do.
_SAMPLE_ROWS = 5000
_SAMPLE_RARER = 200
# A number with no more values than this is treated like a category.
_FEW_VALUES = 6


class _Bar(NamedTuple):
    """What no clinical sign achieves: to have next to none of the many exceptions that chance would give."""

    fewest_expected: int
    most_exceptions: float  # as a share of those expected


_RULES_IN = _Bar(25, 0.02)
# Good tests do rule disease out, as a low troponin does, so that side must be far cleaner.
_RULES_OUT = _Bar(60, 0.005)
# A level that marks a smaller share of its class than this hardly moves the results.
_WORTH_ASKING = 0.2
# Levels are pooled, such as one, two and three vessels, if each would have had this many exceptions.
_POOLED_FROM = 8


def check_leaks(
    columns: tuple[Column, ...], X: Array, selection: Selection, patient: Array, dataset: DatasetConfig
) -> list[Finding]:
    """One question about all the leaks that the user has not confirmed, and a warning for the others."""
    once = np.unique(patient, return_index=True)[1]  # copies of a row would vouch for each other
    X = X[once]
    y = selection.y[once]
    cuts = [y >= grade for grade in range(1, y.max() + 1)]

    reproducing = list(
        dict.fromkeys(column.name for sick in cuts for column in _reproducing(columns, X, sick))
    )
    one_sided: dict[str, str] = {}
    for sick in cuts:
        for column, values in zip(columns, X.T, strict=True):
            evidence = _one_sided(column, values, sick, either_way=selection.outcome_is_guessed)
            if evidence and column.name not in reproducing:
                one_sided.setdefault(column.name, evidence)

    def told(names: list[str]) -> str:
        sentences = [one_sided[name] for name in names if name in one_sided]
        if together := [name for name in names if name in reproducing]:
            sentences.insert(0, f"The outcome is all but reproduced by {listing(together)}.")
        return " ".join(sentences)

    named = set(map(name_key, dataset.confirm))
    confirmed = {
        column.name for column in columns if named & {name_key(column.name), name_key(column.source)}
    }
    leaks = [*reproducing, *one_sided]
    findings = []
    if vouched := [name for name in leaks if name in confirmed]:
        message = f"{told(vouched)} That was confirmed as known beforehand."
        findings.append(Finding("outcome_leak", "warning", ", ".join(vouched), message))
    if doubtful := [name for name in leaks if name not in confirmed]:
        message = (
            f"{told(doubtful)} A column that is part of the diagnosis, or recorded after it, must go: "
            f"{extended(dataset, 'drop', doubtful)}. If it is really known beforehand, "
            f"say so: {extended(dataset, 'confirm', doubtful)}."
        )
        findings.append(Finding("outcome_leak", "error", ", ".join(doubtful), message))
    return findings


def mistakes(cells: Array, y: Array) -> float:
    """Errors made by guessing each row from the other rows in its cell, relative to the rarer class."""
    sick = np.bincount(cells, y)[cells] - y
    well = np.bincount(cells)[cells] - 1 - sick
    guess = np.where(sick == well, y.mean() > 0.5, sick > well)
    return float((guess != y).sum() / max(1, min(y.sum(), len(y) - y.sum())))


def states(values: Array, y: Array, *, categorical: bool) -> Array:
    """A column in a few states: its levels, or the two sides of its best cut. Missing is state 0."""
    known = ~np.isnan(values)
    distinct, positions = np.unique(values[known], return_inverse=True)
    if not categorical and len(distinct) > _FEW_VALUES:
        below = np.cumsum(np.bincount(positions))[:-1]
        sick = np.cumsum(np.bincount(positions, y[known]))[:-1]
        purity = sick**2 / below + (y[known].sum() - sick) ** 2 / (known.sum() - below)
        positions = (positions > np.argmax(purity)).astype(int)
    state = np.zeros(len(values), int)
    state[known] = positions + 1
    return state


def _reproducing(columns: tuple[Column, ...], X: Array, sick: Array) -> list[Column]:
    """The columns of every smallest set that gives the outcome away."""
    rarer = min(sick.sum(), (~sick).sum())
    rows = sample_rows(np.arange(len(X)), max(_SAMPLE_ROWS, _SAMPLE_RARER * len(X) // max(rarer, 1)), 0)
    y = sick[rows].astype(int)
    by_column = [
        states(values, y, categorical=bool(column.levels))
        for column, values in zip(columns, X[rows].T, strict=True)
    ]
    purity = [(np.bincount(state, y) ** 2 / np.bincount(state).clip(1)).sum() for state in by_column]
    ranked = np.argsort(purity)[::-1].tolist()

    leaks: set[int] = set()
    for size, pool in _POOL.items():
        if min(y.sum(), len(y) - y.sum()) < _FEWEST_PATIENTS * size:
            break
        remaining = [position for position in ranked if position not in leaks][:pool]
        shares = {
            chosen: mistakes(_cells([by_column[position] for position in chosen]), y)
            for chosen in combinations(remaining, size)
        }
        for chosen in sorted(shares, key=shares.__getitem__):
            if shares[chosen] <= TOLERANCE and leaks.isdisjoint(chosen):
                leaks.update(chosen)
    return [columns[position] for position in sorted(leaks)]


def _cells(by_column: list[Array]) -> Array:
    return np.asarray(np.ravel_multi_index(by_column, [state.max() + 1 for state in by_column]))


def _one_sided(column: Column, values: Array, sick: Array, *, either_way: bool) -> str | None:
    """The evidence, if some of a column's levels settle the outcome for too many patients."""
    levels = _levels(column, values)
    sizes = np.bincount(levels)
    for implied, bar, verb in (
        (sick, _RULES_IN, "have"),
        (~sick, _RULES_IN if either_way else _RULES_OUT, "lack"),
    ):
        exceptions = np.bincount(levels, ~implied)
        expected = sizes * np.mean(~implied)
        telling = (expected >= _POOLED_FROM) & (exceptions <= bar.most_exceptions * expected)
        marked = sizes[telling].sum()
        if expected[telling].sum() >= bar.fewest_expected and marked >= _WORTH_ASKING * implied.sum():
            agreeing = marked - int(exceptions[telling].sum())
            outcome = "have one outcome" if either_way else f"{verb} the outcome"
            return (
                f"'{column.name}' singles out {marked:,} patients, of whom {agreeing:,} {outcome}, "
                f"against {implied.mean():.0%} of all. That is too sure for a clinical sign."
            )
    return None


def _levels(column: Column, values: Array) -> Array:
    """A measurement is missing, nothing or something. Its extremes may well settle a diagnosis."""
    known = ~np.isnan(values)
    positions = np.unique(values[known], return_inverse=True)[1]
    if not column.levels and positions.max(initial=0) >= _FEW_VALUES:
        positions = (values[known] != 0).astype(int)
    levels = np.zeros(len(values), int)
    levels[known] = positions + 1
    return levels
