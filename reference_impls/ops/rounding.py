"""Rounding, and taking floats apart."""

from __future__ import annotations

from ...protocol.dtypes import Category, int32
from ..primitives import rounding
from ..primitives.arithmetic import approximate, divide, multiply, subtract
from ..primitives.casts import cast, unrounded
from ..primitives.float_parts import exponent, mantissa
from ..primitives.maps import Unary
from ..rules import COMPLEX_INPUT, NOT_FLOATING, Unspecified, require
from ..tensor import Tensor
from .registry import reference


def _whole(x: Tensor, way: Unary) -> Tensor:
    require(not x.dtype.is_complex, COMPLEX_INPUT)
    return unrounded(way(x), x)


@reference("floor")
def floor(input: Tensor) -> Tensor:
    return _whole(input, rounding.floor)


@reference("ceil")
def ceil(input: Tensor) -> Tensor:
    return _whole(input, rounding.ceil)


@reference("trunc")
def trunc(input: Tensor) -> Tensor:
    return _whole(input, rounding.truncate)


@reference("round")
def round_(input: Tensor, *, decimals: int = 0) -> Tensor:
    """Ties go to even. As documented, decimals are rounded by scaling, which is inexact."""
    if input.dtype.is_complex or (decimals and not input.dtype.inexact):
        raise Unspecified("PyTorch has no kernel for this dtype")
    if not decimals:
        return _whole(input, rounding.round_to_even)
    scale = approximate(10.0 ** abs(decimals), input.dtype)
    there, back = (multiply, divide) if decimals > 0 else (divide, multiply)
    return back(rounding.round_to_even(there(input, scale)), scale)


@reference("frac")
def frac(input: Tensor) -> Tensor:
    if input.dtype.category is not Category.FLOAT:
        raise Unspecified("PyTorch has no kernel for this dtype")
    return subtract(input, rounding.truncate(input.detached()))


@reference("frexp")
def frexp(input: Tensor) -> list[Tensor]:
    require(input.dtype.category is Category.FLOAT, NOT_FLOATING)
    return [unrounded(mantissa(input), input), cast(exponent(input), int32)]
