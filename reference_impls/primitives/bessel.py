"""Modified Bessel functions of orders 0 and 1, without their exponential growth or decay."""

from __future__ import annotations

import math

import numpy as np

from ..kernels.launch import device_function
from ..tensor import Tensor
from .arithmetic import divide, multiply, sign, subtract
from .casts import as_saved
from .selection import equal, where
from .smooth import smooth

_LOG_2_LESS_GAMMA = math.log(2.0) - np.euler_gamma
_FAR = 20.0
"""From here on, the least term of the asymptotic series is below float64's roundoff."""
_NODES, _SPACING = 30, 7 / 32
"""Of the trapezoid rule, which is then exact to float64 for x > 1."""


@device_function
def _scaled_i(x: float, order: int) -> float:
    """For x >= 0: the sum of (x / 2)^(2k + order) / (k! (k + order)!), or Hankel's series."""
    series, half, is_near = 1.0, 0.5 * x, x < _FAR
    count = 10 + int(1.5 * x) if is_near else 6 + int(500.0 / x) if x == x else 0
    for step in range(count):
        k = count - step
        if is_near:
            series = 1.0 + series * half * (half / (k * (k + order)))
        else:
            series = 1.0 + series * (((2 * k - 1) ** 2 - 4 * order) / (8.0 * k * x))
    if is_near:
        return series * math.exp(-x) * (half if order else 1.0)
    return series / math.sqrt(2.0 * math.pi) / math.sqrt(x)


@device_function
def _scaled_k(x: float, order: int) -> float:
    """The integral of exp(-u^2) (1 + u^2 / x)^order / sqrt(2x + u^2), or near 0 the series."""
    total = 0.0
    if not x <= 1.0:
        for step in range(_NODES):
            k = _NODES - 1 - step
            square = _SPACING * _SPACING * (k * k)
            weight = math.exp(-square) * (2.0 if k else 1.0)
            total += weight * (1.0 + order * square / x) / math.sqrt(x + 0.5 * square)
        return total * _SPACING * math.sqrt(0.5)
    if x <= 0.0:
        return math.inf if x == 0.0 else math.nan
    term, harmonic = 1.0, _LOG_2_LESS_GAMMA - math.log(x)
    for k in range(1, 12):
        total += term * (harmonic + 0.5 * order / k)
        term, harmonic = term * (0.25 * x * x) / (k * (k + order)), harmonic + 1.0 / k
    return (1.0 / x - 0.5 * x * total if order else total) * math.exp(x)


def slope_of_i1(i0: Tensor, i1: Tensor, x: Tensor) -> Tensor:
    """I0 - I1 / x, which is 1/2 at 0. Both may be scaled."""
    is_zero = equal(x, 0.0)
    return where(is_zero, 0.5, subtract(i0, divide(i1, where(is_zero, 1.0, x))))


def _scaled_slope(slope: Tensor, y: Tensor, x: Tensor) -> Tensor:
    return subtract(slope, multiply(sign(x), as_saved(y)))


def _i0_rule(g: Tensor, y: Tensor, x: Tensor) -> Tensor:
    return multiply(g, _scaled_slope(scaled_i1(x), y, x))


def _i1_rule(g: Tensor, y: Tensor, x: Tensor) -> Tensor:
    return multiply(g, _scaled_slope(slope_of_i1(scaled_i0(x), as_saved(y), x), y, x))


@smooth(_i0_rule, name="bessel", roundings=4.0)
def scaled_i0(x: float) -> float:
    """exp(-|x|) I0(x)."""
    return _scaled_i(abs(x), 0)


# Libraries sum Chebyshev series, whose terms cancel for I1 near 8, and for K near 2.
@smooth(_i1_rule, name="bessel", roundings=8.0)
def scaled_i1(x: float) -> float:
    return math.copysign(_scaled_i(abs(x), 1), x)


@smooth(None, name="bessel", domain=(0.0, math.inf), roundings=6.0)
def scaled_k0(x: float) -> float:
    """exp(x) K0(x)."""
    return _scaled_k(x, 0)


@smooth(None, name="bessel", domain=(0.0, math.inf), roundings=6.0)
def scaled_k1(x: float) -> float:
    return _scaled_k(x, 1)
