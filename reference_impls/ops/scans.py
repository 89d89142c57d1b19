"""Running results, differences and integrals along an axis."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...protocol.dtypes import DType, bool_
from ..primitives.arithmetic import add, approximate, multiply, subtract
from ..primitives.casts import cast
from ..primitives.indexing import index_tensor
from ..primitives.log_sums import running_log_sum_exp
from ..primitives.maps import Binary
from ..primitives.movement import concatenate, drop_axes, narrow, reshape, resized
from ..primitives.ordering import extreme_keys, leaders, picked, picked_keys
from ..primitives.reductions import sum_over
from ..primitives.rows import as_rows, from_rows, require_unstretched, with_either_zero
from ..primitives.scans import running_product, running_sum
from ..primitives.selection import equal, negation
from ..promotion import result_type, to_inexact
from ..readings import proposal
from ..rules import (
    AXIS_OUT_OF_RANGE,
    WRONG_RANK,
    WRONG_SHAPE,
    Cause,
    Unspecified,
    axes_of,
    axis_of,
    require,
)
from ..tensor import Tensor
from .clamps import UNORDERED
from .distances import BOOL_OPERAND
from .reductions import accumulated
from .registry import Reference, reference
from .sorting import proposed_indices

NEGATIVE_ORDER = Cause("n is negative", r"order|negative|\bn\b")
UNEQUAL_POINTS = WRONG_SHAPE._replace(keywords=rf"{WRONG_SHAPE.keywords}|each sample")


def _along(scan: Callable[[Tensor], Tensor], x: Tensor, dim: int) -> Tensor:
    axes = axes_of(dim, x.ndim)
    return from_rows(scan(as_rows(x, axes)), axes)


@reference("cumsum")
def cumsum(input: Tensor, dim: int, *, dtype: DType | None = None) -> Tensor:
    return accumulated(lambda x: _along(running_sum, x, dim), input, dtype)


@reference("cumprod")
def cumprod(input: Tensor, dim: int, *, dtype: DType | None = None) -> Tensor:
    return accumulated(lambda x: _along(running_product, x, dim), input, dtype)


@reference("logcumsumexp")
def logcumsumexp(input: Tensor, dim: int) -> Tensor:
    if input.dtype.is_complex or not input.dtype.inexact:
        raise Unspecified("integers have no kernel, and complex results no fixed branch")
    return _along(running_log_sum_exp, input, dim)


def _running_extreme(direction: float) -> Reference:
    def op(input: Tensor, dim: int) -> list[Tensor]:
        """The index is that of any element so far which equals the extreme."""
        require(not input.dtype.is_complex, UNORDERED)
        axes = axes_of(dim, input.ndim)
        rows = as_rows(input, axes)
        require_unstretched(rows.shape[-1])
        keys, here = extreme_keys(rows, direction), np.arange(rows.shape[-1])
        indices = leaders(keys)
        best = picked_keys(keys, indices)
        if ((keys == best) & (indices != here)).any() and (given := proposal()):
            others = proposed_indices(as_rows(given[1], axes), indices, here + 1)
            indices = np.where(picked_keys(keys, others) == best, others, indices)
        pair = with_either_zero(picked(rows, indices)), index_tensor(indices)
        return [from_rows(y, axes) for y in pair]

    return op


reference("cummax")(_running_extreme(1.0))
reference("cummin")(_running_extreme(-1.0))


def _neighbours(x: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """All but the first, and all but the last."""
    length = x.shape[axis]
    return narrow(x, axis, min(1, length), length), narrow(x, axis, 0, max(length - 1, 0))


@reference("diff")
def diff(
    input: Tensor,
    n: int = 1,
    dim: int = -1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
) -> Tensor:
    """Bools differ or do not. With n = 0 nothing is joined to the input."""
    require(input.ndim, WRONG_RANK)
    require(n >= 0, NEGATIVE_ORDER)
    if n == 0 and not -input.ndim <= dim < input.ndim:
        raise Unspecified("with no difference to take, PyTorch does not look at dim")
    axis, parts = axis_of(dim, input.ndim), [x for x in (prepend, input, append) if x]
    require(all(x.ndim == input.ndim for x in parts), WRONG_RANK)
    require(len({resized(x.shape, axis, 0) for x in parts}) == 1, WRONG_SHAPE)
    if n == 0:
        return input
    y = concatenate([cast(x, result_type(*parts)) for x in parts], axis)
    for _ in range(min(n, y.shape[axis])):
        pair = _neighbours(y, axis)
        y = negation(equal(*pair)) if y.dtype is bool_ else subtract(*pair)
    return y


def _trapezoids(
    y: Tensor, x: Tensor | None, dx: float | None, dim: int, total: Callable[[Tensor, int], Tensor]
) -> Tensor:
    """The `total` along an axis of the areas between neighbouring points."""
    require(y.ndim, AXIS_OUT_OF_RANGE)
    require(bool_ not in (y.dtype, x and x.dtype), BOOL_OPERAND)
    axis, dtype = axis_of(dim, y.ndim), to_inexact(result_type(y, x))

    def as_inexact(points: Tensor) -> Tensor:
        return points if points.dtype.inexact else cast(points, dtype, may_stay_wide=True)

    def of_neighbours(combine: Binary, points: Tensor) -> Tensor:
        return cast(combine(*_neighbours(points, axis)), dtype, may_stay_wide=True)

    # Each height is rounded, as an implementation may weight it before it adds a neighbour.
    heights = of_neighbours(add, multiply(as_inexact(y), 1.0))
    if x is None:
        return multiply(total(heights, axis), approximate((1.0 if dx is None else dx) / 2, dtype))
    if x.ndim == 1:
        x = reshape(x, resized((1,) * y.ndim, axis, x.size))
    if x.ndim > y.ndim:
        raise Unspecified("it is not said which tensor's dims `dim` counts")
    x = reshape(x, (1,) * (y.ndim - x.ndim) + x.shape)
    require(x.shape[axis] == y.shape[axis], UNEQUAL_POINTS)
    widths = of_neighbours(subtract, as_inexact(x))
    return multiply(total(multiply(heights, widths), axis), 0.5)


@reference("trapz")
@reference("trapezoid")
def trapezoid(
    y: Tensor, x: Tensor | None = None, *, dx: float | None = None, dim: int = -1
) -> Tensor:
    return _trapezoids(y, x, dx, dim, lambda areas, k: drop_axes(sum_over(areas, [k]), [k]))


@reference("cumulative_trapezoid")
def cumulative_trapezoid(
    y: Tensor, x: Tensor | None = None, *, dx: float | None = None, dim: int = -1
) -> Tensor:
    return _trapezoids(y, x, dx, dim, cumsum)
