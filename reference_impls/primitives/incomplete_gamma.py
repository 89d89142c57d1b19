"""The regularised incomplete gamma functions, P(a, x) and Q(a, x) = 1 - P(a, x)."""

from __future__ import annotations

import math

from ..kernels.errors import UNKNOWN, Number, certain
from ..kernels.launch import device_function
from ..readings import HUGE, INNER, TINY, WORST, Rounding
from ..tensor import Tensor
from .arithmetic import multiply, negate, subtract
from .exponentials import exp, log
from .maps import binary
from .special import allowing, lgamma

_MOST_TERMS = 1000
"""Enough for any x while a < 10^4. Beyond that, nothing is known of an x very close to a."""


@device_function
def _series(a: float, x: float) -> tuple[float, int]:
    """The sum of x^k / ((a + 1) ... (a + k)), and how many terms it took."""
    total, term, count = 1.0, 1.0, 0
    while term > total * 2.0**-58 and count < _MOST_TERMS:
        count += 1
        term *= x / (a + count)
        total += term
    return total, count


@device_function
def _continued_fraction(a: float, x: float) -> tuple[float, int]:
    """Legendre's, for Q. It is taken from the far end, which damps each rounding."""
    count = int(min(12.0 + 120.0 / x + 10.0 * a ** (1 / 3), _MOST_TERMS))
    tail = 0.0
    for step in range(count):
        k = count - step
        tail = k * ((a - k) / (x - a + (2 * k + 1) + tail))
    return 1.0 / (x - a + 1.0 + tail), count


@device_function
def _incomplete(a: float, ea: float, x: float, ex: float, is_upper: bool, r: Rounding) -> Number:
    is_all, is_none = a == 0.0 or x == math.inf, x == 0.0 or a == math.inf
    if a != a or x != x:  # On an edge, the other operand makes no difference.
        on_edge = is_all or is_none or ex >= abs(x) or ea >= abs(a)
        return certain(math.nan, UNKNOWN if on_edge else ea + ex)
    if (ea > 0.0 and not ea < abs(a)) or (ex > 0.0 and not ex < abs(x)):
        return math.nan, UNKNOWN
    if a < 0.0 or x < 0.0 or (is_all and is_none):
        return math.nan, 0.0
    if is_all or is_none:
        return 1.0 if is_all != is_upper else 0.0, 0.0
    # Each is a factor times x^a e^-x / gamma(a), whose logarithm is a sum of terms that cancel.
    by_series = x <= a + 1.0
    power, gamma = a * math.log(x), math.lgamma(a + 1.0 if by_series else a)
    logarithm, cancelled = power - x - gamma, abs(power) + x + abs(gamma)
    if by_series and not is_upper:  # Libraries divide by gamma(a), and then by a.
        cancelled += abs(math.log(a))
    drift = (ea / a + ex / x) * (cancelled + a + 2.0)
    if not cancelled <= r[HUGE]:
        return 0.0 if by_series != is_upper else 1.0, UNKNOWN
    if logarithm + drift + cancelled * r[INNER] < -800.0:
        return allowing(0.0 if by_series != is_upper else 1.0, r[TINY], 0.0, r)
    factor, count = _series(a, x) if by_series else _continued_fraction(a, x)
    part = factor * math.exp(logarithm)
    drift += (cancelled + 4.0 + math.sqrt(count)) * r[INNER] * (1.0 + r[WORST])
    if count == _MOST_TERMS or not drift < 1.0:
        return part, UNKNOWN
    value = part if by_series != is_upper else 1.0 - part
    return allowing(value, part * math.expm1(drift) + r[TINY], abs(value), r)


def _density(g: Tensor, _: Tensor, a: Tensor, x: Tensor) -> Tensor:
    return multiply(g, exp(subtract(subtract(multiply(subtract(a, 1.0), log(x)), x), lgamma(a))))


@binary(None, _density, name="igamma")
def lower(a: float, ea: float, x: float, ex: float, r: Rounding) -> Number:
    return _incomplete(a, ea, x, ex, False, r)


@binary(None, lambda *tensors: negate(_density(*tensors)), name="igamma")
def upper(a: float, ea: float, x: float, ex: float, r: Rounding) -> Number:
    return _incomplete(a, ea, x, ex, True, r)
