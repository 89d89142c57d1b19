"""One job's share of a sweep."""

from __future__ import annotations

import time
from functools import partial
from typing import NamedTuple

from ...candidate_backends.bulk import obstacle
from ...reference_impls.kernels.devices import CPU, on
from ..backend import WorkerBackend
from ..causes.symptoms import symptom_of
from ..execution import Executor
from ..judge import Fault
from . import on_gpu
from .inputs import Inputs, as_bytes
from .measures import Measures, Trouble
from .measuring import Measuring

HOST_RUN = 2**18
"""Inputs in one call, if they cross the host. More would not stay in a CPU's cache."""
_UPLOADED_RUN = 2**22
_LOADING, _COMPILING = 600.0, 60.0
"""Seconds in which a worker imports the reference, and compiles the kernels of one op."""


class Route(NamedTuple):
    """Where a sweep's inputs are judged."""

    device: str = CPU
    in_worker: bool = False
    run: int = HOST_RUN
    why: str = ""
    """If the backend is on a GPU and its results cross the host."""

    def __str__(self) -> str:
        if self.in_worker:
            return f"on {self.device}, in the backend's memory"
        crossing = f", by way of the host ({self.why})" if self.why else ""
        return f"on {self.device}{crossing}"


def route_for(reference: str | None, executor: Executor) -> Route:
    backend = executor.backend
    assert isinstance(backend, WorkerBackend)
    kind, _, index = backend.describe().device.partition(":")
    own, why = f"cuda:{index or 0}", ""
    if kind in ("cuda", "gpu") and reference in (None, "cuda", own):
        why, _ = backend.errand(partial(obstacle, on_gpu.NEEDS), _LOADING)
        size = why == "" and backend.errand(partial(on_gpu.size_that_fits, own), _LOADING)[0]
        if size:
            return Route(own, True, size)
        why = why or "the worker died while it loaded the reference"
    is_uploaded = reference not in (None, CPU)
    return Route(reference or CPU, run=_UPLOADED_RUN if is_uploaded else HOST_RUN, why=why)


def swept(inputs: Inputs, numbers: range, route: Route, executor: Executor) -> Measures:
    """It stops at a run that cannot be judged, as the next ones would only take time."""
    measures, started = Measures(), time.perf_counter()
    size = min(route.run, len(numbers))
    for start in numbers[::size]:
        if route.in_worker:
            run = _in_worker(inputs, start, size, route, executor)
        else:
            call = as_bytes(inputs.run(start, size))
            outcome = executor.outcome(call)
            with on(route.device):
                run = Measuring(inputs, start, call, executor.profile).measures(outcome)
        measures.absorb(run)
        if not run.judged[False]:
            break
    measures.seconds = time.perf_counter() - started
    return measures


def _in_worker(inputs: Inputs, start: int, size: int, route: Route, executor: Executor) -> Measures:
    backend = executor.backend
    assert isinstance(backend, WorkerBackend)
    errand = partial(on_gpu.measured, inputs, start, size, executor.profile, route.device)
    reply, ending = backend.errand(errand, executor.timeout + _COMPILING)
    if ending:
        fault = Fault(*ending)
        return Measures(troubles={symptom_of(fault): Trouble(start, size, fault)})
    measures, is_spoiled = reply
    if is_spoiled:
        backend.refresh()
    return measures
