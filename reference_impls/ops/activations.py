"""Activations."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ...protocol.dtypes import Category
from ..primitives.arithmetic import divide, multiply, subtract
from ..primitives.casts import as_saved
from ..primitives.exponentials import exp, log
from ..primitives.extremes import extreme_of_rows
from ..primitives.movement import permute, reshape
from ..primitives.reductions import sum_over
from ..rules import NOT_FLOATING, axes_of, require
from ..tensor import EXACT, Tensor
from .registry import Reference, reference


def _along_dim(of_rows: Callable[[Tensor, Tensor], Tensor]) -> Reference:
    """An op from `of_rows(x, x - max(x))`, which works along the last axis."""

    def op(input: Tensor, dim: int) -> Tensor:
        axes = axes_of(dim, input.ndim)
        require(input.dtype.category is Category.FLOAT, NOT_FLOATING)
        if not input.size:
            return input
        order = [axis for axis in range(input.ndim) if axis not in axes] + axes
        x = permute(input, order) if axes else reshape(input, (1,))
        plain = x.detached()
        if x.bounds is not EXACT:  # A masked element takes no part, so the others keep a gradient.
            plain.bounds = np.where(x.values == -math.inf, 0.0, x.bounds)
        y = of_rows(x, subtract(plain, extreme_of_rows(plain, 1.0)))
        return permute(y, [order.index(k) for k in range(input.ndim)]) if axes else reshape(y, ())

    return op


def _row_sums(x: Tensor) -> Tensor:
    return sum_over(x, [x.ndim - 1])


@reference("softmax")
@_along_dim
def softmax(x: Tensor, shifted: Tensor) -> Tensor:
    """exp(x) / sum(exp(x)). A row with NaN or +inf, or with only -inf, is all NaN."""

    def rule(g: Tensor, y: Tensor, _: Tensor) -> Tensor:
        y = as_saved(y)
        return multiply(y, subtract(g, _row_sums(multiply(g, y))))

    powers = exp(shifted)
    return divide(powers, _row_sums(powers)).derived((x,), (rule,))


@reference("log_softmax")
@_along_dim
def log_softmax(x: Tensor, shifted: Tensor) -> Tensor:
    def rule(g: Tensor, y: Tensor, _: Tensor) -> Tensor:
        return subtract(g, multiply(exp(as_saved(y)), _row_sums(g)))

    return subtract(shifted, log(_row_sums(exp(shifted)))).derived((x,), (rule,))
