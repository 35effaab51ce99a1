"""One flat queue of fits. A fit that is in memory or on disk is never done again."""

from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from typing import Any, Self, TypeVar

import numpy as np

from cadrisk.arrays import Array
from cadrisk.config.schema import EngineConfig
from cadrisk.engine.cache import Cache
from cadrisk.engine.errands import Errands
from cadrisk.engine.fits import Fit, FitError, Result
from cadrisk.engine.planning import plan_tasks
from cadrisk.engine.pool import Pool
from cadrisk.engine.software import software
from cadrisk.engine.workers import Cluster, LocalWorkers
from cadrisk.threads import limit_threads

T = TypeVar("T")
# A plan yields the fits it needs next, is resumed once they are done, and returns what it made of them.
Plan = Generator[list[Fit], None, T]
Progress = Callable[[float, float], None]


def together(plans: Iterable[Plan[T]]) -> Plan[list[T]]:
    """Advance plans in step, so that their fits fill one queue and share whatever is the same."""
    active = dict(enumerate(plans))
    made: dict[int, T] = {}
    while active:
        wanted: list[Fit] = []
        for number, plan in list(active.items()):
            try:
                wanted += next(plan)
            except StopIteration as finished:
                made[number] = finished.value
                del active[number]
        if wanted:
            yield wanted
    return [made[number] for number in sorted(made)]


def attempt(plan: Plan[T]) -> Plan[T | FitError]:
    try:
        return (yield from plan)
    except FitError as error:
        return error


class Engine:
    """While it is entered, this process too keeps to the number of workers that the user set."""

    def __init__(self, settings: EngineConfig, pool: Pool, progress: Progress | None = None) -> None:
        self.settings = settings
        self.local = LocalWorkers(settings.workers, pool)
        self.workers = Cluster(settings.scheduler) if settings.scheduler else self.local
        self.cache = Cache(settings.cache_gb * 1e9) if settings.cache else None
        self.errands = Errands(self.local if self.local.count > 1 else None, self.cache, self._no_fit_failed)
        self.progress = progress
        self.software = cache(software)
        self.counts = {"fitted": 0, "from_cache": 0}
        self._results: dict[str, Result | FitError] = {}
        self._done = 0.0
        self._limits = ExitStack()

    def __enter__(self) -> Self:
        if self.settings.workers:
            self._limits.enter_context(limit_threads(self.local.count))
        return self

    def __exit__(self, *_: Any) -> None:
        self._limits.close()
        self.workers.close()
        self.local.close()
        if self.cache:
            self.cache.trim()

    def carry_out(self, plan: Plan[T]) -> T:
        while True:
            try:
                self._fit(next(plan))
            except StopIteration as finished:
                return finished.value

    def result(self, fit: Fit) -> Result:
        result = self._results[fit.key]
        if isinstance(result, FitError):
            raise result
        return result

    def outputs(self, fit: Fit, rows: Array) -> Array:
        """A fit's outputs for rows that it was not trained on. There are no others to be had."""
        positions = np.searchsorted(fit.training.others, rows)
        assert np.array_equal(fit.training.others[positions], rows), "asked to score training rows"
        return self.result(fit).outputs[positions]

    def _no_fit_failed(self) -> bool:
        """A fit may fail by bad luck, such as a lack of memory. What is made of that must not be kept."""
        return not any(isinstance(result, FitError) for result in self._results.values())

    def _fit(self, fits: list[Fit]) -> None:
        # Of two wishes for one fit, the one that keeps the model comes last and wins.
        wanted = {fit.key: fit for fit in sorted(fits, key=lambda fit: fit.keep_model)}
        missing = [fit for fit in wanted.values() if not self._has(fit)]
        tasks = plan_tasks(missing)
        tables = {fit.training.data.key: fit.training.data for fit in missing}
        total = self._done + sum(task.cost for task in tasks)
        if self.progress and tasks:
            self.progress(self._done, total)
        for task, results in self.workers.run(tasks, tables):
            self._results |= results
            self.counts["fitted"] += len(task.ladders)
            self._done += task.cost
            if self.progress:
                self.progress(self._done, total)
            for key, result in results.items():
                self._store(key, result)

    def _store(self, key: str, result: Result | FitError) -> None:
        if self.cache and isinstance(result, Result):
            self.cache.put(key, replace(result, packed_chain=None))
            if result.packed_chain:
                self.cache.put(_with_model(key), result)

    def _has(self, fit: Fit) -> bool:
        known = self._results.get(fit.key)
        if isinstance(known, FitError):
            return True
        if known and (known.packed_chain or not fit.keep_model):
            return True
        if not self.cache:
            return False
        stored = self.cache.get(_with_model(fit.key) if fit.keep_model else fit.key)
        if stored:
            self._results[fit.key] = stored
            self.counts["from_cache"] += 1
        return bool(stored)


def _with_model(key: str) -> str:
    return f"{key}-pipeline"
