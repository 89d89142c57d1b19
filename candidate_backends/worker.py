"""The process that hosts a backend. It is run by path, so opparity need not be installed.

Batches arrive in one file and outcomes are appended to another, a call at a time, so the harness
knows the exact call when this process dies or hangs. The socket carries only short notices.

There are up to three generations. The keeper runs none of the backend's code, and ends all that
descends from it when the harness goes. The host loads the backend, and forks workers or is one.
"""

from __future__ import annotations

import json
import os
import sys
import types
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn


def main(target: dict[str, Any], socket: int, requests: int, replies: int) -> NoReturn:
    """`target` holds the arguments of `load_adapter`."""
    from ..protocol.processes import adopt_orphans, keep

    notices = Connection(socket)
    adopt_orphans()
    host = os.fork()
    if host == 0:
        from . import hosting  # It imports NumPy, which the keeper has no use for.

        hosting.host(target, notices, requests, replies)
    code = keep(host, socket)
    with suppress(ConnectionError):
        notices.send(("ended", code))
    os._exit(0)


if __name__ == "__main__":
    # Only opparity's own folders become importable, nothing else from the harness's environment.
    package = sys.modules["opparity"] = types.ModuleType("opparity")
    package.__path__ = [str(Path(__file__).resolve().parents[1])]
    __package__ = "opparity.candidate_backends"
    sys.path[0] = os.getcwd()
    main(json.loads(sys.argv[1]), *map(int, sys.argv[2:]))
