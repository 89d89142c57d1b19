"""Keeping helper processes from outliving the run, and writing to them without loss."""

from __future__ import annotations

import ctypes
import os
import select
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


def die_with_parent() -> None:
    """Has Linux kill this process when its parent goes, even in a hang or after `kill -9`."""
    _prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))


def adopt_orphans() -> None:
    """Has Linux make this process the parent of each descendant that loses its own."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def keep(child: int, socket: int) -> int:
    """Kills all descendants once `child` ends, the far end of `socket` closes, or SIGTERM comes.

    Returns the exit code of `child`.
    """
    stops = []
    signal.signal(signal.SIGTERM, lambda *_: stops.append(True))
    codes: dict[int, int] = {}
    hang_up = select.poll()
    hang_up.register(socket, select.POLLHUP)
    while child not in codes and not stops and not hang_up.poll(20):
        _reap(codes)
    # Each round makes orphans of the next generation, even of those in sessions of their own.
    while children := _children() | ({child} - codes.keys()):
        for pid in children:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.005)
        _reap(codes)
    return codes[child]


def write_all(descriptor: int, data: bytes) -> None:
    """On a full disk the first write is only short, and it takes the next to raise."""
    while (count := os.write(descriptor, data)) < len(data):
        data = data[count:]


def _reap(codes: dict[int, int]) -> None:
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            codes[ended[0]] = os.waitstatus_to_exitcode(ended[1])


def _children() -> set[int]:
    found = set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            # After the name, which may hold anything, come the state and the parent.
            facts = (process / "stat").read_bytes().rpartition(b")")[2].split()
            if facts[1:2] == [b"%d" % os.getpid()]:
                found.add(int(process.name))
    return found


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def keep_freed_memory() -> None:
    """Spares a process that makes many large arrays a page fault on each.

    glibc stops handing blocks back to the system once it has freed a larger one, of up to 32 MiB.
    """
    bytes(30 * 2**20)
