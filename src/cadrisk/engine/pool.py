"""Worker processes: fresh interpreters, never forks. This module is light, so they can start early."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from importlib import import_module
from typing import Any, Self

import joblib
import psutil
from joblib.externals.loky import ProcessPoolExecutor, process_executor

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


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
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize  # loky would take a large cohort for a leak
    gc.disable()  # imports make many objects and no garbage
    import_module("cadrisk.engine.tasks")
    gc.freeze()
    gc.enable()


class Pool:
    """Each worker has an executor to itself, so that its death costs one call and names the culprit."""

    def __init__(self) -> None:
        self.started: list[Any] = []
        self._idle: list[Any] = []
        self._lock, self._closed = threading.Lock(), False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        with self._lock:
            self._closed = True
        for worker in list(self.started):
            worker.shutdown(kill_workers=True)

    def start_one(self) -> None:
        """Lets a worker import its libraries while this process imports its own."""
        self._idle.append(self._submit(int)[0])

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Waits for the result from an idle or a new worker. Raises BrokenExecutor if three die in a row."""
        for _ in range(3):
            with suppress(BrokenExecutor):
                worker, future = self._submit(function, *arguments)
                if not isinstance(future.exception(), BrokenExecutor):
                    self._idle.append(worker)
                return future.result()
        raise BrokenExecutor

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> tuple[Any, Any]:
        with self._lock:
            if self._closed:
                raise BrokenExecutor
            if not self._idle:
                new = ProcessPoolExecutor(
                    1, initializer=_start_worker, initargs=(os.getpid(),), env=_ONE_THREAD
                )
                self.started.append(new)
                self._idle.append(new)
            worker = self._idle.pop(0)
            return worker, worker.submit(function, *arguments)
