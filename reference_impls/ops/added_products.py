"""A product added to a tensor: beta * input + alpha * product, and linear layers."""

from __future__ import annotations

import math

import numpy as np

from ...protocol.dtypes import DType, bool_, float32
from ..primitives.arithmetic import add, approximate, multiply
from ..primitives.contraction import adjoint, matrix_product, roundoff_of_sum, transposed
from ..primitives.matrices import mask_of
from ..primitives.movement import broadcast_to, drop_axes, insert_axis, permute, reshape
from ..primitives.selection import unknown_where
from ..promotion import AnyScalar, fits, operands_in, result_type, scalar_tensor
from ..readings import HUGE, allow_refusal, alternative, current
from ..rules import (
    TYPES,
    WRONG_RANK,
    WRONG_SHAPE,
    Cause,
    Unspecified,
    broadcast_shapes,
    require,
)
from ..tensor import Tensor, bounds_of, full
from .einsum import contraction
from .products import check_factors, check_shapes, matmul
from .registry import reference

COMPLEX_COEFFICIENT = Cause("a coefficient is complex, and the tensors are real", rf"{TYPES}|conv")
UNSUITED_COEFFICIENT = Cause("a coefficient's type does not suit the dtype", rf"{TYPES}|alpha|beta")


def _scaled(x: Tensor, coefficient: AnyScalar) -> Tensor:
    return x if coefficient == 1 else multiply(x, _coefficient(coefficient, x.dtype))


def _coefficient(value: AnyScalar, dtype: DType) -> Tensor:
    require(dtype.is_complex or not value.imag, COMPLEX_COEFFICIENT)
    value = value if dtype.is_complex else value.real
    if not dtype.inexact and isinstance(value, float):
        raise Unspecified("the docs say that coefficients of integers should be integers")
    if dtype.inexact and not (
        fits(value, float32 if dtype.is_half else dtype) and value - value == 0
    ):
        raise Unspecified("the result depends on which factor is scaled first")
    if not fits(value, dtype):
        allow_refusal()
    return approximate(value, dtype) if dtype.inexact else scalar_tensor(value, dtype)


def _added(start: Tensor, product: Tensor, terms: int) -> Tensor:
    """A kernel may add the product's terms to `start` one by one, and round it each time."""
    require(broadcast_shapes(start.shape, product.shape) == product.shape, WRONG_SHAPE)
    if start.dtype.inexact and terms > 1:
        sizes = np.where(np.isfinite(start.values), np.abs(start.values), 0.0)
        bounds = bounds_of(start) + sizes * roundoff_of_sum(start.dtype, terms)
        widened = Tensor(start.dtype, start.shape, start.values, bounds)
        start = widened.derived((start,), (lambda g, *_: g,))
    return add(start, product)


def _scaled_product(a: Tensor, b: Tensor, alpha: AnyScalar) -> Tensor:
    """Scaling first and scaling last leave the dtype's range at different inputs."""
    if alpha == 1:
        return matrix_product(a, b)
    if alternative():
        # With alpha = 0, BLAS does not read the factors.
        a, b = (_scaled(a, alpha), b) if alpha else (_zeros(a), _zeros(b))
        # It may scale either factor.
        overflows = np.abs(b.values * float(abs(alpha))) > current.get().roundings[b.dtype][HUGE]
        overflows &= np.isfinite(b.values)
        return matrix_product(a, unknown_where(mask_of(overflows.reshape(b.shape)), b))
    rules = (
        lambda g, *_: _scaled(matrix_product(g, adjoint(b)), alpha.conjugate()),
        lambda g, *_: _scaled(matrix_product(adjoint(a), g), alpha.conjugate()),
    )
    return _scaled(matrix_product(a.detached(), b.detached()), alpha).derived((a, b), rules)


def _zeros(x: Tensor) -> Tensor:
    return full(x.shape, 0, x.dtype)


