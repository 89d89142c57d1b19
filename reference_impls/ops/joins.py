"""Raising a tensor's rank, and joining tensors."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from ...protocol.arrays import Shape
from ..primitives.casts import cast
from ..primitives.movement import concatenate, extend, insert_axis, reshape, resized
from ..promotion import promote_types, result_type
from ..readings import allow_refusal
from ..rules import SIZES, WRONG_RANK, Cause, Unspecified, axis_of, require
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


@reference("cat")
def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    require(tensors, NO_TENSORS.raised_as("ValueError", "RuntimeError"))
    parts = _lift(tensors, 0)
    require(all(x.ndim for x in parts), WRONG_RANK)
    ranks = [x.ndim for x in parts if x.shape != (0,)]
    if not ranks and dim not in (0, -1):
        allow_refusal()  # Only the tensors of shape (0,), which go with any, could give a rank.
    return _join(parts, axis_of(dim, ranks[0]) if ranks else 0)


@reference("stack")
def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    require(tensors, NO_TENSORS)
    parts = _lift(tensors, 0)
    axis = axis_of(dim, parts[0].ndim + 1)
    require(len({x.shape for x in parts}) == 1, UNEQUAL_SHAPES)
    return _join([insert_axis(x, axis) for x in parts], axis)


@reference("block_diag")
def block_diag(*tensors: Tensor) -> Tensor:
    if not tensors:
        raise Unspecified("no blocks give no dtype")
    blocks = [cast(x, result_type(*tensors)) for x in _lift(tensors, 2)]
    require(all(x.ndim == 2 for x in blocks), WRONG_RANK)
    widths = [x.shape[1] for x in blocks]
    rows = [extend(x, 1, sum(widths[:k]), sum(widths[k + 1 :]), 0) for k, x in enumerate(blocks)]
    return _join(rows, 0)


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
