"""The work that follows the fits: statistics, analyses and figures. It shares the fits' workers and cache."""

import gc
import pickle
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from cadrisk.engine.cache import Cache
from cadrisk.engine.fits import digest
from cadrisk.engine.software import installation
from cadrisk.threads import limit_threads

if TYPE_CHECKING:  # reading a stored report does not wait for scikit-learn
    from cadrisk.engine.workers import LocalWorkers


@dataclass(frozen=True)
class Done:
    """An errand that fails must not cost the run its other results."""

    value: Any = None
    error: str | None = None
    trace: str = ""  # of the error
    seconds: float = 0  # none if it came from the cache


class Parcel:
    """A large argument of several errands. It is packed once, and unpacked once in each worker."""

    def __init__(self, content: Any) -> None:
        self.content = content
        self._packed = b""

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpacked, (self._packed,)

    def pack(self) -> None:
        """Before it waits for a worker, as this process may go on to fill its cached properties."""
        self._packed = self._packed or pickle.dumps(self.content, pickle.HIGHEST_PROTOCOL)


@lru_cache(maxsize=1)
def _unpacked(packed: bytes) -> Parcel:
    return Parcel(pickle.loads(packed))


@dataclass
class Errands:
    """By default, each is done in this process and none is kept."""

    workers: "LocalWorkers | None" = None
    cache: Cache | None = None
    may_keep: Callable[[], bool] = lambda: True

    @cached_property
    def _installation(self) -> str:
        return installation()

    def start(
        self, function: Callable[..., Any], *arguments: Any, key: str, here: bool = False
    ) -> Callable[[], Done]:
        """Have a function called, unless its value is in the cache. The call that is returned waits for it.

        Args:
            function: One that a worker can import.
            arguments: The function gets a `Parcel` as its content.
            key: A fingerprint of all that the value depends on, except for installed code.
            here: Whether it needs this process. It is then done when it is waited for.
        """
        if self.cache:
            key = digest(function.__module__, function.__qualname__, key, self._installation)
            if kept := self.cache.get(key):
                return lambda: kept
        sent = None
        if self.workers and not here:
            for argument in arguments:
                if isinstance(argument, Parcel):
                    argument.pack()
            sent = self.workers.submit(_do, function, *arguments)

        def wait() -> Done:
            if sent and not sent.exception():
                done: Done = sent.result()
            else:  # also if the workers died of it
                done = _do(function, *arguments)
            if self.cache and not done.error and self.may_keep():
                self.cache.put(key, replace(done, seconds=0))
            return done

        return wait


def _do(function: Callable[..., Any], *arguments: Any) -> Done:
    """On one thread wherever it runs, so that no number depends on the workers."""
    contents = [one.content if isinstance(one, Parcel) else one for one in arguments]
    start = time.perf_counter()
    try:
        with limit_threads(1):
            return Done(function(*contents), seconds=time.perf_counter() - start)
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"
        return Done(error=reason, trace=traceback.format_exc(), seconds=time.perf_counter() - start)
    finally:
        gc.collect(generation=1)  # a figure is few objects, but they hold its pixels and each other
