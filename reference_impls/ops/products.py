"""Products of vectors and matrices."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from ...protocol.dtypes import bool_, int64
from ..primitives.arithmetic import conjugate, divide, multiply, subtract
from ..primitives.casts import cast
from ..primitives.contraction import matrix_product, transposed
from ..primitives.indexing import gather, index_tensor
from ..primitives.matrices import mask_of, stack_of
from ..primitives.movement import concatenate, drop_axes, insert_axis, narrow, reshape
from ..primitives.reductions import sum_over
from ..primitives.selection import unknown_where, where
from ..promotion import operands_in, result_type
from ..readings import allow_refusal, alternative
from ..rules import (
    AXIS_OUT_OF_RANGE,
    NOT_INEXACT,
    SIZES,
    UNEQUAL_DTYPES,
    WRONG_RANK,
    Cause,
    Unspecified,
    axes_of,
    axis_of,
    require,
)
from ..tensor import Tensor, full
from .registry import reference

UNEQUAL_LENGTHS = Cause("the axes to contract have different lengths", rf"{SIZES}|element")
UNEQUAL_BATCHES = Cause("the numbers of matrices differ", rf"{SIZES}|batch")
NOT_THREE = Cause("a cross product needs an axis of length 3", SIZES)
TOO_FEW_FACTORS = Cause("there are fewer than two tensors", r"tensor|at least|two")
NEGATIVE_COLUMNS = Cause("N is negative", r"\bN\b|negative|column")

_NEXT, _PREVIOUS = np.array([1, 2, 0]), np.array([2, 0, 1])


def check_factors(first: Tensor, *others: Tensor | None) -> None:
    """Sums of products do not promote."""
    require(all(x is None or x.dtype is first.dtype for x in others), UNEQUAL_DTYPES)
    if first.dtype is bool_:
        raise Unspecified("PyTorch has no sum of products of bools")


def regroupable(factors: Sequence[Tensor]) -> list[Tensor]:
    """For a product that may be grouped in any way.

    (a + b) * inf is not a * inf + b * inf, and a NaN may or may not meet an empty sum's 0.
    """
    is_lost = np.isinf if all(x.size for x in factors) else lambda values: ~np.isfinite(values)
    return [unknown_where(mask_of(is_lost(stack_of(x))), x) for x in factors]


@reference("matmul")
def matmul(input: Tensor, other: Tensor) -> Tensor:
    """A vector is a row on the left and a column on the right."""
    require(input.ndim and other.ndim, WRONG_RANK)
    length = input.shape[-1]
    require(length == other.shape[-min(other.ndim, 2)], UNEQUAL_LENGTHS)
    check_factors(input, other)
    if other.ndim <= 2:
        rows = reshape(input, (math.prod(input.shape[:-1]), length))
        y = matrix_product(rows, reshape(other, (length, math.prod(other.shape[1:]))))
        return reshape(y, input.shape[:-1] + other.shape[1:])
    if input.ndim > 1:
        return matrix_product(input, other)
    y = matrix_product(reshape(input, (1, length)), other)
    return reshape(y, (*other.shape[:-2], other.shape[-1]))


@reference("__rmatmul__")
def reflected_matmul(input: Tensor, other: Tensor) -> Tensor:
    return matmul(other, input)


def check_shapes(a: Tensor, b: Tensor, *ranks: int) -> None:
    """Of factors that do not broadcast."""
    require((a.ndim, b.ndim) == ranks, WRONG_RANK)
    require(a.shape[:-2] == b.shape[:-2], UNEQUAL_BATCHES)
    require(a.shape[-1] == b.shape[-min(b.ndim, 2)], UNEQUAL_LENGTHS)


def _of_ranks(a: Tensor, b: Tensor, *ranks: int) -> Tensor:
    check_shapes(a, b, *ranks)
    return matmul(a, b)


@reference("mm")
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    return _of_ranks(input, mat2, 2, 2)


@reference("bmm")
def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    return _of_ranks(input, mat2, 3, 3)


@reference("mv")
def mv(input: Tensor, vec: Tensor) -> Tensor:
    return _of_ranks(input, vec, 2, 1)


@reference("dot")
def dot(input: Tensor, tensor: Tensor) -> Tensor:
    return _of_ranks(input, tensor, 1, 1)


@reference("vdot")
def vdot(input: Tensor, other: Tensor) -> Tensor:
    return dot(conjugate(input), other)


def _promoted_product(a: Tensor, b: Tensor) -> Tensor:
    return multiply(*operands_in(result_type(a, b), a, b))


@reference("inner")
def inner(input: Tensor, other: Tensor) -> Tensor:
    if not (input.ndim and other.ndim):
        return _promoted_product(input, other)
    rows = reshape(other, (math.prod(other.shape[:-1]), other.shape[-1]))
    return reshape(matmul(input, transposed(rows)), input.shape[:-1] + other.shape[:-1])


@reference("outer")
def outer(input: Tensor, vec2: Tensor) -> Tensor:
    require(input.ndim == vec2.ndim == 1, WRONG_RANK)
    return _promoted_product(insert_axis(input, 1), vec2)


@reference("kron")
def kron(input: Tensor, other: Tensor) -> Tensor:
    rank = max(input.ndim, other.ndim)
    first, second = ((1,) * (rank - x.ndim) + x.shape for x in (input, other))
    blocks = reshape(input, tuple(n for length in first for n in (length, 1)))
    block = reshape(other, tuple(n for length in second for n in (1, length)))
    shape = tuple(m * n for m, n in zip(first, second, strict=True))
    return reshape(_promoted_product(blocks, block), shape)


@reference("linalg.cross")
def linalg_cross(input: Tensor, other: Tensor, *, dim: int = -1) -> Tensor:
    require(input.ndim == other.ndim, WRONG_RANK)
    require(input.ndim, AXIS_OUT_OF_RANGE)
    axis = axis_of(dim, input.ndim)
    require(input.shape[axis] == other.shape[axis] == 3, NOT_THREE)
    check_factors(input, other)
    return subtract(
        multiply(gather(input, axis, _NEXT), gather(other, axis, _PREVIOUS)),
        multiply(gather(input, axis, _PREVIOUS), gather(other, axis, _NEXT)),
    )


@reference("cross")
def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    require(dim is not None or 3 in input.shape, NOT_THREE)
    return linalg_cross(input, other, dim=input.shape.index(3) if dim is None else dim)


@reference("linalg.vecdot")
def vecdot(x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
    require(x.dtype.inexact, NOT_INEXACT)
    check_factors(x, y)
    terms = multiply(conjugate(x), y)
    axes = axes_of(dim, terms.ndim)
    return drop_axes(sum_over(terms, axes), axes)


@reference("linalg.multi_dot")
def multi_dot(tensors: Sequence[Tensor]) -> Tensor:
    require(len(tensors) > 1, TOO_FEW_FACTORS)
    require(all(x.ndim == 2 for x in tensors[1:-1]), WRONG_RANK)
    require({tensors[0].ndim, tensors[-1].ndim} <= {1, 2}, WRONG_RANK)
    if len(tensors) == 2:
        return matmul(*tensors)
    # The two orders leave the dtype's range at different inputs.
    if alternative():
        return reduce(lambda y, x: matmul(x, y), regroupable(tensors[::-1]))
    return reduce(matmul, regroupable(tensors))


@reference("linalg.vander")
def vander(x: Tensor, *, N: int | None = None) -> Tensor:
    if x.dtype is bool_ or not x.ndim:
        raise Unspecified("the docs have only vectors of numbers")
    count = x.shape[-1] if N is None else N
    require(count >= 0, NEGATIVE_COLUMNS)
    if count < 2:
        allow_refusal()  # PyTorch says that N must be greater than 1, though its docs do not.
    base = insert_axis(x if x.dtype.inexact else cast(x, int64), x.ndim)
    ones, powers, last = full(base.shape, 1, base.dtype), multiply(base.detached(), 1), x.ndim
    while (known := powers.shape[last]) < count - 1:
        lower = narrow(powers, last, 0, min(known, count - 1 - known))
        higher = multiply(lower, narrow(powers, last, known - 1, known))
        powers = concatenate([powers, higher], last)
    y = narrow(concatenate([ones, powers], last), last, 0, count)
    return y.derived((base,), (_slope_of_powers if count > 1 else None,))


def _slope_of_powers(g: Tensor, y: Tensor, x: Tensor) -> Tensor:
    """As that of a running product: k x^k / x, except at 0."""
    last, count = y.ndim - 1, y.shape[-1]
    weights = multiply(narrow(g, last, 1, count), cast(index_tensor(np.arange(1, count)), y.dtype))
    at_zero, terms = (
        sum_over(multiply(weights, conjugate(narrow(y, last, k, count - 1 + k))), [last])
        for k in (0, 1)
    )
    is_zero = mask_of(stack_of(x) == 0)
    return where(is_zero, at_zero, divide(terms, conjugate(where(is_zero, 1.0, x))))
