"""Making large cases of small ones, by drawing their slices along an axis many times over.

No op has to say which axes go together: each way is tried, and the reference tells which are valid.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ...cases.case import make_case, seeded_choices
from ...cases.declaration import Op
from ...cases.scope import Outside
from ...protocol.arrays import Array, Shape, Stretch, map_arrays, named_arrays
from ...protocol.calls import Call
from ...protocol.dialect import NO_LIMITS
from ...protocol.dtypes import DTYPES, DType
from ...reference_impls.elements import packed, widened
from ...reference_impls.rules import Refusal, Unspecified
from ..oracle import Oracle
from ..planning import Check, Terms
from ..trial import Trial

_DRAWN = 300


class Way(NamedTuple):
    """A small case, and the axis of each tensor that grows."""

    op: Op
    arguments: dict[str, Any]
    axes: dict[int, int]
    """By the tensor's identity."""

    @property
    def tensors(self) -> dict[str, Array]:
        return named_arrays(self.arguments)

    @property
    def width(self) -> int:
        """Elements of the largest slice."""
        grown = (x for x in self.tensors.values() if id(x) in self.axes)
        return max(math.prod(x.shape) // x.shape[self.axes[id(x)]] for x in grown)

    @property
    def is_full(self) -> bool:
        """With an axis of length 1, a tensor is much like one of a lower rank."""
        return all(1 not in x.shape for x in self.tensors.values())

    @property
    def is_lone(self) -> bool:
        """With one tensor that has axes, an op of several may do no more than copy."""
        return sum(bool(x.shape) for x in self.tensors.values()) < 2

    def with_length(self, length: int) -> dict[str, Any]:
        """The same slices come in the same places of all tensors, which keeps the case valid."""
        random = np.random.default_rng(0)
        drawn = random.integers(2**30, size=length)

        def grown(x: Array) -> Array:
            axis, dtype = self.axes[id(x)], DTYPES[x.dtype]
            values = np.take(widened(x).reshape(x.shape), drawn % x.shape[axis], axis)
            if dtype.inexact:  # A few values that come over and over would all round alike.
                values *= random.uniform(0.75, 1.25, values.shape)
            return Array(x.dtype, values.shape, packed(values, dtype))

        tensors = {id(x): grown(x) if id(x) in self.axes else x for x in self.tensors.values()}
        return map_arrays(lambda x: tensors[id(x)], self.arguments)


def ways_of(op: Op, dtype: DType, seed: int, terms: Terms) -> Iterator[Way]:
    """From cases with ordinary values, all in the cell's dtype, as size alone is the question."""
    for index in range(_DRAWN):
        with suppress(Outside):
            choices = seeded_choices(op, dtype, seed, index, NO_LIMITS)
            case = make_case(op, dtype, choices, NO_LIMITS, terms.scope, "small", "ordinary")
            dense = {id(x): x.dense() for x in named_arrays(case.arguments).values()}
            arguments = map_arrays(lambda x, dense=dense: dense[id(x)], case.arguments)
            tensors = named_arrays(arguments)
            operands = [x for name, x in tensors.items() if name not in op.indices]
            if all(x.data for x in dense.values()) and {x.dtype for x in operands} == {dtype.name}:
                for axes in _groups(list(tensors.values())):
                    yield Way(op, arguments, axes)


def _groups(tensors: list[Array]) -> Iterator[dict[int, int]]:
    """For each axis: with those that broadcast with it, with any of its length, and alone."""
    seen: list[dict[int, int]] = []
    for x in tensors:
        for axis, length in enumerate(x.shape):
            from_end = axis - len(x.shape)
            alike = [y for y in tensors if length in y.shape]
            aligned = [
                y
                for y in alike
                if y.shape[from_end:][:1] == (length,) and len(y.shape) >= -from_end
            ]
            for group in (
                {id(y): len(y.shape) + from_end for y in aligned},
                {id(y): y.shape.index(length) for y in alike} | {id(x): axis},
                {id(x): axis},
            ):
                if length > 1 and group not in seen:
                    seen.append(group)
                    yield group


def trial_with(
    op: Op,
    arguments: dict[str, Any],
    terms: Terms,
    with_gradients: bool,
    stretch: Stretch | None = None,
) -> Trial | None:
    """In the op's main form. None if the arguments are not valid, or not supported."""
    has_gradients = with_gradients and terms.scope.gradient_order
    differentiate = op.differentiable(arguments) if has_gradients else ()
    call = Call(op.signature, op.forms[0], arguments)
    if not terms.scope.has(call):
        return None
    try:
        oracle = Oracle(op.signature, arguments, differentiate, terms.profile, stretch)
    except (Refusal, Unspecified):
        return None
    if oracle.strict.context.may_refuse:
        return None
    call = call._replace(room=sum(y.size for y in oracle.strict.outputs))
    differentiate = () if "first" in oracle.strict.context.lacking else differentiate
    if differentiate and all(y.dtype.inexact for y in oracle.strict.outputs):
        oracle.upstream = tuple(_upstream(y.shape, y.dtype) for y in oracle.strict.outputs)
        call = call._replace(differentiate=differentiate, upstream=oracle.upstream)
    return Trial(Check(call), oracle)


def _upstream(shape: Shape, dtype: DType) -> Array:
    values = np.random.default_rng(1).standard_normal(math.prod(shape) * (1 + dtype.is_complex))
    return Array(
        dtype.name, shape, packed(values.view(complex) if dtype.is_complex else values, dtype)
    )
