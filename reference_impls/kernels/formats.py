"""Floats and their bits."""

from __future__ import annotations

import math

import numpy as np

from .launch import device_function, treated

BITS = {2: np.dtype("int16"), 4: np.dtype("int32")}
"""What holds a narrow float's bits, by its size."""
_BIAS, _FRACTION = 1023, 52
_SIGN, _INFINITY = -(2**63), (2 * _BIAS + 1) << _FRACTION


@treated(on_cuda="double_as_longlong")
def _bits_of(x: float) -> int:
    return np.float64(x).view(np.int64)  # pyright: ignore[reportReturnType]


@treated(on_cuda="longlong_as_double")
def _from_bits(bits: int) -> float:
    return np.int64(bits).view(np.float64)


@device_function
def exponent_of(x: float) -> int:
    """Of a positive, normal x: floor(log2(x))."""
    return (_bits_of(x) >> _FRACTION) - _BIAS


@device_function
def rough_log(x: float) -> float:
    """Of a positive, normal x. It is up to 0.06 too low."""
    return (_bits_of(x) * 2.0**-_FRACTION - _BIAS) * math.log(2.0)


@device_function
def power_of_two(exponent: int) -> float:
    """A normal one."""
    return _from_bits((exponent + _BIAS) << _FRACTION)


@device_function
def decoded(bits: int, digits: int, max_exponent: int) -> float:
    """The number that signed bits stand for in a format that is narrower than float64."""
    infinity = (2 * max_exponent + 1) << (digits - 1)
    size = bits & (infinity + (1 << (digits - 1)) - 1)
    wide = size << (_FRACTION + 1 - digits) | bits & _SIGN | (_INFINITY if size >= infinity else 0)
    return _from_bits(wide) * power_of_two(_BIAS - max_exponent)


@device_function
def ulps_in_one(x: float, digits: int, max_exponent: int) -> float:
    """The reciprocal of the distance between a narrower format's numbers near x."""
    exponent = min(max(exponent_of(abs(x)), 1 - max_exponent), max_exponent)
    return power_of_two(digits - 1 - exponent)
