"""Keeping a worker from taking the machine's memory.

What counts is resident memory. RLIMIT_AS would not do, as CUDA reserves vast address ranges.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

_GB = 1e9
_LEAST_DEFAULT, _MOST_DEFAULT = 0.25, 4.0
_INTERVAL = 0.025
"""In this many seconds, a process can touch about a tenth of a gigabyte."""
_CGROUP_FILES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}
"""By controller, which cgroup v2 leaves blank: the limit, the use, and what of it is cache."""


def default_memory(jobs: int, large: bool = False) -> float:
    """In gigabytes. All workers together leave half of what is free, or a fifth for large cases."""
    if large:
        return max(0.8 * free_memory() / _GB / jobs, _LEAST_DEFAULT)
    return min(max(free_memory() / _GB / 2 / jobs, _LEAST_DEFAULT), _MOST_DEFAULT)


def free_memory(root: Path = Path("/")) -> int:
    """In bytes: the least that the machine, or any cgroup around this process, has left."""
    return min([psutil.virtual_memory().available, *_free_in_cgroups(root)])


def _free_in_cgroups(root: Path) -> Iterator[int]:
    listing = root / "proc/self/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else []:
        _, controller, own = line.split(":", 2)
        if controller not in _CGROUP_FILES:
            continue
        for group in (Path(own), *Path(own).parents):
            folder = root / "sys/fs/cgroup" / controller / group.relative_to("/")
            limit, use, cache = _CGROUP_FILES[controller]
            # A container sees only some of these groups, and "max" stands for no limit.
            with suppress(OSError, ValueError):
                spare = int((folder / limit).read_text()) - int((folder / use).read_text())
                stats = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                yield spare + int(stats.get(cache, 0))


class _Watched(NamedTuple):
    process: psutil.Process
    ceiling: float
    is_loading: bool


class MemoryWatch:
    """Kills a process that grows too large. It is a thread, as an idle worker may grow too."""

    def __init__(self, gigabytes: float) -> None:
        self._allowance = gigabytes * _GB
        self._watched: _Watched | None = None
        self._killed: _Watched | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def follow(self, pid: int, is_loading: bool) -> None:
        """A framework may need any amount to load, so then it must also exceed what is free."""
        self._watched = None
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(pid)
            ceiling = process.memory_info().rss + self._allowance
            self._watched = _Watched(process, ceiling, is_loading)

    @property
    def has_killed(self) -> bool:
        """The process that it follows now."""
        return self._killed is not None and self._killed is self._watched

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._closed.wait(_INTERVAL):
            if watched := self._watched:
                with suppress(psutil.NoSuchProcess):
                    size = watched.process.memory_info().rss
                    if size > watched.ceiling and (not watched.is_loading or size > free_memory()):
                        self._killed = watched
                        watched.process.kill()
