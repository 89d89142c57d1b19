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
from .definitions import load_definitions
from .errors import RunError
from .execution import Executor
from .jobs import Task, in_order, run_task
from .memory import default_memory
from .merge import BUILD_FACTS, code_digest
from .settings import Settings

_CONNECT_LIMIT, _WORKERLESS_LIMIT = 10.0, 60.0
_WINDOW = 2048

_idle: dict[int, tuple[str, Executor]] = {}
"""On a cluster's worker: each thread's last run, and its backend."""
_ended: set[str] = set()


def run_on_cluster(tasks: Iterable[Task], settings: Settings, address: str) -> Generator[Any]:
    """Results begin with the backend's description. Dask reruns the tasks of a worker that dies."""
    try:
        distributed: Any = import_module("distributed")
    except ModuleNotFoundError as error:
        raise RunError("--scheduler needs Dask: pip install 'dask[distributed]'") from error
    try:
        distributed.comm.get_address_host_port(address)
        client = distributed.Client(address, timeout=_CONNECT_LIMIT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RunError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    run = uuid.uuid4().hex
    terms = run, _portable(settings), code_digest()
    builds: set[str] = set()

    def submit(task: Task) -> Any:
        # In a closure, Dask does not take the tuples apart to look for its own keys.
        return client.submit(lambda: _run_on_worker(task, *terms), key=f"opparity-{uuid.uuid4()}")

    try:
        for future in in_order(map(submit, tasks), _WINDOW):
            result = _awaited(future, client)
            builds.add(" ".join(result[0].facts.get(name, "") for name in BUILD_FACTS))
            if len(builds) > 1:
                raise RunError(f"the cluster has several builds of the backend: {sorted(builds)}")
            yield result
    finally:
        with suppress(Exception):  # The cluster may be what failed.
            client.run(_end, run, on_error="ignore")
        client.close()


def _portable(settings: Settings) -> Settings:
    """Its workers have another current folder, and their own interpreter."""
    backend = os.path.abspath(settings.backend) if is_file(settings.backend) else settings.backend
    python = "" if settings.python == sys.executable else settings.python
    python = os.path.abspath(python) if os.path.dirname(python) else python
    folders = os.getcwd(), *settings.folders
    return replace(settings, backend=backend, python=python, folders=folders)


def _awaited(future: Any, client: Any) -> Any:
    last_seen = time.monotonic()
    try:
        while not future.done():
            with suppress(TimeoutError):
                future.exception(timeout=2.0)
            if future.done() or client.nthreads():
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > _WORKERLESS_LIMIT:
                raise RunError(f"the cluster has had no worker for {_WORKERLESS_LIMIT:.0f} s")
        return future.result()
    except RunError:
        raise
    except Exception as error:
        raise RunError(f"the cluster failed: {type(error).__name__}: {error}") from error


def _run_on_worker(task: Task, run: str, settings: Settings, digest: str) -> Any:
    if digest != code_digest():
        raise RunError("a worker of the cluster has another build of opparity than this one")
    load_definitions(settings.define)
    thread = threading.get_ident()
    last_run, executor = _idle.pop(thread, ("", None))
    if executor and last_run != run:  # A run that was killed has left it.
        executor.backend.close()
    if run in _ended:
        raise RunError("the run has ended")
    if not executor or last_run != run:
        memory = settings.memory or default_memory(os.cpu_count() or 1, settings.large)
        settings = replace(settings, python=settings.python or sys.executable, memory=memory)
        executor = Executor(WorkerBackend(settings), settings.timeout)
    try:
        return run_task(task, settings, executor)
    finally:
        _idle[thread] = run, executor
        if run in _ended:
            _end(run)


def _end(run: str) -> None:
    """A thread that is still at work ends its own."""
    _ended.add(run)
    for thread, (own_run, executor) in list(_idle.items()):
        if own_run == run and _idle.pop(thread, None):
            executor.backend.close()
