"""Ctrl-C, a cancelled CI job and a closed terminal, which all end a command in good order."""

from __future__ import annotations

import math
import os
import signal
import time
from types import FrameType

STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_GRACE = 10.0
"""Seconds in which further signals leave the clean-up alone."""


class Stopped(BaseException):
    """Not a KeyboardInterrupt, which typer would turn into an exit code of its own."""


class _Stopper:
    def __init__(self) -> None:
        self._pid, self._last = os.getpid(), -math.inf

    def __call__(self, number: int, _: FrameType | None) -> None:
        if os.getpid() == self._pid and time.monotonic() > self._last + _GRACE:
            self._last = time.monotonic()
            raise Stopped(f"interrupted by {signal.Signals(number).name}")


def raise_on_stops() -> None:
    stopper = _Stopper()
    for stop in STOPS:
        if signal.getsignal(stop) != signal.SIG_IGN:  # As under nohup.
            signal.signal(stop, stopper)


def ignore_stops() -> None:
    """For when all that is left is to write down what was found."""
    for stop in STOPS:
        if isinstance(signal.getsignal(stop), _Stopper):
            signal.signal(stop, signal.SIG_IGN)
