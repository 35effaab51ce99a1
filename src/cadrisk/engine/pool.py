"""Worker processes: fresh interpreters, never forks. This module is light, so they can start early.

Python's own pools import the user's script again in each worker, and lose every call when one worker dies.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from typing import Any, Self

import joblib

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# A call that kills this many workers is to blame. Fewer deaths may be bad luck.
_ATTEMPTS = 3


def usable_cores() -> int:
    """joblib knows affinity and container quotas; Slurm may grant fewer cores without enforcing it."""
    granted = os.environ.get("SLURM_CPUS_PER_TASK", "")
    if granted.isdigit():
        return min(joblib.cpu_count(), int(granted))
    return joblib.cpu_count()


class _Worker:
    """One process that runs `cadrisk.engine.worker`. It has a session of its own, out of Ctrl-C's reach."""

    def __init__(self) -> None:
        search_path = os.pathsep.join(folder or os.curdir for folder in sys.path)
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", "cadrisk.engine.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": search_path},
            start_new_session=True,
        )

    def ask(self, request: bytes) -> bytes:
        try:
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
            raise BrokenExecutor from error

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                pipe.close()


class Pool:
    """Starts a worker whenever a call finds none idle. A worker's death costs only the call that it had."""

    def __init__(self) -> None:
        self.started: list[_Worker] = []
        self._idle: list[_Worker] = []
        self._lock = threading.Lock()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        with self._lock:
            self._closed = True
        for worker in self.started:
            worker.kill()

    def start_one(self) -> None:
        """Lets a worker import its libraries while this process imports its own."""
        self._idle.append(self._take())

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Waits for a worker's result. Raises BrokenExecutor if the call kills one worker after another."""
        request = pickle.dumps((function, arguments))
        for _ in range(_ATTEMPTS):
            worker = self._take()
            try:
                reply = worker.ask(request)
            except BrokenExecutor:
                continue
            self._idle.append(worker)
            result, error = pickle.loads(reply)
            if error:
                raise error
            return result
        raise BrokenExecutor

    def _take(self) -> _Worker:
        with self._lock:
            if self._closed:
                raise BrokenExecutor
            if self._idle:
                return self._idle.pop(0)
            self.started.append(_Worker())
            return self.started[-1]
