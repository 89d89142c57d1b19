"""The p-norm of rows, which distances and standard deviations are made of."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..primitives.arithmetic import (
    absolute,
    add,
    fraction,
    multiply,
    power,
    sign,
    square_root,
)
from ..primitives.casts import complex_operand
from ..primitives.extremes import extreme_of_rows, slope_of_extreme
from ..primitives.kinks import kinked
from ..primitives.movement import reshape
from ..primitives.reductions import sum_over
from ..primitives.selection import maximum, minimum, negation, nonzero, where
from ..readings import alternative, without_derivatives
from ..rules import SIZES, Cause, require
from ..tensor import Tensor

NO_IDENTITY = Cause("an infinite or negative p has no norm of nothing", rf"{SIZES}|empty|identity")

_EUCLIDEAN_RULES = kinked(
    lambda norm, x: negation(nonzero(norm)), lambda g, norm, x: multiply(g, fraction(x, norm))
)


def euclidean_norm(x: Tensor, axes: Sequence[int], noise: Tensor | None = None) -> Tensor:
    """Keeps its axes, and has slope 0 at 0. The sum of squares takes on the error of `noise`."""
    plain = x.detached()
    squares = sum_over(multiply(plain, plain), axes)
    return square_root(add(squares, noise) if noise else squares).derived((x,), _EUCLIDEAN_RULES)


def row_norm(x: Tensor, p: float, *, ties_share_whole: bool = False) -> Tensor:
    """sum(|x| ** p) ** (1 / p) along the last axis, which is kept. Each zero has slope 0."""
    last = [x.ndim - 1]
    require(x.shape[-1] or 0 <= p < math.inf, NO_IDENTITY)
    if not x.shape[-1]:
        without_derivatives("second", "forward")  # The norm is 0, a kink that no element marks.
    if x.dtype.is_complex:
        x = reshape(euclidean_norm(complex_operand(x), [x.ndim]), x.shape)
    if p == 2:
        return euclidean_norm(x, last)
    if p == 1:
        return sum_over(absolute(x), last)
    if p == 0:
        return sum_over(_count(x), last)
    sizes = absolute(x.detached())
    if math.isinf(p):
        direction = math.copysign(1, p)

        def to_extremes(g: Tensor, *_: Tensor) -> Tensor:
            share = slope_of_extreme(sizes, direction, shares_whole=ties_share_whole)
            return multiply(g, multiply(sign(x), share))

        return extreme_of_rows(sizes, direction).derived((x,), (to_extremes,))

    def rule(g: Tensor, norm: Tensor, _: Tensor) -> Tensor:
        slope = where(nonzero(x), multiply(sign(x), power(absolute(x), p - 1)), 0.0)
        scale = where(nonzero(norm), power(norm, 1 - p), 0.0)
        # The two orders leave the dtype's range at different inputs.
        if alternative():
            return multiply(multiply(slope, g), scale)
        return multiply(slope, multiply(g, scale))

    rules = kinked(lambda norm, x: negation(nonzero(x if p < 2 else norm)), rule)
    return power(sum_over(power(sizes, p), last), 1 / p).derived((x,), rules)


def _count(x: Tensor) -> Tensor:
    """1 for each nonzero. A NaN counts as one or spreads: PyTorch does each in some op."""
    if alternative():
        return maximum(nonzero(x), minimum(absolute(x), 0.0))
    return nonzero(x)
