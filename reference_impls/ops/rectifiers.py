"""Activations that are made of pieces. On a kink, the slope is the one that PyTorch takes."""

from __future__ import annotations

import math

from ..primitives.arithmetic import add, approximate, multiply, negate, subtract
from ..primitives.casts import as_saved
from ..primitives.exponentials import expm1
from ..primitives.kinks import kinked
from ..primitives.movement import reshape
from ..primitives.selection import equal, less, maximum, minimum, unknown_gradient_where, where
from ..promotion import fits, scalar_tensor
from ..readings import allow_refusal
from ..rules import (
    SCALAR_OVERFLOW,
    SIZES,
    UNEQUAL_DTYPES,
    WRONG_RANK,
    Cause,
    Unspecified,
    require,
)
from ..tensor import Tensor, full
from .activations import gated, level_of, real_only, scaled
from .clamps import clamp
from .registry import reference

CROSSED_LIMITS = Cause("min_val is above max_val", r"min|max", ("ValueError", "AssertionError"))
NEGATIVE_LIMIT = SCALAR_OVERFLOW._replace(keywords=rf"{SCALAR_OVERFLOW.keywords}|negative")
NEGATIVE_LAMBDA = Cause("lambd is negative", r"lambd|negative")
ZERO_ALPHA = Cause("alpha is 0", r"alpha|zero")
WRONG_SLOPE_COUNT = Cause("there is neither one weight nor one for each channel", SIZES)

_SELU_ALPHA, _SELU_SCALE = 1.6732632423543772, 1.0507009873554805


def _at_most(a: Tensor, b: Tensor) -> Tensor:
    """It does not hold for a NaN."""
    return maximum(less(a, b), equal(a, b))


def _flat_outside(y: Tensor, x: Tensor, low: Tensor, high: Tensor) -> Tensor:
    rules = (lambda g, *_: where(less(low, x), where(less(x, high), g, 0.0), 0.0),)
    return y.derived((x,), rules)


@reference("nn.functional.relu")
def relu(input: Tensor) -> Tensor:
    return threshold(input, 0, 0)


@reference("nn.functional.threshold")
def threshold(input: Tensor, threshold: float, value: float) -> Tensor:
    """`value` where the input is at most the threshold. A NaN stays."""
    dtype = real_only(input).dtype
    if not (fits(value, dtype) and fits(threshold, dtype)):
        allow_refusal()
    if dtype.inexact:
        is_low = _at_most(input, level_of(threshold, dtype))
    elif threshold < dtype.min:
        is_low = full((), 0, dtype)
    else:
        is_low = _at_most(input, level_of(math.floor(min(threshold, dtype.max)), dtype))
    return where(is_low, scalar_tensor(value, dtype), input)


@reference("nn.functional.hardtanh")
def hardtanh(input: Tensor, min_val: float = -1.0, max_val: float = 1.0) -> Tensor:
    require(not min_val > max_val, CROSSED_LIMITS)
    dtype = real_only(input).dtype
    if dtype.inexact:
        low, high = level_of(min_val, dtype), level_of(max_val, dtype)
        return _flat_outside(clamp(input.detached(), min_val, max_val), input, low, high)
    if min_val % 1 or max_val % 1:
        raise Unspecified("an integer result cannot be on a limit that is not whole")
    require(dtype.signed or max_val >= 0 or not input.size, NEGATIVE_LIMIT)
    return clamp(input, int(min_val), int(max_val))


@reference("nn.functional.relu6")
def relu6(input: Tensor) -> Tensor:
    return hardtanh(input, 0, 6)


@reference("nn.functional.hardsigmoid")
def hardsigmoid(input: Tensor) -> Tensor:
    """x / 6 + 1 / 2 between -3 and 3."""
    x = real_only(input)
    low, high, line = level_of(-3, x.dtype), level_of(3, x.dtype), add(scaled(x, 1 / 6), 0.5)
    return where(_at_most(x, low), 0.0, where(_at_most(high, x), 1.0, line))


@reference("nn.functional.hardswish")
def hardswish(input: Tensor) -> Tensor:
    return gated(input, hardsigmoid(input))


def _shrunk(x: Tensor, lambd: float, outside: Tensor) -> Tensor:
    """0 up to |x| = lambd. If that is 0 too, the slope there is 1, but by convention 0."""
    level = level_of(lambd, x.dtype)
    y = where(minimum(_at_most(x, level), _at_most(negate(level), x)), 0.0, outside)
    return y if lambd else unknown_gradient_where(equal(x, 0.0), y)


@reference("nn.functional.hardshrink")
def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    return _shrunk(real_only(input), lambd, input)


@reference("nn.functional.softshrink")
def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    require(not lambd < 0, NEGATIVE_LAMBDA)
    if lambd == math.inf:
        allow_refusal()
    step = scalar_tensor(lambd, real_only(input).dtype, may_stay_wide=True)
    return _shrunk(input, lambd, subtract(input, where(less(input, 0.0), negate(step), step)))


def _is_positive(x: Tensor) -> Tensor:
    return less(full((), 0, real_only(x).dtype), x)


@reference("nn.functional.leaky_relu")
def leaky_relu(input: Tensor, negative_slope: float = 0.01) -> Tensor:
    return where(_is_positive(input), input, scaled(input, negative_slope))


@reference("nn.functional.prelu")
def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """The channels are on the second axis."""
    require(weight.dtype is input.dtype, UNEQUAL_DTYPES)
    require(weight.ndim <= 1, WRONG_RANK)
    require(weight.size in (1, *input.shape[1:2]), WRONG_SLOPE_COUNT)
    slopes = reshape(weight, () if weight.size == 1 else (weight.size, *[1] * (input.ndim - 2)))
    is_positive = _is_positive(input)
    y = where(is_positive, input, multiply(where(is_positive, 0.0, input), slopes))
    return y.detached().derived((y,), kinked(lambda *_: equal(input, 0.0), lambda g, *_: g))


def _exponential_unit(input: Tensor, depth: float, slope: float, rate: float) -> Tensor:
    """slope x above 0, and else depth expm1(rate x). In place, only the result is saved."""

    def rule(g: Tensor, y: Tensor, _: Tensor) -> Tensor:
        rise = add(as_saved(y), approximate(depth, y.dtype))
        return where(is_positive, scaled(g, slope), multiply(g, scaled(rise, rate)))

    is_positive, x = _is_positive(input), input.detached()
    y = where(is_positive, scaled(x, slope), scaled(expm1(scaled(x, rate)), depth))
    return y.derived((input,), kinked(lambda y, x: equal(x, 0.0), rule))


@reference("nn.functional.elu")
def elu(input: Tensor, alpha: float = 1.0) -> Tensor:
    return _exponential_unit(input, alpha, 1, 1)


@reference("nn.functional.celu")
def celu(input: Tensor, alpha: float = 1.0) -> Tensor:
    require(alpha, ZERO_ALPHA)
    return _exponential_unit(input, alpha, 1, 1 / alpha)


@reference("nn.functional.selu")
def selu(input: Tensor) -> Tensor:
    return _exponential_unit(input, _SELU_SCALE * _SELU_ALPHA, _SELU_SCALE, 1)
