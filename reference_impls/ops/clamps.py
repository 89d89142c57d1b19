"""Limiting values to a range."""

from __future__ import annotations

import math
from functools import reduce
from itertools import combinations

from ...protocol.dtypes import DType
from ..primitives.kinks import kinked
from ..primitives.selection import any_part_of, equal, less, maximum, minimum, where
from ..promotion import Scalar, fits, promoted, result_type, scalar_tensor
from ..readings import allow_refusal, alternative
from ..rules import SCALAR_OVERFLOW, TYPES, Cause, Refusal, Unspecified, require
from ..tensor import Tensor
from .registry import reference

Limit = Tensor | Scalar

NO_LIMIT = Cause("neither min nor max is given", r"min|max|none|bound")
UNORDERED = Cause("complex numbers have no order", TYPES)


@reference("clamp")
def clamp(input: Tensor, min: Limit | None = None, max: Limit | None = None) -> Tensor:
    """min(max(input, min), max), so max wins if limits cross. On a limit, input has slope 1."""
    if min is None:
        if max is None:
            raise Refusal(NO_LIMIT)
        return clamp_max(input, max)
    if max is None:
        return clamp_min(input, min)
    if isinstance(min, Tensor) != isinstance(max, Tensor):
        raise Unspecified("PyTorch has no overload for one tensor limit and one scalar limit")
    dtype = _common_dtype(input, min, max)
    _require_storable(input, dtype, min, max)
    x, low, high = promoted(input, _limit(min, dtype), _limit(max, dtype), dtype=dtype)

    result = minimum(maximum(x, low), high)
    if min is max and isinstance(min, Tensor):
        return result.derived((high,), (lambda g, *_: g,))
    return result.derived((x, low, high), _RULES)


def _to_input(g: Tensor, _: Tensor, x: Tensor, low: Tensor, high: Tensor) -> Tensor:
    inside = where(equal(low, high), any_part_of(g), g)
    return where(less(x, low), 0.0, where(less(high, x), 0.0, inside))


def _to_low(g: Tensor, _: Tensor, x: Tensor, low: Tensor, high: Tensor) -> Tensor:
    return _free_where_limits_meet(
        g, x, low, high, where(less(x, low), where(less(low, high), g, 0.0), 0.0)
    )


def _to_high(g: Tensor, _: Tensor, x: Tensor, low: Tensor, high: Tensor) -> Tensor:
    return _free_where_limits_meet(g, x, low, high, where(less(high, maximum(x, low)), g, 0.0))


def _free_where_limits_meet(
    g: Tensor, x: Tensor, low: Tensor, high: Tensor, slope: Tensor
) -> Tensor:
    """Where they meet, at or above x, any operand may be seen as the one that is the result."""
    return where(
        equal(maximum(x, low), high), where(equal(low, high), any_part_of(g), slope), slope
    )


def _on_a_limit(_: Tensor, x: Tensor, *limits: Tensor) -> Tensor:
    return reduce(maximum, [equal(a, b) for a, b in combinations((x, *limits), 2)])


_RULES = kinked(_on_a_limit, _to_input, _to_low, _to_high)
_BELOW_RULES = kinked(
    _on_a_limit,
    lambda g, y, x, low: where(less(x, low), 0.0, g),
    lambda g, y, x, low: where(less(x, low), g, 0.0),
)
_ABOVE_RULES = kinked(
    _on_a_limit,
    lambda g, y, x, high: where(less(high, x), 0.0, g),
    lambda g, y, x, high: where(less(high, x), g, 0.0),
)


@reference("clamp_min")
def clamp_min(input: Tensor, min: Limit) -> Tensor:
    dtype = _common_dtype(input, min)
    _require_storable(input, dtype, min, math.inf)
    x, low = promoted(input, _limit(min, dtype), dtype=dtype)
    return maximum(x, low).derived((x, low), _BELOW_RULES)


@reference("clamp_max")
def clamp_max(input: Tensor, max: Limit) -> Tensor:
    dtype = _common_dtype(input, max)
    _require_storable(input, dtype, -math.inf, max)
    x, high = promoted(input, _limit(max, dtype), dtype=dtype)
    return minimum(x, high).derived((x, high), _ABOVE_RULES)


def _common_dtype(*operands: Limit) -> DType:
    dtype = result_type(*operands)
    require(not dtype.is_complex, UNORDERED)
    return dtype


def _require_storable(x: Tensor, dtype: DType, low: Limit, high: Limit) -> None:
    """A scalar limit may lie outside an integer dtype, unless it would have to be the result."""
    if x.size and not (dtype.inexact or isinstance(low, Tensor) or isinstance(high, Tensor)):
        require(high >= dtype.min and min(low, high) <= dtype.max, SCALAR_OVERFLOW)


def _limit(limit: Limit, dtype: DType) -> Tensor:
    if isinstance(limit, Tensor):
        if dtype.inexact or limit.shape or fits(limit.values[0].item(), dtype):
            return limit
        # Promotion wraps a 0-d integer into the dtype. Going by its value is as right.
        allow_refusal()
        if not alternative():
            return limit
        limit = int(limit.values[0])
    if not fits(limit, dtype):
        allow_refusal()
        if not dtype.inexact:
            limit = dtype.max if limit > 0 else dtype.min
    return scalar_tensor(limit, dtype)
