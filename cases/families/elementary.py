"""Powers, exponentials, logarithms, and the circular and hyperbolic functions."""

from __future__ import annotations

import math

from ...protocol.dtypes import REALS
from ..declaration import Op
from ..draw import Arguments, Draw
from ..forms import layer
from .pointwise import Domain, pointwise, real_pointwise

_UNITS = (0.0, 1.0, -1.0)
_QUARTER_TURNS = tuple(k * math.pi / 2 for k in (0, 1, -1, 2, -2, 3, 4, 29, -1000, 10**5 + 1))
"""Zeros and poles, also of the hyperbolic functions along the imaginary axis."""
_WHOLES = (0.0, 0.0, 1.0, -1.0, 2.0, -3.0, 100.0)
_POSITIVE, _UNIT = (0.0, math.inf), (-1.0, 1.0)


def _logit_options(d: Draw) -> Arguments:
    return d.optional(60, eps=d.pick((1e-6, 1e-3, 0.1, 0.25, 0.3, 0.5, 0.0, 1e-12, -1.0, None)))


def _logit_landmarks(arguments: Arguments) -> tuple[float, ...]:
    eps = arguments["eps"] or 0.125
    return 0.0, 0.5, 1.0, eps, 1 - eps


def _inverse(name: str, domain: Domain | None = None) -> Op:
    return pointwise(name, f"arc{name[1:]}", landmarks=_UNITS, domain=domain)


def _periodic(name: str, *aliases: str, module: str = "") -> Op:
    layers = [layer(module, "", "")] if module else []
    return pointwise(name, *aliases, landmarks=_QUARTER_TURNS, other_forms=layers)


OPS = [
    _inverse("acos", _UNIT),
    _inverse("acosh", (1.0, math.inf)),
    _inverse("asin", _UNIT),
    _inverse("asinh"),
    _inverse("atan"),
    _inverse("atanh", _UNIT),
    *map(_periodic, ("cos", "cosh", "exp", "sin", "sinh", "tan")),
    _periodic("expm1", "special.expm1"),
    _periodic("sigmoid", "special.expit", "nn.functional.sigmoid", module="nn.Sigmoid"),
    _periodic("tanh", "nn.functional.tanh", module="nn.Tanh"),
    *(
        pointwise(name, landmarks=_UNITS, domain=_POSITIVE)
        for name in ("log", "log10", "log2", "rsqrt", "sqrt")
    ),
    pointwise("log1p", "special.log1p", landmarks=(*_UNITS, -2.0), domain=(-1.0, math.inf)),
    pointwise("reciprocal", landmarks=_UNITS),
    pointwise("square"),
    pointwise("exp2", "special.exp2", landmarks=_WHOLES),
    pointwise("sinc", "special.sinc", landmarks=_WHOLES),
    pointwise(
        "logit",
        "special.logit",
        dtypes=REALS,
        landmarks=_logit_landmarks,
        domain=(0.0, 1.0),
        options=_logit_options,
    ),
    real_pointwise("deg2rad"),
    real_pointwise("rad2deg"),
]
