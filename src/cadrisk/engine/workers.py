"""Where tasks run: in this process, in local workers, or on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterator
from concurrent import futures
from typing import Any

import numpy as np

from cadrisk.engine.fits import Data, FitError, Result
from cadrisk.engine.planning import Task
from cadrisk.engine.pool import Pool, worker_count
from cadrisk.engine.tasks import run_task
from cadrisk.errors import UserError

Results = dict[str, Result | FitError]
Finished = Iterator[tuple[Task, Results]]

# Less work than this is done before a new worker would have imported its libraries.
_WORTH_STARTING = 1.5


def _failed(task: Task) -> Results:
    return dict.fromkeys(task.keys, FitError("its worker died again and again; it may need more memory"))


def _for_learners(data: Data) -> Data:
    """It travels with each task, so it leaves behind what only the metrics need."""
    return data.take(np.arange(len(data.X)))


class LocalWorkers:
    """Keeps `count` of a pool's workers busy."""

    def __init__(self, count: int | None, pool: Pool) -> None:
        self.count = worker_count(count)
        self._pool = pool
        self._threads = futures.ThreadPoolExecutor(self.count)
        self._deadly: set[str] = set()

    def submit(self, function: Callable[..., Any], *arguments: Any) -> futures.Future[Any]:
        """The arguments are pickled when a worker is free, so they must not change until then."""
        self._pool.start(self.count)
        return self._threads.submit(self._pool.call, function, *arguments)

    def run(self, tasks: list[Task], data: dict[str, Data]) -> Finished:
        little = not self._pool.was_called and sum(task.cost for task in tasks) < _WORTH_STARTING
        if self.count == 1 or little:
            yield from ((task, run_task(data[task.data_key], task)) for task in tasks)
        else:
            self._pool.start(self.count)
            data = {key: _for_learners(table) for key, table in data.items()}
            running = {self._threads.submit(self._run, data[task.data_key], task): task for task in tasks}
            yield from ((running[done], done.result()) for done in futures.as_completed(running))

    def _run(self, data: Data, task: Task) -> Results:
        if task.estimator in self._deadly:
            return _failed(task)
        try:
            return self._pool.call(run_task, data, task)
        except futures.BrokenExecutor:
            self._deadly.add(task.estimator)
            return _failed(task)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


class Cluster:
    """Dask reruns the tasks of a worker that dies."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client

            self._client = Client(address, timeout=10, set_as_default=False)
        except ImportError as error:
            raise UserError(
                "engine.scheduler needs Dask. In a clone, run: pip install '.[cluster]'"
            ) from error
        except (OSError, ValueError) as error:
            raise UserError(f"engine.scheduler: no Dask scheduler answers at {address}.") from error
        self._sent: dict[str, Any] = {}

    def run(self, tasks: list[Task], data: dict[str, Data]) -> Finished:
        from distributed import KilledWorker, as_completed

        for key in {task.data_key for task in tasks} - self._sent.keys():
            # As a task's result, a table goes to each worker once and outlives the death of all that hold it.
            with warnings.catch_warnings(action="ignore"):  # that it is large
                self._sent[key] = self._client.submit(
                    Data, data[key].X, data[key].observed, key=f"data-{key}"
                )
        running = {
            self._client.submit(run_task, self._sent[task.data_key], task, priority=-place, pure=False): task
            for place, task in enumerate(tasks)
        }
        for future in as_completed(list(running), loop=self._client.loop):
            task = running.pop(future)
            if isinstance(future.exception(), KilledWorker):
                yield task, _failed(task)
            else:
                yield task, future.result()

    def close(self) -> None:
        self._client.close()
