"""Making calls through an adapter, and observing all that they do."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

from ..protocol.arrays import Array, map_arrays, named_arrays
from ..protocol.calls import MAX_ELEMENTS, MAX_EXPANSION, Call, Derivative, Outcome, Raised, seeded
from ..protocol.dtypes import DTYPES
from ..protocol.programs import RAN_EAGERLY
from .driver import Driver
from .errors import COLOURS, MAX_MESSAGE, Inexpressible, Unavailable, Wrong
from .graphs import Functions


class Placed(NamedTuple):
    array: Array
    tensor: Any
    base: Any
    memory: range


class Performer:
    """Performs the calls of one case, which share their tensors for as long as none is changed."""

    def __init__(self, driver: Driver, functions: Functions) -> None:
        self._driver, self._adapter, self._functions = driver, driver.adapter, functions
        self._placed: dict[int, Placed] = {}
        self._room = MAX_ELEMENTS
        self._marked: list[int] = []
        """The tensors that were themselves made to need a gradient, and so serve one call."""

    def perform(self, call: Call) -> Outcome:
        """An exception that escapes from here is the adapter's fault, not the backend's."""
        try:
            outcome = self._outcome_of(call)
        except Exception:
            if poisoned := self._poisoned():
                return poisoned
            raise
        return (outcome.raised or outcome.fault) and self._poisoned() or outcome

    def _poisoned(self) -> Outcome | None:
        """After a failed assertion or a bad address in a kernel, CUDA refuses all further work."""
        error = self._driver.failure_of_device()
        cause = error and self._describe(error).message.strip().partition("\n")[0]
        return error and Outcome(fault=("crash", f"left the device unusable: {cause}"))

    def _outcome_of(self, call: Call) -> Outcome:
        written = call.written
        try:
            outcome = self._observe(call, written)
        except Wrong as fault:
            self._placed.clear()
            return Outcome(fault=fault.args)
        except Inexpressible as gap:
            return Outcome(raised=self._describe(gap))
        except Exception as error:
            if self._adapter.lacks(error) != "kernel":
                raise
            return Outcome(raised=self._describe(Inexpressible(self._adapter.message(error))))
        finally:
            for key in (*map(id, written), *self._marked):
                self._placed.pop(key, None)
        if outcome.raised:
            # What a refusal left behind can crash another thread, which is this call's fault too.
            with suppress(Exception):
                self._driver.wait([])
        return outcome

    def _observe(self, call: Call, written: tuple[Array, ...]) -> Outcome:
        driver, functions = self._driver, self._functions
        spelling, self._room = driver.spell(call), max(call.room, MAX_ELEMENTS)
        code = _compiled(spelling)
        used: dict[int, Placed] = {}
        for array in written:
            self._placed[id(array)] = self._build(array, is_written=True)
        tracked = {id(x): driver.track(self._place(x).tensor) for x in call.differentiate}
        self._marked = [key for key, x in tracked.items() if x is self._placed[key].tensor]

        def tensor_of(array: Array) -> Any:
            placed = used[id(array)] = self._place(array)
            return tracked.get(id(array), placed.tensor)

        variables = call.signature.defaults | map_arrays(tensor_of, call.arguments)
        stand_ins = {}
        if tracked and (destination := call.destination):
            name = call.signature.positional[0]
            variables[name] = stand_ins[id(destination)] = driver.copy(variables[name])
            written = ()

        def run(*inputs: Any) -> Any:
            """With other tensors for the tracked ones, if any are given."""
            program = functions.program(call, spelling)
            others = dict(zip(tracked, inputs, strict=False)) | stand_ins
            arrays = program.tensors.values()
            tensors = [others[id(x)] if id(x) in others else tensor_of(x) for x in arrays]
            return functions.run(program, tensors)

        self._adapter.fell_back()  # Building the tensors does not count.
        try:
            if functions.compiles:
                functions.look_up(spelling, variables)
            result = run() if functions.compiles else eval(code, driver.namespace, variables)
            driver.wait(result)
        except Unavailable:
            raise
        except Exception as error:
            self._placed.clear()
            return Outcome(raised=self._fallback() or self._describe(error, code))
        if fallback := self._fallback():
            self._placed.clear()
            return Outcome(raised=fallback)

        is_sequence = isinstance(result, (tuple, list))
        results = list(result) if is_sequence else [result]
        is_absurd = self._is_absurd(results)
        outputs = tuple([self._read(y, "the result", is_absurd) for y in results])
        destinations = [used.pop(id(array)) for array in written]
        views = tuple([self._is_view(y, x, used) for y, x in zip(results, outputs, strict=True)])
        gradients = raised = None
        if tracked and _can_take(outputs, call):
            upstream = [tensor_of(array) for array in call.upstream]
            # The call may be made again, and must then update other tensors.
            stand_ins |= {id(x): self._build(x, is_written=True).tensor for x in written}
            gradients, raised = self._backward(
                call.derivative, run, results, list(tracked.values()), upstream
            )
        for placed in used.values():
            self._check_unchanged(placed, tracked.get(id(placed.array), placed.tensor), call)
        if destinations and not is_absurd:
            for each in zip(destinations[::-1], results[::-1], outputs[::-1], strict=False):
                self._check_written(*each)
        return Outcome(outputs, is_sequence, views, gradients, raised)

    def _backward(
        self,
        derivative: Derivative,
        run: Callable[..., Any],
        results: list[Any],
        inputs: list[Any],
        upstream: list[Any],
    ) -> tuple[tuple[Array | None, ...] | None, Raised | None]:
        driver = self._driver
        if not driver.dialect.gradients:
            return None, self._describe(Inexpressible("the backend has no gradients"))
        if derivative != "first" and derivative not in driver.dialect.derivatives:
            return None, self._describe(Inexpressible("the adapter has no such derivative"))
        if driver.dialect.differentiates_functions or derivative != "first":
            live = [k for k, y in enumerate(results) if DTYPES[self._adapter.dtype_of(y)].inexact]
        else:
            live = [k for k, y in enumerate(results) if driver.is_tracked(y)]
        if not live:
            return (None,) * len(inputs), None

        def function(*tensors: Any) -> list[Any]:
            result = run(*tensors)
            return [result[k] for k in live] if isinstance(result, (tuple, list)) else [result]

        self._adapter.fell_back()
        try:
            seeds = [] if derivative == "forward" else [upstream[k] for k in live]
            if derivative == "first":
                found = driver.gradients(function, [results[k] for k in live], inputs, seeds)
            else:
                directions = upstream[-len(inputs) :]
                found = driver.derivatives[derivative](function, inputs, seeds, directions)
            driver.wait(found)
        except Exception as error:
            return None, self._fallback() or self._describe(error)
        if fallback := self._fallback():
            return None, fallback
        return tuple(
            g if g is None else self._read(g, "a gradient", self._is_absurd([g])) for g in found
        ), None

    def _place(self, array: Array) -> Placed:
        placed = self._placed.get(id(array))
        if placed is None:
            placed = self._placed[id(array)] = self._build(array, is_written=False)
        return placed

    def _build(self, array: Array, is_written: bool) -> Placed:
        tensor, base, size = self._driver.build(array, is_written)
        start = self._driver.address(base)
        return Placed(array, tensor, base, range(start, start + size))

    def _is_absurd(self, results: Sequence[Any]) -> bool:
        """Whether their shapes are surely wrong, so that their elements need not travel."""
        excess = sum([math.prod(getattr(y, "shape", ())) for y in results]) - self._room
        inputs = (math.prod(placed.array.shape) for placed in self._placed.values())
        return excess > 0 and excess > MAX_EXPANSION * sum(inputs)

    def _read(self, value: Any, what: str, shape_only: bool = False) -> Array:
        adapter = self._adapter
        if not self._driver.is_tensor(value):
            raise Wrong("dtype", f"{what} is a {type(value).__name__}, not a tensor")
        if (device := self._driver.device_of(value)) != adapter.device:
            raise Wrong("device", f"{what} is on {device}, not on {adapter.device}")
        dtype = adapter.dtype_of(value)
        if dtype not in DTYPES:
            raise Wrong("dtype", f"{what} has the unexpected dtype {dtype}")
        if shape_only:
            return Array(dtype, tuple(value.shape), b"")
        try:
            return self._elements(value, dtype)
        except Wrong:
            raise
        except Exception as error:
            # If a fresh tensor of this dtype can be read, then this one is broken.
            fresh = Array(dtype, (1,), bytes(DTYPES[dtype].itemsize))
            self._driver.require_intact(self._driver.build(fresh)[0], fresh)
            cause = self._describe(error).message.strip().partition("\n")[0]
            raise Wrong("raised", f"{what} cannot be read: {cause}") from error

    def _elements(self, tensor: Any, dtype: str) -> Array:
        elements = self._adapter.to_numpy(tensor)
        return Array(dtype, elements.shape, elements.tobytes())

    def _is_view(self, tensor: Any, output: Array, inputs: dict[int, Placed]) -> bool | None:
        address = self._driver.address(tensor) if len(output.data) else 0
        return True in [address in x.memory for x in inputs.values()] if address else None

    def _check_unchanged(self, placed: Placed, tensor: Any, call: Call) -> None:
        now, before = self._adapter.to_numpy(tensor), placed.array
        if now.shape != before.shape or now.tobytes() != before.data:
            self._driver.require_intact(self._driver.build(before)[0], before)
            names = [name for name, x in named_arrays(call.arguments).items() if x is before]
            raise Wrong("alias", f"changed {names[0] if names else 'the upstream gradient'}")

    def _check_written(self, destination: Placed, result: Any, output: Array) -> None:
        address, array, tensor = self._driver.address, destination.array, destination.tensor
        if self._read(tensor, "the destination", self._is_absurd([tensor])) != output:
            raise Wrong("alias", "the destination does not hold the result")
        if output.data and address(result) != address(tensor):
            raise Wrong("alias", "the result is a copy of the destination")
        if array.layout and array[:2] == output[:2]:
            intact = array._replace(data=output.data).storage()
            if self._adapter.to_numpy(destination.base).tobytes() != intact.tobytes():
                raise Wrong("alias", "the memory of a strided destination is not as it should be")

    def _fallback(self) -> Raised | None:
        what = self._adapter.fell_back()
        return Raised(("Fallback",), what[:MAX_MESSAGE], "native") if what else None

    def _describe(self, error: Exception, code: CodeType | None = None) -> Raised:
        message = COLOURS.sub("", self._adapter.message(error)[:MAX_MESSAGE])
        if isinstance(error, Inexpressible):
            lacks = "spelling"
        elif isinstance(error, AttributeError) and code and error.name in code.co_names:
            lacks = "op"
        elif isinstance(error, AssertionError) and RAN_EAGERLY in message:
            lacks = "native"
        else:
            lacks = self._adapter.lacks(error)
        classes = tuple(kind.__name__ for kind in type(error).__mro__)
        spoils = self._adapter.spoils_worker(error)
        return Raised(classes, message, lacks, self._functions.compiles, spoils)


@lru_cache(maxsize=4096)
def _compiled(spelling: str) -> CodeType:
    return compile(spelling, "<call>", "eval")


def _can_take(outputs: Sequence[Array], call: Call) -> bool:
    """Outputs of the wrong shape or dtype are a finding already, and have no backward to check."""
    wanted = seeded(call.derivative, outputs, call.differentiate)
    return [x[:2] for x in wanted] == [x[:2] for x in call.upstream]
