"""Elementwise arithmetic. In gradient rules, g is the upstream gradient and y the result."""

# A rule may use its own primitive, which pyright takes for a circular definition.
# pyright: reportGeneralTypeIssues=false

from __future__ import annotations

import math

from ...protocol.dtypes import DType
from ..kernels.devices import INTEGER, library
from ..kernels.errors import (
    UNKNOWN,
    Number,
    certain,
    is_finite,
    rounded,
    rounded_nonzero,
    straddles_zero,
)
from ..kernels.launch import device_function
from ..readings import INNER, INPUT, NORMAL, STEP, TINY, UNDERFLOWS, Rounding, current
from ..tensor import Tensor
from .maps import binary, unary


def approximate(value: float, dtype: DType) -> Tensor:
    """A Python number, which an implementation may round to `dtype` or keep wider."""
    r = current.get().roundings[dtype]
    error = abs(value) * r[STEP] + (r[TINY] if 0 < abs(value) < r[NORMAL] else 0.0)
    return Tensor(dtype, (), library().array([value], float), library().array([error]))


@device_function
def add_numbers(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    # Rounding two inputs never parts equal ones or joins unequal ones: that crosses a kink.
    are_inputs = (ea <= abs(a) * r[INPUT]) & (eb <= abs(b) * r[INPUT])
    value, error = rounded(a + b, min(ea + eb, abs(a + b) / 2 if are_inputs else math.inf), r)
    return value, error if is_finite(a) & is_finite(b) else certain(value, ea + eb)[1]


@device_function
def divide_numbers(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    value, error = rounded_nonzero(a / b, (ea + abs(a / b) * eb) / (abs(b) - eb), r)
    is_fixed = (b == 0.0) | (a == 0.0) & (ea == 0.0) | (not is_finite(a) & is_finite(b))
    is_lost = straddles_zero(b, eb) & is_finite(b) | (b == 0.0) & straddles_zero(a, ea) & (a == a)
    return value, UNKNOWN if is_lost else certain(value, ea + eb)[1] if is_fixed else error


@binary(lambda g, *_: g, lambda g, *_: g)
def add(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    return add_numbers(a, ea, b, eb, r)


@binary(lambda g, *_: g, lambda g, *_: negate(g))
def subtract(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    return add_numbers(a, ea, -b, eb, r)


@binary(exact=True, elements=(INTEGER,))
def subtract_integers(a: int, ea: float, b: int, eb: float, r: Rounding) -> tuple[int, float]:
    """Wraps at 64 bits."""
    return a - b, 0.0


@device_function
def multiply_numbers(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    value, error = rounded_nonzero(a * b, abs(a) * eb + abs(b) * ea + ea * eb, r)
    has_zero = (a == 0.0) & (ea == 0.0) | (b == 0.0) & (eb == 0.0)
    is_fixed = has_zero | (not is_finite(a) & is_finite(b))
    is_lost = (abs(a) == math.inf) & straddles_zero(b, eb)
    is_lost |= (abs(b) == math.inf) & straddles_zero(a, ea)
    return value, UNKNOWN if is_lost else certain(value, ea + eb)[1] if is_fixed else error


@binary(lambda g, y, a, b: multiply(g, b), lambda g, y, a, b: multiply(g, a))
def multiply(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    return multiply_numbers(a, ea, b, eb, r)


_QUOTIENT_RULES = (
    lambda g, y, a, b: divide(g, b),
    lambda g, y, a, b: negate(multiply(g, divide(y, b))),
)


@binary(*_QUOTIENT_RULES, name="divide")
def divide(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    return divide_numbers(a, ea, b, eb, r)


@binary(*_QUOTIENT_RULES, name="divide")
def fraction(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    """a / b for a part a of a whole b, |a| <= b; 0 when both are 0.

    Where b is lost in its own rounding error, the quotient is noise, but finite noise: a NaN in the
    gradient at a zero distance or a constant row stays an error.
    """
    if b == 0.0 and eb == 0.0:
        return certain(0.0, ea)
    value, error = divide_numbers(a, ea, b, eb, r) if b != 0.0 else (0.0, UNKNOWN)
    underflowed = r[UNDERFLOWS] > 0.0 if b != 0.0 else a != 0.0
    if ea + eb < math.inf and is_finite(value) and not underflowed:
        error = min(error, 2.0 + abs(value))
    return value, error


@unary(lambda g, *_: negate(g), exact=True)
def negate(x: float, error: float, r: Rounding) -> Number:
    return -x, error


@unary(lambda g, y, x: multiply(g, sign(x)))
def absolute(x: float, error: float, r: Rounding) -> Number:
    return abs(x), error


@unary(None)
def sign(x: float, error: float, r: Rounding) -> Number:
    value = 1.0 if x > 0.0 else -1.0 if x < 0.0 else 0.0
    if x != x or not error < math.inf:
        return value, UNKNOWN
    return value, 1.0 + abs(value) if straddles_zero(x, error) else 0.0


@unary(lambda g, y, x: divide(g, multiply(y, 2.0)), name="sqrt")
def square_root(x: float, error: float, r: Rounding) -> Number:
    """Of a sum of squares, or anything else that no rounding can make negative."""
    value = math.sqrt(x)
    if not is_finite(x):
        return certain(value, error)
    if error < x:
        return rounded(value, error / (value + math.sqrt(x - error)), r)
    return rounded(value, max(value, math.sqrt(error)), r)


@binary(lambda g, y, x, p: multiply(g, multiply(power(x, subtract(p, 1.0)), p)), None, name="pow")
def power(x: float, error: float, p: float, _: float, r: Rounding) -> Number:
    """x ** p for x >= 0 and a constant p != 0."""
    value = x**p
    if not is_finite(x) or (x == 0.0 and error == 0.0):
        return certain(value, error)
    relative = error / x
    if relative * (1.0 + abs(p)) < 1e-3:
        spread = value * abs(p) * relative * 1.001
    else:
        spread = max(abs((x + error) ** p - value), abs(max(x - error, 0.0) ** p - value))
    # The logarithm is what exp(p * log(x)) loses, and what rounding an inexact exponent does.
    roundoff = r[INNER] if p * 16.0 == math.floor(p * 16.0) else r[STEP]
    own = value * roundoff * abs(math.log(value)) if value > 0.0 else 0.0
    return rounded_nonzero(value, spread + own, r)
