"""How many threads this process may give to a library."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache

from threadpoolctl import ThreadpoolController

EVERY_CORE = -1
_allowed = ContextVar("threads", default=EVERY_CORE)


def allowed_threads() -> int:
    """For a library that has threads of its own."""
    return _allowed.get()


@contextmanager
def limit_threads(most: int) -> Iterator[None]:
    """For all the libraries that are loaded."""
    token = _allowed.set(most)
    try:
        with _loaded_libraries(len(sys.modules)).limit(limits=most):
            yield
    finally:
        _allowed.reset(token)


@lru_cache(maxsize=1)
def _loaded_libraries(modules: int) -> ThreadpoolController:
    """Finding them is slow, so it is done again only when the number of imported `modules` has changed."""
    return ThreadpoolController()
