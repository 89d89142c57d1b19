"""The gamma function's family. Each states its own allowance, in the accumulator's roundings."""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from ..kernels.elementary import log_of, sin_pi
from ..kernels.errors import UNKNOWN, Number, certain, in_range, is_finite, two_sum
from ..kernels.formats import rough_log
from ..kernels.launch import device_function
from ..readings import HALF, INNER, INPUT, TINY, WORST, Rounding, current
from ..tensor import Tensor, full
from .arithmetic import add, approximate, multiply, negate
from .maps import binary, special, unary

# So many steps up from -1/2, the asymptotic series below are exact to float64.
_STEPS = 12


@device_function
def allowing(value: float, spread: float, allowance: float, r: Rounding) -> Number:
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
    return allowing(value, spread, allowance, r)


@device_function
def _short_of(distance: float, x: float, error: float, r: Rounding) -> float:
    """x's error, at this distance from a pole. Rounding an input takes it neither on nor off."""
    if error <= abs(x) * r[INPUT] or error == 0.0:
        return min(error, distance / 2)
    return error if error < distance else UNKNOWN


@special(_trigamma, lambda g, y, x: multiply(g, polygamma(2, x)))
def trigamma(x: float, error: float, value: float, spread: float, r: Rounding) -> Number:
    if not is_finite(x):
        return certain(0.0 if x > 0.0 else math.nan, error)
    if _distance_to_pole(x) == 0.0:
        return math.inf, _short_of(0.0, x, error, r)
    if not error < _distance_to_pole(x):
        return value, UNKNOWN
    # Reflecting squares a quotient that has been rounded three times.
    return allowing(value, spread, (4.0 if x > 0.0 else 8.0) * value, r)


@unary(lambda g, y, x: multiply(g, digamma(x)), name="lgamma")
def lgamma(x: float, error: float, r: Rounding) -> Number:
    """log|gamma(x)|, which is inf at the poles and at both infinities."""
    if not is_finite(x):
        return certain(abs(x), error)
    distance = _distance_to_pole(x)
    error = _short_of(distance, x, error, r)
    if distance == 0.0:
        return math.inf, error
    value, spread = math.lgamma(x), error
    if 0.0 < error < math.inf:
        spread = max(abs(math.lgamma(x - error) - value), abs(math.lgamma(x + error) - value))
    # Near each zero, terms of about this size cancel. Left of 0 those are the reflection's.
    cancelled = 2.0 if x > 0.0 else 2.0 + 2.0 * abs(math.lgamma(1.0 - x))
    return allowing(value, spread, 2.0 * abs(value) + cancelled, r)


def _bernoulli_terms(count: int) -> tuple[float, ...]:
    """B(2k) / (2k)! for k from `count` down to 1: the series of x / (e^x - 1), by division."""
    terms = [Fraction(1)]
    for n in range(1, 2 * count + 1):
        terms.append(-Fraction(sum(b / math.factorial(n + 1 - k) for k, b in enumerate(terms))))
    return tuple(map(float, terms[:0:-2]))


_BERNOULLI, _DIRECT_TERMS = _bernoulli_terms(10), 9


@device_function
def _zeta_after_first(s: float, q: float) -> float:
    """The sum of (q + k)^-s from k = 1: a few terms, and Euler and Maclaurin's for the rest."""
    far = q + _DIRECT_TERMS
    power, series, top = far**-s, 0.0, s + 2 * len(_BERNOULLI)
    for coefficient in _BERNOULLI:
        series = coefficient + series * (top / far) * ((top - 1.0) / far)
        top -= 2.0
    total = power * (0.5 + series * s / far) if power > 0.0 else 0.0
    for step in range(1, _DIRECT_TERMS):
        total += (q + (_DIRECT_TERMS - step)) ** -s
    return total + far ** (1.0 - s) / (s - 1.0)


@device_function
def _zeta(s: float, q: float) -> tuple[float, float, float]:
    """Its value, the sum of its terms' sizes, and that of those whose base has been rounded.

    Left of 0 it is the terms on the right, and the mirrored ones less those beyond q.
    """
    right = q if q > 0.0 else q - np.floor(q)
    first, rest = right**-s, _zeta_after_first(s, right)
    if q > 0.0:
        return first + rest, first + rest, rest
    left = np.ceil(q) - q
    mirrored = left**-s + (_zeta_after_first(s, left) - _zeta_after_first(s, -q))
    size = first + rest + mirrored
    return size if s % 2.0 == 0.0 else first + rest - mirrored, size, size


def _slope_of_zeta(g: Tensor, _: Tensor, s: Tensor, q: Tensor) -> Tensor:
    return multiply(g, multiply(negate(s), zeta(add(s, 1.0), q)))


@binary(None, _slope_of_zeta, name="zeta")
def zeta(s: float, es: float, q: float, eq: float, r: Rounding) -> Number:
    """Hurwitz's: the sum of (q + k)^-s. It is NaN for s < 1, or where a term is not real."""
    if s != s or q != q:
        return math.nan, UNKNOWN if s == 1.0 or q <= 0.0 else certain(s, es + eq)[1]
    es = _short_of(abs(s - 1.0), s, es, r)
    if s <= 1.0:
        return math.inf if s == 1.0 else math.nan, es if es == UNKNOWN else 0.0
    distance = _distance_to_pole(q)
    eq = _short_of(distance, q, eq, r)
    if distance == 0.0:
        # The side decides the sign of an odd pole, and only +0 has a side.
        has_sign = (s % 2.0 == 0.0 or math.copysign(1.0, q) > 0.0) and is_finite(q)
        return math.inf, eq if has_sign else UNKNOWN
    if q < 0.0 and s != np.floor(s):
        return math.nan, 0.0 if abs(_past_integer(s)) > es and eq < UNKNOWN else UNKNOWN
    if not (is_finite(s) and is_finite(q)):
        is_sure = q > 0.0 and (q == math.inf or abs(q - 1.0) > eq or eq == 0.0)
        return certain(q**-s, es + eq if is_sure else UNKNOWN)
    value, size, rounded_part = _zeta(s, q)
    spread = r[TINY] if size == 0.0 else 0.0
    if es + eq > 0.0:  # No term moves faster than the one that is nearest to a pole.
        by_s = es * (abs(math.log(distance)) + 1.0 / (s - 1.0 - es))
        spread += size * math.expm1(by_s - s * math.log1p(-eq / distance))
    return allowing(value, spread, 4.0 * size + 0.5 * s * rounded_part, r)


def polygamma(n: int, x: Tensor) -> Tensor:
    """The nth derivative of digamma, (-1)^(n + 1) n! zeta(n + 1, x)."""
    if n < 2:
        return trigamma(x) if n else digamma(x)
    factor = approximate((-1) ** (n + 1) * float(math.factorial(n)), x.dtype)
    # Libraries take n! as exp(lgamma(n + 1)).
    factor.bounds += (
        math.factorial(n) * math.lgamma(n + 1) * current.get().roundings[x.dtype][INNER]
    )
    y = multiply(zeta(full((), n + 1, x.dtype), x.detached()), factor)
    return y.derived((x,), (lambda g, *_: multiply(g, polygamma(n + 1, x)),))
