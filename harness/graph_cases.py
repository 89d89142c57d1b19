"""Cases whose graph has unknown dimensions, and is run at two sizes."""

from __future__ import annotations

from contextlib import suppress

from ..cases.case import Case
from ..cases.draw import Arguments
from ..protocol.arrays import Array, map_arrays, named_arrays
from ..reference_impls.evaluation import Evaluation
from ..reference_impls.rules import Refusal, Unspecified
from .shrinking.tensors import cut

Unknown = tuple[tuple[str, int], ...]

_SHORTEST = 2
"""Compilers make a graph of its own for lengths 0 and 1."""


def with_unknown_axes(case: Case) -> tuple[Case, Unknown]:
    """The cases that share their shapes get the same unknown axes, and every other one is cut."""
    draw = case.draw
    if draw.size == "invalid" or not draw.chance(35):
        return case, ()
    arrays = named_arrays(case.arguments)
    lengths = {length for x in arrays.values() for length in x.shape if length > _SHORTEST}
    for length in draw.shuffled(sorted(lengths)):
        shorter = _cut(case.arguments, length, draw.between(_SHORTEST, length - 1))
        with suppress(Refusal, Unspecified):
            Evaluation(case.op.signature, shorter)
            # A length may also be unknown in one tensor and known in another.
            unknown = tuple(
                (name, axis)
                for name, x in arrays.items()
                for axis, n in enumerate(x.shape, -len(x.shape))
                if n == length or (n >= _SHORTEST and draw.chance(40))
            )
            draw.triggers.add("unknown dimensions")
            whole = _cut(case.arguments, length, length)
            return case._replace(arguments=shorter if draw.repeat % 2 else whole), unknown
    return case, ()


def _cut(arguments: Arguments, length: int, kept: int) -> Arguments:
    """Dense too, as strides follow lengths."""

    def shorter(x: Array) -> Array:
        return cut(x.dense(), [k for k, n in enumerate(x.shape) if n == length], slice(kept))

    arrays = {id(x): shorter(x) for x in named_arrays(arguments).values()}
    return map_arrays(lambda x: arrays[id(x)], arguments)
