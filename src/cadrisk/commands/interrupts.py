"""Ctrl-C for a process of our own. This module is light, so that it is in place before any library loads."""

import signal
import threading
from types import FrameType

_SECONDS_TO_LOOK_AGAIN = 0.02


class CtrlC:
    """Raises KeyboardInterrupt, but never within an import.

    A library that is interrupted while it loads may swallow that, crash, or report a broken install.
    """

    def __init__(self) -> None:
        self.was_pressed = False
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores it
            signal.signal(signal.SIGINT, self._handle)

    def ignore(self) -> None:
        """For when the process is ending anyway."""
        signal.signal(signal.SIGINT, signal.SIG_IGN)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        self.was_pressed = True
        if not _is_importing(frame):
            raise KeyboardInterrupt
        timer = threading.Timer(_SECONDS_TO_LOOK_AGAIN, signal.raise_signal, [number])
        timer.daemon = True
        timer.start()


def _is_importing(frame: FrameType | None) -> bool:
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None
