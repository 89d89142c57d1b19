"""Circular and hyperbolic functions, of real and complex tensors."""

# A rule may use its own primitive, which pyright takes for a circular definition.
# pyright: reportGeneralTypeIssues=false

from __future__ import annotations

import math

from ..kernels.complex_functions import (
    complex_acos,
    complex_acosh,
    complex_asin,
    complex_asinh,
    complex_atan,
    complex_atanh,
    complex_cos,
    complex_cosh,
    complex_sin,
    complex_sinh,
    complex_tan,
    complex_tanh,
)
from ..kernels.errors import (
    Number,
    certain,
    is_finite,
    rounded,
    rounded_nonzero,
    straddles_zero,
)
from ..readings import INNER, Rounding
from ..tensor import Tensor, full
from .arithmetic import add, divide, multiply, negate, subtract
from .casts import as_saved
from .exponentials import sqrt
from .maps import binary
from .smooth import over, smooth, times

_UNIT = (-1.0, 1.0)


def _square(x: Tensor) -> Tensor:
    return multiply(x, x)


def _one_plus_square(x: Tensor) -> Tensor:
    return add(_square(x), 1.0)


def _one_minus_square(x: Tensor) -> Tensor:
    return negate(subtract(_square(x), 1.0))


@smooth(lambda g, y, x: times(g, cos(x)), name="sin", reach=1.0, swing=2.0, on_complex=complex_sin)
def sin(x: float) -> float:
    return math.sin(x)


@smooth(
    lambda g, y, x: times(g, negate(sin(x))),
    name="cos",
    reach=1.0,
    swing=2.0,
    on_complex=complex_cos,
)
def cos(x: float) -> float:
    return math.cos(x)


@smooth(
    lambda g, y, x: times(g, _one_minus_square(as_saved(y))), name="tanh", on_complex=complex_tanh
)
def tanh(x: float) -> float:
    return math.tanh(x)


@smooth(
    lambda g, y, x: times(g, _one_plus_square(as_saved(y))),
    name="tan",
    reach=1.0,
    on_complex=complex_tan,
)
def tan(x: float) -> float:
    """Of an input: a computed operand's error might reach across a pole."""
    return math.tan(x)


@smooth(lambda g, y, x: times(g, cosh(x)), name="exp", on_complex=complex_sinh)
def sinh(x: float) -> float:
    return math.sinh(x)


@smooth(lambda g, y, x: times(g, sinh(x)), name="exp", on_complex=complex_cosh)
def cosh(x: float) -> float:
    return math.cosh(x)


def _arcsine_rule(g: Tensor, _: Tensor, x: Tensor) -> Tensor:
    return over(g, sqrt(_one_minus_square(x)))


@smooth(_arcsine_rule, name="asin", domain=_UNIT, on_complex=complex_asin)
def arcsin(x: float) -> float:
    return math.asin(x)


@smooth(
    lambda g, y, x: _arcsine_rule(negate(g), y, x),
    name="asin",
    domain=_UNIT,
    on_complex=complex_acos,
)
def arccos(x: float) -> float:
    return math.acos(x)


@smooth(lambda g, y, x: over(g, _one_plus_square(x)), name="atan", on_complex=complex_atan)
def arctan(x: float) -> float:
    return math.atan(x)


@smooth(lambda g, y, x: over(g, sqrt(_one_plus_square(x))), name="log", on_complex=complex_asinh)
def arcsinh(x: float) -> float:
    return math.asinh(x)


def _arccosh_rule(g: Tensor, _: Tensor, x: Tensor) -> Tensor:
    if x.dtype.is_complex:  # The root of the product would be on another branch left of 0.
        return over(g, multiply(sqrt(add(x, 1.0)), sqrt(subtract(x, 1.0))))
    return over(g, sqrt(subtract(_square(x), 1.0)))


@smooth(_arccosh_rule, name="log", domain=(1.0, math.inf), on_complex=complex_acosh)
def arccosh(x: float) -> float:
    return math.acosh(x)


@smooth(
    lambda g, y, x: over(g, _one_minus_square(x)),
    name="log",
    domain=_UNIT,
    on_complex=complex_atanh,
)
def arctanh(x: float) -> float:
    return math.atanh(x)


def _turning(g: Tensor, leg: Tensor, a: Tensor, b: Tensor) -> Tensor:
    return multiply(multiply(g, leg), divide(full((), 1, g.dtype), add(_square(a), _square(b))))


@binary(
    lambda g, y, a, b: _turning(g, b, a, b),
    lambda g, y, a, b: _turning(g, negate(a), a, b),
    name="atan",
)
def arctan2(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    """The angle of the point (b, a). It jumps where a changes sign at a negative b."""
    value, radius, shift = math.atan2(a, b), math.hypot(a, b), math.hypot(ea, eb)
    if value != value or not ea + eb < math.inf:
        return certain(value, ea + eb)
    if shift > radius / 2 or (b < 0.0 and straddles_zero(a, ea)):
        return value, 2.0 * math.pi
    error = 2.0 * abs(value) * r[INNER]
    if shift > 0.0 and is_finite(radius):
        # The sine of the turn is a cross product, and below 30 degrees it is within 5% of the turn.
        error += 1.05 * (abs(b) / radius * ea + abs(a) / radius * eb) / (radius - shift)
    return rounded_nonzero(value, error, r) if a != 0.0 else rounded(value, error, r)
