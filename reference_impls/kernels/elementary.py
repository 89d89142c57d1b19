"""Elementary functions without calls or loops of varying length, so that the CPU vectorises them.

`exp_of` and `log_of` are within 0.8 ULP. A GPU has its own.
"""

from __future__ import annotations

import math

import numpy as np

from .errors import two_sum
from .formats import exponent_of, power_of_two
from .launch import device_function, treated

_LN2 = math.log(2.0)
_LN2_HIGH = round(_LN2 * 2**32) / 2**32
"""Short enough for its product with any exponent to be exact."""
_LN2_LOW = (_LN2 - _LN2_HIGH) + 2.3190468138462996e-17


@treated(on_cuda="exp")
def exp_of(x: float) -> float:
    """2^k e^t, with |t| <= ln(2) / 2 and e^t by its series."""
    limited = min(max(-800.0, x), 800.0)
    k = np.floor(limited * (1 / _LN2) + 0.5)
    t, residue = two_sum(limited - k * _LN2_HIGH, -k * _LN2_LOW)
    series = 1.0
    for step in range(12):
        series = 1.0 + series * (t * (1.0 / (14 - step)))
    head, lost = two_sum(1.0, t)
    power = head + (lost + residue * head + 0.5 * t * t * series)
    # In two factors, as 2^k alone may be out of range.
    half = int(k) >> 1
    return power * power_of_two(half) * power_of_two(int(k) - half) if x == x else x


@treated(on_cuda="log")
def log_of(x: float) -> float:
    """k ln(2) + ln(1 + f), where ln(1 + f) = 2 atanh(s) for s = f / (2 + f)."""
    shift = 64 if x < 2.0**-1000 else 64 * -(x > 2.0**1000)
    normal = x * power_of_two(shift)
    exponent = exponent_of(normal * math.sqrt(2.0))
    f, k = normal * power_of_two(-exponent) - 1.0, float(exponent - shift)
    s = f / (2.0 + f)
    series = 0.0
    for step in range(11):
        series = (series + 2.0 / (23 - 2 * step)) * (s * s)
    half_square = 0.5 * f * f
    head, lost = two_sum(k * _LN2_HIGH, f)
    head, residue = two_sum(head, -half_square)
    value = head + (lost + residue + k * _LN2_LOW + s * (half_square + series))
    return value if 0.0 < x < math.inf else -math.inf if x == 0.0 else math.nan if x < 0.0 else x


@device_function
def sin_pi(x: float) -> float:
    """sin(pi x) for |x| <= 1/2, within 2 ULPs."""
    angle = math.pi * x
    series = 1.0
    for step in range(10):
        series = 1.0 - series * (angle * angle * (1.0 / ((22 - 2 * step) * (23 - 2 * step))))
    return angle - angle * (angle * angle * (1.0 / 6.0)) * series
