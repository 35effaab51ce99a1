"""Ctrl-C for a process of our own. This module is light, so that it is in place before any library loads."""

import _thread
import signal
import sys
import threading
import time
from types import FrameType, TracebackType

_SECONDS_BETWEEN_REMINDERS = 0.02


class CtrlC:
    """A block that Ctrl-C ends with KeyboardInterrupt, whatever the code inside makes of it.

    A library that is interrupted may swallow that, or fail in its own clean-up and raise something else. So
    a press is repeated until the block ends. Afterwards Ctrl-C is ignored: the process is ending anyway.
    """

    def __init__(self) -> None:
        self._was_pressed = False
        self._is_reminder = False

    def __enter__(self) -> None:
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job ignores it
            signal.signal(signal.SIGINT, self._handle)

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        if self._was_pressed and isinstance(error, Exception):
            raise KeyboardInterrupt from error

    def _handle(self, number: int, frame: FrameType | None) -> None:
        is_reminder = self._is_reminder
        self._is_reminder = False
        if not self._was_pressed:
            self._was_pressed = True
            threading.Thread(target=self._remind, daemon=True).start()
        if _is_importing(frame):  # a library could crash, or report a broken install
            return
        if is_reminder and sys.exception():  # only a second press cuts a clean-up short
            return
        raise KeyboardInterrupt

    def _remind(self) -> None:
        while True:
            time.sleep(_SECONDS_BETWEEN_REMINDERS)
            self._is_reminder = True
            _thread.interrupt_main()


def _is_importing(frame: FrameType | None) -> bool:
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None