def _combined(input: Tensor, a: Tensor, b: Tensor, beta: AnyScalar, alpha: AnyScalar) -> Tensor:
    """With beta = 0 the input is not read."""
    product = _scaled_product(a, b if b.ndim > 1 else insert_axis(b, 1), alpha)
    product = product if b.ndim > 1 else drop_axes(product, [1])
    if beta != 1 and input.serial:  # Its gradient may be scaled before it is summed.
        input = broadcast_to(input, broadcast_shapes(input.shape, product.shape))
    return _added(_scaled(input, beta) if beta else _zeros(input), product, a.shape[-1])


@reference("addmm")
def addmm(
    input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: AnyScalar = 1, alpha: AnyScalar = 1
) -> Tensor:
    check_factors(input, mat1, mat2)
    check_shapes(mat1, mat2, 2, 2)
    return _combined(input, mat1, mat2, beta, alpha)


@reference("addmv")
def addmv(
    input: Tensor, mat: Tensor, vec: Tensor, *, beta: AnyScalar = 1, alpha: AnyScalar = 1
) -> Tensor:
    check_factors(input, mat, vec)
    check_shapes(mat, vec, 2, 1)
    return _combined(input, mat, vec, beta, alpha)


@reference("baddbmm")
def baddbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: AnyScalar = 1, alpha: AnyScalar = 1
) -> Tensor:
    check_factors(input, batch1, batch2)
    check_shapes(batch1, batch2, 3, 3)
    return _combined(input, batch1, batch2, beta, alpha)


@reference("addbmm")
def addbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: AnyScalar = 1, alpha: AnyScalar = 1
) -> Tensor:
    check_shapes(batch1, batch2, 3, 3)
    (count, rows, length), columns = batch1.shape, batch2.shape[2]
    side_by_side = reshape(permute(batch1, (1, 0, 2)), (rows, count * length))
    stacked = reshape(batch2, (count * length, columns))
    return addmm(input, side_by_side, stacked, beta=beta, alpha=alpha)


@reference("addr")
def addr(
    input: Tensor, vec1: Tensor, vec2: Tensor, *, beta: AnyScalar = 1, alpha: AnyScalar = 1
) -> Tensor:
    """Unlike the others it promotes, and a 0-d input counts as a matrix."""
    require(vec1.ndim == vec2.ndim == 1, WRONG_RANK)
    dtype = result_type(reshape(input, (input.size,)), vec1, vec2)
    for kind in (type(beta), type(alpha)):
        is_suited = dtype is bool_ if kind is bool else kind is int or dtype.inexact
        require(is_suited, UNSUITED_COEFFICIENT)
    (start,), (column,), (row,) = (operands_in(dtype, x) for x in (input, vec1, vec2))
    return _combined(start, insert_axis(column, 1), insert_axis(row, 0), beta, alpha)


@reference("nn.functional.linear")
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    require(weight.ndim <= 2, WRONG_RANK)
    check_factors(input, weight, bias)
    product = matmul(input, transposed(weight) if weight.ndim == 2 else weight)
    return product if bias is None else _added(bias, product, input.shape[-1])


@reference("nn.functional.bilinear")
def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    has_ranks = input1.ndim and input1.ndim == input2.ndim and weight.ndim == 3
    require(has_ranks, WRONG_RANK.raised_as("RuntimeError", "IndexError"))
    batch, (outputs, *lengths) = input1.shape[:-1], weight.shape
    require([input1.shape, input2.shape] == [(*batch, n) for n in lengths], WRONG_SHAPE)
    require(bias is None or bias.shape == (outputs,), WRONG_SHAPE)
    check_factors(input1, input2, weight, bias)
    left, right = (reshape(x, (math.prod(batch), x.shape[-1])) for x in (input1, input2))
    product = reshape(
        contraction([left, weight, right], ["bi", "oij", "bj"], "bo"), (*batch, outputs)
    )
    return product if bias is None else _added(bias, product, max(lengths))
