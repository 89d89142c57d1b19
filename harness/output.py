"""What a backend prints, of which only the last words are kept."""

from __future__ import annotations

import fcntl
import os
from contextlib import suppress

_CAPACITY = 2**20
_KEPT = 300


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
        self.drain()
        return "".join(self._tail.decode(errors="replace").strip().splitlines()[-1:])

    def close(self) -> None:
        os.close(self.reader)
        os.close(self.writer)
