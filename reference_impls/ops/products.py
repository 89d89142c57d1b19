"""Products of vectors and matrices."""

from __future__ import annotations

import math

from ...protocol.dtypes import bool_
from ..primitives.contraction import matrix_product
from ..primitives.movement import reshape
from ..rules import SIZES, UNEQUAL_DTYPES, WRONG_RANK, Cause, Unspecified, require
from ..tensor import Tensor
from .registry import reference

UNEQUAL_LENGTHS = Cause("the axes to contract have different lengths", rf"{SIZES}|element")


@reference("matmul")
def matmul(input: Tensor, other: Tensor) -> Tensor:
    """A vector is a row on the left and a column on the right."""
    require(input.ndim and other.ndim, WRONG_RANK)
    length = input.shape[-1]
    require(length == other.shape[-min(other.ndim, 2)], UNEQUAL_LENGTHS)
    require(input.dtype is other.dtype, UNEQUAL_DTYPES)
    if input.dtype is bool_:
        raise Unspecified("PyTorch has no matrix product of bools")
    if other.ndim <= 2:
        rows = reshape(input, (math.prod(input.shape[:-1]), length))
        y = matrix_product(rows, reshape(other, (length, math.prod(other.shape[1:]))))
        return reshape(y, input.shape[:-1] + other.shape[1:])
    if input.ndim > 1:
        return matrix_product(input, other)
    y = matrix_product(reshape(input, (1, length)), other)
    return reshape(y, (*other.shape[:-2], other.shape[-1]))
