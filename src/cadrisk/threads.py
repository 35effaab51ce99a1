"""How many threads this process may give to a library."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from threadpoolctl import ThreadpoolController

EVERY_CORE = -1
_allowed = ContextVar("threads", default=EVERY_CORE)


def allowed_threads() -> int:
    """For a library that has threads of its own."""
    return _allowed.get()


@contextmanager
def limit_threads(most: int, libraries: ThreadpoolController | None = None) -> Iterator[None]:
    """Finding the loaded `libraries` is slow, so a caller that comes often may bring them."""
    token = _allowed.set(most)
    try:
        with (libraries or ThreadpoolController()).limit(limits=most):
            yield
    finally:
        _allowed.reset(token)
