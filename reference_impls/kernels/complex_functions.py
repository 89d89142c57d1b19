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
def _turned(z: Any, way: float) -> Any:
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
    return _turned(complex_sinh(_turned(z, 1.0)), -1.0)


@device_function
def complex_cos(z: Any) -> Any:
    return complex_cosh(_turned(z, 1.0))


@device_function
def complex_tan(z: Any) -> Any:
    return _turned(complex_tanh(_turned(z, 1.0)), -1.0)


@device_function
def _roots(z: Any) -> tuple[Any, Any]:
    """sqrt(1 - z) and sqrt(1 + z), from which Kahan gets the inverse sines without cancelling."""
    return complex_sqrt(complex(1.0 - z.real, -z.imag)), complex_sqrt(complex(1.0 + z.real, z.imag))


@device_function
def complex_asin(z: Any) -> Any:
    a, b = _roots(z)
    real = math.atan2(z.real, a.real * b.real - a.imag * b.imag)
    return complex(real, math.asinh(a.real * b.imag - a.imag * b.real))


@device_function
def complex_acos(z: Any) -> Any:
    a, b = _roots(z)
    return complex(2.0 * math.atan2(a.real, b.real), math.asinh(a.imag * b.real - a.real * b.imag))


@device_function
def complex_asinh(z: Any) -> Any:
    return _turned(complex_asin(_turned(z, 1.0)), -1.0)


@device_function
def complex_acosh(z: Any) -> Any:
    angle = complex_acos(z)
    return complex(abs(angle.imag), math.copysign(angle.real, z.imag))


@device_function
def complex_atanh(z: Any) -> Any:
    """log((1 + z) / (1 - z)) / 2, which is odd."""
    x, y = abs(z.real), z.imag
    to_pole = math.hypot(1.0 - x, y)
    if to_pole < 0.5:
        real = 0.5 * (math.log(math.hypot(1.0 + x, y)) - math.log(to_pole))
    else:
        real = 0.25 * math.log1p(4.0 * (x / to_pole) / to_pole)
    scale = max(1.0, to_pole)
    cosine = (1.0 - x) / scale * ((1.0 + x) / scale) - y / scale * (y / scale)
    angle = math.atan2(2.0 * (y / scale / scale), cosine)
    return complex(math.copysign(real, z.real), 0.5 * angle)


@device_function
def complex_atan(z: Any) -> Any:
    return _turned(complex_atanh(_turned(z, 1.0)), -1.0)
