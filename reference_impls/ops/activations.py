"""Smooth activations, and those that work along an axis."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Literal

import numpy as np

from ...protocol.dtypes import Category, DType
from ..primitives.arithmetic import absolute, add, approximate, divide, multiply, negate, subtract
from ..primitives.casts import as_saved, cast
from ..primitives.complexes import modulus
from ..primitives.exponentials import exp, log, log1p, sigmoid
from ..primitives.extremes import extreme_of_rows
from ..primitives.gaussian import erf
from ..primitives.kinks import kinked
from ..primitives.movement import narrow, permute, reshape
from ..primitives.reductions import sum_over
from ..primitives.selection import equal, less, minimum, where
from ..primitives.trigonometry import tanh
from ..promotion import fits, scalar_tensor, to_inexact
from ..readings import allow_refusal, alternative, without_derivatives
from ..rules import (
    COMPLEX_INPUT,
    NOT_FLOATING,
    SIZES,
    Cause,
    Unspecified,
    axes_of,
    axis_of,
    require,
)
from ..tensor import EXACT, Tensor
from .registry import reference

BAD_APPROXIMATION = Cause("approximate is neither 'none' nor 'tanh'", r"approximate|tanh")
ODD_LENGTH = Cause("the dim to halve has no even length", rf"{SIZES}|even")


def real_only(x: Tensor) -> Tensor:
    require(not x.dtype.is_complex, COMPLEX_INPUT)
    return x


def scaled(x: Tensor, factor: float) -> Tensor:
    """By a Python number. No implementation loses anything to a factor of 1."""
    return x if factor == 1 else multiply(x, approximate(factor, x.dtype))


def level_of(scalar: float, dtype: DType) -> Tensor:
    """A number that inputs are compared with. Half types may compare in float32."""
    if scalar != scalar:
        raise Unspecified("nothing says which side of a NaN an input is on")
    if not fits(scalar, dtype):
        allow_refusal()
    return scalar_tensor(scalar, dtype, may_stay_wide=dtype.is_half)


def gated(x: Tensor, gate: Tensor) -> Tensor:
    """x times a gate that closes towards -inf. There the formula gives NaN, and its limit 0."""
    y = multiply(x, gate)
    takes_limit = not x.dtype.is_complex and np.isneginf(x.values).any() and alternative()
    return where(equal(x, -math.inf), 0.0, y) if takes_limit else y


def _log_sigmoid_rule(g: Tensor, _: Tensor, x: Tensor) -> Tensor:
    """Its own slope is s (s - 1) for s = sigmoid(x) or sigmoid(-x), so either tail may cancel."""

    def bend(g: Tensor, slope: Tensor, x: Tensor) -> Tensor:
        return negate(multiply(g, multiply(subtract(sigmoid(x), 1.0), subtract(slope, 1.0))))

    return multiply(g, sigmoid(negate(x.detached())).derived((x,), (bend,)))


@reference("nn.functional.logsigmoid")
def log_sigmoid(input: Tensor) -> Tensor:
    """min(x, 0) - log1p(exp(-|x|)), which neither overflows nor cancels."""
    x = real_only(input).detached()
    y = subtract(minimum(x, 0.0), log1p(exp(negate(absolute(x)))))
    return y.derived((input,), (_log_sigmoid_rule,))


@reference("nn.functional.softplus")
def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    """log1p(exp(beta x)) / beta, and x itself where beta x is above the threshold."""
    z = scaled(real_only(input), beta)
    is_linear = less(level := level_of(threshold, z.dtype), z)
    curve = divide(log1p(exp(z.detached())), approximate(beta, z.dtype))
    rules = kinked(
        lambda *_: equal(z, level), lambda g, *_: where(is_linear, g, multiply(g, sigmoid(z)))
    )
    return where(is_linear, input, curve).derived((input,), rules)


@reference("nn.functional.gelu")
def gelu(input: Tensor, *, approximate: Literal["none", "tanh"] = "none") -> Tensor:
    """x (1 + erf(x / sqrt(2))) / 2. As everyone computes it so, its left tail may cancel."""
    require(approximate in ("none", "tanh"), BAD_APPROXIMATION)
    x = real_only(input)
    if approximate == "none":
        step = erf(scaled(x, math.sqrt(0.5)))
    else:
        cubic = add(x, scaled(multiply(multiply(x, x), x), 0.044715))
        step = tanh(scaled(cubic, math.sqrt(2 / math.pi)))
    return gated(x, multiply(add(step, 1.0), 0.5))


@reference("nn.functional.silu")
def silu(input: Tensor) -> Tensor:
    if input.dtype.is_complex:  # PyTorch declares that it has no derivative then.
        without_derivatives()
    return gated(input, sigmoid(input))


@reference("nn.functional.mish")
def mish(input: Tensor) -> Tensor:
    """x tanh(softplus(x))."""
    return gated(input, tanh(negate(log_sigmoid(negate(input)))))


@reference("nn.functional.softsign")
def softsign(input: Tensor) -> Tensor:
    """x / (1 + |x|). At an infinity the formula gives NaN, and its limit 1 or -1."""
    x = cast(input, to_inexact(input.dtype))
    y = divide(x, cast(add(modulus(x), 1.0), x.dtype))
    takes_limit = not x.dtype.is_complex and np.isinf(x.values).any() and alternative()
    return where(equal(absolute(x), math.inf), tanh(x), y) if takes_limit else y


@reference("nn.functional.tanhshrink")
def tanhshrink(input: Tensor) -> Tensor:
    x = cast(input, to_inexact(input.dtype))
    return subtract(x, tanh(x))


@reference("nn.functional.glu")
def glu(input: Tensor, dim: int = -1) -> Tensor:
    """The first half along `dim`, times the sigmoid of the second."""
    require(real_only(input).ndim, ODD_LENGTH)
    axis = axis_of(dim, input.ndim)
    half, odd = divmod(input.shape[axis], 2)
    require(not odd, ODD_LENGTH)
    return multiply(narrow(input, axis, 0, half), sigmoid(narrow(input, axis, half, 2 * half)))


def _as_float(x: Tensor, dtype: DType | None) -> Tensor:
    require((dtype or x.dtype).category is Category.FLOAT, NOT_FLOATING)
    return cast(x, dtype or x.dtype)


def _along_dim(of_rows: Callable[[Tensor, Tensor], Tensor]) -> Callable[..., Tensor]:
    """An op from `of_rows(x, x - max(x))`, which works along the last axis."""

    def op(input: Tensor, dim: int, *, dtype: DType | None = None) -> Tensor:
        axes, input = axes_of(dim, input.ndim), _as_float(input, dtype)
        if not input.size:
            return input
        order = [axis for axis in range(input.ndim) if axis not in axes] + axes
        x = permute(input, order) if axes else reshape(input, (1,))
        plain = x.detached()
        if x.bounds is not EXACT:  # A masked element takes no part, so the others keep a gradient.
            plain.bounds = np.where(x.values == -math.inf, 0.0, x.bounds)
        y = of_rows(x, subtract(plain, extreme_of_rows(plain, 1.0)))
        return permute(y, [order.index(k) for k in range(input.ndim)]) if axes else reshape(y, ())

    return op


def _row_sums(x: Tensor) -> Tensor:
    return sum_over(x, [x.ndim - 1])


@reference("softmax")
@_along_dim
def softmax(x: Tensor, shifted: Tensor) -> Tensor:
    """exp(x) / sum(exp(x)). A row with NaN or +inf, or with only -inf, is all NaN."""

    def rule(g: Tensor, y: Tensor, _: Tensor) -> Tensor:
        y = as_saved(y)
        return multiply(y, subtract(g, _row_sums(multiply(g, y))))

    powers = exp(shifted)
    return divide(powers, _row_sums(powers)).derived((x,), (rule,))


@reference("log_softmax")
@_along_dim
def log_softmax(x: Tensor, shifted: Tensor) -> Tensor:
    def rule(g: Tensor, y: Tensor, _: Tensor) -> Tensor:
        return subtract(g, multiply(exp(as_saved(y)), _row_sums(g)))

    return subtract(shifted, log(_row_sums(exp(shifted)))).derived((x,), (rule,))


@reference("nn.functional.softmin")
def softmin(input: Tensor, dim: int, *, dtype: DType | None = None) -> Tensor:
    return softmax(negate(_as_float(input, dtype)), dim)
