"""Running one op's reference on one set of arguments."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np

from ..protocol.arrays import Array, Stretch, map_arrays
from ..protocol.calls import Derivative, Signature
from ..protocol.dtypes import DType, bool_
from .autodiff import gradients
from .elements import to_tensor
from .kernels.devices import CPU, on
from .ops import REFERENCES
from .primitives.casts import as_stored, cast
from .primitives.selection import unknown_where
from .profile import IEEE, Profile
from .readings import STRICT, Context, Reading, coarsest, current
from .tensor import EXACT, Tensor, full, moved_here

Result = TypeVar("Result")

_elsewhere: ContextVar[str | None] = ContextVar("device of evaluations", default=None)
_HERE = nullcontext()


@contextmanager
def evaluating_on(device: str | None) -> Iterator[None]:
    """Evaluations begun in here compute on that device, and bring their results back.

    Raises NoDevice at once.
    """
    with on(device or CPU):
        token = _elsewhere.set(device)
    try:
        yield
    finally:
        _elsewhere.reset(token)


class Evaluation:
    """The expected outputs, and on request the gradients. Raises Refusal for an invalid call."""

    def __init__(
        self,
        signature: Signature,
        arguments: dict[str, Any],
        differentiate: Sequence[Array] = (),
        reading: Reading = STRICT,
        takes_alternative: bool = False,
        profile: Profile = IEEE,
        stretch: Stretch | None = None,
        proposal: Sequence[Array] = (),
    ) -> None:
        self.context = Context(reading, takes_alternative, profile, stretch)
        self._elsewhere = _elsewhere.get()
        self._signature, self._arguments, self._differentiate = signature, arguments, differentiate
        self._inputs: dict[int, Tensor] = {}
        if proposal:
            self.context.proposal = self._within(lambda: list(map(to_tensor, proposal)))
        result = self._within(self._call, to_tensor)
        self.is_sequence = not isinstance(result, Tensor)
        self._results = [result] if isinstance(result, Tensor) else list(result)
        self.outputs = self._here(lambda: [as_stored(y) for y in self._results])

    def outputs_as(self, dtype: DType) -> list[Tensor]:
        """The outputs once written to a destination of another dtype."""
        return self._here(lambda: [as_stored(cast(moved_here(y), dtype)) for y in self.outputs])

    def gradients(
        self, upstream: Sequence[Array], derivative: Derivative = "first"
    ) -> list[Tensor]:
        """As a Call with these has them."""
        context, roundings = self.context, self.context.roundings
        context.derivative = derivative
        if context.reading.lenient:  # A backward formula may work in any operand's dtype.
            dtypes = {x.dtype for x in self._inputs.values() if x.dtype.inexact}
            context.roundings = coarsest(roundings, dtypes) if len(dtypes) > 1 else roundings
        try:
            return self._here(self._gradients, upstream, derivative)
        finally:
            context.roundings = roundings

    def _here(self, function: Callable[..., list[Tensor]], *arguments: Any) -> list[Tensor]:
        tensors = self._within(function, *arguments)
        return list(map(moved_here, tensors)) if self._elsewhere else tensors

    def _within(self, function: Callable[..., Result], *arguments: Any) -> Result:
        token = current.set(self.context)
        try:
            with on(self._elsewhere) if self._elsewhere else _HERE:
                return function(*arguments)
        finally:
            current.reset(token)

    def _call(self, convert: Callable[[Array], Tensor]) -> Tensor | Sequence[Tensor]:
        inputs = self._inputs = {id(x): convert(x).tracked() for x in self._differentiate}

        def tensor_of(array: Array) -> Tensor:
            if id(array) not in inputs:
                inputs[id(array)] = convert(array)
            return inputs[id(array)]

        arguments = map_arrays(tensor_of, self._arguments)
        function = REFERENCES[self._signature.op]
        if self._signature.variadic:
            return function(*arguments.pop(self._signature.positional[0]), **arguments)
        return function(**arguments)

    def _gradients(self, upstream: Sequence[Array], derivative: Derivative) -> list[Tensor]:
        # No gradient is specified for a computed result that is not finite, or has such an input.
        # Marking those as unknown voids just the elements that they reach.
        results = self._results
        is_computed = any(y.bounds is not EXACT for y in results)
        if is_computed and not all(_all_finite(x.values) for x in self._inputs.values()):
            again = self._call(_unknown_where_not_finite)
            results = [again] if isinstance(again, Tensor) else again
        given, count = list(map(to_tensor, upstream)), len(results)
        seeds = [full(y.shape, 1, y.dtype) for y in results] if derivative == "forward" else given
        inputs = [self._inputs[id(array)] for array in self._differentiate]
        live = [
            (y, seed) for y, seed in zip(results, seeds[:count], strict=True) if y.dtype.inexact
        ]
        results, seeds = [y for y, _ in live], [seed for _, seed in live]
        if derivative != "first":
            seeds = [seed.tracked() for seed in seeds]
        found = gradients(results, list(map(_where_defined, results, seeds)), inputs)
        if derivative != "first":
            # A gradient is linear in its upstream, and its slope in that is the forward one.
            wanted = seeds if derivative == "forward" else inputs + seeds
            found = gradients(found, given[-len(inputs) :], wanted)
        return [as_stored(g, only_finite=True) for g in found]


def _where_defined(y: Tensor, gradient: Tensor) -> Tensor:
    if y.bounds is EXACT or (_all_finite(y.values) and _all_finite(y.bounds)):
        return gradient
    is_lost = ~(np.isfinite(y.values) & np.isfinite(y.bounds))
    return unknown_where(Tensor(bool_, y.shape, is_lost), gradient)


def _all_finite(values: np.ndarray) -> bool:
    return bool(np.count_nonzero(np.isfinite(values)) == len(values))


def _unknown_where_not_finite(array: Array) -> Tensor:
    x = to_tensor(array)
    if not _all_finite(x.values):
        x.bounds = np.where(np.isfinite(x.values), 0.0, math.inf)
    return x
