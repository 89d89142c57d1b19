"""Special functions."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ...protocol.dtypes import bool_
from ..primitives import bessel, gaussian, incomplete_gamma, special
from ..primitives.arithmetic import absolute, add, approximate, divide, multiply, negate, subtract
from ..primitives.casts import as_saved, cast
from ..primitives.exponentials import exp, log, log1p
from ..primitives.kinks import kinked
from ..primitives.maps import Unary
from ..primitives.movement import concatenate, insert_axis, reshape
from ..primitives.reductions import sum_over
from ..primitives.selection import (
    at_most,
    equal,
    less,
    maximum,
    minimum,
    negation,
    unknown_where,
    where,
)
from ..primitives.trigonometry import sin
from ..promotion import Scalar, operands_in, result_type, to_inexact
from ..readings import allow_refusal
from ..rules import COMPLEX_INPUT, Cause, require
from ..tensor import Rule, Tensor, full
from .activations import real_only, scaled
from .registry import Reference, reference

NEGATIVE_ORDER = Cause("n is negative", r"negative|\bn\b|order")
NO_TENSOR = Cause("no operand is a tensor", r"tensor|argument", ("TypeError",))
NO_DIMENSION = Cause("p is less than 1", r"\bp\b|greater|dimension")


def real_float(x: Tensor) -> Tensor:
    return cast(real_only(x), to_inexact(x.dtype))


def real_floats(*operands: Tensor | Scalar) -> list[Tensor]:
    require(any(isinstance(x, Tensor) for x in operands), NO_TENSOR)
    dtype = result_type(*operands)
    require(not dtype.is_complex, COMPLEX_INPUT)
    return operands_in(to_inexact(dtype), *operands)


def _of_reals(name: str, rule: Rule | None = None) -> Callable[[Unary], Unary]:
    """An op from a function of floats. A `rule` stands for the gradient of its composition."""

    def register(function: Unary) -> Unary:
        def op(input: Tensor) -> Tensor:
            x = real_float(input)
            return function(x.detached()).derived((x,), (rule,)) if rule else function(x)

        return reference(name)(op)

    return register


_of_reals("digamma")(special.digamma)
_of_reals("lgamma")(special.lgamma)
_of_reals("erf")(gaussian.erf)
_of_reals("erfc")(gaussian.erfc)
_of_reals("erfinv")(gaussian.erfinv)
_of_reals("special.ndtri")(gaussian.normal_quantile)
_of_reals("special.i0e")(bessel.scaled_i0)
_of_reals("special.i1e")(bessel.scaled_i1)


@reference("special.polygamma")
@reference("polygamma")
def polygamma(n: int, input: Tensor) -> Tensor:
    require(n >= 0, NEGATIVE_ORDER)
    return special.polygamma(n, real_float(input))


@reference("mvlgamma")
def mvlgamma(input: Tensor, p: int) -> Tensor:
    """log(pi) p (p - 1) / 4, plus lgamma(x - k / 2) for k < p. It needs x > (p - 1) / 2."""
    require(p >= 1, NO_DIMENSION)
    x = real_float(input)
    is_outside = negation(less(full((), (p - 1) / 2, x.dtype), x))
    if is_outside.values.any():
        allow_refusal()
    terms = [special.lgamma(subtract(x, k / 2) if k else x) for k in range(p)]
    total = reshape(sum_over(concatenate([insert_axis(t, 0) for t in terms], 0), [0]), x.shape)
    y = add(total, approximate(math.log(math.pi) * p * (p - 1) / 4, x.dtype))
    return unknown_where(is_outside, y)


@reference("special.zeta")
def zeta(input: Tensor | Scalar, other: Tensor | Scalar) -> Tensor:
    return special.zeta(*real_floats(input, other))


@reference("igamma")
def igamma(input: Tensor, other: Tensor) -> Tensor:
    return incomplete_gamma.lower(*real_floats(input, other))


@reference("igammac")
def igammac(input: Tensor, other: Tensor) -> Tensor:
    return incomplete_gamma.upper(*real_floats(input, other))


def _erfcx_rule(g: Tensor, y: Tensor, x: Tensor) -> Tensor:
    twice = multiply(multiply(x, 2.0), as_saved(y))
    return multiply(g, subtract(twice, approximate(gaussian.ERF_SLOPE, x.dtype)))


@_of_reals("special.erfcx", _erfcx_rule)
def erfcx(x: Tensor) -> Tensor:
    """exp(x^2) erfc(x). Left of 0 that is 2 exp(x^2) - erfcx(-x)."""
    right = gaussian.scaled_erfc(absolute(x))
    return where(less(x, 0.0), subtract(multiply(exp(multiply(x, x)), 2.0), right), right)


@_of_reals("special.ndtr")
def ndtr(x: Tensor) -> Tensor:
    return multiply(gaussian.erfc(scaled(x, -math.sqrt(0.5))), 0.5)


def _log_ndtr_rule(g: Tensor, y: Tensor, x: Tensor) -> Tensor:
    ratio = exp(subtract(multiply(multiply(x, x), -0.5), as_saved(y)))
    return multiply(g, scaled(ratio, gaussian.DENSITY))


@_of_reals("special.log_ndtr", _log_ndtr_rule)
def log_ndtr(x: Tensor) -> Tensor:
    """By erfcx on the left, where ndtr underflows, and by log1p on the right."""
    t = scaled(absolute(x), math.sqrt(0.5))
    left = subtract(log(multiply(gaussian.scaled_erfc(t), 0.5)), multiply(t, t))
    return where(less(x, 0.0), left, log1p(multiply(gaussian.erfc(t), -0.5)))


def _grown(scaled_function: Unary, x: Tensor) -> Tensor:
    """Times exp(|x|). The scaled one is 0 at an infinity, so it is taken where both are finite."""
    return multiply(scaled_function(maximum(minimum(x, 1e3), -1e3)), exp(absolute(x)))


def _slope_of_i0(g: Tensor, _: Tensor, x: Tensor) -> Tensor:
    return multiply(g, i1(x))


@_of_reals("i0", _slope_of_i0)
def i0(x: Tensor) -> Tensor:
    return _grown(bessel.scaled_i0, x)


@_of_reals("special.i1", lambda g, y, x: multiply(g, bessel.slope_of_i1(i0(x), as_saved(y), x)))
def i1(x: Tensor) -> Tensor:
    return _grown(bessel.scaled_i1, x)


_of_reals("special.modified_bessel_i0")(i0)
_of_reals("special.modified_bessel_i1")(i1)
_of_reals("special.modified_bessel_k0")(lambda x: multiply(bessel.scaled_k0(x), exp(negate(x))))
_of_reals("special.modified_bessel_k1")(lambda x: multiply(bessel.scaled_k1(x), exp(negate(x))))


@reference("special.scaled_modified_bessel_k0")
def scaled_modified_bessel_k0(x: Tensor) -> Tensor:
    return bessel.scaled_k0(real_float(x))


@reference("special.scaled_modified_bessel_k1")
def scaled_modified_bessel_k1(x: Tensor) -> Tensor:
    return bessel.scaled_k1(real_float(x))


@reference("special.spherical_bessel_j0")
def spherical_bessel_j0(x: Tensor) -> Tensor:
    """sin(x) / x, with its limits at 0 and at the infinities."""
    x = real_float(x)
    return where(equal(absolute(x), math.inf), 0.0, where(equal(x, 0.0), 1.0, divide(sin(x), x)))


def _times_logarithm(logarithm: Unary, offset: float) -> Reference:
    """x log(offset + y), which is 0 where x is, unless y is NaN."""
    rules = kinked(
        lambda _, x, y: at_most(y, -offset),
        lambda g, _, x, y: multiply(g, logarithm(y)),
        lambda g, _, x, y: divide(multiply(g, x), add(y, offset) if offset else y),
    )

    def op(input: Tensor | Scalar, other: Tensor | Scalar) -> Tensor:
        x, y = real_floats(input, other)
        at_zero = where(Tensor(bool_, y.shape, np.isnan(y.values)), y.detached(), 0.0)
        product = multiply(x.detached(), logarithm(y.detached()))
        return where(equal(x, 0.0), at_zero, product).derived((x, y), rules)

    return op


reference("xlogy")(_times_logarithm(log, 0.0))
reference("special.xlog1py")(_times_logarithm(log1p, 1.0))


@_of_reals("special.entr", lambda g, y, x: multiply(g, negate(add(log(x), 1.0))))
def entr(x: Tensor) -> Tensor:
    """-x log(x), which is 0 at 0, and -inf below."""
    return where(less(x, 0.0), -math.inf, where(equal(x, 0.0), 0.0, negate(multiply(x, log(x)))))
