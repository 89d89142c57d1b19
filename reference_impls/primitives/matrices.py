"""What solves and decompositions share. A `Stack` is an array of matrices, in its own shape.

Their bounds are normwise: an honest result is exact for a matrix that is `noise` away from the
given one, whatever the order of its pivots or rotations.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...protocol.arrays import Shape
from ...protocol.dtypes import DType, bool_
from ..kernels.devices import COMPLEX, library
from ..kernels.errors import UNKNOWN
from ..kernels.matrices import accumulate
from ..readings import FLUSH, HEADROOM, HUGE, INNER, TINY, WORST, current
from ..tensor import ELEMENTS, EXACT, Tensor, bounds_of
from .casts import cast
from .complexes import real_part
from .contraction import adjoint
from .movement import insert_axis
from .rows import with_bounds
from .selection import where

Stack = Any
ROWS, COLUMNS, WHOLE = (-1,), (-2,), (-2, -1)
"""The axes along which rows, columns and whole matrices lie."""


def stack_of(x: Tensor) -> Stack:
    return x.values.reshape(x.shape)


def workspace(batch: Shape, *blocks: Stack) -> Stack:
    """A complex copy of the blocks side by side, for a kernel to overwrite."""
    width = sum(block.shape[-1] for block in blocks)
    work, start = library().empty((*batch, blocks[0].shape[-2], width), COMPLEX), 0
    for block in blocks:
        work[..., start : start + block.shape[-1]] = block
        start += block.shape[-1]
    return work


def identity(rows: int, columns: int | None = None) -> Stack:
    return library().eye(rows, columns)


def mirrored(x: Stack) -> Stack:
    return x.swapaxes(-1, -2).conj()


def product(a: Stack, b: Stack, plus: Stack | float = 0.0, over: float = 1.0) -> Stack:
    """plus + a @ b / over, with no bounds. The result has a's batch."""
    (*batch, m, n), p = a.shape, b.shape[-1]
    y = library().empty((*batch, m, p), COMPLEX)
    y[...] = plus
    factors = (workspace(a.shape[:-2], x).ravel() for x in (a, b))
    accumulate(math.prod(batch), y.ravel(), *factors, m, n, p, over, cost=m * n * p)
    return y


def largest(sizes: Stack, axes: Shape = WHOLE) -> Stack:
    """Of numbers that are not negative. It keeps the axes."""
    return sizes.max(axes, keepdims=True) if sizes.size else sizes.sum(axes, keepdims=True)


def norms(x: Stack, axes: Shape = WHOLE) -> Stack:
    """Euclidean, for bounds. No square leaves float64's range."""
    sizes = np.abs(x)
    scale = largest(sizes, axes) + 5e-324
    sizes /= scale
    return np.sqrt((sizes * sizes).sum(axes, keepdims=True)) * scale


def roundoff(dtype: DType) -> float:
    """Of the few operations that each element takes part in at a step."""
    r = current.get().roundings[dtype]
    return r[INNER] * (2.25 if r[WORST] else 1.5)


def tiny(dtype: DType) -> float:
    """What an underflow may lose."""
    r = current.get().roundings[dtype]
    return max(r[TINY], r[FLUSH])


def errors_of(x: Tensor) -> Stack:
    """Of an operand's elements, with what an underflow near each may lose."""
    errors = np.where(np.isfinite(x.values), (x.values != 0) * tiny(x.dtype), UNKNOWN)
    return (errors if x.bounds is EXACT else errors + x.bounds).reshape(x.shape)


def noise(a: Tensor, own: Stack | float) -> Stack:
    """How far each matrix may move: by its `own` rounding, and by its elements' errors.

    Nothing is specified of one that is not finite, or so large that its factors may not be. Where
    subnormals may be flushed, one of them may become a pivot whose reciprocal overflows.
    """
    sizes, flushed = np.abs(stack_of(a)), current.get().roundings[a.dtype][FLUSH]
    errors = np.where((sizes > 0) & (sizes < flushed), UNKNOWN, errors_of(a))
    moved = own + errors.sum(WHOLE, keepdims=True)
    return np.where(norms(stack_of(a)) < a.dtype.max / HEADROOM, moved, UNKNOWN)


def within_range(dtype: DType, *sizes: Stack) -> Stack:
    """Whether no intermediate of these sizes overflows."""
    return sum(sizes) <= current.get().roundings[dtype][HUGE]


def result(
    dtype: DType, values: Stack, bounds: Stack | float, known: Stack | bool = True
) -> Tensor:
    """A new tensor. Bounds and `known` broadcast to the values, which are unknown unless finite."""
    flat = (values if dtype.is_complex else values.real).astype(ELEMENTS[dtype], "C").ravel()
    known = known & (bounds < UNKNOWN) & within_range(dtype, np.abs(values))
    return Tensor(dtype, values.shape, flat, np.where(known, bounds, UNKNOWN).ravel())


def normwise(x: Tensor) -> Tensor:
    """For a gradient whose formulas differ in which elements come out as exact zeros."""
    floor = np.broadcast_to(roundoff(x.dtype) * largest(np.abs(stack_of(x))), x.shape).ravel()
    return with_bounds(x, bounds_of(x) + np.where(floor == floor, floor, UNKNOWN))


def integers_between(dtype: DType, least: np.ndarray, most: np.ndarray) -> Tensor:
    """Any of them is right. A bound is symmetric, so an even count of them takes one more."""
    middle = (least + most + 1) // 2
    return Tensor(dtype, least.shape, middle.ravel(), (middle - least).ravel().astype(float))


def mask_of(holds: Stack) -> Tensor:
    return Tensor(bool_, holds.shape, holds.ravel().astype(np.int64))


def triangle_mask(x: Tensor, upper: bool, strict: bool = False) -> Tensor:
    rows, columns = x.shape[-2:]
    lower = library().tri(rows, columns, int(strict) - 1 if upper else -int(strict), bool)
    return mask_of(~lower if upper else lower)


def triangle(x: Tensor, upper: bool, strict: bool = False) -> Tensor:
    """Zeros stand for the rest, and for the diagonal if it is `strict`."""
    return where(triangle_mask(x, upper, strict), x, 0.0)


def with_diagonal(x: Tensor, diagonal: Tensor | float) -> Tensor:
    return where(mask_of(identity(*x.shape[-2:])), diagonal, x)


def hermitian(x: Tensor, upper: bool) -> Tensor:
    """The Hermitian matrix that has this triangle."""
    y = where(triangle_mask(x, upper), x, adjoint(x))
    return with_diagonal(y, cast(real_part(x), x.dtype)) if x.dtype.is_complex else y


def as_row(x: Tensor, dtype: DType) -> Tensor:
    """Vectors, to scale the columns of matrices."""
    return insert_axis(cast(x, dtype), x.ndim - 1)
