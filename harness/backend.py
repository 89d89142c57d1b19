"""The harness's side of a backend: a worker process that may die, hang or swell at any call."""

from __future__ import annotations

import io
import json
import os
import pickle
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from .. import candidate_backends
from ..protocol.calls import Call, Outcome, Probe
from ..protocol.declarations import Accuracy, Supports, overridden
from ..protocol.dialect import Dialect, Limits
from ..protocol.processes import write_all
from ..protocol.programs import outline_of
from .declarations import checked_accuracy, checked_supports
from .environment import worker_environment
from .errors import RunError
from .memory import MemoryWatch, default_memory
from .output import Output
from .settings import Settings

Request = Sequence[Sequence[Call]]
"""The calls of several cases. One case's calls share their tensors."""
Ending = tuple[str, str]
"""The kind and description of what ended a worker."""

OUT_OF_MEMORY = "crash", "was stopped for taking too much memory"

_START_LIMIT = 600.0


class _Stumbled(RunError):
    """The worker's own code failed on a request."""


class Description(NamedTuple):
    facts: dict[str, str]
    dialect: Dialect
    limits: Limits
    device: str
    """As the framework names it."""
    names: list[str]
    """Those in the adapter's table of spellings."""
    supports: Supports
    accuracy: Accuracy

    def under(self, supports: Supports, accuracy: Accuracy) -> Description:
        """With the adapter's declarations checked, and overridden by the user's."""
        own = checked_supports(self.supports, "the adapter's supports")
        promised = checked_accuracy(self.accuracy, "the adapter's accuracy")
        return self._replace(supports=overridden(own, supports), accuracy=promised | accuracy)


class Backend(Protocol):
    """`WorkerBackend` says what each member means."""

    is_fork: bool
    longest_call: float

    @property
    def limits(self) -> Limits: ...
    @property
    def restarts_cheaply(self) -> bool: ...
    def describe(self) -> Description: ...
    def perform(self, batch: Request, limit: float) -> list[Outcome]: ...
    def spell(self, calls: Sequence[Call]) -> list[str | None]: ...
    def refresh(self) -> None: ...
    def close(self) -> None: ...


