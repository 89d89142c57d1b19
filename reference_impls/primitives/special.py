"""Special functions. Each states its own allowance, in roundings of the accumulator's type."""

from __future__ import annotations

import math

import numpy as np

from ..kernels.elementary import log_of, sin_pi
from ..kernels.errors import UNKNOWN, Number, certain, in_range, is_finite, two_sum
from ..kernels.formats import rough_log
from ..kernels.launch import device_function
from ..readings import HALF, INNER, WORST, Rounding
from ..tensor import Tensor
from .arithmetic import multiply
from .maps import special

# So many steps up from -1/2, the asymptotic series below are exact to float64.
_STEPS = 12


@device_function
def _approximated(value: float, spread: float, allowance: float, r: Rounding) -> Number:
    own = allowance * r[INNER] * (1.0 + r[WORST]) + abs(value) * r[HALF]
    return in_range(value, spread + own, r)


@device_function
def _past_integer(x: float) -> float:
    """x minus the nearest integer, which is exact, and keeps a multiple of pi accurate."""
    if abs(x) >= 2.0**52:
        return 0.0
    return x - np.floor(x + 0.5)


@device_function
def _distance_to_pole(x: float) -> float:
    return x if x > 0.0 else abs(_past_integer(x))


def _digamma(x: float) -> float:
    """psi(x) = psi(1 - x) - pi / tan(pi x) = psi(x + 1) - 1 / x, then Stirling's series."""
    pole = 0.0
    if x < -0.5:
        past = _past_integer(x)
        pole = math.pi * sin_pi(0.5 - abs(past)) / sin_pi(past)
        x = 1.0 - x
    # Terms go in pairs, which halves the divisions. Beside so large an x they are nothing.
    rest, near = 0.0, min(x, 1e100)
    for pair in range(_STEPS // 2 - 1):
        low, high = near + (_STEPS - 2 - 2 * pair), near + (_STEPS - 1 - 2 * pair)
        rest += (low + high) / (low * high)
    # Near the positive zero this sum cancels the logarithm, so its last roundings are kept.
    harmonic, lost = two_sum(1.0 / (x + 1.0), rest)
    harmonic, residue = two_sum(1.0 / x, harmonic)
    lost += residue
    x, residue = two_sum(x, float(_STEPS))
    w = 1.0 / x
    lost -= residue * w
    z = w * w
    tail = 1 / 240 - z * (1 / 132 - z * (691 / 32760 - z / 12))
    series = z * (1 / 12 - z * (1 / 120 - z * (1 / 252 - z * tail)))
    leading, residue = two_sum(log_of(x), -harmonic)
    small = residue - lost - series - 0.5 * w
    return leading + small - pole if is_finite(leading) else leading


def _trigamma(x: float) -> float:
    """psi'(x) = (pi / sin(pi x))^2 - psi'(1 - x) = psi'(x + 1) + 1 / x^2, then the series."""
    reflected, pole = x < -0.5, math.pi / sin_pi(_past_integer(x))
    if reflected:
        x = 1.0 - x
    far, residue = two_sum(x, float(_STEPS))
    w = 1.0 / far
    z = w * w
    tail = 1 / 30 - z * (5 / 66 - z * (691 / 2730 - z * (7 / 6 - z * 3617 / 510)))
    # The smallest terms come first, and for a large x those are all but w.
    value = z * (0.5 - residue + w * (1 / 6 - z * (1 / 30 - z * (1 / 42 - z * tail))))
    for step in range(_STEPS - 1):
        term = 1.0 / (x + (_STEPS - 1 - step))
        value += term * term
    value = (value + w) + (1.0 / x) * (1.0 / x)
    return pole * pole - value if reflected else value


@special(_digamma, lambda g, y, x: multiply(g, trigamma(x)))
def digamma(x: float, error: float, value: float, spread: float, r: Rounding) -> Number:
    if x == 0.0:
        return -1.0 / x, 0.0 if error == 0.0 else UNKNOWN
    if not is_finite(x) or _distance_to_pole(x) == 0.0:
        # Rounding an input does not move it off a pole; a computed operand's error does.
        is_input = error <= abs(x) * r[INNER] / 2 or not is_finite(x)
        return certain(x if x > 0.0 else math.nan, error if is_input else UNKNOWN)
    if not error < _distance_to_pole(x):
        return value, UNKNOWN
    # Near each zero, terms of about the constant's size cancel. Reflecting takes more roundings.
    allowance = 2.0 * abs(value) + 4.0
    if x < 0.0:
        allowance = 4.0 * abs(value) + 6.0 + 2.0 * rough_log(1.0 - x)
    return _approximated(value, spread, allowance, r)


def _no_rule(*_: Tensor) -> Tensor:
    raise NotImplementedError("the reference has no derivative of trigamma")


@special(_trigamma, _no_rule)
def trigamma(x: float, error: float, value: float, spread: float, r: Rounding) -> Number:
    if not is_finite(x) or _distance_to_pole(x) == 0.0:
        return 0.0 if x > 0.0 else math.inf if is_finite(x) else math.nan, UNKNOWN
    if not error < _distance_to_pole(x):
        return value, UNKNOWN
    # Reflecting squares a quotient that has been rounded three times.
    return _approximated(value, spread, (4.0 if x > 0.0 else 8.0) * value, r)
