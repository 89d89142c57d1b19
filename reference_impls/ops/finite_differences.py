"""Estimating derivatives from samples."""

from __future__ import annotations

from collections.abc import Sequence

from ...protocol.dtypes import bool_
from ..primitives.arithmetic import add, approximate, divide, multiply, negate, subtract
from ..primitives.casts import cast
from ..primitives.movement import broadcast_to, concatenate, narrow, reshape, resized
from ..promotion import result_type, to_inexact
from ..rules import SIZES, WRONG_RANK, WRONG_SHAPE, Cause, axes_of, axis_of, require
from ..tensor import Tensor
from .distances import BOOL_OPERAND
from .reductions import Dims
from .registry import reference

Spacing = float | Sequence[float] | Sequence[Tensor] | None

BAD_EDGE_ORDER = Cause("edge_order is neither 1 nor 2", r"edge_order")
TOO_SHORT = Cause("a dim has no more elements than edge_order", rf"{SIZES}|edge_order")
SPACING_COUNT = Cause("there is not one spacing for each dim", r"spacing")


def _parabola_slope(f: Sequence[Tensor], h: Tensor, k: Tensor, at: int) -> Tensor:
    """At the first, middle or last of three points, which are h and then k apart."""
    span = add(h, k)
    numerators = (
        (negate(add(h, span)), span, negate(h)),
        (negate(k), subtract(k, h), h),
        (k, negate(span), add(k, span)),
    )[at]
    denominators = multiply(h, span), multiply(h, k), multiply(k, span)
    first, second, third = map(multiply, map(divide, numerators, denominators), f)
    return add(add(first, second), third)


def _slopes(y: Tensor, spacing: Tensor | float, axis: int, edge_order: int) -> Tensor:
    length, dtype = y.shape[axis], to_inexact(result_type(y, spacing))
    require(length > edge_order, TOO_SHORT)
    y = cast(y, dtype, may_stay_wide=True)

    def windows(x: Tensor, start: int, count: int, shifts: int) -> list[Tensor]:
        return [narrow(x, axis, start + k, start + k + count) for k in range(shifts)]

    if isinstance(spacing, Tensor):
        require(spacing.ndim == 1, WRONG_RANK)
        require(spacing.size == length, WRONG_SHAPE)
        points = reshape(
            cast(spacing, dtype, may_stay_wide=True), resized((1,) * y.ndim, axis, length)
        )
        steps = subtract(*windows(points, 0, length - 1, 2)[::-1])
    else:
        steps = broadcast_to(approximate(spacing, dtype), resized((1,) * y.ndim, axis, length - 1))

    def estimate(start: int, count: int, at: int) -> Tensor:
        if at != 1 and edge_order == 1:
            before, after = windows(y, start, count, 2)
            return divide(subtract(after, before), *windows(steps, start, count, 1))
        f, (h, k) = windows(y, start, count, 3), windows(steps, start, count, 2)
        if at == 1 and not isinstance(spacing, Tensor):
            return divide(subtract(f[2], f[0]), add(h, k))
        return _parabola_slope(f, h, k, at)

    parts = estimate(0, 1, 0), estimate(0, length - 2, 1), estimate(length - 1 - edge_order, 1, 2)
    return concatenate(parts, axis)


@reference("gradient")
def gradient(
    input: Tensor, *, spacing: Spacing = None, dim: Dims = None, edge_order: int = 1
) -> list[Tensor]:
    """Second-order central differences, and one-sided ones of `edge_order` at the ends."""
    require(input.dtype is not bool_, BOOL_OPERAND)
    require(edge_order in (1, 2), BAD_EDGE_ORDER)
    axes_of(dim, input.ndim)
    dims = range(input.ndim) if dim is None else [dim] if isinstance(dim, int) else dim
    spacings = (
        spacing
        if isinstance(spacing, Sequence)
        else [1 if spacing is None else spacing] * len(dims)
    )
    require(len(spacings) == len(dims), SPACING_COUNT)
    pairs = zip(spacings, dims, strict=True)
    return [_slopes(input, step, axis_of(k, input.ndim), edge_order) for step, k in pairs]
