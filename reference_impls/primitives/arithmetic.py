"""Elementwise arithmetic, of real, complex and integer tensors.

In gradient rules, g is the upstream gradient and y the result. As in PyTorch, a complex gradient
is g times the conjugate of the derivative.
"""

# A rule may use its own primitive, which pyright takes for a circular definition.
# pyright: reportGeneralTypeIssues=false

from __future__ import annotations

import math
from typing import Any

from ...protocol.dtypes import DType
from ..kernels.devices import COMPLEX, empty, library
from ..kernels.errors import (
    UNKNOWN,
    Number,
    certain,
    is_finite,
    rounded,
    rounded_nonzero,
    straddles_zero,
)
from ..kernels.launch import Values, device_function, kernel
from ..readings import HUGE, INNER, INPUT, NORMAL, STEP, TINY, UNDERFLOWS, Rounding, current
from ..tensor import ELEMENTS, Tensor
from .maps import binary, integer_binary, unary


def approximate(value: complex, dtype: DType) -> Tensor:
    """A Python number, which an implementation may round to `dtype` or keep wider."""
    r = current.get().roundings[dtype]
    error = abs(value) * r[STEP] + (r[TINY] if 0 < abs(value) < r[NORMAL] else 0.0)
    return Tensor(dtype, (), library().array([value], ELEMENTS[dtype]), library().array([error]))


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


@integer_binary
def _add_integers(a: int, b: int) -> int:
    return a + b


@integer_binary
def _subtract_integers(a: int, b: int) -> int:
    return a - b


@integer_binary
def _multiply_integers(a: int, b: int) -> int:
    return a * b


def _add_complex(a: Any, ea: float, b: Any, eb: float, r: Rounding) -> Number:
    return add_numbers(a, ea, b, eb, r)


def _subtract_complex(a: Any, ea: float, b: Any, eb: float, r: Rounding) -> Number:
    negated: Any = complex(-b.real, -b.imag)
    return add_numbers(a, ea, negated, eb, r)


@binary(lambda g, *_: g, lambda g, *_: g, on_complex=_add_complex, on_integers=_add_integers)
def add(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    return add_numbers(a, ea, b, eb, r)


@binary(
    lambda g, *_: g,
    lambda g, *_: negate(g),
    on_complex=_subtract_complex,
    on_integers=_subtract_integers,
)
def subtract(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    return add_numbers(a, ea, -b, eb, r)


@device_function
def multiply_numbers(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    value, error = rounded_nonzero(a * b, abs(a) * eb + abs(b) * ea + ea * eb, r)
    has_zero = (a == 0.0) & (ea == 0.0) | (b == 0.0) & (eb == 0.0)
    is_fixed = has_zero | (not is_finite(a) & is_finite(b))
    is_lost = (abs(a) == math.inf) & straddles_zero(b, eb)
    is_lost |= (abs(b) == math.inf) & straddles_zero(a, ea)
    return value, UNKNOWN if is_lost else certain(value, ea + eb)[1] if is_fixed else error


@device_function
def _complex_result(
    value: Any, error: float, roundings: float, is_zero: bool, r: Rounding
) -> Number:
    """With so many `roundings` more than a real result has."""
    if not (error < math.inf and is_finite(abs(value))):
        return value, UNKNOWN
    own = 0.0 if is_zero else r[TINY]
    return rounded(value, error + own + abs(value) * roundings * r[STEP], r)


def _multiply_complex(a: Any, ea: float, b: Any, eb: float, r: Rounding) -> Number:
    value: Any = complex(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)
    is_zero = (abs(a) + ea == 0.0) | (abs(b) + eb == 0.0)
    return _complex_result(value, abs(a) * eb + abs(b) * ea + ea * eb, 0.5, is_zero, r)


def _divide_complex(a: Any, ea: float, b: Any, eb: float, r: Rounding) -> Number:
    """Smith's method: by the larger of b's components, so that no square overflows."""
    p, q, c, d = a.real, a.imag, b.real, b.imag
    if abs(c) < abs(d):
        p, q, c, d = q, -p, d, -c
    ratio = d / c
    scale = c + d * ratio
    value: Any = complex((p + q * ratio) / scale, (q - p * ratio) / scale)
    if not (abs(b) > eb and 2.0 * max(abs(a), abs(b)) < r[HUGE]):
        return value, UNKNOWN
    lost = 0.0 if abs(a) == 0.0 else r[TINY] * (1.0 + abs(value))
    error = (ea + lost + abs(value) * eb) / (abs(b) - eb)
    return _complex_result(value, error, 1.5, abs(a) + ea == 0.0, r)


@binary(
    lambda g, y, a, b: multiply(g, conjugate(b)),
    lambda g, y, a, b: multiply(g, conjugate(a)),
    on_complex=_multiply_complex,
    on_integers=_multiply_integers,
)
def multiply(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    return multiply_numbers(a, ea, b, eb, r)


_QUOTIENT_RULES = (
    lambda g, y, a, b: divide(g, conjugate(b)),
    lambda g, y, a, b: negate(multiply(g, conjugate(divide(y, b)))),
)


@binary(*_QUOTIENT_RULES, name="divide", on_complex=_divide_complex)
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


def _negate_complex(z: Any, error: float, r: Rounding) -> tuple[complex, float]:
    return complex(-z.real, -z.imag), error


@unary(
    lambda g, *_: negate(g),
    exact=True,
    on_complex=_negate_complex,
    on_integers=lambda x: multiply(x, -1),
)
def negate(x: float, error: float, r: Rounding) -> Number:
    return -x, error


@kernel(COMPLEX)
def _conjugate(i: int, y: Values, z: Values) -> None:
    y[i] = complex(z[i].real, -z[i].imag)


def conjugate(x: Tensor) -> Tensor:
    if not x.dtype.is_complex:
        return x
    _conjugate(x.size, values := empty(x.size, COMPLEX), x.values)
    return Tensor(x.dtype, x.shape, values, x.bounds).derived((x,), (lambda g, *_: conjugate(g),))


@integer_binary
def _absolute_integers(a: int, _: int) -> int:
    return -a if a < 0 else a


@unary(lambda g, y, x: multiply(g, sign(x)), on_integers=lambda x: _absolute_integers(x, 0))
def absolute(x: float, error: float, r: Rounding) -> Number:
    """Of reals and integers. `complexes.modulus` takes any."""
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
