"""The harness's side of a backend: a worker process that may die or hang at any call."""

from __future__ import annotations

import io
import os
import pickle
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, NamedTuple

from .. import candidate_backends
from ..protocol.calls import Call, Dialect, Outcome
from .errors import RunError
from .settings import Settings

Request = Sequence[Sequence[Call]]
"""The calls of several cases. One case's calls share their tensors."""

_START_LIMIT = 600.0
_WORKER_ENVIRONMENT = {
    # Two threads reach a framework's parallel paths the same way on any machine. They must sleep
    # when idle, as the other cores run other jobs.
    "OMP_NUM_THREADS": "2",
    "OMP_WAIT_POLICY": "passive",
    # NumPy's BLAS would start threads on import, which rules out forking fresh workers.
    "OPENBLAS_NUM_THREADS": "1",
}


class Description(NamedTuple):
    facts: dict[str, str]
    dialect: Dialect


class WorkerBackend:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._requests, self._replies, self._log = (
            tempfile.TemporaryFile(buffering=0)  # noqa: SIM115  (they outlive each worker)
            for _ in range(3)
        )
        self._description: Description | None = None
        self._used = False
        self.restarts_cheaply = False
        """Whether a fresh worker is a fork, and need not import the framework again."""
        self._spawn()

    def describe(self) -> Description:
        self._await_ready()
        assert self._description
        return self._description

    def perform(self, batch: Request, limit: float) -> list[Outcome]:
        """An outcome for each call, up to and including the first crash or timeout."""
        return self._request("perform", batch, limit)

    def spell(self, calls: Sequence[Call]) -> list[str | None]:
        return self._request("spell", [calls], _START_LIMIT)

    def refresh(self) -> None:
        """Forgets all earlier calls."""
        if self._used and self._pid:
            self._kill_worker()

    def close(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._notices.close()

    def _spawn(self) -> None:
        settings = self._settings
        self._notices, far_end = Pipe()
        self._pid: int | None = None
        descriptors = [far_end.fileno(), self._requests.fileno(), self._replies.fileno()]
        script = Path(candidate_backends.__file__).with_name("worker.py")
        try:
            self._process = subprocess.Popen(
                [
                    settings.python,
                    script,
                    settings.backend,
                    settings.device,
                    *map(str, descriptors),
                ],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=descriptors,
                env=_WORKER_ENVIRONMENT | os.environ,
                # Ctrl-C must not reach the worker, where it would look like a crash.
                start_new_session=True,
            )
        except OSError as error:
            raise RunError(f"cannot start {settings.python}: {error.strerror}") from error
        finally:
            far_end.close()

    def _receive(self) -> tuple[str, Any]:
        try:
            notice, detail = self._notices.recv()
        except (EOFError, ConnectionError):
            self.close()
            return "ended", self._process.returncode
        if notice == "failed":
            raise RunError(detail)
        return notice, detail

    def _await_ready(self) -> None:
        while self._pid is None:
            if not self._notices.poll(_START_LIMIT):
                raise RunError(f"{self._settings.backend} did not load in {_START_LIMIT:.0f} s")
            notice, detail = self._receive()
            if notice == "loaded":
                self._description = Description(*detail)
            elif notice == "ready":
                self._pid, self._used = detail, False
                self.restarts_cheaply = detail != self._process.pid
            else:
                raise RunError(f"{self._settings.backend} {self._death(detail)} while loading")

    def _request(self, task: str, batch: Request, limit: float) -> list[Any]:
        self._await_ready()
        self._used |= task == "perform"
        request = pickle.dumps(batch, 5)
        # The worker shares these positions. Overwriting reuses pages, which truncating would free.
        for file in (self._requests, self._replies, self._log):
            file.seek(0)
        self._log.truncate()
        self._requests.write(request)
        with suppress(ConnectionError):  # A dead worker shows in the notice that follows.
            self._notices.send((self._pid, task, len(request)))
        fault = self._await_end(limit)
        replies = self._read_replies()
        if fault and len(replies) < sum(map(len, batch)):
            replies.append(Outcome(fault=fault))
        return replies

    def _await_end(self, limit: float) -> tuple[str, str] | None:
        size, since = 0, time.monotonic()
        while not self._notices.poll(min(limit / 4, 0.25)):
            if (grown := self._replies.tell()) != size:
                size, since = grown, time.monotonic()
            elif time.monotonic() - since > limit:
                self._kill_worker()
                return "timeout", "did not return in time"
        notice, code = self._receive()
        if notice == "done":
            return None
        fault = "crash", self._death(code)
        self._replace_worker(notice)
        return fault

    def _kill_worker(self) -> None:
        assert self._pid
        with suppress(ProcessLookupError):
            os.kill(self._pid, signal.SIGKILL)
        while (notice := self._receive()[0]) == "done":
            pass
        self._replace_worker(notice)

    def _replace_worker(self, notice: str) -> None:
        """After "died", the worker's parent forks another by itself."""
        self._pid = None
        if notice == "ended":
            self._spawn()

    def _read_replies(self) -> list[Any]:
        stream = io.BytesIO(os.pread(self._replies.fileno(), self._replies.tell(), 0))
        replies: list[Any] = []
        # A worker that dies while writing leaves half a reply.
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                reply = pickle.load(stream)
                replies.append(replies[-1] if reply is ... else reply)
        return replies

    def _death(self, code: int) -> str:
        self._log.seek(max(0, os.fstat(self._log.fileno()).st_size - 300))
        last_words = self._log.readall().decode(errors="replace").strip().splitlines()[-1:]
        how = f"died with {signal.Signals(-code).name}" if code < 0 else f"exited with code {code}"
        return f"{how} (last output: {last_words[0]})" if last_words else how
