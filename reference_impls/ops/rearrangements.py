"""Repeating, reversing, rotating, shuffling and combining elements."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Literal

import numpy as np

from ..primitives.indexing import gather, index_tensor, indices_in, take
from ..primitives.movement import broadcast_to, permute, reshape, swapped
from ..rules import NOT_INTEGRAL, SIZES, UNEQUAL_DTYPES, WRONG_RANK, WRONG_SHAPE, Cause, require
from ..tensor import Tensor
from .joins import NO_TENSORS, stack
from .registry import reference
from .reshapes import DIM_COUNT, distinct_axes, ravel
from .splits import existing_axis

NEGATIVE_COUNT = Cause("a count is negative", r"negative|repeat")
WRONG_OUTPUT_SIZE = Cause("output_size is not the sum of the repeats", SIZES, in_values=True)
UNKNOWN_INDEXING = Cause("the indexing is unknown", r"indexing")
BAD_FACTOR = Cause("the factor is not positive, or does not divide the dim", r"factor|group|divi")


@reference("repeat")
def repeat(input: Tensor, repeats: Sequence[int]) -> Tensor:
    require(len(repeats) >= input.ndim, DIM_COUNT)
    require(min(repeats, default=0) >= 0, NEGATIVE_COUNT)
    pairs = list(zip(repeats, (1,) * (len(repeats) - input.ndim) + input.shape, strict=True))
    spaced = reshape(input, tuple(n for _, length in pairs for n in (1, length)))
    copies = broadcast_to(spaced, tuple(n for pair in pairs for n in pair))
    return reshape(copies, tuple(count * length for count, length in pairs))


@reference("tile")
def tile(input: Tensor, dims: Sequence[int]) -> Tensor:
    return repeat(input, (*[1] * (input.ndim - len(dims)), *dims))


@reference("repeat_interleave")
def repeat_interleave(
    input: Tensor,
    repeats: int | Tensor | None = None,
    dim: int | None = None,
    *,
    output_size: int | None = None,
) -> Tensor:
    """A lone tensor holds the repeats of 0, 1, 2 and so on."""
    if repeats is None:
        input, repeats = index_tensor(np.arange(input.size), input.dtype), input
    x, axis = (ravel(input), 0) if dim is None else (input, existing_axis(dim, input.ndim))
    if isinstance(repeats, Tensor):
        require(not repeats.dtype.inexact, NOT_INTEGRAL)
        require(repeats.shape in ((), (1,), (x.shape[axis],)), WRONG_SHAPE)
    counts = indices_in(repeats) if isinstance(repeats, Tensor) else np.array(repeats)
    require((counts >= 0).all(), NEGATIVE_COUNT._replace(in_values=isinstance(repeats, Tensor)))
    ends = np.broadcast_to(counts, x.shape[axis]).cumsum()
    total = int(ends.max(initial=0))
    require(output_size in (None, total), WRONG_OUTPUT_SIZE)
    return gather(x, axis, ends.searchsorted(np.arange(total), "right"))


@reference("flip")
def flip(input: Tensor, dims: Sequence[int]) -> Tensor:
    for axis in distinct_axes(dims, input.ndim):
        input = gather(input, axis, np.arange(input.shape[axis] - 1, -1, -1))
    return input


@reference("fliplr")
def fliplr(input: Tensor) -> Tensor:
    require(input.ndim >= 2, WRONG_RANK)
    return flip(input, [1])


@reference("flipud")
def flipud(input: Tensor) -> Tensor:
    require(input.ndim >= 1, WRONG_RANK)
    return flip(input, [0])


@reference("roll")
def roll(
    input: Tensor, shifts: int | Sequence[int], dims: int | Sequence[int] | None = None
) -> Tensor:
    """Without dims, it rolls the flattened input. A dim may come twice."""
    shifts, dims = ([n] if isinstance(n, int) else n or [] for n in (shifts, dims))
    require(len(shifts) == max(len(dims), 1), DIM_COUNT._replace(keywords=r"shift"))
    x = input if dims else ravel(input)
    for shift, dim in zip(shifts, dims or [0], strict=True):
        length = x.shape[axis := existing_axis(dim, x.ndim)]
        x = gather(x, axis, (np.arange(length) - shift) % max(length, 1))
    return reshape(x, input.shape)


@reference("rot90")
def rot90(input: Tensor, k: int = 1, dims: Sequence[int] = (0, 1)) -> Tensor:
    """From the first dim towards the second."""
    require(input.ndim >= 2, WRONG_RANK)
    require(len(dims) == 2, DIM_COUNT)
    first, second = distinct_axes(dims, input.ndim)
    flipped = flip(input, ([], [second], [first, second], [first])[k % 4])
    return swapped(flipped, first, second) if k % 2 else flipped


def _regrouped(
    x: Tensor, parts: Sequence[int], order: Sequence[int], merged: Sequence[int]
) -> Tensor:
    """Splits the last three axes into `parts`, reorders those, and merges them again."""
    batch = x.shape[:-3]
    axes = [*range(len(batch)), *(len(batch) + k for k in order)]
    return reshape(permute(reshape(x, (*batch, *parts)), axes), (*batch, *merged))


@reference("nn.functional.pixel_shuffle")
def pixel_shuffle(input: Tensor, upscale_factor: int) -> Tensor:
    require(input.ndim >= 3, WRONG_RANK)
    (c, h, w), r = input.shape[-3:], upscale_factor
    require(r > 0 and c % r**2 == 0, BAD_FACTOR)
    return _regrouped(input, (c // r**2, r, r, h, w), (0, 3, 1, 4, 2), (c // r**2, h * r, w * r))


@reference("nn.functional.pixel_unshuffle")
def pixel_unshuffle(input: Tensor, downscale_factor: int) -> Tensor:
    require(input.ndim >= 3, WRONG_RANK)
    (c, h, w), r = input.shape[-3:], downscale_factor
    require(r > 0 and h % r == w % r == 0, BAD_FACTOR)
    return _regrouped(input, (c, h // r, r, w // r, r), (0, 2, 4, 1, 3), (c * r**2, h // r, w // r))


@reference("nn.functional.channel_shuffle")
def channel_shuffle(input: Tensor, groups: int) -> Tensor:
    require(input.ndim >= 3, WRONG_RANK)
    batch, channels, *rest = input.shape
    require(groups > 0 and channels % groups == 0, BAD_FACTOR)
    grouped = reshape(input, (batch, groups, channels // groups, *rest))
    return reshape(swapped(grouped, 1, 2), input.shape)


@reference("meshgrid")
def meshgrid(
    *tensors: Tensor | Sequence[Tensor], indexing: Literal["ij", "xy"] | None = None
) -> list[Tensor]:
    vectors = [x for item in tensors for x in ([item] if isinstance(item, Tensor) else item)]
    require(vectors, NO_TENSORS)
    require(indexing in (None, "ij", "xy"), UNKNOWN_INDEXING)
    require(all(x.ndim <= 1 for x in vectors), WRONG_RANK)
    require(len({x.dtype for x in vectors}) == 1, UNEQUAL_DTYPES)
    shape = tuple(x.size for x in vectors)
    grids = [
        broadcast_to(reshape(x, (x.size, *[1] * (len(shape) - 1 - axis))), shape)
        for axis, x in enumerate(vectors)
    ]
    return [swapped(x, 0, 1) for x in grids] if indexing == "xy" and len(grids) > 1 else grids


@reference("cartesian_prod")
def cartesian_prod(*tensors: Tensor) -> Tensor:
    require(all(x.ndim == 1 for x in tensors), WRONG_RANK)
    columns = [ravel(grid) for grid in meshgrid(tensors)]
    return columns[0] if len(columns) == 1 else stack(columns, 1)


@reference("combinations")
def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    require(input.ndim == 1, WRONG_RANK)
    require(r >= 0, NEGATIVE_COUNT)
    choose = itertools.combinations_with_replacement if with_replacement else itertools.combinations
    places = np.fromiter(itertools.chain.from_iterable(choose(range(input.size), r)), np.int64)
    return take(input, places.reshape(-1, r) if r else places)
