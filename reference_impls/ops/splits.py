"""Slices along one axis: taking one, taking all, and replacing one."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from ...protocol.dtypes import INTEGERS
from ..primitives.casts import cast
from ..primitives.indexing import gather, indices_in, places_of
from ..primitives.movement import drop_axes, moved_axis, narrow, reshape
from ..primitives.writes import overwritten
from ..promotion import can_cast
from ..readings import allow_refusal
from ..rules import (
    AXIS_OUT_OF_RANGE,
    NOT_INTEGRAL,
    SIZES,
    WRONG_RANK,
    WRONG_SHAPE,
    Cause,
    Unspecified,
    axis_of,
    require,
)
from ..tensor import Tensor
from .registry import Reference, reference

OUTSIDE = Cause("the index is outside the dim", r"index|start|range|bound", ("IndexError",))
BAD_LENGTH = Cause("the length is negative, or more than is left of the dim", SIZES)
BAD_STEP = Cause("the step is not positive", r"step")
BAD_SIZES = Cause("the sizes are negative, or do not add up to the dim", rf"{SIZES}|sum|split")
NO_PIECES = Cause("the number of pieces is not positive", r"chunk|section|split|num")
UNEVEN = Cause("the number of pieces does not divide the dim", r"divi|section|equal")


def existing_axis(dim: int, rank: int) -> int:
    """Unlike `axis_of`, this finds none in a 0-d tensor."""
    require(-rank <= dim < rank, AXIS_OUT_OF_RANGE)
    return dim % rank


def _along(x: Tensor, dim: int) -> tuple[int, int]:
    """The axis and its length."""
    require(x.ndim, WRONG_RANK)
    axis = axis_of(dim, x.ndim)
    return axis, x.shape[axis]


@reference("narrow")
@reference("narrow_copy")
def narrowed(input: Tensor, dim: int, start: int | Tensor, length: int) -> Tensor:
    axis, whole = _along(input, dim)
    if isinstance(start, Tensor):
        require(not start.ndim, WRONG_RANK)
        require(start.dtype in INTEGERS, NOT_INTEGRAL)
        start = int(indices_in(start))
    require(-whole <= start <= whole, OUTSIDE)
    start += whole * (start < 0)
    require(0 <= length <= whole - start, BAD_LENGTH)
    return narrow(input, axis, start, start + length)


@reference("select")
def select(input: Tensor, dim: int, index: int) -> Tensor:
    axis = existing_axis(dim, input.ndim)
    require(-input.shape[axis] <= index < input.shape[axis], OUTSIDE)
    return drop_axes(narrowed(input, axis, index, 1), [axis])


@reference("unbind")
@reference("unbind_copy")
def unbind(input: Tensor, dim: int = 0) -> list[Tensor]:
    return [select(input, dim, k) for k in range(input.shape[existing_axis(dim, input.ndim)])]


@reference("unfold")
@reference("unfold_copy")
def unfold(input: Tensor, dimension: int, size: int, step: int) -> Tensor:
    """Windows along an axis, whose elements go on a new last one."""
    axis, shape = axis_of(dimension, input.ndim), input.shape or (1,)
    require(0 <= size <= shape[axis], BAD_LENGTH)
    require(step > 0, BAD_STEP)
    if not input.ndim:
        return narrow(reshape(input, shape), 0, 0, size)
    places = places_of(((shape[axis] - size) // step + 1, size), (step, 1))
    windows = gather(input, axis, places.ravel())
    windows = reshape(windows, (*shape[:axis], *places.shape, *shape[axis + 1 :]))
    return moved_axis(windows, axis + 1, -1)


@reference("split_with_sizes")
@reference("split_with_sizes_copy")
def split_with_sizes(input: Tensor, split_sizes: Sequence[int], dim: int = 0) -> list[Tensor]:
    axis, length = _along(input, dim)
    require(min(split_sizes, default=0) >= 0 and sum(split_sizes) == length, BAD_SIZES)
    return [narrow(input, axis, *ends) for ends in pairwise(accumulate(split_sizes, initial=0))]


@reference("unsafe_split")
def split_evenly(input: Tensor, split_size: int, dim: int = 0) -> list[Tensor]:
    """The last piece may be shorter. An empty axis gives one piece."""
    axis, length = _along(input, dim)
    require(split_size > 0 or split_size == length, BAD_SIZES)
    starts = range(0, length, split_size) if length else [0]
    return [narrow(input, axis, start, min(start + split_size, length)) for start in starts]


@reference("split")
def split(
    tensor: Tensor, split_size_or_sections: int | Sequence[int], dim: int = 0
) -> list[Tensor]:
    if isinstance(split_size_or_sections, int):
        return split_evenly(tensor, split_size_or_sections, dim)
    return split_with_sizes(tensor, split_size_or_sections, dim)


@reference("chunk")
@reference("unsafe_chunk")
def chunk(input: Tensor, chunks: int, dim: int = 0) -> list[Tensor]:
    """There may be fewer pieces than asked for, but not of an empty axis."""
    length = _along(input, dim)[1]
    require(chunks > 0, NO_PIECES)
    return split_evenly(input, -(-length // chunks), dim) if length else [input] * chunks


@reference("tensor_split")
def tensor_split(
    input: Tensor, indices_or_sections: int | Sequence[int] | Tensor, dim: int = 0
) -> list[Tensor]:
    """Indices cut as Python's slices do, so pieces may overlap."""
    (axis, length), cuts = _along(input, dim), indices_or_sections
    if isinstance(cuts, Tensor):
        require(cuts.ndim <= 1, WRONG_RANK)
        require(not cuts.dtype.inexact, NOT_INTEGRAL)
        allow_refusal()  # It must be on the CPU, but a backend gets all tensors on its device.
        cuts = indices_in(cuts).tolist()
    if isinstance(cuts, int):
        require(cuts > 0, NO_PIECES)
        cuts = [k * (length // cuts) + min(k, length % cuts) for k in range(1, cuts)]
    pieces = [range(length)[start:stop] for start, stop in pairwise([0, *cuts, length])]
    return [narrow(input, axis, piece.start, piece.start + len(piece)) for piece in pieces]


def _split_along(axis: int, least_rank: int) -> Reference:
    def op(input: Tensor, indices_or_sections: int | Sequence[int]) -> list[Tensor]:
        require(input.ndim >= least_rank, WRONG_RANK)
        dim = min(axis, input.ndim - 1)
        pieces = tensor_split(input, indices_or_sections, dim)
        if isinstance(indices_or_sections, int):
            require(input.shape[dim] % indices_or_sections == 0, UNEVEN)
        return pieces

    return op


reference("hsplit")(_split_along(1, 1))
reference("vsplit")(_split_along(0, 2))
reference("dsplit")(_split_along(2, 3))


def with_part(x: Tensor, places: np.ndarray, source: Tensor) -> Tensor:
    """x with the source, which does not broadcast, at these row-major places."""
    require(source.shape == places.shape, WRONG_SHAPE)
    if not can_cast(source.dtype, x.dtype):
        raise Unspecified("the source does not fit the input's dtype")
    return overwritten(x, places, cast(source, x.dtype))


@reference("select_scatter")
def select_scatter(input: Tensor, src: Tensor, dim: int, index: int) -> Tensor:
    axis = existing_axis(dim, input.ndim)
    require(-input.shape[axis] <= index < input.shape[axis], OUTSIDE)
    return with_part(input, places_of(input.shape)[(*[slice(None)] * axis, index, ...)], src)


@reference("slice_scatter")
def slice_scatter(
    input: Tensor,
    src: Tensor,
    dim: int = 0,
    start: int | None = None,
    end: int | None = None,
    step: int = 1,
) -> Tensor:
    axis = existing_axis(dim, input.ndim)
    require(step > 0, BAD_STEP)
    return with_part(
        input, places_of(input.shape)[(*[slice(None)] * axis, slice(start, end, step))], src
    )
