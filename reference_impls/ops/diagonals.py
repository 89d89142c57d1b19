"""Diagonals and triangles of matrices."""

from __future__ import annotations

import numpy as np

from ...protocol.arrays import Shape, dense_strides
from ..primitives.indexing import index_tensor, places_of, take
from ..primitives.selection import where
from ..rules import WRONG_RANK, require
from ..tensor import Tensor, full
from .registry import reference
from .reshapes import distinct_axes, ravel
from .splits import with_part


def _diagonal_places(shape: Shape, offset: int, dim1: int, dim2: int) -> np.ndarray:
    """The other axes come first."""
    rank, strides = len(shape), dense_strides(shape)
    down, across = distinct_axes((dim1, dim2), rank)
    row, column = min(max(-offset, 0), shape[down]), min(max(offset, 0), shape[across])
    others = [axis for axis in range(rank) if axis not in (down, across)]
    return places_of(
        (*(shape[axis] for axis in others), min(shape[down] - row, shape[across] - column)),
        (*(strides[axis] for axis in others), strides[down] + strides[across]),
        row * strides[down] + column * strides[across],
    )


@reference("diagonal")
@reference("diagonal_copy")
def diagonal_of(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    return take(input, _diagonal_places(input.shape, offset, dim1, dim2))


@reference("linalg.diagonal")
def matrix_diagonal(A: Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    return diagonal_of(A, offset, dim1, dim2)


@reference("diagonal_scatter")
def diagonal_scatter(
    input: Tensor, src: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1
) -> Tensor:
    return with_part(input, _diagonal_places(input.shape, offset, dim1, dim2), src)


@reference("diag_embed")
def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    axes, shape = distinct_axes((dim1, dim2), input.ndim + 1), list(input.shape[:-1])
    for axis in sorted(axes):
        shape.insert(axis, input.shape[-1] + abs(offset))
    return diagonal_scatter(full(tuple(shape), 0, input.dtype), input, offset, *axes)


@reference("diag")
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    require(input.ndim in (1, 2), WRONG_RANK)
    return diag_embed(input, diagonal) if input.ndim == 1 else diagonal_of(input, diagonal)


@reference("diagflat")
def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    return diag_embed(ravel(input), offset)


def _offsets(x: Tensor) -> np.ndarray:
    """Of the diagonal that each element of a matrix is on."""
    require(x.ndim >= 2, WRONG_RANK)
    return places_of(x.shape[-2:], (-1, 1))


@reference("tril")
def tril(input: Tensor, diagonal: int = 0) -> Tensor:
    return where(index_tensor(_offsets(input) <= diagonal), input, 0)


@reference("triu")
def triu(input: Tensor, diagonal: int = 0) -> Tensor:
    return where(index_tensor(_offsets(input) >= diagonal), input, 0)
