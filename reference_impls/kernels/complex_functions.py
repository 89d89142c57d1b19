"""Elementary functions of a finite complex number, each good to a few ULPs of its modulus.

On a branch cut, the sign of a zero component tells the side.
"""

from __future__ import annotations

import math
from typing import Any

from .launch import device_function

_SMALL, _RESCUE = 2.0**-900, 2.0**200
"""A modulus below the first is scaled by the second, so that it keeps all its digits."""


@device_function
def complex_exp(z: Any) -> Any:
    size = math.exp(z.real)
    return complex(size * math.cos(z.imag), size * math.sin(z.imag))


@device_function
def complex_expm1(z: Any) -> Any:
    """cos(y) - 1 = -2 sin(y / 2)^2, which does not cancel."""
    half_chord = math.sin(0.5 * z.imag)
    real = math.expm1(z.real) * math.cos(z.imag) - 2.0 * half_chord * half_chord
    return complex(real, math.exp(z.real) * math.sin(z.imag))


@device_function
def complex_log(z: Any) -> Any:
    larger, smaller = max(abs(z.real), abs(z.imag)), min(abs(z.real), abs(z.imag))
    if 0.5 < larger < 2.0:
        real = 0.5 * math.log1p((larger - 1.0) * (larger + 1.0) + smaller * smaller)
    else:
        scale = _RESCUE if larger < _SMALL else 1.0
        real = math.log(math.hypot(larger * scale, smaller * scale)) - math.log(scale)
    return complex(real, math.atan2(z.imag, z.real))


@device_function
def complex_log1p(z: Any) -> Any:
    x, y = z.real, z.imag
    if abs(z) > 0.5:
        return complex_log(complex(1.0 + x, y))
    return complex(0.5 * math.log1p(x * (2.0 + x) + y * y), math.atan2(y, 1.0 + x))


@device_function
def complex_sqrt(z: Any) -> Any:
    """The larger component is sqrt((|x| + |z|) / 2), and the two multiply to y / 2."""
    scale = _RESCUE if abs(z) < _SMALL else 1.0
    x, y = z.real * scale, z.imag * scale
    larger = math.sqrt(0.5 * abs(x) + 0.5 * math.hypot(x, y)) / math.sqrt(scale)
    smaller = abs(z.imag) / (2.0 * larger) if larger > 0.0 else 0.0
    if x < 0.0:
        return complex(smaller, math.copysign(larger, y))
    return complex(larger, math.copysign(smaller, y))


@device_function
def turned(z: Any, way: float) -> Any:
    """z times i, or times -i if `way` is -1."""
    return complex(-way * z.imag, way * z.real)


@device_function
def _hyperbolic(x: float, y: float, is_sine: bool) -> Any:
    sinh, cosh = math.sinh(x), math.cosh(x)
    first, second = (sinh, cosh) if is_sine else (cosh, sinh)
    return complex(first * math.cos(y), second * math.sin(y))


@device_function
def complex_sinh(z: Any) -> Any:
    return _hyperbolic(z.real, z.imag, True)


@device_function
def complex_cosh(z: Any) -> Any:
    return _hyperbolic(z.real, z.imag, False)


@device_function
def complex_tanh(z: Any) -> Any:
    """(sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y). Far out it is 1 in float64."""
    sin, cos = math.sin(z.imag), math.cos(z.imag)
    if abs(z.real) > 20.0:
        return complex(math.copysign(1.0, z.real), 4.0 * sin * cos * math.exp(-2.0 * abs(z.real)))
    sinh = math.sinh(z.real)
    divisor = sinh * sinh + cos * cos
    return complex(sinh * math.cosh(z.real) / divisor, sin * cos / divisor)


@device_function
def complex_sin(z: Any) -> Any:
    return turned(complex_sinh(turned(z, 1.0)), -1.0)


@device_function
def complex_cos(z: Any) -> Any:
    return complex_cosh(turned(z, 1.0))
