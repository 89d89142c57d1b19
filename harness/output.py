"""What a backend prints, of which only the last words are kept."""

from __future__ import annotations

import fcntl
import os
import re
from contextlib import suppress

from ..candidate_backends.errors import COLOURS

_CAPACITY = 2**20
_KEPT, _SHOWN = 2**16, 300
_ALARM = re.compile(r"what\(\)|Check failed|Assertion.* failed|LLVM ERROR|^F\d{4,8} ")


class Output:
    """A pipe, so that no amount of it takes disk or memory. It outlives each worker."""

    def __init__(self) -> None:
        self.reader, self.writer = os.pipe()
        os.set_blocking(self.reader, False)
        with suppress(AttributeError, OSError):  # A large pipe wakes its reader less often.
            fcntl.fcntl(self.reader, fcntl.F_SETPIPE_SZ, _CAPACITY)
        self._tail = b""

    def drain(self) -> None:
        with suppress(BlockingIOError):
            self._tail = (self._tail + os.read(self.reader, _CAPACITY)[-_KEPT:])[-_KEPT:]

    def forget(self) -> None:
        self._tail = b""

    def last_line(self) -> str:
        """Or the last that says why C++ code gave up, as a stack or advice may follow that."""
        self.drain()
        lines = COLOURS.sub("", self._tail.decode(errors="replace")).strip().splitlines()
        alarms = [line.strip()[:_SHOWN] for line in lines if _ALARM.search(line)]
        return "".join((alarms or lines)[-1:])[-_SHOWN:]

    def close(self) -> None:
        os.close(self.reader)
        os.close(self.writer)
