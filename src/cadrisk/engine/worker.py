"""A worker of the pool: it answers the calls that arrive on its standard input."""

import gc
import os
import pickle
import sys
import threading
from importlib import import_module
from queue import SimpleQueue
from typing import BinaryIO

from cadrisk.memory import tune_memory


def _listen(source: BinaryIO, requests: SimpleQueue[bytes]) -> None:
    """The input ends when the parent does, even if it is killed. The worker then ends too, in mid-fit."""
    try:
        while True:
            requests.put(pickle.load(source))
    finally:
        os._exit(1)


def _answer(request: bytes) -> bytes:
    try:
        function, arguments = pickle.loads(request)
        return pickle.dumps((function(*arguments), None))
    except Exception as error:  # the parent raises it
        return pickle.dumps((None, error))


def serve() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a library prints must not get among the replies
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(sys.stdin.buffer, requests), daemon=True).start()

    tune_memory()
    gc.disable()  # imports make many objects and no garbage
    import_module("cadrisk.engine.tasks")
    gc.freeze()
    gc.enable()
    while True:
        pickle.dump(_answer(requests.get()), replies)
        replies.flush()


if __name__ == "__main__":
    serve()
