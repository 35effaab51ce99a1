"""One flat queue of fits. A fit that is in memory or on disk is never done again."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import replace
from typing import Any, Self, TypeVar

import numpy as np

from cadrisk.arrays import Array
from cadrisk.config.schema import EngineConfig
from cadrisk.engine.cache import Cache
from cadrisk.engine.fits import Fit, FitError, Result
from cadrisk.engine.pool import Pool
from cadrisk.engine.tasks import plan_tasks
from cadrisk.engine.workers import Cluster, LocalWorkers

T = TypeVar("T")
# A plan yields the fits it needs next, is resumed once they are done, and returns what it made of them.
Plan = Generator[list[Fit], None, T]
Progress = Callable[[float, float], None]


def together(plans: Iterable[Plan[T]]) -> Plan[list[T]]:
    """Advance plans in step, so that their fits fill one queue and share whatever is the same."""
    active, made = dict(enumerate(plans)), dict[int, T]()
    while active:
        wanted: list[Fit] = []
        for at, plan in list(active.items()):
            try:
                wanted += next(plan)
            except StopIteration as finished:
                made[at] = finished.value
                del active[at]
        if wanted:
            yield wanted
    return [made[at] for at in sorted(made)]


def attempt(plan: Plan[T]) -> Plan[T | FitError]:
    try:
        return (yield from plan)
    except FitError as error:
        return error


class Engine:
    def __init__(self, settings: EngineConfig, pool: Pool, progress: Progress | None = None) -> None:
        self.local = LocalWorkers(settings.workers, pool)
        self.workers = Cluster(settings.scheduler) if settings.scheduler else self.local
        self.cache = Cache(settings.cache_gb * 1e9) if settings.cache else None
        self.progress = progress
        self.counts = {"fitted": 0, "from_cache": 0}
        self._results: dict[str, Result | FitError] = {}
        self._done = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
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
        found = self._results[fit.key]
        if isinstance(found, FitError):
            raise found
        return found

    def outputs(self, fit: Fit, rows: Array) -> Array:
        """A fit's outputs for rows that it was not trained on. There are no others to be had."""
        positions = np.searchsorted(fit.training.others, rows)
        assert np.array_equal(fit.training.others[positions], rows), "asked to score training rows"
        return self.result(fit).outputs[positions]

    def _fit(self, fits: list[Fit]) -> None:
        wanted = {fit.key: fit for fit in sorted(fits, key=lambda fit: fit.keep)}
        missing = [fit for fit in wanted.values() if not self._has(fit)]
        tasks = plan_tasks(missing)
        total = self._done + sum(task.cost for task in tasks)
        for task, results in self.workers.run(tasks, {f.training.data.key: f.training.data for f in missing}):
            self._results |= results
            self.counts["fitted"] += len(task.families)
            self._done += task.cost
            if self.progress:
                self.progress(self._done, total)
            for key, result in results.items():
                if self.cache and isinstance(result, Result):
                    self.cache.put(key, replace(result, pipeline=None))
                    if result.pipeline:
                        self.cache.put(f"{key}-pipeline", result)

    def _has(self, fit: Fit) -> bool:
        known = self._results.get(fit.key)
        if isinstance(known, FitError) or (known and (known.pipeline or not fit.keep)):
            return True
        if stored := self.cache and self.cache.get(f"{fit.key}-pipeline" if fit.keep else fit.key):
            self._results[fit.key] = stored
            self.counts["from_cache"] += 1
        return bool(stored)
