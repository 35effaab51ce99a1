"""Grouping fits into tasks that share work."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from cadrisk.arrays import Array
from cadrisk.engine.fits import Fit, digest
from cadrisk.families.family import Params, Prefixes
from cadrisk.families.lookup import family_of
from cadrisk.pipeline.steps import Step

# Rough seconds: for any fit, and for one tree of depth 4 on one cell of the table.
_SECONDS_TO_START = 0.002
_SECONDS_PER_CELL = 1.5e-8
_TOO_SHORT_TO_SEND = 0.05  # such fits of one training set travel together


@dataclass(frozen=True)
class Candidate:
    key: str
    params: Params
    keep_model: bool


# Candidates that differ only in their number of trees or penalty, the longest first. One fit serves them all.
Ladder = list[Candidate]


@dataclass(frozen=True, eq=False)
class Task:
    """Fits of one estimator on one training set."""

    data_key: str
    training_key: str
    steps: tuple[Step, ...]
    rows: Array
    estimator: str
    seed: int
    ladders: list[Ladder]
    cost: float  # a rough guess in seconds, to order the queue

    @property
    def keys(self) -> list[str]:
        return [candidate.key for ladder in self.ladders for candidate in ladder]


def plan_tasks(fits: Iterable[Fit]) -> list[Task]:
    """Longest first, so that no core waits at the end for one slow fit."""
    ladders: dict[Any, list[Fit]] = defaultdict(list)
    for fit in fits:
        ladders[_ladder_of(fit)].append(fit)
    bundles: dict[Any, list[list[Fit]]] = defaultdict(list)
    for key, ladder in ladders.items():
        ladder.sort(key=_reach, reverse=True)
        is_short = _seconds(ladder[0]) < _TOO_SHORT_TO_SEND
        bundles[_shared_work(ladder[0]) if is_short else key].append(ladder)
    return sorted(map(_task, bundles.values()), key=lambda task: -task.cost)


def served_by(done: list[Fit], fits: list[Fit]) -> list[int]:
    """The positions of the `fits` that need no fitting beyond `done`."""
    reached = {_ladder_of(fit): _reach(fit) for fit in sorted(done, key=_reach)}
    return [
        position
        for position, fit in enumerate(fits)
        if _ladder_of(fit) in reached and _reach(fit) <= reached[_ladder_of(fit)]
    ]


def _ladder_of(fit: Fit) -> tuple[object, str]:
    return _shared_work(fit), _apart_from_size(fit)


def _shared_work(fit: Fit) -> tuple[str, str, int]:
    return fit.training.key, fit.estimator, fit.seed


def _prefixes(fit: Fit) -> Prefixes | None:
    """How it is read from a longer fit, if it can be."""
    prefixes = family_of(fit.estimator).prefixes
    if fit.keep_model or not prefixes or not prefixes.shared_under(fit.params):
        return None
    return prefixes


def _apart_from_size(fit: Fit) -> str:
    prefixes = _prefixes(fit)
    return digest(fit.params | {prefixes.size: None}) if prefixes else fit.key


def _reach(fit: Fit) -> float:
    prefixes = _prefixes(fit)
    return prefixes.reach(fit.params[prefixes.size]) if prefixes else 0


def _seconds(fit: Fit) -> float:
    cells = (len(fit.training.rows) + 500) * (fit.training.data.X.shape[1] + 5)  # small tables have overheads
    return _SECONDS_TO_START + _SECONDS_PER_CELL * cells * family_of(fit.estimator).relative_cost(fit.params)


def _task(ladders: list[list[Fit]]) -> Task:
    first = ladders[0][0]
    return Task(
        data_key=first.training.data.key,
        training_key=first.training.key,
        steps=first.training.steps,
        rows=first.training.rows,
        estimator=first.estimator,
        seed=first.seed,
        ladders=[[Candidate(fit.key, fit.params, fit.keep_model) for fit in ladder] for ladder in ladders],
        cost=sum(_seconds(ladder[0]) for ladder in ladders),
    )
