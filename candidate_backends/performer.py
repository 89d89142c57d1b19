"""Making calls through an adapter, and observing all that they do."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

from ..protocol.arrays import Array, map_arrays, named_arrays
from ..protocol.calls import Call, Outcome, Raised
from ..protocol.dtypes import DTYPES
from .adapter import MAX_MESSAGE, Adapter, Inexpressible

MAX_ELEMENTS, MAX_EXPANSION = 2**18, 16
"""No case has results of more elements than the first, plus the second for each of its inputs'."""


class _Fault(Exception):
    """(kind, description) of something that is wrong whatever the reference says."""


class _Placed(NamedTuple):
    array: Array
    tensor: Any
    base: Any
    memory: range


class Performer:
    """Performs the calls of one case, which share their tensors for as long as none is changed."""

    def __init__(self, adapter: Adapter) -> None:
        self._adapter = adapter
        self._placed: dict[int, _Placed] = {}

    def perform(self, call: Call) -> Outcome:
        """An exception that escapes from here is the adapter's fault, not the backend's."""
        destination = call.destination
        try:
            return self._observe(call, destination)
        except _Fault as fault:
            self._placed.clear()
            return Outcome(fault=fault.args)
        except Inexpressible as gap:
            return Outcome(raised=self._describe(gap))
        finally:
            self._placed.pop(id(destination), None)

    def _observe(self, call: Call, destination: Array | None) -> Outcome:
        adapter = self._adapter
        code = _compiled(adapter.spell(call))
        used: dict[int, _Placed] = {}
        if destination:
            self._placed[id(destination)] = self._build(destination, resizable=True)
        tracked = {id(x): adapter.track(self._place(x).tensor) for x in call.differentiate}

        def tensor_of(array: Array) -> Any:
            placed = used[id(array)] = self._place(array)
            return tracked.get(id(array), placed.tensor)

        variables = call.signature.defaults | map_arrays(tensor_of, call.arguments)
        if tracked and destination:
            name, destination = call.signature.positional[0], None
            variables[name] = adapter.intermediate(variables[name])
        try:
            result = eval(code, adapter.namespace, variables)
        except Exception as error:
            self._placed.clear()
            return Outcome(raised=self._describe(error, code))

        is_sequence = isinstance(result, (tuple, list))
        results = list(result) if is_sequence else [result]
        is_absurd = self._is_absurd(results)
        outputs = tuple([self._read(y, "the result", is_absurd) for y in results])
        written = used.pop(id(destination), None)
        views = tuple([self._is_view(y, x, used) for y, x in zip(results, outputs, strict=True)])
        gradients = raised = None
        if tracked and _can_take(outputs, call.upstream):
            upstream = [tensor_of(array) for array in call.upstream]
            try:
                found = adapter.gradients(results, list(tracked.values()), upstream)
            except Exception as error:
                raised = self._describe(error)
            else:
                gradients = tuple(
                    g if g is None else self._read(g, "a gradient", self._is_absurd([g]))
                    for g in found
                )
        for placed in used.values():
            self._check_unchanged(placed, tracked.get(id(placed.array), placed.tensor), call)
        if written and outputs and not is_absurd:
            self._check_written(written, results[0], outputs[0])
        return Outcome(outputs, is_sequence, views, gradients, raised)

    def _place(self, array: Array) -> _Placed:
        placed = self._placed.get(id(array))
        if placed is None:
            placed = self._placed[id(array)] = self._build(array, resizable=False)
        return placed

    def _build(self, array: Array, resizable: bool) -> _Placed:
        adapter, storage, layout = self._adapter, array.storage(), array.layout
        try:
            base = adapter.from_numpy(storage, array.dtype, resizable)
        except Exception as error:
            if adapter.lacks(error) == "kernel":
                raise Inexpressible(str(error)) from error
            raise
        start = adapter.address(base)
        tensor = adapter.view(base, array.shape, layout) if layout else base
        return _Placed(array, tensor, base, range(start, start + storage.nbytes))

    def _is_absurd(self, results: Sequence[Any]) -> bool:
        """Whether their shapes are surely wrong, so that their elements need not travel."""
        excess = sum([math.prod(getattr(y, "shape", ())) for y in results]) - MAX_ELEMENTS
        inputs = (math.prod(placed.array.shape) for placed in self._placed.values())
        return excess > 0 and excess > MAX_EXPANSION * sum(inputs)

    def _read(self, value: Any, what: str, shape_only: bool = False) -> Array:
        adapter = self._adapter
        device = adapter.device_of(value)
        if device is None:
            raise _Fault("dtype", f"{what} is a {type(value).__name__}, not a tensor")
        if device != adapter.device:
            raise _Fault("device", f"{what} is on {device}, not on {adapter.device}")
        dtype = adapter.dtype_of(value)
        if dtype not in DTYPES:
            raise _Fault("dtype", f"{what} has the unexpected dtype {dtype}")
        if shape_only:
            return Array(dtype, tuple(value.shape), b"")
        elements = adapter.to_numpy(value)
        return Array(dtype, elements.shape, elements.tobytes())

    def _is_view(self, tensor: Any, output: Array, inputs: dict[int, _Placed]) -> bool | None:
        if not output.data:
            return None
        address = self._adapter.address(tensor)
        return True in [address in placed.memory for placed in inputs.values()]

    def _check_unchanged(self, placed: _Placed, tensor: Any, call: Call) -> None:
        now, before = self._adapter.to_numpy(tensor), placed.array
        if now.shape != before.shape or now.tobytes() != before.data:
            names = [name for name, x in named_arrays(call.arguments).items() if x is before]
            raise _Fault("alias", f"changed {names[0] if names else 'the upstream gradient'}")

    def _check_written(self, destination: _Placed, result: Any, output: Array) -> None:
        adapter, array = self._adapter, destination.array
        tensor = destination.tensor
        if self._read(tensor, "the destination", self._is_absurd([tensor])) != output:
            raise _Fault("alias", "the destination does not hold the result")
        if output.data and adapter.address(result) != adapter.address(destination.tensor):
            raise _Fault("alias", "the result is a copy of the destination")
        if array.layout and array[:2] == output[:2]:
            intact = array._replace(data=output.data).storage()
            if adapter.to_numpy(destination.base).tobytes() != intact.tobytes():
                raise _Fault("alias", "the memory of a strided destination is not as it should be")

    def _describe(self, error: Exception, code: CodeType | None = None) -> Raised:
        if isinstance(error, Inexpressible):
            lacks = "spelling"
        elif isinstance(error, AttributeError) and code and error.name in code.co_names:
            lacks = "op"
        else:
            lacks = self._adapter.lacks(error)
        classes = tuple(kind.__name__ for kind in type(error).__mro__)
        return Raised(classes, str(error)[:MAX_MESSAGE], lacks)


@lru_cache(maxsize=4096)
def _compiled(spelling: str) -> CodeType:
    return compile(spelling, "<call>", "eval")


def _can_take(outputs: Sequence[Array], upstream: Sequence[Array]) -> bool:
    """Outputs of the wrong shape or dtype are a finding already, and have no backward to check."""
    return [x[:2] for x in outputs] == [x[:2] for x in upstream]
