"""Worker processes. This module is light, so they can start early.

They are never forks of this process, whose libraries may have threads. Python's own pools import the user's
script again in each worker, and lose every call when one worker dies.
"""

import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from typing import Any, Self

import joblib

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_ONE_THREAD["JE_ARROW_MALLOC_CONF"] = "background_thread:false"  # pandas imports Arrow
# Windows cannot fork, and the system libraries of macOS may crash after it.
_FORKS_SAFELY = sys.platform == "linux"
# More workers than this would only take memory.
_MOST_PER_CORE = 4
# A call that kills this many workers is to blame. Fewer deaths may be bad luck.
_ATTEMPTS = 3


def usable_cores() -> int:
    """joblib knows affinity and container quotas; Slurm may grant fewer cores without enforcing it."""
    granted = os.environ.get("SLURM_CPUS_PER_TASK", "")
    if granted.isdigit():
        return min(joblib.cpu_count(), int(granted))
    return joblib.cpu_count()


def worker_count(asked: int | None) -> int:
    cores = usable_cores()
    return min(asked or cores, _MOST_PER_CORE * cores)


class _Worker:
    """The way to one process that runs `cadrisk.engine.worker`."""

    def __init__(self, requests: Any, replies: Any) -> None:
        self._requests = requests
        self._replies = replies

    def ask(self, request: bytes) -> bytes:
        try:
            pickle.dump(request, self._requests)
            self._requests.flush()
            return pickle.load(self._replies)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
            raise BrokenExecutor from error

    def close(self) -> None:
        for stream in (self._requests, self._replies):
            with suppress(OSError):
                stream.close()


def _connection() -> tuple[_Worker, tuple[int, int]]:
    """The way to a fork, and the fork's own ends of its two pipes."""
    read_requests, write_requests = os.pipe()
    read_replies, write_replies = os.pipe()
    worker = _Worker(os.fdopen(write_requests, "wb"), os.fdopen(read_replies, "rb"))
    return worker, (read_requests, write_replies)


class _Team:
    """A fresh interpreter, and the forks that it makes once it has imported the libraries for them all.

    They have a session of their own, out of Ctrl-C's reach.
    """

    def __init__(self, *, forks: int = 0, preload: Sequence[str] = ()) -> None:
        connections = [_connection() for _ in range(forks)]
        channels = [channel for _, channel in connections]
        inherited = [end for channel in channels for end in channel]
        search_path = os.pathsep.join(folder or os.curdir for folder in sys.path)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "cadrisk.engine.worker", json.dumps([preload, channels])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": search_path},
            pass_fds=inherited,
            start_new_session=True,
        )
        for end in inherited:
            os.close(end)
        first = _Worker(self._process.stdin, self._process.stdout)
        self.workers = [first, *(worker for worker, _ in connections)]

    def kill(self) -> None:
        if len(self.workers) > 1:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        for worker in self.workers:
            worker.close()


class Pool:
    """Starts a worker whenever a call finds none idle. A worker's death costs only the call that it had."""

    def __init__(self) -> None:
        self.was_called = False
        self._teams: list[_Team] = []
        self._idle: list[_Worker] = []
        self._lock = threading.Lock()
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        with self._lock:
            self._closed = True
        for team in self._teams:
            team.kill()

    def start(self, count: int, *, preload: Sequence[str] = ()) -> None:
        """Start the first workers without waiting for them, unless there are some.

        Args:
            count: How many will be needed. Where they cannot share their imports, only one starts now.
            preload: Modules that their calls will need, beyond those for fitting.
        """
        with self._lock:
            if not self._teams:
                team = _Team(forks=count - 1 if _FORKS_SAFELY else 0, preload=preload)
                self._teams.append(team)
                self._idle += team.workers

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Waits for a worker's result. Raises BrokenExecutor if the call kills one worker after another."""
        self.was_called = True
        request = pickle.dumps((function, arguments))
        for attempt in range(_ATTEMPTS):
            worker = self._take(fresh=attempt > 0)  # the idle ones may have died with it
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

    def _take(self, *, fresh: bool) -> _Worker:
        with self._lock:
            if self._closed:
                raise BrokenExecutor
            if self._idle and not fresh:
                return self._idle.pop(0)
            self._teams.append(_Team())
            return self._teams[-1].workers[0]
