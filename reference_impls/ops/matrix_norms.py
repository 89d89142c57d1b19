"""Norms of matrices, and what else their singular values give."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from ...protocol.dtypes import DType, int64
from ..primitives import spectra
from ..primitives.arithmetic import approximate, divide, multiply, power
from ..primitives.casts import cast
from ..primitives.matrices import hermitian as from_triangle
from ..primitives.matrices import integers_between, mask_of, mirrored, stack_of
from ..primitives.matrix_functions import exponential, pseudoinverse
from ..primitives.movement import drop_axes, insert_axis, narrow, permute, reshape
from ..primitives.reductions import sum_over
from ..primitives.selection import less, maximum, unknown_where, where
from ..primitives.solves import inverse
from ..readings import allow_refusal, alternative, without_derivatives
from ..rules import (
    REPEATED_AXIS,
    SIZES,
    WRONG_RANK,
    WRONG_SHAPE,
    Cause,
    axis_of,
    broadcast_shapes,
    require,
)
from ..tensor import Tensor, bounds_of, full
from .decompositions import svdvals
from .registry import REFERENCES, reference
from .solves import check_matrices
from .vector_norms import vector_norm

BAD_ORDER = Cause("no matrix norm has that order", r"ord|norm")
NOT_TWO_DIMS = Cause("dim does not name two axes", SIZES)
NOTHING_LEAST = Cause(
    "an empty matrix has no least", rf"{SIZES}|empty", ("IndexError", "RuntimeError")
)

Order = float | Literal["fro", "nuc"]
Tolerance = float | Tensor | None
_SPECTRAL = (2, -2, "nuc")
_ORDERS = ("fro", 1, -1, math.inf, -math.inf, *_SPECTRAL)


def _extreme(sizes: Tensor, order: float) -> Tensor:
    """Along the last axis. The largest of no sizes is 0."""
    require(sizes.shape[-1] or order > 0, NOTHING_LEAST)
    name = "sum" if not sizes.shape[-1] else "amax" if order > 0 else "amin"
    extreme = REFERENCES[name](sizes, -1)
    return unknown_where(mask_of(np.isinf(bounds_of(sizes)).reshape(sizes.shape).any(-1)), extreme)


@reference("linalg.matrix_norm")
def matrix_norm(
    input: Tensor,
    ord: Order = "fro",
    dim: Sequence[int] = (-2, -1),
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    require(input.ndim >= 2, WRONG_RANK)
    require(len(dim) == 2, NOT_TWO_DIMS)
    require(ord in _ORDERS, BAD_ORDER)
    axes = [axis_of(axis, input.ndim) for axis in dim]
    require(axes[0] != axes[1], REPEATED_AXIS)
    x = permute(input, [axis for axis in range(input.ndim) if axis not in axes] + axes)
    if ord in _SPECTRAL:
        vector_norm(full((), 0, x.dtype), dtype=dtype)  # The same dtypes are refused.
        check_matrices(x, square=False)
        sizes = svdvals(cast(x, dtype or x.dtype))
        y = (
            drop_axes(sum_over(sizes, [x.ndim - 2]), [x.ndim - 2])
            if isinstance(ord, str)
            else _extreme(sizes, ord)
        )
    elif isinstance(ord, str):
        y = vector_norm(x, 2, (-2, -1), dtype=dtype)
    else:
        y = _extreme(vector_norm(x, 1, -1 if math.isinf(ord) else -2, dtype=dtype), ord)
    kept = tuple(1 if axis in axes else length for axis, length in enumerate(input.shape))
    return reshape(y, kept) if keepdim else y


@reference("linalg.norm")
def norm(
    input: Tensor,
    ord: Order | None = None,
    dim: int | Sequence[int] | None = None,
    keepdim: bool = False,
    *,
    dtype: DType | None = None,
) -> Tensor:
    dims = [dim] if isinstance(dim, int) else dim
    if dims is None and ord is not None:
        require(input.ndim in (1, 2), WRONG_RANK)
        dims = range(input.ndim)
    require(dims is None or len(dims) in (1, 2), NOT_TWO_DIMS)
    if isinstance(ord, str) or (ord is not None and len(dims or ()) == 2):
        return matrix_norm(input, ord, dims or (), keepdim, dtype=dtype)
    return vector_norm(input, 2 if ord is None else ord, dims and list(dims), keepdim, dtype=dtype)


@reference("linalg.cond")
def cond(input: Tensor, p: Order | None = None) -> Tensor:
    require(p is None or p in _ORDERS, BAD_ORDER)
    check_matrices(input, square=p not in (None, 2, -2))
    if not input.size:
        without_derivatives()
        return full(input.shape[:-2], 0, input.dtype.real)
    if p in (None, 2, -2):
        values, last = svdvals(input), input.ndim - 2
        ends = [narrow(values, last, k, k + 1) for k in (0, values.shape[last] - 1)]
        return drop_axes(divide(*(ends[::-1] if p == -2 else ends)), [last])
    inverted = inverse(input)
    if np.isinf(inverted.bounds).any():
        allow_refusal()  # The docs say that it raises if a matrix is not invertible.
    if p == "nuc" and alternative():  # Its gradient leaves the range at other inputs.
        values, last = svdvals(input), [input.ndim - 2]
        sums = (sum_over(x, last) for x in (values, power(values, -1.0)))
        return drop_axes(multiply(*sums), last)
    return multiply(matrix_norm(input, p), matrix_norm(inverted, p))


def _significant(a: Tensor, values: Tensor, atol: Tolerance, rtol: Tolerance) -> Tensor:
    """A mask of the singular values above the larger of atol and rtol times the first."""

    def per_matrix(tolerance: float | Tensor) -> Tensor:
        if not isinstance(tolerance, Tensor):
            return approximate(tolerance, values.dtype)
        require(broadcast_shapes(tolerance.shape, a.shape[:-2]) == a.shape[:-2], WRONG_SHAPE)
        return cast(
            insert_axis(tolerance.detached(), tolerance.ndim), values.dtype, may_stay_wide=True
        )

    absolute = per_matrix(atol or 0.0)
    default = approximate(2 * a.dtype.roundoff * max(a.shape[-2:]), values.dtype)
    relative = (
        where(mask_of(stack_of(absolute) > 0), 0.0, default) if rtol is None else per_matrix(rtol)
    )
    first = narrow(values, values.ndim - 1, 0, min(1, values.shape[-1]))
    return less(maximum(absolute, multiply(relative, first)), values)


def _decomposed(a: Tensor, hermitian: bool) -> list[Tensor]:
    check_matrices(a, square=hermitian)
    return spectra.svd(from_triangle(a.detached(), False) if hermitian else a.detached())


@reference("linalg.matrix_rank")
def matrix_rank(
    input: Tensor, *, atol: Tolerance = None, rtol: Tolerance = None, hermitian: bool = False
) -> Tensor:
    kept = _significant(input, _decomposed(input, hermitian)[1], atol, rtol)
    is_kept, is_sure = stack_of(kept) > 0, bounds_of(kept).reshape(kept.shape) == 0
    return integers_between(int64, (is_kept & is_sure).sum(-1), (is_kept | ~is_sure).sum(-1))


@reference("linalg.pinv")
def pinv(
    input: Tensor, *, atol: Tolerance = None, rtol: Tolerance = None, hermitian: bool = False
) -> Tensor:
    factors = _decomposed(input, hermitian)
    if hermitian and (stack_of(input) != mirrored(stack_of(input))).any():
        without_derivatives()
    return pseudoinverse(input, factors, _significant(input, factors[1], atol, rtol))


@reference("pinverse")
def pinverse(input: Tensor, rcond: float = 1e-15) -> Tensor:
    return pinv(input, rtol=rcond)


@reference("matrix_exp")
def matrix_exp(input: Tensor) -> Tensor:
    check_matrices(input)
    return exponential(input)
