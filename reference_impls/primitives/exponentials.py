"""The exponential and the logarithm."""

from __future__ import annotations

import math

from ..kernels.elementary import exp_of, log_of
from ..kernels.errors import UNKNOWN, Number, certain, is_finite, rounded, rounded_nonzero
from ..readings import Rounding
from .arithmetic import divide, multiply
from .maps import unary


@unary(lambda g, y, x: multiply(g, y), name="exp")
def exp(x: float, error: float, r: Rounding) -> Number:
    value = exp_of(x)
    if not is_finite(x):
        return certain(value, error)
    spread = value * error * (1.0 + error) if error < 0.5 else exp_of(x + error)
    return rounded_nonzero(value, spread, r)


@unary(lambda g, y, x: divide(g, x), name="log")
def log(x: float, error: float, r: Rounding) -> Number:
    value = log_of(x)
    if x != x or abs(x) == math.inf:
        return certain(value, error)
    if error > 0.0 and not error < abs(x):
        return value, UNKNOWN
    return rounded(value, error / (x - error), r) if x > 0.0 else (value, 0.0)
