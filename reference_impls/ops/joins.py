"""Raising a tensor's rank, and joining tensors after that."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from ...protocol.arrays import Shape
from ..primitives.casts import cast
from ..primitives.movement import concatenate, reshape, resized
from ..promotion import promote_types
from ..rules import SIZES, Cause, require
from ..tensor import Tensor
from .registry import Reference, reference

NO_TENSORS = Cause("there is no tensor to join", r"empty|at least|one")
NOT_TENSORS = Cause("an item is not a tensor", r"tensor|type", ("TypeError",))
UNEQUAL_SHAPES = Cause("the shapes differ outside the joined dim", SIZES)


def _lifted(shape: Shape, rank: int) -> Shape:
    """Axes are added in front up to rank 2, and the third goes behind."""
    if len(shape) >= rank:
        return shape
    return (*_lifted(shape, 2), 1) if rank == 3 else (1,) * (rank - len(shape)) + shape


def _lift(tensors: Sequence[Tensor], rank: int) -> list[Tensor]:
    require(all(isinstance(x, Tensor) for x in tensors), NOT_TENSORS)
    return [reshape(x, _lifted(x.shape, rank)) for x in tensors]


def _atleast(rank: int) -> Reference:
    def op(*tensors: Tensor | Sequence[Tensor]) -> Tensor | Sequence[Tensor]:
        given = tensors[0] if len(tensors) == 1 else tensors
        if isinstance(given, Sequence):
            return _lift(given, rank)  # pyright: ignore[reportArgumentType]
        return _lift([given], rank)[0]

    return op


for _rank in (1, 2, 3):
    reference(f"atleast_{_rank}d")(_atleast(_rank))


def _join(tensors: list[Tensor], axis: int) -> Tensor:
    """Concatenation with promotion. A tensor of shape (0,) goes with any, as `cat` documents."""
    require(tensors, NO_TENSORS)
    dtype = reduce(promote_types, [x.dtype for x in tensors])
    parts = [x for x in tensors if x.shape != (0,)] or tensors
    rest = resized(parts[0].shape, axis, 0)
    alike = all(x.ndim == len(rest) and resized(x.shape, axis, 0) == rest for x in parts)
    require(alike, UNEQUAL_SHAPES)
    return concatenate([cast(x, dtype) for x in parts], axis)


@reference("hstack")
def hstack(tensors: Sequence[Tensor]) -> Tensor:
    parts = _lift(tensors, 1)
    return _join(parts, 0 if parts and parts[0].ndim == 1 else 1)


@reference("vstack")
def vstack(tensors: Sequence[Tensor]) -> Tensor:
    return _join(_lift(tensors, 2), 0)


@reference("dstack")
def dstack(tensors: Sequence[Tensor]) -> Tensor:
    return _join(_lift(tensors, 3), 2)


@reference("column_stack")
def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    return _join([reshape(x, (x.size, 1)) if x.ndim < 2 else x for x in _lift(tensors, 0)], 1)
