"""Ops whose results are positions, or mark them."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...protocol.arrays import Shape
from ...protocol.dtypes import Category, int64
from ..kernels.devices import require_room
from ..primitives.indexing import index_tensor, indices_in
from ..primitives.selection import as_bool, nonzero
from ..rules import INDEX_OUT_OF_RANGE, NOT_INTEGRAL, SIZES, Cause, Unspecified, require
from ..tensor import Tensor
from .registry import reference

NO_CLASSES = Cause("the number of classes cannot be told from an empty tensor", r"class|empty")
NOT_A_CLASS = Cause("a class is out of range", r"class|index|range", in_values=True)
NEGATIVE_LENGTH = Cause("the shape has a negative length", rf"{SIZES}|negative", ("ValueError",))


def places_of_nonzeros(x: Tensor) -> np.ndarray:
    """Row-major."""
    flags = as_bool(nonzero(x))
    return np.arange(x.size)[indices_in(flags).ravel() != 0]


def coordinates(places: np.ndarray, shape: Shape) -> list[np.ndarray]:
    """Of row-major places, along each axis."""
    steps = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    return [np.asarray(places // step % n) for step, n in zip(steps, shape, strict=True)]


def coordinates_of_nonzeros(x: Tensor) -> list[Tensor]:
    """A 0-d tensor counts as a vector."""
    return [index_tensor(row) for row in coordinates(places_of_nonzeros(x), x.shape or (1,))]


@reference("argwhere")
def argwhere(input: Tensor) -> Tensor:
    places = places_of_nonzeros(input)
    rows = np.array(coordinates(places, input.shape), np.int64)
    return index_tensor(rows.reshape(input.ndim, len(places)).T)


@reference("nonzero")
def nonzero_op(input: Tensor, *, as_tuple: bool = False) -> Tensor | list[Tensor]:
    return coordinates_of_nonzeros(input) if as_tuple else argwhere(input)


@reference("nn.functional.one_hot")
def one_hot(input: Tensor, num_classes: int = -1) -> Tensor:
    require(not input.dtype.inexact, NOT_INTEGRAL)
    if input.dtype is not int64:
        raise Unspecified("PyTorch has no kernel for narrower classes")
    require(input.size or num_classes > 0, NO_CLASSES)
    classes = indices_in(input)
    count = int(classes.max()) + 1 if num_classes == -1 else num_classes
    require(((classes >= 0) & (classes < count)).all(), NOT_A_CLASS)
    require_room(classes.size * count)
    return index_tensor(classes[..., None] == np.arange(count))


@reference("unravel_index")
def unravel_index(indices: Tensor, shape: int | Sequence[int]) -> list[Tensor]:
    lengths = (shape,) if isinstance(shape, int) else tuple(shape)
    require(indices.dtype.category is Category.INTEGER, NOT_INTEGRAL.raised_as("TypeError"))
    require(min(lengths, default=0) >= 0, NEGATIVE_LENGTH)
    places = indices_in(indices)
    require(((places >= 0) & (places < math.prod(lengths))).all(), INDEX_OUT_OF_RANGE)
    return [index_tensor(row) for row in coordinates(places, lengths)]
