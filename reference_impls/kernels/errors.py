"""Running error analysis for one number, shared by all kernels.

A number is a pair (value, error). An infinite error means that nothing is known. A NaN or an
infinity with error 0 is certain: an implementation must give the same.

The busiest code joins its conditions by `&` and `|`: branches make the CPU's vector code slow.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..readings import FLUSH, HUGE, INPUT, NORMAL, STEP, TINY, Rounding
from .launch import Reals, Values, device_function

UNKNOWN = math.inf
Number = tuple[float, float]


@device_function
def element(values: Values, bounds: Reals, index: int) -> tuple[Any, float]:
    """With no bounds, it is exact."""
    at = np.uint64(index)  # A signed index might count from the end, which rules out vector code.
    return values[at], bounds[at] if len(bounds) > 0 else 0.0


@device_function
def stored(values: Values, bounds: Reals, index: int) -> tuple[Any, float]:
    """An element as moves and comparisons see it. A lone element stands for all."""
    value, error = element(values, bounds, 0)
    return element(values, bounds, index) if len(values) > 1 else (value, error)


@device_function
def operand(values: Reals, bounds: Reals, index: int, r: Rounding) -> Number:
    value, error = stored(values, bounds, index)
    return as_operand(value, error, r)


@device_function
def as_operand(value: float, error: float, r: Rounding) -> Number:
    """A number as arithmetic sees it: a lenient reading may round or flush an exact one."""
    size = abs(value)
    own = size if size < r[FLUSH] else size * r[INPUT]
    return value, own if (error == 0.0) & (size < math.inf) else error


@device_function
def in_range(value: float, error: float, r: Rounding) -> Number:
    """The result of finite operands, after what underflow or overflow may do to it."""
    size = abs(value)
    lost = max(r[TINY], size if size < r[FLUSH] else 0.0)
    error += lost if (size > 0.0) & (size < r[NORMAL]) else 0.0
    return value, error if size + error <= r[HUGE] else UNKNOWN


@device_function
def rounded(value: float, error: float, r: Rounding) -> Number:
    """The result of finite operands, with its own rounding added."""
    return in_range(value, error + abs(value) * r[STEP], r)


@device_function
def rounded_nonzero(value: float, error: float, r: Rounding) -> Number:
    """As `rounded`, for a result that can only be zero by underflow."""
    return rounded(value, error + r[TINY] if value == 0.0 else error, r)


@device_function
def certain(value: float, operand_errors: float) -> Number:
    """A result that does not move with its operands' errors, provided those are bounded."""
    return value, 0.0 if operand_errors < math.inf else UNKNOWN


@device_function
def is_finite(value: float) -> bool:
    return abs(value) < math.inf


@device_function
def straddles_zero(value: float, error: float) -> bool:
    return (error > 0.0) & (not abs(value) > error)


@device_function
def two_sum(a: float, b: float) -> tuple[float, float]:
    """a + b as float64 rounds it, and exactly what that rounding lost."""
    total = a + b
    shift = total - a
    return total, (a - (total - shift)) + (b - shift)