class WorkerBackend:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._description: Description | None = None
        self._used = False
        self._costly_refusals: dict[object, Outcome] = {}
        """Of the graphs that cost a worker, and would do so again with other values."""
        self.longest_call = 0.0
        """In seconds, of those that returned, give or take a quarter."""
        self.is_fork = False
        """Whether a fresh worker is a fork, and need not import the framework again."""
        with ExitStack() as held:  # These outlive each worker.
            try:
                self._requests = held.enter_context(tempfile.TemporaryFile(buffering=0))
                self._replies = held.enter_context(tempfile.TemporaryFile(buffering=0))
            except OSError as error:
                raise _unwritable(error.strerror) from error
            self._output = held.enter_context(closing(Output()))
            self.gigabytes = settings.memory or default_memory(1, settings.large)
            self._memory = held.enter_context(closing(MemoryWatch(self.gigabytes)))
            self._spawn()
            self._held = held.pop_all()

    def describe(self) -> Description:
        self._await_ready()
        assert self._description
        return self._description

    @property
    def limits(self) -> Limits:
        return (self._description or self.describe()).limits

    @property
    def restarts_cheaply(self) -> bool:
        """A fresh worker has also lost all that the last one compiled."""
        return not self.limits.shapes and self.is_fork

    def perform(self, batch: Request, limit: float) -> list[Outcome]:
        """An outcome for each call, up to and including the first crash or timeout."""
        outcomes: list[Outcome] = []
        while waiting := _after(batch, len(outcomes)):
            call, refusals = waiting[0][0], self._costly_refusals
            if refusals and (key := outline_of(call, self.limits)) in refusals:
                outcomes.append(refusals[key])
                continue
            if not (replies := self._attempt([[call]] if refusals else waiting, limit)):
                continue
            outcomes += replies
            last = outcomes[-1]
            if last.is_fatal:
                self.refresh()  # One that has poisoned its device is still there.
                break
            if last.spoils_worker(self.is_fork):
                self.refresh()
                if self.limits.compiled and last.raised and last.outputs is None:
                    call = _after(batch, len(outcomes) - 1)[0][0]
                    refusals[outline_of(call, self.limits)] = last
        return outcomes

    def _attempt(self, batch: Request, limit: float) -> list[Outcome]:
        """Also stops after a refusal that spoils the worker."""
        self._await_ready()
        is_fresh = not self._used and not self._memory.has_killed
        try:
            outcomes, ending = self._request("perform", batch, limit)
        except _Stumbled:
            # An earlier call may have corrupted the worker. The adapter's own faults come again.
            if not (outcomes := self._read_replies()) and is_fresh:
                raise
            self.refresh()
            return outcomes
        is_alone = is_fresh and sum(map(len, batch)) == 1
        while ending and (waiting := _after(batch, len(outcomes))):
            if ending != OUT_OF_MEMORY or is_alone:
                return [*outcomes, Outcome(fault=ending)]
            # Earlier calls may have leaked it. Only a call that takes it all alone is to blame.
            replies, ending = self._request("perform", [waiting[0][:1]], limit)
            is_alone = not replies
            if replies:
                rest, ending = self._request("perform", _after(waiting, 1), limit)
                outcomes += replies + rest
        return outcomes

    def spell(self, calls: Sequence[Call]) -> list[str | None]:
        spellings, ending = self._request("spell", [calls], _START_LIMIT)
        if ending:  # It ran none of the backend's code, so the worker was past saving already.
            spellings, ending = self._request("spell", [calls], _START_LIMIT)
        if ending:
            raise RunError(f"the worker {ending[1]} while it only spelled calls")
        return spellings

    def probe(self, probe: Probe, limit: float) -> tuple[str, str]:
        """Its status and what went wrong."""
        replies, ending = self._request("probe", [[probe]], limit)
        return ("failed", f"the worker {ending[1]}") if ending else replies[0]

    def errand(self, errand: Callable[..., Any], limit: float) -> tuple[Any, Ending | None]:
        """What `errand(driver, functions)` returns in the worker, or else how the worker ended."""
        replies, ending = self._request("errand", [[errand]], limit)
        return None if ending else replies[0], ending

    def refresh(self) -> None:
        """Forgets all earlier calls."""
        if self._used and self._pid:
            self._kill_worker()

    def close(self) -> None:
        self._end_keeper()
        self._held.close()

    def _spawn(self) -> None:
        settings = self._settings
        self._notices, far_end = Pipe()
        self._pid: int | None = None
        self._events = select.poll()
        for source in (self._notices, self._output.reader):
            self._events.register(source, select.POLLIN)
        descriptors = [far_end.fileno(), self._requests.fileno(), self._replies.fileno()]
        script = Path(candidate_backends.__file__).with_name("worker.py")
        names = "backend", "device", "mode", "imports", "folders"
        target = {name: getattr(settings, name) for name in names}
        try:
            self._keeper = subprocess.Popen(
                [settings.python, script, json.dumps(target), *map(str, descriptors)],
                stdin=subprocess.DEVNULL,
                stdout=self._output.writer,
                stderr=self._output.writer,
                pass_fds=descriptors,
                env=worker_environment(settings.python),
                # Ctrl-C must not reach the worker, where it would look like a crash.
                start_new_session=True,
            )
        except OSError as error:
            raise RunError(f"cannot start {settings.python}: {error.strerror}") from error
        finally:
            far_end.close()
        self._follow_start()  # From here on its memory is watched, and it loads meanwhile.

    def _end_keeper(self) -> None:
        self._notices.close()
        self._keeper.terminate()
        self._keeper.wait()

    def _has_notice(self, within: float) -> bool:
        deadline = time.monotonic() + within
        while True:
            ready = dict(self._events.poll(max(0.0, deadline - time.monotonic()) * 1000))
            if ready.pop(self._output.reader, None):
                self._output.drain()
            if ready or time.monotonic() >= deadline:
                return bool(ready)

    def _receive(self) -> tuple[str, Any]:
        try:
            notice, detail = self._notices.recv()
        except (EOFError, ConnectionError):
            notice, detail = "ended", self._keeper.wait()
        if notice == "ended":
            self._end_keeper()
        elif notice == "failed":
            raise RunError(detail)
        elif notice == "stumbled":
            raise _Stumbled(detail)
        elif notice == "unwritable":
            raise _unwritable(detail)
        return notice, detail

    def _await_ready(self) -> None:
        while self._pid is None:
            self._follow_start()

    def _follow_start(self) -> None:
        if not self._has_notice(_START_LIMIT):
            raise RunError(f"{self._settings.backend} did not load in {_START_LIMIT:.0f} s")
        notice, detail = self._receive()
        if notice == "loading":
            self._memory.follow(detail, is_loading=True)
        elif notice == "loaded":
            declared = self._settings.supports, self._settings.accuracy
            self._description = self._description or Description(*detail).under(*declared)
        elif notice == "ready":
            self._pid, self.is_fork = detail
            self._used = False
            self._memory.follow(detail[0], is_loading=False)
        else:
            raise RunError(f"{self._settings.backend} {self._death(detail)[1]} while loading")

    def _request(
        self, task: str, batch: Sequence[Sequence[object]], limit: float
    ) -> tuple[list[Any], Ending | None]:
        self._await_ready()
        self._used |= task in ("perform", "errand")
        request = pickle.dumps(batch, 5)
        # The worker shares these positions. Overwriting reuses pages, which truncating would free.
        self._requests.seek(0)
        self._replies.seek(0)
        self._output.forget()
        try:
            write_all(self._requests.fileno(), request)
        except OSError as error:
            raise _unwritable(error.strerror) from error
        with suppress(ConnectionError):  # A dead worker shows in the notice that follows.
            self._notices.send((self._pid, task, len(request)))
        ending = self._await_end(limit)
        return self._read_replies(), ending

    def _await_end(self, limit: float) -> Ending | None:
        size, since = 0, time.monotonic()
        while not self._has_notice(min(limit / 4, 0.25)):
            if (grown := self._replies.tell()) != size:
                self.longest_call = max(self.longest_call, time.monotonic() - since)
                size, since = grown, time.monotonic()
            elif time.monotonic() - since > limit:
                self._kill_worker()
                return "timeout", "did not return in time"
        notice, code = self._receive()
        if notice == "done":
            self.longest_call = max(self.longest_call, time.monotonic() - since)
            return None
        ending = self._death(code)
        self._replace_worker(notice)
        return ending

    def _kill_worker(self) -> None:
        assert self._pid
        with suppress(ProcessLookupError):
            os.kill(self._pid, signal.SIGKILL)
        while (notice := self._receive()[0]) == "done":
            pass
        self._output.drain()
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

    def _death(self, code: int) -> Ending:
        last_words = self._output.last_line()
        if self._memory.has_killed:
            return OUT_OF_MEMORY
        names = {-number: number.name for number in signal.Signals}
        how = f"died with {names[code]}" if code in names else f"exited with code {code}"
        return "crash", f"{how} (last output: {last_words})" if last_words else how


def _after(batch: Request, count: int) -> Request:
    """Without its first `count` calls."""
    for position, calls in enumerate(batch):
        if count < len(calls):
            return [calls[count:], *batch[position + 1 :]]
        count -= len(calls)
    return []


def _unwritable(cause: object) -> RunError:
    return RunError(
        f"cannot write to the temporary folder {tempfile.tempdir}: {cause}. "
        "Make room there, or set TMPDIR to another folder."
    )
