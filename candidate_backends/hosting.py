"""Loading a backend, and serving the harness's requests in it or in forks of it."""

from __future__ import annotations

import errno
import gc
import os
import pickle
import resource
import signal
import warnings
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

from ..protocol.calls import Call
from ..protocol.processes import die_with_parent, keep_freed_memory, write_all
from .driver import Driver
from .errors import MAX_MESSAGE, Inexpressible, Unavailable, located
from .graphs import Functions
from .late_imports import LateImports
from .performer import Performer
from .probes import Prober
from .registry import load_adapter

_SAME = pickle.dumps(...)
"""Stands for a repeat of the last reply, which most forms of a case give."""
_NO_ROOM = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT))


def host(target: dict[str, Any], notices: Connection, requests: int, replies: int) -> NoReturn:
    die_with_parent()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    warnings.simplefilter("ignore")
    with suppress(OSError):  # Should the machine run out of memory, Linux kills this first.
        Path("/proc/self/oom_score_adj").write_text("1000")
    notices.send(("loading", os.getpid()))
    gc.disable()  # Importing a framework makes little garbage, and many objects to walk.
    try:
        driver = Driver(load_adapter(**target))
        notices.send(("loaded", driver.description()))
    except Exception as error:
        notices.send(("failed", _adapter_fault(error)))
        os._exit(1)
    # Keeps the collector from walking, and so copying, the framework's objects in every fork.
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()
    keep_freed_memory()
    # Importing a framework takes seconds and forking takes milliseconds, so fresh workers are forks
    # of this one. That is only safe while there is a single thread and no device context.
    imports = LateImports()
    while target["device"] == "cpu" and _is_single_threaded():
        child = os.fork()
        if child == 0:
            die_with_parent()
            os.setpgid(0, 0)
            _serve(driver, notices, requests, replies, imports)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        with suppress(OSError):  # The processes that its calls started go with it.
            os.killpg(child, signal.SIGKILL)
        notices.send(("died", code))
        if target["mode"] == "eager":
            imports.catch_up()
        gc.freeze()
    _serve(driver, notices, requests, replies, None)


def _serve(
    driver: Driver, notices: Connection, requests: int, replies: int, imports: LateImports | None
) -> NoReturn:
    """Only a fork has `imports`."""
    functions, is_fork = Functions(driver), imports is not None

    def spell(call: Call) -> str | None:
        try:
            return driver.spell(call)
        except Inexpressible:
            return None

    def send(data: bytes) -> None:
        try:
            write_all(replies, data)
        except OSError as error:
            notices.send(("unwritable", error.strerror))
            os._exit(1)

    tasks: dict[str, Any] = {
        "spell": spell,
        "probe": Prober(driver, functions).probe,
        "errand": lambda errand: errand(driver, functions),
    }

    def answer(task: str, batch: list[list[Any]]) -> None:
        for calls in batch:
            perform = tasks.get(task) or Performer(driver, functions).perform
            previous = ...
            for call in calls:
                reply = perform(call)
                raised = getattr(reply, "raised", None)
                if raised and any(words in raised.message for words in _NO_ROOM):
                    notices.send(("failed", f"the backend's disk is full: {raised.message!a}"))
                    os._exit(1)
                send(_SAME if reply == previous else pickle.dumps(reply, 5))
                previous = reply
                if task == "perform" and (reply.is_fatal or reply.spoils_worker(is_fork)):
                    return

    notices.send(("ready", (os.getpid(), is_fork)))
    while True:
        addressee, task, size = notices.recv()
        if addressee != os.getpid():
            continue  # It was meant for a worker that died before reading it.
        try:
            answer(task, pickle.loads(os.pread(requests, size, 0)))
            if imports:
                imports.report()
            notices.send(("done", None))
        except Exception as error:
            notices.send(("stumbled", _adapter_fault(error)))


def _is_single_threaded() -> bool:
    return len(list(Path("/proc/self/task").glob("*"))) == 1


def _adapter_fault(error: Exception) -> str:
    if isinstance(error, Unavailable):
        return str(error)[:MAX_MESSAGE]
    return f"the adapter could not drive the backend: {located(error)}"
