"""Functions of two real operands."""

from __future__ import annotations

import math

from ...protocol.dtypes import float16, float32, float64
from ..primitives.arithmetic import add, approximate, divide, multiply, negate, subtract
from ..primitives.bits import next_towards, with_sign_of
from ..primitives.casts import as_saved, cast
from ..primitives.complexes import complex_of, hypotenuse, imaginary_part, modulus, real_part
from ..primitives.exponentials import exp, log1p, sigmoid
from ..primitives.powers import raised
from ..primitives.selection import (
    at_most,
    both,
    either,
    equal,
    exact_if_sure,
    is_infinite,
    is_nan,
    less,
    maximum,
    minimum,
    negation,
    unknown_where,
    where,
)
from ..primitives.smooth import times
from ..primitives.trigonometry import arctan2, cos, sin
from ..promotion import Scalar, to_inexact
from ..readings import alternative, current
from ..rules import NOT_FLOATING, UNEQUAL_DTYPES, Unspecified, require
from ..tensor import Tensor, full
from .operands import combined, loosely_combined, only_float, ordered, to_float
from .registry import reference


@reference("atan2")
def atan2(input: Tensor, other: Tensor) -> Tensor:
    return loosely_combined(arctan2, to_float, input, other)


def _length(a: Tensor, b: Tensor) -> Tensor:
    """It has no slope at the origin."""
    rules = (
        lambda g, y, a, b: divide(multiply(g, a), as_saved(y)),
        lambda g, y, a, b: divide(multiply(g, b), as_saved(y)),
    )
    return hypotenuse(a, b).derived((a, b), rules)


@reference("hypot")
def hypot(input: Tensor, other: Tensor) -> Tensor:
    return combined(_length, only_float, input, other)


def _log_of_sum(a: Tensor, b: Tensor, log_of_base: Tensor | None = None) -> Tensor:
    """max(a, b) + log(1 + exp(-|a - b|)), in base e unless another is given."""

    def natural(x: Tensor) -> Tensor:
        return multiply(x, log_of_base) if log_of_base else x

    def share(g: Tensor, lead: Tensor) -> Tensor:
        if current.get().derivative == "first" and not alternative():
            return multiply(g, sigmoid(natural(lead)))
        # Frameworks differentiate the plain formula, whose intermediates leave the range.
        return divide(g, add(exp(negate(natural(lead))), 1.0))

    high = maximum(a, b)
    shortfall = where(is_infinite(high), -math.inf, subtract(minimum(a, b), high))
    excess = log1p(exp(natural(shortfall)))
    rules = (
        lambda g, y, a, b: share(g, subtract(a, b)),
        lambda g, y, a, b: share(g, subtract(b, a)),
    )
    return add(high, divide(excess, log_of_base) if log_of_base else excess).derived((a, b), rules)


@reference("logaddexp")
def logaddexp(input: Tensor, other: Tensor) -> Tensor:
    if input.dtype.is_complex or other.dtype.is_complex:
        raise Unspecified("nothing says which branch of the logarithm is meant")
    return combined(_log_of_sum, only_float, input, other)


@reference("logaddexp2")
def logaddexp2(input: Tensor, other: Tensor) -> Tensor:
    return combined(
        lambda a, b: _log_of_sum(a, b, approximate(math.log(2), a.dtype)), only_float, input, other
    )


def _scaled_by_two_to(x: Tensor, exponent: Tensor) -> Tensor:
    """Where even float64 cannot hold the power, the product may still be any number."""
    power = raised(full((), 2, x.dtype), exponent)
    return unknown_where(is_infinite(power), multiply(x, power))


@reference("ldexp")
def ldexp(input: Tensor, other: Tensor) -> Tensor:
    return loosely_combined(_scaled_by_two_to, to_inexact, input, other)


def _signed(a: Tensor, b: Tensor) -> Tensor:
    def rule(g: Tensor, y: Tensor, a: Tensor, b: Tensor) -> Tensor:
        return where(equal(a, 0.0), 0.0, multiply(g, divide(y, a)))

    return exact_if_sure(with_sign_of(a, b)).derived((a, b), (rule, None))


@reference("copysign")
def copysign(input: Tensor, other: Tensor | Scalar) -> Tensor:
    return combined(_signed, to_float, input, other, may_stay_wide=False)


def _stepped(a: Tensor, b: Tensor) -> Tensor:
    def rule(g: Tensor, _: Tensor, a: Tensor, b: Tensor) -> Tensor:
        # At its goal, the result is either operand.
        is_special = either(either(is_nan(a), is_nan(b)), is_infinite(a))
        return unknown_where(either(is_special, equal(a, b)), g)

    return exact_if_sure(next_towards(a, b)).derived((a, b), (rule, None))


@reference("nextafter")
def nextafter(input: Tensor, other: Tensor) -> Tensor:
    return combined(_stepped, only_float, input, other, may_stay_wide=False)


@reference("heaviside")
def heaviside(input: Tensor, values: Tensor) -> Tensor:
    """0 below zero and 1 above it. A NaN is neither."""
    if ordered(input.dtype) is not values.dtype:
        raise Unspecified("PyTorch has no kernel for mixed dtypes")
    step = where(equal(input, 0), values, less(full((), 0, input.dtype), input))
    return unknown_where(is_nan(input), step)


def _require_components(a: Tensor, b: Tensor) -> None:
    if a.dtype is float16:
        raise Unspecified("the result would be complex32, which opparity does not cover")
    require(a.dtype in (float32, float64), NOT_FLOATING)
    require(a.dtype is b.dtype, UNEQUAL_DTYPES)


@reference("complex")
def complex_op(real: Tensor, imag: Tensor) -> Tensor:
    _require_components(real, imag)
    return complex_of(real, imag)


def _to_modulus(g: Tensor, y: Tensor, radius: Tensor, angle: Tensor) -> Tensor:
    """The part of g that points outwards, by the result's direction if it has one."""
    at_origin = real_part(times(g, complex_of(cos(angle), sin(angle))))
    direction = divide(y, cast(modulus(y), y.dtype))
    return where(equal(radius, 0.0), at_origin, real_part(times(g, direction)))


def _to_angle(g: Tensor, y: Tensor, *_: Tensor) -> Tensor:
    return imaginary_part(times(g, y))


@reference("polar")
def polar(abs: Tensor, angle: Tensor) -> Tensor:
    """Its documentation leaves it undefined for a negative or NaN modulus, or an infinite angle."""
    _require_components(abs, angle)
    is_defined = both(at_most(full((), 0, abs.dtype), abs), negation(is_infinite(angle)))
    y = complex_of(multiply(abs, cos(angle)), multiply(abs, sin(angle))).detached()
    y = y.derived((abs, angle), (_to_modulus, _to_angle))
    return unknown_where(negation(is_defined), y)
