"""Where tasks run: in this process, in local workers, or on a Dask cluster."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from typing import Any

import joblib
import psutil
from joblib.externals.loky import ProcessPoolExecutor

from cadrisk.engine.fits import Data, FitError, Result
from cadrisk.engine.tasks import Task, run_task
from cadrisk.errors import UserError

Finished = Iterator[tuple[Task, dict[str, Result | FitError]]]

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# Less work than this is done before a worker would have imported its libraries.
_WORTH_STARTING = 1.5


def usable_cores() -> int:
    """joblib knows affinity and container quotas; Slurm may grant fewer cores without enforcing it."""
    granted = os.environ.get("SLURM_CPUS_PER_TASK", "")
    return min(joblib.cpu_count(), int(granted)) if granted.isdigit() else joblib.cpu_count()


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it even if it is killed."""

    def watch() -> None:
        while psutil.pid_exists(parent) and (os.name == "nt" or os.getppid() == parent):
            time.sleep(0.3)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _failed(task: Task) -> dict[str, Result | FitError]:
    return dict.fromkeys(task.keys, FitError("its worker died again and again; it may need more memory"))


class LocalWorkers:
    """Fresh interpreters, never forks, started when there is first enough to do."""

    def __init__(self, count: int | None) -> None:
        self.count = count or usable_cores()
        self._pool: Any = None

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        if self._pool is None:
            self._pool = ProcessPoolExecutor(
                self.count, initializer=_start_worker, initargs=(os.getpid(),), env=_ONE_THREAD
            )
        try:
            return self._pool.submit(function, *arguments)
        except BrokenExecutor:
            self.close()
            return self.submit(function, *arguments)

    def run(self, tasks: list[Task], data: dict[str, Data]) -> Finished:
        if self.count == 1 or (self._pool is None and sum(task.cost for task in tasks) < _WORTH_STARTING):
            yield from ((task, run_task(data[task.data_key], task)) for task in tasks)
            return
        waiting, running, deadly = deque(tasks), dict[Future[Any], Task](), set[str]()
        while waiting or running:
            while waiting and len(running) < 2 * self.count:
                task = waiting.popleft()
                if task.estimator in deadly:
                    yield task, _failed(task)
                else:
                    running[self.submit(run_task, data[task.data_key], task)] = task
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                task = running.pop(future)
                if isinstance(future.exception(), BrokenExecutor):
                    yield task, self._alone(task, data[task.data_key], running, deadly)
                else:
                    yield task, future.result()

    def _alone(self, task: Task, data: Data, running: Any, deadly: set[str]) -> dict[str, Result | FitError]:
        """After a worker dies, redo a task by itself, to tell an accident from a task that kills."""
        wait(running)
        for _ in range(0 if task.estimator in deadly else 2):
            future = self.submit(run_task, data, task)
            if not isinstance(future.exception(), BrokenExecutor):
                return future.result()
        deadly.add(task.estimator)
        return _failed(task)

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)
            self._pool = None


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
            self._sent[key] = self._client.submit(Data, data[key].X, data[key].y, key=f"data-{key}")
        futures = {
            self._client.submit(run_task, self._sent[task.data_key], task, priority=-at, pure=False): task
            for at, task in enumerate(tasks)
        }
        for future in as_completed(list(futures), loop=self._client.loop):
            task = futures.pop(future)
            yield task, _failed(task) if isinstance(future.exception(), KilledWorker) else future.result()

    def close(self) -> None:
        self._client.close()
