"""Division with a remainder, of real and integer tensors.

The quotient is the exact one, rounded down or towards zero. An integer divided by 0 gives 0.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ..kernels.errors import (
    UNKNOWN,
    Number,
    certain,
    is_finite,
    rounded,
    straddles_zero,
)
from ..kernels.launch import device_function, treated
from ..readings import HALF, INPUT, Rounding
from .arithmetic import divide_numbers, multiply, negate
from .kinks import kinked
from .maps import Binary, binary, integer_binary
from .selection import equal


@treated(on_cuda="fmod")
def _fmod(a: float, b: float) -> float:
    return np.fmod(a, b)


@device_function
def _have_opposite_signs(a: float, b: float) -> bool:
    return a != 0 and (a < 0) != (b < 0)


@device_function
def integer_modulo(a: int, b: int) -> int:
    """With b's sign. The hardware traps on a divisor of 0, and on the lowest integer over -1."""
    return 0 if b == 0 or b == -1 else a % b


@device_function
def _floored(a: int, b: int) -> int:
    return a * b if b == 0 or b == -1 else a // b


@device_function
def _is_below_zero_and_inexact(a: int, b: int) -> bool:
    return integer_modulo(a, b) != 0 and (a < 0) != (b < 0)


@integer_binary
def _floored_integers(a: int, b: int) -> int:
    return _floored(a, b)


@integer_binary
def _truncated_integers(a: int, b: int) -> int:
    return _floored(a, b) + (1 if _is_below_zero_and_inexact(a, b) else 0)


@integer_binary
def _floored_integer_rest(a: int, b: int) -> int:
    return integer_modulo(a, b)


@integer_binary
def _truncated_integer_rest(a: int, b: int) -> int:
    return integer_modulo(a, b) - (b if _is_below_zero_and_inexact(a, b) else 0)


@device_function
def _whole(x: float, down: bool) -> float:
    return np.floor(x) if down or x >= 0.0 else -np.floor(-x)


@device_function
def _quotient(a: float, ea: float, b: float, eb: float, down: bool, r: Rounding) -> Number:
    """Rounding a / b first may reach the next whole number, unless it is one already."""
    ratio, spread = divide_numbers(a, ea, b, eb, r)
    if not (is_finite(ratio) and spread < math.inf):
        # An infinity rounds to itself, but Python's `//` makes it NaN.
        return ratio, UNKNOWN if down and abs(a) == math.inf and 0.0 < abs(b) < math.inf else spread
    rest = _fmod(a, b)
    whole = np.floor((a - rest) / b + 0.5)
    if down and _have_opposite_signs(rest, b):
        whole -= 1.0
    jump = max(abs(whole - _whole(ratio - spread, down)), abs(whole - _whole(ratio + spread, down)))
    return rounded(whole, 0.0 if rest == 0.0 and ea + eb == 0.0 else jump, r)


@device_function
def _rest(a: float, ea: float, b: float, eb: float, down: bool, r: Rounding) -> Number:
    rest = _fmod(a, b)
    wraps = down and _have_opposite_signs(rest, b)
    value = rest + b if wraps else rest
    if straddles_zero(b, eb) or not ea + eb < math.inf:
        return value, UNKNOWN
    if not is_finite(value):
        return certain(value, ea + eb)
    times = np.floor(abs(a / b)) + (1.0 if wraps else 0.0)
    error = ea + times * eb if eb > 0.0 else ea
    if (error > 0.0 and abs(rest) <= error) or (ea + eb > 0.0 and abs(b) - abs(rest) <= error + eb):
        error += abs(b) + eb
    # A lenient reading allows for computing a - quotient * b, short of crossing a jump.
    return rounded(value, error + min(2.0 * (r[INPUT] + r[HALF]) * abs(a), abs(b) / 4), r)


@binary(exact=True, on_integers=_floored_integers)
def floored_quotient(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    return _quotient(a, ea, b, eb, True, r)


@binary(exact=True, on_integers=_truncated_integers)
def truncated_quotient(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    return _quotient(a, ea, b, eb, False, r)


def _rest_of(quotient: Binary, on_integers: Binary) -> Callable[[Callable[..., Number]], Binary]:
    rules = kinked(
        lambda y, a, b: equal(y, 0.0),
        lambda g, *_: g,
        lambda g, y, a, b: multiply(negate(g), quotient(a, b)),
    )
    return binary(*rules, exact=True, on_integers=on_integers)


@_rest_of(floored_quotient, _floored_integer_rest)
def floored_rest(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    """It has b's sign."""
    return _rest(a, ea, b, eb, True, r)


@_rest_of(truncated_quotient, _truncated_integer_rest)
def truncated_rest(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    """It has a's sign."""
    return _rest(a, ea, b, eb, False, r)
