"""A framework imports much on first use. Once one fork has, its parent does so for all the next."""

from __future__ import annotations

import sys
import tempfile
from contextlib import suppress
from importlib import import_module


class LateImports:
    def __init__(self) -> None:
        self._names = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (forks share it)
        self._count = len(sys.modules)

    def report(self) -> None:
        """In a fork."""
        if len(sys.modules) > self._count:
            with suppress(OSError):
                self._names.write("\n".join([*sys.modules, ""][self._count :]).encode())
            self._count = len(sys.modules)

    def catch_up(self) -> None:
        """In the parent. A module comes after those that it imports, so the last go first."""
        self._names.seek(0)
        for name in reversed(self._names.read().decode().split()):
            if name not in sys.modules and name.partition(".")[0] in sys.modules:
                with suppress(Exception):
                    import_module(name)
        self._names.seek(0)
        self._names.truncate()
        self._count = len(sys.modules)
