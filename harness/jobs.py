"""Spreading batches over processes, each of which has a backend worker of its own."""

from __future__ import annotations

import multiprocessing
import signal
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import TypeVar

import psutil

from ..protocol.processes import cores, die_with_parent
from .backend import Description, WorkerBackend
from .cell import Batch, Tally, check_batch
from .errors import RunError
from .execution import Executor
from .settings import Settings
from .stops import STOPS

Result = tuple[Batch, Description, Tally]
Future = TypeVar("Future")

_CASES_WORTH_A_JOB = 1500
"""Fewer take less time than another worker needs to import its framework."""
_MAX_DEFAULT_JOBS = 8
_CLEAN_UP_LIMIT = 5.0

_executor: Executor | None = None


def default_jobs(cases: int) -> int:
    return max(1, min(cores(), _MAX_DEFAULT_JOBS, cases // _CASES_WORTH_A_JOB + 1))


def run_batches(batches: Iterable[Batch], settings: Settings, jobs: int) -> Generator[Result]:
    """Results in the order of `batches`, so that the job count changes nothing in a report."""
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _start_job)
    try:
        futures = (pool.submit(_run_in_job, batch, settings) for batch in batches)
        for future in in_order(futures, 64 * jobs):
            yield future.result()
    except BrokenProcessPool as error:
        raise RunError("one of opparity's own processes was killed; is memory short?") from error
    finally:
        _kill_jobs()
        # A job killed while sending leaves half a result, and the pool would wait for the rest
        # for as long as any process, this one too, could still write it.
        pool._result_queue._writer.close()  # pyright: ignore
        pool.shutdown(cancel_futures=True)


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
    for stop in STOPS:
        # They are the main process's to act on. Workers would inherit SIG_IGN.
        signal.signal(stop, lambda *_: None)


def _run_in_job(batch: Batch, settings: Settings) -> Result:
    global _executor
    if _executor is None:
        _executor = Executor(WorkerBackend(settings), settings.timeout)
        # This takes about as long as the worker does to import its framework.
        from ..reference_impls.kernels.cpu import load_compiler

        load_compiler()
    return checked(batch, _executor)


def checked(batch: Batch, executor: Executor) -> Result:
    try:
        tally = check_batch(batch, executor)
    except (RunError, OSError):
        raise
    except Exception as error:
        raise RunError(
            f"opparity failed on {batch.op} in {batch.dtype} with seed {batch.seed}: {error!r}. "
            "This is a fault in opparity, not in the backend."
        ) from error
    return batch, executor.backend.describe(), tally
