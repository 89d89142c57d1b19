"""Limiting values to a range."""

from __future__ import annotations

from ...protocol.dtypes import DType
from ..primitives.selection import equal, less, maximum, minimum, where
from ..promotion import Scalar, fits, promoted, result_type, scalar_tensor
from ..readings import allow_refusal, alternative
from ..rules import SCALAR_OVERFLOW, TYPES, Cause, Refusal, require
from ..tensor import Tensor
from .registry import reference

Limit = Tensor | Scalar

NO_LIMIT = Cause("neither min nor max is given", r"min|max|none|bound")
UNORDERED = Cause("complex numbers have no order", TYPES)


@reference("clamp")
def clamp(input: Tensor, min: Limit | None = None, max: Limit | None = None) -> Tensor:
    """min(max(input, min), max), so max wins when the limits cross. On a limit, input has slope 1."""
    if min is None:
        if max is None:
            raise Refusal(NO_LIMIT)
        return clamp_max(input, max)
    if max is None:
        return clamp_min(input, min)
    dtype = _common_dtype(input, min, max)
    x, low, high = promoted(input, _limit(min, dtype, -1), _limit(max, dtype, 1), dtype=dtype)

    def to_high(g: Tensor, *_: Tensor) -> Tensor:
        # Where the limits meet above x, the slope in either limit alone is 0 on one side and 1 on
        # the other. PyTorch takes 0 for both, which is wrong only if they are the same tensor.
        if min is max or alternative():
            crossed = where(equal(high, low), where(less(x, low), g, 0.0), 0.0)
        else:
            crossed = 0.0
        return where(less(high, maximum(x, low)), g, crossed)

    rules = (
        lambda g, *_: where(less(x, low), 0.0, where(less(high, x), 0.0, g)),
        lambda g, *_: where(less(x, low), where(less(low, high), g, 0.0), 0.0),
        to_high,
    )
    return minimum(maximum(x, low), high).derived((x, low, high), rules)


_BELOW_RULES = (
    lambda g, y, x, low: where(less(x, low), 0.0, g),
    lambda g, y, x, low: where(less(x, low), g, 0.0),
)
_ABOVE_RULES = (
    lambda g, y, x, high: where(less(high, x), 0.0, g),
    lambda g, y, x, high: where(less(high, x), g, 0.0),
)


@reference("clamp_min")
def clamp_min(input: Tensor, min: Limit) -> Tensor:
    dtype = _common_dtype(input, min)
    x, low = promoted(input, _limit(min, dtype, -1), dtype=dtype)
    return maximum(x, low).derived((x, low), _BELOW_RULES)


@reference("clamp_max")
def clamp_max(input: Tensor, max: Limit) -> Tensor:
    dtype = _common_dtype(input, max)
    x, high = promoted(input, _limit(max, dtype, 1), dtype=dtype)
    return minimum(x, high).derived((x, high), _ABOVE_RULES)


def _common_dtype(*operands: Limit) -> DType:
    dtype = result_type(*operands)
    require(not dtype.is_complex, UNORDERED)
    return dtype


def _limit(limit: Limit, dtype: DType, side: int) -> Tensor:
    """A lower (side -1) or upper (side 1) limit as a tensor."""
    if isinstance(limit, Tensor):
        return limit
    if not fits(limit, dtype):
        allow_refusal()
        if not dtype.inexact:
            # Beyond the dtype's end on its own side, a limit changes nothing. On the other side it
            # would have to become the result.
            require(limit * side > 0, SCALAR_OVERFLOW)
            limit = dtype.max if side > 0 else dtype.min
    return scalar_tensor(limit, dtype)
