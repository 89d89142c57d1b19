"""Any base to any exponent. `arithmetic.power` is for a constant exponent and a base from 0 up."""

from __future__ import annotations

import math

import numpy as np

from ..kernels.errors import UNKNOWN, Number, is_finite, rounded_nonzero, straddles_zero
from ..kernels.launch import device_function
from ..readings import INNER, INPUT, Rounding, current
from ..tensor import Tensor, full
from .arithmetic import multiply, subtract
from .casts import as_saved
from .complexes import imaginary_part, real_part
from .exponentials import exp, log
from .maps import binary, integer_binary
from .selection import both, either, equal, less, negation, unknown_where, where
from .smooth import times

_BEYOND_FLOAT64 = 711.0
"""A logarithm."""


@integer_binary
def _integer_power(base: int, exponent: int) -> int:
    """By repeated squaring. A fraction is cut off."""
    if exponent < 0 and base != 1 and base != -1:
        return 0
    result, left = 1, exponent if exponent >= 0 else exponent & 1
    while left > 0:
        result *= base if left & 1 else 1
        base, left = base * base, left >> 1
    return result


@device_function
def _may_jump(a: float, ea: float, b: float, eb: float) -> bool:
    """Whether honest implementations may differ in the power's sign, or in its being a number."""
    if math.copysign(1.0, a) < 0.0:
        # At -0 and -inf, C's `pow` and a square root disagree.
        if (a == -math.inf and abs(b) == 0.5) or (a == 0.0 and b == -0.5):
            return True
        off_whole = abs(b - np.floor(b + 0.5))
        if eb >= 0.5 or 0.0 < off_whole <= eb:
            return True
    if is_finite(b):
        return straddles_zero(b, eb) and not 0.0 < abs(a) < math.inf
    return straddles_zero(abs(a) - 1.0, ea) and a == a


@binary(exact=True, name="pow", on_integers=_integer_power)
def _real_power(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    """Special operands give what C's `pow` does."""
    value = a**b
    if not ea + eb < math.inf or straddles_zero(a, ea) and a == a or _may_jump(a, ea, b, eb):
        return value, UNKNOWN
    if not (0.0 < abs(a) < math.inf and is_finite(b) and value == value):
        return value, 0.0
    size, logarithm = abs(value), math.log(abs(a))
    # How far the result's logarithm may move. A lenient reading allows for exp(b log(a)).
    shift = (abs(b) + eb) * (ea / (abs(a) - ea)) + (eb + 2.0 * r[INPUT] * abs(b)) * abs(logarithm)
    if b * logarithm - shift > _BEYOND_FLOAT64:
        return value, 0.0
    spread = size * math.expm1(shift) if shift < 1.0 else math.exp(b * logarithm + shift)
    return rounded_nonzero(value, spread + size * r[INNER], r)


def _complex_power(a: Tensor, b: Tensor) -> Tensor:
    """exp(b log(a)). Of the powers of 0, only the 0th and those with Re(b) > 0 have a value."""
    is_zero, is_zeroth = equal(a, 0), equal(b, 0)
    has_value = either(is_zeroth, less(full((), 0, b.dtype.real), real_part(b)))
    of_zero = unknown_where(negation(has_value), where(is_zeroth, full((), 1, b.dtype), 0))
    return where(is_zero, of_zero, exp(multiply(b, log(a))))


def _to_base(g: Tensor, _: Tensor, a: Tensor, b: Tensor) -> Tensor:
    is_flat = equal(b, 0)
    if current.get().derivative == "second":  # A slope of 0 still changes with the exponent.
        is_flat = both(is_flat, equal(a, 0))
    return where(is_flat, 0, times(g, multiply(b, raised(a, subtract(b, 1.0)))))


def _to_exponent(g: Tensor, y: Tensor, a: Tensor, b: Tensor) -> Tensor:
    is_flat = both(equal(a, 0), both(equal(imaginary_part(b), 0), negation(less(real_part(b), 0))))
    return times(g, where(is_flat, 0, multiply(as_saved(y), log(a))))


def raised(a: Tensor, b: Tensor) -> Tensor:
    """a ** b, of real, complex or integer tensors."""
    power = _complex_power if a.dtype.is_complex else _real_power
    return power(a.detached(), b.detached()).derived((a, b), (_to_base, _to_exponent))
