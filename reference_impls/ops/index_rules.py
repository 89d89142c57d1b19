"""From each sort of index to the row-major places that it names."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from types import EllipsisType

import numpy as np

from ...protocol.arrays import Shape, dense_strides
from ...protocol.dtypes import Category, bool_, int32, int64, uint8
from ..kernels.devices import require_room
from ..primitives.indexing import index_tensor, indices_in, places_of
from ..primitives.movement import resized
from ..rules import (
    INDEX_OUT_OF_RANGE,
    SIZES,
    TYPES,
    WRONG_RANK,
    WRONG_SHAPE,
    Cause,
    Refusal,
    Unspecified,
    axis_of,
    broadcast_shapes,
    require,
)
from ..tensor import Tensor
from .positions import places_of_nonzeros
from .splits import BAD_STEP

Item = int | slice | EllipsisType | Tensor | Sequence[int] | None
"""One part of a subscript."""

_EITHER_CLASS = ("RuntimeError", "IndexError")
NOT_AN_INDEX = Cause("the index is not of integers", rf"{TYPES}|long", _EITHER_CLASS)
NOT_A_VECTOR = Cause("the index has several dims", WRONG_RANK.keywords, _EITHER_CLASS)
WRONG_COUNT = Cause(
    "the source has not one entry for each index", rf"{SIZES}|number", _EITHER_CLASS
)
TOO_MANY = Cause("there are more indices than dims", r"many|dim", ("IndexError",))
MISFIT_MASK = Cause("the mask has not the shape of the dims it indexes", SIZES, ("IndexError",))
MISFIT_INDICES = Cause("the indices do not broadcast", SIZES, ("IndexError",))


def checked(
    index: Tensor, length: int, *, from_end: bool = False, takes_int32: bool = True
) -> np.ndarray:
    """Indices into an axis of that length, counted from 0."""
    require(index.dtype.category is Category.INTEGER or not index.size, NOT_AN_INDEX)
    if index.dtype is not int64 and not (takes_int32 and index.dtype is int32):
        raise Unspecified(f"PyTorch has no kernel for {index.dtype} indices here")
    indices = indices_in(index)
    require(((indices >= -length * from_end) & (indices < length)).all(), INDEX_OUT_OF_RANGE)
    return np.asarray(indices + length * (indices < 0))


def places_along(shape: Shape, axis: int, indices: np.ndarray) -> np.ndarray:
    """Each index stands for its own coordinate on that axis, and keeps the others."""
    strides = dense_strides(shape)
    return places_of(indices.shape, resized(strides, axis, 0)) + indices * strides[axis]


def places_of_elements(x: Tensor, dim: int, index: Tensor) -> np.ndarray:
    """As `gather` and `scatter` take an index. A 0-d tensor counts as a vector."""
    axis, shape, extent = axis_of(dim, x.ndim), x.shape or (1,), index.shape or (1,)
    has_rank = len(shape) == len(extent)
    is_inside = has_rank and all(n <= shape[a] for a, n in enumerate(extent) if a != axis)
    if not (is_inside or index.size):
        raise Unspecified("PyTorch does not check the shape of an empty index")
    require(has_rank, WRONG_RANK)
    require(is_inside, WRONG_SHAPE)
    return places_along(shape, axis, checked(index, shape[axis]).reshape(extent))


def places_of_slices(x: Tensor, dim: int, index: Tensor, **options: bool) -> np.ndarray:
    """As `index_select` takes an index. The options are those of `checked`."""
    axis, shape = axis_of(dim, x.ndim), x.shape or (1,)
    require(index.ndim <= 1, NOT_A_VECTOR)
    indices = checked(index, shape[axis], **options).reshape(-1, *[1] * (len(shape) - axis - 1))
    return places_along(shape, axis, np.broadcast_to(indices, resized(shape, axis, index.size)))


def _as_tensor(item: Item) -> Item:
    if isinstance(item, int | Sequence):
        return index_tensor(np.array(item), bool_ if isinstance(item, bool) else int64)
    if isinstance(item, Tensor) and item.dtype is uint8:
        raise Unspecified("a uint8 mask is deprecated")
    return item


def _axes_used(item: Item) -> int:
    if isinstance(item, Tensor) and item.dtype is bool_:
        return item.ndim
    return int(item is not None and item is not ...)


def _spelled_out(key: Sequence[Item], rank: int) -> list[Item]:
    """With whole slices for the axes that the key leaves out, and tensors for its numbers."""
    items = list(map(_as_tensor, key))
    missing = rank - sum(map(_axes_used, items))
    require(missing >= 0, TOO_MANY)
    gap, *others = [k for k, item in enumerate(items) if item is ...] or [len(items)]
    if others:
        raise Unspecified("nothing says what a second ellipsis stands for")
    return [*items[:gap], *[slice(None)] * missing, *items[gap + 1 :]]


def places_at(shape: Shape, key: Sequence[Item]) -> np.ndarray:
    """As a subscript names them.

    Integers drop their axes first. Index tensors and masks then broadcast, and their axes go where
    they stood, or to the front if a slice or None stands between two of them.
    """
    strides, axis, offset = (*dense_strides(shape), 1), 0, 0
    lengths: list[int] = []
    steps: list[int] = []
    picks: list[tuple[int, np.ndarray]] = []
    for item in _spelled_out(key, len(shape)):
        if isinstance(item, slice):
            require(item.step is None or item.step > 0, BAD_STEP.raised_as("ValueError"))
            span = range(shape[axis])[item]
            lengths.append(len(span))
            steps.append(strides[axis] * min(span.step, shape[axis]))
            offset += strides[axis] * span.start
        elif not isinstance(item, Tensor):
            lengths.append(1)
            steps.append(0)
        elif item.dtype is bool_:
            require(item.shape == shape[axis : axis + item.ndim], MISFIT_MASK)
            picks.append((len(lengths), places_of_nonzeros(item) * strides[axis + item.ndim - 1]))
        elif item.ndim:
            picks.append((len(lengths), checked(item, shape[axis], from_end=True) * strides[axis]))
        else:
            offset += int(checked(item, shape[axis], from_end=True)) * strides[axis]
        axis += _axes_used(item)
    return _with_picks(places_of(tuple(lengths), steps, offset), picks)


def _with_picks(view: np.ndarray, picks: Sequence[tuple[int, np.ndarray]]) -> np.ndarray:
    """Each pick is the axis of the view before which it stands, and the offsets that it adds."""
    if not picks:
        return view
    try:
        shape = reduce(broadcast_shapes, [offsets.shape for _, offsets in picks])
    except Refusal:
        raise Refusal(MISFIT_INDICES) from None
    axis = picks[0][0] if picks[0][0] == picks[-1][0] else 0
    require_room(view.size * math.prod(shape))
    before, after = view.shape[:axis], view.shape[axis:]
    total = np.reshape(sum(offsets for _, offsets in picks), shape + (1,) * len(after))
    return view.reshape(before + (1,) * len(shape) + after) + total
