"""The process that hosts a backend. It is run by path, so opparity need not be installed.

Batches arrive in one file and outcomes are appended to another, a call at a time, so the harness
knows the exact call when this process dies or hangs. The socket carries only short notices.
"""

from __future__ import annotations

import gc
import os
import pickle
import resource
import sys
import types
import warnings
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from ..protocol.calls import Call
    from .adapter import Adapter

_SAME = pickle.dumps(...)
"""Stands for a repeat of the last reply, which most forms of a case give."""


def main(backend: str, device: str, socket: int, requests: int, replies: int) -> NoReturn:
    from ..protocol.processes import die_with_parent
    from .adapter import Unavailable
    from .registry import load_adapter

    die_with_parent()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    warnings.simplefilter("ignore")
    notices = Connection(socket)
    try:
        adapter = load_adapter(backend, device)
        notices.send(("loaded", (adapter.describe(), adapter.dialect)))
    except Exception as error:
        reason = str(error) if isinstance(error, Unavailable) else _adapter_fault(error)
        notices.send(("failed", reason))
        os._exit(1)
    # Keeps the collector from walking, and so copying, the framework's objects in every fork.
    gc.freeze()
    gc.set_threshold(20_000)
    # Importing a framework takes seconds and forking takes milliseconds, so fresh workers are forks
    # of this one. That is only safe while there is a single thread and no device context.
    while device == "cpu" and _is_single_threaded():
        child = os.fork()
        if child == 0:
            die_with_parent()
            break
        notices.send(("died", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])))
    _serve(adapter, notices, requests, replies)


def _serve(adapter: Adapter, notices: Connection, requests: int, replies: int) -> NoReturn:
    from .adapter import Inexpressible
    from .performer import Performer

    def spell(call: Call) -> str | None:
        try:
            return adapter.spell(call)
        except Inexpressible:
            return None

    notices.send(("ready", os.getpid()))
    while True:
        addressee, task, size = notices.recv()
        if addressee != os.getpid():
            continue  # It was meant for a worker that died before reading it.
        try:
            for calls in pickle.loads(os.pread(requests, size, 0)):
                perform = spell if task == "spell" else Performer(adapter).perform
                previous = ...
                for call in calls:
                    reply = perform(call)
                    os.write(replies, _SAME if reply == previous else pickle.dumps(reply, 5))
                    previous = reply
            notices.send(("done", None))
        except Exception as error:
            notices.send(("failed", _adapter_fault(error)))


def _is_single_threaded() -> bool:
    return len(list(Path("/proc/self/task").glob("*"))) == 1


def _adapter_fault(error: Exception) -> str:
    from .adapter import located

    return f"the adapter could not drive the backend: {located(error)}"


if __name__ == "__main__":
    # Only opparity's own folders become importable, nothing else from the harness's environment.
    package = sys.modules["opparity"] = types.ModuleType("opparity")
    package.__path__ = [str(Path(__file__).resolve().parents[1])]
    __package__ = "opparity.candidate_backends"
    sys.path[0] = os.getcwd()
    main(sys.argv[1], sys.argv[2], *map(int, sys.argv[3:]))
