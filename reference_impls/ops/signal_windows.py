"""The windows of `signal.windows`. A periodic one is a symmetric one without its last point."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import reduce

from ...protocol.dtypes import Category, DType
from ..primitives.arithmetic import (
    absolute,
    add,
    approximate,
    divide,
    multiply,
    negate,
    square_root,
    subtract,
)
from ..primitives.exponentials import exp
from ..primitives.trigonometry import cos
from ..promotion import DEFAULT_FLOAT
from ..readings import current
from ..rules import NOT_FLOATING, Cause, Unspecified, require
from ..tensor import Tensor, full
from .activations import scaled
from .creation import NEGATIVE_LENGTH
from .ranges import counting, spaced
from .registry import reference
from .special import i0

BAD_WIDTH = Cause("the width is out of range", r"tau|std|deviation|beta|positive", ("ValueError",))
OFF_CENTRE = Cause("a symmetric window is given a center", r"center", ("ValueError",))
NO_COEFFICIENTS = Cause("a is empty", r"coefficient|empty", ("ValueError",))


def _offsets(length: int, centre: float, dtype: DType | None) -> Tensor:
    """n - centre. Stepping there from an end rounds, which only a lenient reading allows."""
    dtype = dtype or DEFAULT_FLOAT
    require(length >= 0, NEGATIVE_LENGTH.raised_as("ValueError"))
    require(dtype.category is Category.FLOAT, NOT_FLOATING.raised_as("ValueError"))
    if dtype.is_half:
        raise Unspecified("PyTorch makes no windows in half types")
    if current.get().reading.lenient:
        return spaced(-centre, length - 1 - centre, length, dtype)
    return subtract(counting(length, dtype), centre)


def _window(
    length: int, sym: bool, dtype: DType | None, shape: Callable[[Tensor, int], Tensor]
) -> Tensor:
    """From `shape(offsets from the centre, the distance between the ends)`. One point is 1."""
    span = length - sym
    offsets = _offsets(length, span / 2, dtype)
    return shape(offsets, span) if length > 1 else full((length,), 1, offsets.dtype)


@reference("signal.windows.general_cosine")
def general_cosine(
    M: int, *, a: Sequence[float], sym: bool = True, dtype: DType | None = None
) -> Tensor:
    def shape(x: Tensor, span: int) -> Tensor:
        require(a, NO_COEFFICIENTS)
        n, turn = counting(M, x.dtype), 2 * math.pi / span
        return reduce(
            add, [scaled(cos(scaled(n, k * turn)), (-1) ** k * w) for k, w in enumerate(a)]
        )

    return _window(M, sym, dtype, shape)


@reference("signal.windows.general_hamming")
def general_hamming(
    M: int, *, alpha: float = 0.54, sym: bool = True, dtype: DType | None = None
) -> Tensor:
    return general_cosine(M, a=(alpha, 1 - alpha), sym=sym, dtype=dtype)


def _declare_cosine_sum(name: str, *weights: float) -> None:
    @reference(f"signal.windows.{name}")
    def op(M: int, *, sym: bool = True, dtype: DType | None = None) -> Tensor:
        return general_cosine(M, a=weights, sym=sym, dtype=dtype)


_declare_cosine_sum("hann", 0.5, 0.5)
_declare_cosine_sum("hamming", 0.54, 0.46)
_declare_cosine_sum("blackman", 0.42, 0.5, 0.08)
_declare_cosine_sum("nuttall", 0.3635819, 0.4891775, 0.1365995, 0.0106411)


@reference("signal.windows.bartlett")
def bartlett(M: int, *, sym: bool = True, dtype: DType | None = None) -> Tensor:
    return _window(M, sym, dtype, lambda x, span: add(scaled(absolute(x), -2 / span), 1.0))


@reference("signal.windows.cosine")
def cosine(M: int, *, sym: bool = True, dtype: DType | None = None) -> Tensor:
    return _window(M, sym, dtype, lambda x, span: cos(scaled(x, math.pi / (span + 1))))


@reference("signal.windows.gaussian")
def gaussian(M: int, *, std: float = 1.0, sym: bool = True, dtype: DType | None = None) -> Tensor:
    require(std > 0, BAD_WIDTH)

    def shape(x: Tensor, _: int) -> Tensor:
        z = scaled(x, math.sqrt(0.5) / std)
        return exp(negate(multiply(z, z)))

    return _window(M, sym, dtype, shape)


@reference("signal.windows.exponential")
def exponential(
    M: int,
    *,
    center: float | None = None,
    tau: float = 1.0,
    sym: bool = True,
    dtype: DType | None = None,
) -> Tensor:
    require(tau > 0, BAD_WIDTH)
    require(center is None or not sym, OFF_CENTRE)

    def shape(x: Tensor, *_: int) -> Tensor:
        return exp(scaled(absolute(x), -1 / tau))

    return _window(M, sym, dtype, shape) if center is None else shape(_offsets(M, center, dtype))


@reference("signal.windows.kaiser")
def kaiser(M: int, *, beta: float = 12.0, sym: bool = True, dtype: DType | None = None) -> Tensor:
    require(beta >= 0, BAD_WIDTH)

    def shape(x: Tensor, span: int) -> Tensor:
        z = divide(x, span / 2)
        height = square_root(absolute(subtract(multiply(z, z), 1.0)))
        return divide(i0(scaled(height, beta)), i0(approximate(beta, x.dtype)))

    return _window(M, sym, dtype, shape)
