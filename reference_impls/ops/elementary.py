"""Powers, exponentials, logarithms, and the circular and hyperbolic functions."""

from __future__ import annotations

import math

import numpy as np

from ...protocol.dtypes import bool_, int64
from ..kernels.devices import INTEGER
from ..primitives import exponentials, trigonometry
from ..primitives.arithmetic import add, approximate, divide, multiply, subtract
from ..primitives.casts import as_saved, cast
from ..primitives.exponentials import log, sqrt
from ..primitives.maps import Unary
from ..primitives.selection import less, maximum, minimum, where
from ..primitives.smooth import over, times
from ..promotion import to_inexact
from ..readings import current
from ..rules import COMPLEX_INPUT, Unspecified, require
from ..tensor import EXACT, Tensor, full
from .registry import reference

_SERIES_REACH = 1 / 32
_SERIES = [(-1) ** k / math.factorial(2 * k + 1) for k in range(6)]
"""sin(t) / t in powers of t^2. Within reach, it and two derivatives are exact to float64."""


def _inexact(x: Tensor) -> Tensor:
    return cast(x, to_inexact(x.dtype))


def _finished(y: Tensor) -> Tensor:
    """No later step can bring back a real result that has overflowed float64, so it is certain."""
    if y.bounds is not EXACT and not y.dtype.is_complex:
        y.bounds = np.where(np.isinf(y.values), 0.0, y.bounds)
    return y


def _declare(name: str, function: Unary) -> None:
    """An op that takes integers as the default float."""

    @reference(name)
    def op(input: Tensor) -> Tensor:
        return _finished(function(_inexact(input)))


def _one_over(x: Tensor) -> Tensor:
    return divide(full((), 1, x.dtype), x)


def _reciprocal(x: Tensor) -> Tensor:
    def rule(g: Tensor, y: Tensor, _: Tensor) -> Tensor:
        y = as_saved(y)
        return times(multiply(g, -1.0), multiply(y, y))

    return _one_over(x.detached()).derived((x,), (rule,))


def _reciprocal_root(x: Tensor) -> Tensor:
    def rule(g: Tensor, y: Tensor, _: Tensor) -> Tensor:
        y = as_saved(y)
        return times(multiply(g, -0.5), multiply(multiply(y, y), y))

    return _one_over(sqrt(x.detached())).derived((x,), (rule,))


def _logarithm(base: float) -> Unary:
    def rule(g: Tensor, _: Tensor, x: Tensor) -> Tensor:
        return over(g, multiply(x, approximate(math.log(base), x.dtype)))

    def function(x: Tensor) -> Tensor:
        y = multiply(log(x.detached()), approximate(1 / math.log(base), x.dtype))
        return y.derived((x,), (rule,))

    return function


def _change_of_unit(factor: float) -> Unary:
    def function(x: Tensor) -> Tensor:
        require(not x.dtype.is_complex, COMPLEX_INPUT)
        return multiply(x, approximate(factor, x.dtype))

    return function


def _sinc(x: Tensor) -> Tensor:
    """sin(pi x) / (pi x). Its derivatives cancel near 0, which only a lenient reading allows."""
    reach = 0.0 if current.get().reading.lenient else _SERIES_REACH
    is_near = Tensor(bool_, x.shape, (np.abs(x.values) <= reach).astype(INTEGER))
    angle = multiply(x, approximate(math.pi, x.dtype))
    if not is_near.values.any():
        return divide(trigonometry.sin(angle), angle)
    near, far = where(is_near, angle, 0.0), where(is_near, 1.0, angle)
    square, series = multiply(near, near), approximate(_SERIES[-1], x.dtype)
    for coefficient in _SERIES[-2::-1]:
        series = add(multiply(square, series), coefficient)
    return where(is_near, series, divide(trigonometry.sin(far), far))


_FUNCTIONS = {
    "acos": trigonometry.arccos,
    "acosh": trigonometry.arccosh,
    "asin": trigonometry.arcsin,
    "asinh": trigonometry.arcsinh,
    "atan": trigonometry.arctan,
    "atanh": trigonometry.arctanh,
    "cos": trigonometry.cos,
    "cosh": trigonometry.cosh,
    "deg2rad": _change_of_unit(math.pi / 180),
    "exp": exponentials.exp,
    "exp2": exponentials.exp2,
    "expm1": exponentials.expm1,
    "log": log,
    "log10": _logarithm(10),
    "log1p": exponentials.log1p,
    "log2": _logarithm(2),
    "rad2deg": _change_of_unit(180 / math.pi),
    "reciprocal": _reciprocal,
    "rsqrt": _reciprocal_root,
    "sigmoid": exponentials.sigmoid,
    "sin": trigonometry.sin,
    "sinc": _sinc,
    "sinh": trigonometry.sinh,
    "sqrt": sqrt,
    "tan": trigonometry.tan,
    "tanh": trigonometry.tanh,
}
for _name, _function in _FUNCTIONS.items():
    _declare(_name, _function)


@reference("square")
def square(input: Tensor) -> Tensor:
    x = cast(input, int64) if input.dtype is bool_ else input
    y = _finished(multiply(x.detached(), x.detached()))
    return y.derived((x,), (lambda g, y, x: times(g, multiply(x, 2.0)),))


@reference("logit")
def logit(input: Tensor, eps: float | None = None) -> Tensor:
    """log(z / (1 - z)), where z is the input clamped to [eps, 1 - eps]."""
    if input.dtype.is_complex or (eps or 0.0) > 0.5:
        raise Unspecified("there is no interval to clamp to")
    z = x = _inexact(input)
    one = full((), 1, x.dtype)
    if eps is not None and eps >= 0:
        low = approximate(eps, x.dtype)
        high = subtract(one, low) if eps else one
        z = minimum(maximum(x.detached(), low), high)
        z.derived((x,), (lambda g, y, x: where(less(x, low), 0.0, where(less(high, x), 0.0, g)),))
    y = log(divide(z.detached(), subtract(one, z.detached())))
    return y.derived((z,), (lambda g, y, z: divide(g, multiply(z, subtract(one, z))),))
