"""Spreading batches over a Dask cluster, each of whose threads has a backend worker of its own."""

from __future__ import annotations

import os
import sys
import threading
import time
import uuid
from collections.abc import Generator, Iterable
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from typing import Any

from ..candidate_backends.registry import is_file
from .backend import WorkerBackend
from .cell import Batch
from .errors import RunError
from .execution import Executor
from .jobs import Result, checked, in_order
from .memory import default_memory
from .merge import BUILD_FACTS, code_digest
from .settings import Settings

_CONNECT_LIMIT, _WORKERLESS_LIMIT = 10.0, 60.0
_WINDOW = 2048

_executors: dict[tuple[str, int], Executor] = {}
"""On a cluster's worker, by run and thread."""


def run_on_cluster(batches: Iterable[Batch], settings: Settings, address: str) -> Generator[Result]:
    """Dask gives the batches of a worker that dies to the others."""
    try:
        distributed: Any = import_module("distributed")
    except ModuleNotFoundError as error:
        raise RunError("--scheduler needs Dask: pip install 'dask[distributed]'") from error
    try:
        client = distributed.Client(address, timeout=_CONNECT_LIMIT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RunError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    run = uuid.uuid4().hex
    task = run, _portable(settings), code_digest()
    builds: set[str] = set()

    def submit(batch: Batch) -> Any:
        # In a closure, Dask does not take the tuples apart to look for its own keys.
        return client.submit(lambda: _run_on_worker(batch, *task), key=f"opparity-{uuid.uuid4()}")

    try:
        for future in in_order(map(submit, batches), _WINDOW):
            result = _awaited(future, client, distributed)
            builds.add(" ".join(result[1].facts.get(name, "") for name in BUILD_FACTS))
            if len(builds) > 1:
                raise RunError(f"the cluster has several builds of the backend: {sorted(builds)}")
            yield result
    finally:
        with suppress(Exception):  # The cluster may be what failed.
            client.cancel(list(client.futures), force=True)
            client.run(_close_workers, run, on_error="ignore")
        client.close()


def _portable(settings: Settings) -> Settings:
    """Its workers have another current folder, and their own interpreter."""
    backend = os.path.abspath(settings.backend) if is_file(settings.backend) else settings.backend
    python = "" if settings.python == sys.executable else settings.python
    python = os.path.abspath(python) if os.path.dirname(python) else python
    folders = os.getcwd(), *settings.folders
    return replace(settings, backend=backend, python=python, folders=folders)


def _awaited(future: Any, client: Any, distributed: Any) -> Result:
    last_seen = time.monotonic()
    try:
        while not future.done():
            with suppress(TimeoutError):
                distributed.wait(future, timeout=2.0)
            if future.done() or client.nthreads():
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > _WORKERLESS_LIMIT:
                raise RunError(f"the cluster has had no worker for {_WORKERLESS_LIMIT:.0f} s")
        return future.result()
    except RunError:
        raise
    except Exception as error:
        raise RunError(f"the cluster failed: {type(error).__name__}: {error}") from error


def _run_on_worker(batch: Batch, run: str, settings: Settings, digest: str) -> Result:
    if digest != code_digest():
        raise RunError("a worker of the cluster has another build of opparity than this one")
    key = run, threading.get_ident()
    if key not in _executors:
        # Also what a run that was killed has left to this thread.
        for other in [other for other in _executors if other[1] == key[1]]:
            _close(other)
        memory = settings.memory or default_memory(os.cpu_count() or 1)
        settings = replace(settings, python=settings.python or sys.executable, memory=memory)
        _executors[key] = Executor(WorkerBackend(settings), settings.timeout)
    return checked(batch, _executors[key])


def _close_workers(run: str) -> None:
    for key in [key for key in _executors if key[0] == run]:
        _close(key)


def _close(key: tuple[str, int]) -> None:
    if executor := _executors.pop(key, None):
        executor.backend.close()
