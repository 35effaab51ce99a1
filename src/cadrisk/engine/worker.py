"""A worker of the pool: it answers the calls that arrive on its standard input, or on a pipe of its own."""

import gc
import json
import os
import pickle
import sys
import threading
from importlib import import_module
from queue import SimpleQueue
from typing import BinaryIO

from cadrisk.memory import tune_memory

Channel = tuple[int, int]  # the file descriptors for requests, and for replies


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


def _serve(source: BinaryIO, replies: BinaryIO) -> None:
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(source, requests), daemon=True).start()
    while True:
        pickle.dump(_answer(requests.get()), replies)
        replies.flush()


def _import(modules: list[str]) -> None:
    gc.disable()  # imports make many objects and no garbage
    for module in modules:
        import_module(module)
    gc.freeze()
    gc.enable()


def _fork(first: Channel, others: list[Channel]) -> Channel:
    """Fork once for each of the `others`. Every process returns its own channel, and closes the rest.

    Left open, they would hide a worker's death from the parent.
    """
    own = first
    for channel in others:
        if os.fork() == 0:
            own = channel
            break
    for channel in [first, *others]:
        if channel is not own:
            os.close(channel[0])
            os.close(channel[1])
    return own


def main(preload: list[str], channels: list[Channel]) -> None:
    first = (os.dup(sys.stdin.fileno()), os.dup(sys.stdout.fileno()))
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a library prints must not get among the replies
    tune_memory()
    _import(["cadrisk.engine.tasks", *preload])
    source, replies = _fork(first, channels)
    _serve(os.fdopen(source, "rb"), os.fdopen(replies, "wb"))


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
