"""Reading the elements that indices or masks name."""

from __future__ import annotations

import numpy as np

from ...protocol.dtypes import bool_
from ..primitives.indexing import gather, indices_in, take
from ..primitives.movement import broadcast_to, reshape, resized
from ..rules import WRONG_RANK, WRONG_SHAPE, Unspecified, axis_of, broadcast_shapes, require
from ..tensor import Tensor
from .comparisons import NOT_A_MASK
from .index_rules import NOT_A_VECTOR, Item, checked, places_along, places_at, places_of_elements
from .positions import places_of_nonzeros
from .registry import reference
from .splits import existing_axis


@reference("gather")
def gather_op(input: Tensor, dim: int, index: Tensor) -> Tensor:
    return reshape(take(input, places_of_elements(input, dim, index)), index.shape)


@reference("index_select")
def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    axis = axis_of(dim, input.ndim)
    require(index.ndim <= 1, NOT_A_VECTOR)
    if not input.ndim:
        require(index.size == 1, WRONG_SHAPE._replace(keywords=rf"{WRONG_SHAPE.keywords}|scalar"))
        return take(input, checked(index, 1).reshape(()))
    return gather(input, axis, np.array(checked(index, input.shape[axis]).ravel()))


@reference("take")
def take_op(input: Tensor, index: Tensor) -> Tensor:
    return take(input, checked(index, input.size, from_end=True, takes_int32=False))


@reference("take_along_dim")
def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    """As `gather`, but the other axes broadcast. Without a `dim`, both tensors are flattened."""
    if dim is None:
        flat = take_op(input, reshape(indices, (indices.size,)))
        if (indices_in(indices) < 0).any():
            raise Unspecified("PyTorch counts from the end only if it has a dim")
        return flat
    require(input.ndim == indices.ndim, WRONG_RANK)
    axis = existing_axis(dim, input.ndim)
    shape = broadcast_shapes(resized(input.shape, axis, 1), indices.shape)
    x = broadcast_to(input, resized(shape, axis, input.shape[axis]))
    chosen = checked(indices, input.shape[axis], from_end=True, takes_int32=False)
    return take(x, places_along(x.shape, axis, np.broadcast_to(chosen, shape)))


def masked_places(x: Tensor, mask: Tensor) -> tuple[Tensor, np.ndarray]:
    """x, broadcast with the mask, and the places where that holds."""
    require(mask.dtype is bool_, NOT_A_MASK)
    shape = broadcast_shapes(x.shape, mask.shape)
    return broadcast_to(x, shape), places_of_nonzeros(broadcast_to(mask, shape))


@reference("masked_select")
def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    return take(*masked_places(input, mask))


@reference("__getitem__")
def getitem(input: Tensor, key: Item | tuple[Item, ...]) -> Tensor:
    if isinstance(key, list) and not all(isinstance(item, int) for item in key):
        raise Unspecified("a list that stands for a tuple is deprecated")
    return take(input, places_at(input.shape, key if isinstance(key, tuple) else (key,)))
