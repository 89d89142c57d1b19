"""The error function and its relatives."""

from __future__ import annotations

import math

import numpy as np

from ..kernels.launch import device_function
from ..tensor import Tensor
from .arithmetic import approximate, multiply, negate
from .casts import as_saved
from .exponentials import exp
from .smooth import smooth

ERF_SLOPE = 2 / math.sqrt(math.pi)
"""At 0."""
DENSITY = 1 / math.sqrt(2 * math.pi)
"""Of the standard normal distribution, at 0."""
_WINITZKI = 8 * (math.pi - 3) / (3 * math.pi * (4 - math.pi))


def _bell(g: Tensor, height: float, x: Tensor, rate: float) -> Tensor:
    """g height exp(rate x^2), for a rate that is a power of two."""
    square = multiply(x, x)
    exponent = square if rate == 1 else negate(square) if rate == -1 else multiply(square, rate)
    return multiply(g, multiply(exp(exponent), approximate(height, x.dtype)))


# Vector libraries fit it with one polynomial, which takes more roundings than libm does.
@smooth(lambda g, y, x: _bell(g, ERF_SLOPE, x, -1), name="erf", roundings=4.0)
def erf(x: float) -> float:
    return math.erf(x)


@smooth(lambda g, y, x: _bell(g, -ERF_SLOPE, x, -1), name="erf", roundings=3.0)
def erfc(x: float) -> float:
    return math.erfc(x)


@device_function
def _scaled_erfc(x: float) -> float:
    if x < 25.0:
        head = np.floor(x * 2.0**20) * 2.0**-20  # Short enough for its square to be exact.
        product = math.exp(head * head) * math.erfc(x)
        return product + product * math.expm1((x - head) * (x + head))
    series, ratio = 1.0, 0.5 / x / x
    for step in range(8):
        series = 1.0 - series * ratio * (15 - 2 * step)
    return 0.5 * ERF_SLOPE * series / x


@smooth(None, name="erf", roundings=3.0)
def scaled_erfc(x: float) -> float:
    """exp(x^2) erfc(x) for x >= 0. Far out it is the asymptotic series."""
    return _scaled_erfc(x)


@device_function
def _inverse_erf(x: float, rest: float) -> float:
    """For x >= 0 and `rest` = 1 - x, of which the smaller is exact.

    Each of Halley's steps triples the digits of a first guess that has two or three.
    """
    if x < 0.5:
        y = x / ERF_SLOPE
        y *= 1.0 + y * y / 3.0
        for _ in range(2):
            step = (math.erf(y) - x) * math.exp(y * y) / ERF_SLOPE
            y -= step / (1.0 + y * step)
        return y
    if not rest > 0.0:
        return math.inf if rest == 0.0 else math.nan
    # The tail is solved for log(erfc(y)), which cannot underflow, from Winitzki's formula.
    target, logarithm = math.log(rest), math.log(rest * (1.0 + x))
    middle = 2.0 / (math.pi * _WINITZKI) + 0.5 * logarithm
    y = math.sqrt(math.sqrt(middle * middle - logarithm / _WINITZKI) - middle)
    for _ in range(2):
        scaled = _scaled_erfc(y)
        step = (y * y + target - math.log(scaled)) * scaled / ERF_SLOPE
        y -= step / (1.0 + step * (y - 0.5 * ERF_SLOPE / scaled))
    return y


@smooth(
    lambda g, y, x: _bell(g, 1 / ERF_SLOPE, as_saved(y), 1),
    name="erfinv",
    domain=(-1.0, 1.0),
    roundings=3.0,
)
def erfinv(x: float) -> float:
    return math.copysign(_inverse_erf(abs(x), 1.0 - abs(x)), x)


@smooth(
    lambda g, y, x: _bell(g, 1 / DENSITY, as_saved(y), 0.5),
    name="erfinv",
    domain=(0.0, 1.0),
    roundings=3.0,
)
def normal_quantile(p: float) -> float:
    x = 2.0 * p - 1.0
    return math.copysign(math.sqrt(2.0) * _inverse_erf(abs(x), 2.0 * min(p, 1.0 - p)), x)
