"""Exponentials, logarithms and the square root, of real and complex tensors."""

from __future__ import annotations

import math

from ..kernels.complex_functions import (
    complex_exp,
    complex_expm1,
    complex_log,
    complex_log1p,
    complex_sqrt,
)
from ..kernels.elementary import exp_of, log_of
from ..kernels.errors import UNKNOWN, Number, certain, is_finite, rounded, rounded_nonzero
from ..readings import Rounding
from ..tensor import Tensor, full
from .arithmetic import add, approximate, divide, multiply, negate, subtract
from .casts import as_saved
from .maps import unary
from .smooth import analytic, over, smooth, times

_LN2 = math.log(2.0)


@unary(lambda g, y, x: times(g, y), name="exp", on_complex=analytic(complex_exp))
def exp(x: float, error: float, r: Rounding) -> Number:
    value = exp_of(x)
    if not is_finite(x):
        return certain(value, error)
    spread = value * error * (1.0 + error) if error < 0.5 else exp_of(x + error)
    return rounded_nonzero(value, spread, r)


@unary(lambda g, y, x: over(g, x), name="log", on_complex=analytic(complex_log))
def log(x: float, error: float, r: Rounding) -> Number:
    value = log_of(x)
    if x != x or abs(x) == math.inf:
        return certain(value, error)
    if error > 0.0 and not error < abs(x):
        return value, UNKNOWN
    return rounded(value, error / (x - error), r) if x > 0.0 else (value, 0.0)


@smooth(lambda g, y, x: times(g, add(as_saved(y), 1.0)), name="exp", on_complex=complex_expm1)
def expm1(x: float) -> float:
    return math.expm1(x)


@smooth(
    lambda g, y, x: over(g, add(x, 1.0)),
    name="log",
    domain=(-1.0, math.inf),
    on_complex=complex_log1p,
)
def log1p(x: float) -> float:
    return math.log1p(x)


@smooth(
    lambda g, y, x: over(g, multiply(y, 2.0)),
    name="sqrt",
    domain=(0.0, math.inf),
    roundings=1.0,
    on_complex=complex_sqrt,
)
def sqrt(x: float) -> float:
    """NaN below 0. `square_root` is sharper for what no rounding can make negative."""
    return math.sqrt(x)


@smooth(lambda g, y, x: multiply(multiply(g, y), approximate(_LN2, y.dtype)), name="exp")
def _real_exp2(x: float) -> float:
    return 2.0**x


def exp2(x: Tensor) -> Tensor:
    return exp(multiply(x, approximate(_LN2, x.dtype))) if x.dtype.is_complex else _real_exp2(x)


def _sigmoid_rule(g: Tensor, y: Tensor, _: Tensor) -> Tensor:
    y = as_saved(y)
    return times(g, multiply(y, negate(subtract(y, 1.0))))


@smooth(_sigmoid_rule, name="sigmoid")
def _real_sigmoid(x: float) -> float:
    small = exp_of(-abs(x))
    return (small if x < 0.0 else 1.0) / (1.0 + small)


def sigmoid(x: Tensor) -> Tensor:
    """1 / (1 + exp(-x))."""
    if not x.dtype.is_complex:
        return _real_sigmoid(x)
    y = divide(full((), 1, x.dtype), add(exp(negate(x.detached())), 1.0))
    return y.derived((x,), (_sigmoid_rule,))
