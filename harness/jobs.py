"""Spreading tasks over processes, each of which has a backend worker of its own."""

from __future__ import annotations

import multiprocessing
import signal
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import psutil

from ..protocol.processes import cores, die_with_parent, keep_freed_memory
from ..reference_impls.evaluation import evaluating_on
from ..reference_impls.kernels.devices import CPU, NoDevice
from .backend import WorkerBackend
from .errors import RunError
from .execution import Executor
from .memory import default_memory
from .settings import Settings
from .stops import STOPS

Task = Callable[[Executor], Any]
Future = TypeVar("Future")

_CASES_WORTH_A_JOB = 1500
"""Fewer take less time than another worker needs to import its framework."""
_MAX_DEFAULT_JOBS = 8
_CLEAN_UP_LIMIT = 5.0

_executor: Executor | None = None


def default_jobs(cases: int) -> int:
    return max(1, min(cores(), _MAX_DEFAULT_JOBS, cases // _CASES_WORTH_A_JOB + 1))


class Jobs:
    def __init__(self, settings: Settings, count: int) -> None:
        memory = settings.memory or default_memory(count, settings.large)
        self._settings, self.count = replace(settings, memory=memory), count
        self._pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start_job)

    def results(self, tasks: Iterable[Task], ahead: int = 64) -> Iterator[Any]:
        """In the tasks' order, so that the job count changes nothing in a report.

        So many tasks for each job are taken `ahead` of the results.
        """
        try:
            futures = (self._pool.submit(_run_in_job, task, self._settings) for task in tasks)
            for future in in_order(futures, ahead * self.count):
                yield future.result()
        except BrokenProcessPool as error:
            raise RunError(
                "one of opparity's own processes was killed; is memory short?"
            ) from error

    def close(self) -> None:
        _kill_jobs()
        # A job killed while sending leaves half a result, and the pool would wait for the rest
        # for as long as any process, this one too, could still write it.
        self._pool._result_queue._writer.close()  # pyright: ignore
        self._pool.shutdown(cancel_futures=True)


def in_order(futures: Iterable[Future], ahead: int) -> Iterator[Future]:
    """Each once so many more have been submitted, which keeps memory flat."""
    running: deque[Future] = deque()
    for future in futures:
        running.append(future)
        if len(running) > ahead:
            yield running.popleft()
    while running:
        yield running.popleft()


def _kill_jobs() -> None:
    """Returns once their workers' keepers have noticed, and have killed all that is theirs."""
    keepers: list[psutil.Process] = []
    for job in multiprocessing.active_children():
        with suppress(psutil.NoSuchProcess):
            keepers += psutil.Process(job.pid).children()
        job.kill()
    deadline = time.monotonic() + _CLEAN_UP_LIMIT
    for keeper in keepers:
        # In a container there may be nothing to reap it, so `wait` would not do.
        with suppress(psutil.NoSuchProcess):
            while keeper.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                time.sleep(0.005)


def _start_job() -> None:
    die_with_parent()
    keep_freed_memory()
    for stop in STOPS:
        # They are the main process's to act on. Workers would inherit SIG_IGN.
        signal.signal(stop, lambda *_: None)


def _run_in_job(task: Task, settings: Settings) -> Any:
    global _executor
    if _executor is None:
        _executor = Executor(WorkerBackend(settings), settings.timeout)
        # This takes about as long as the worker does to import its framework.
        from ..reference_impls.kernels.cpu import load_compiler

        load_compiler()
    return run_task(task, settings, _executor)


def run_task(task: Task, settings: Settings, executor: Executor) -> Any:
    device = settings.reference_device or CPU
    try:
        # Generators and the reference make infinities and NaNs on purpose.
        with evaluating_on(None if device == CPU else device), np.errstate(all="ignore"):
            return task(executor)
    except NoDevice as error:
        raise RunError(f"the reference cannot run on {device}: {error}") from error
