"""The pseudoinverse and the exponential of matrices, with stated bounds."""

from __future__ import annotations

import numpy as np

from ...protocol.dtypes import float64
from ..tensor import Tensor, full
from .arithmetic import add, divide, negate, subtract
from .contraction import adjoint, matrix_product
from .factors import as_diagonal
from .matrices import (
    COLUMNS,
    ROWS,
    Stack,
    identity,
    largest,
    mask_of,
    mirrored,
    noise,
    norms,
    product,
    result,
    roundoff,
    stack_of,
    tiny,
    within_range,
    workspace,
)
from .movement import concatenate, extend, narrow
from .selection import unknown_where

_TAYLOR_TERMS, _MOST_SQUARINGS = 18, 24


def pseudoinverse(a: Tensor, factors: list[Tensor], kept: Tensor) -> Tensor:
    """From a's singular value decomposition, and a mask of the values that count.

    By Wedin, a change moves it by at most its size over the least value kept and that one's gap.
    """
    (u, _, vh), s = map(stack_of, factors), factors[1]
    values, errors, is_kept, doubts = (
        x.reshape(s.shape)[..., None, :] for x in (s.values, s.bounds, kept.values > 0, kept.bounds)
    )
    inverted = divide(full((), 1, float64), Tensor(float64, values.shape, s.values))
    inverted = np.where(is_kept, stack_of(inverted), 0.0)
    y = product(product(mirrored(vh), as_diagonal(inverted)), mirrored(u))
    size, moved, dropped = largest(inverted), largest(errors), largest(values * ~is_kept)
    gap = 1 / size - dropped - 2 * moved
    known = (gap > 0) & (largest(doubts) == 0) & within_range(a.dtype, size)
    y = result(a.dtype, y, size * (moved / gap) + (size > 0) * tiny(a.dtype), known)

    def rule(g: Tensor, *_: Tensor) -> Tensor:
        """At a constant rank. It does not hold where a value that is not noise was dropped."""
        yh, gh = adjoint(y), adjoint(g)
        total = negate(matrix_product(yh, matrix_product(g, yh)))
        # These vanish for a matrix of full rank on that side, but their rounding does not.
        left = matrix_product(gh, matrix_product(y, yh))
        total = add(total, subtract(left, matrix_product(a, matrix_product(y, left))))
        right = matrix_product(yh, matrix_product(y, gh))
        total = add(total, subtract(right, matrix_product(matrix_product(right, y), a)))
        return unknown_where(mask_of(dropped > moved), total)

    return y.derived((a,), (rule,))


def exponential(a: Tensor) -> Tensor:
    """Taylor's series, scaled and squared. A change E adds about exp(A/2) E exp(A/2)."""
    matrices, eye = stack_of(a), identity(a.shape[-1])
    size = largest(np.abs(matrices).sum(COLUMNS, keepdims=True))
    is_moderate = size < 2.0**_MOST_SQUARINGS
    squarings = np.where(is_moderate, np.maximum(np.frexp(size)[1], 1), 0)
    scaled, y = matrices * 0.5**squarings, workspace(a.shape[:-2], eye)
    for k in range(_TAYLOR_TERMS, 0, -1):
        y = product(scaled, y, plus=eye, over=k)
    peak = _peak(y)
    for step in range(int(squarings.max()) if squarings.size else 0):
        peak = np.where(step < squarings, _peak(y), peak)
        y = np.where(step < squarings, product(y, y), y)
    reach = noise(a, 2 * roundoff(a.dtype) * (1 + size))
    known = is_moderate & (reach < 0.1) & within_range(a.dtype, peak)
    return result(a.dtype, y, reach * peak + tiny(a.dtype), known).derived(
        (a,), (_exponential_rule,)
    )


def _peak(half: Stack) -> Stack:
    """No element of the square exceeds it, nor do the sizes of that element's terms together."""
    return largest(norms(half, ROWS)) * largest(norms(half, COLUMNS))


def _exponential_rule(g: Tensor, _: Tensor, a: Tensor) -> Tensor:
    """The upper right block of the exponential of [[A^H, g], [0, A^H]]."""
    n, rows, columns, ah = a.shape[-1], a.ndim - 2, a.ndim - 1, adjoint(a)
    block = concatenate([concatenate([ah, g], columns), extend(ah, columns, n, 0, 0)], rows)
    return narrow(narrow(exponential(block), rows, 0, n), columns, n, 2 * n)
