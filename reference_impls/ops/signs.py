"""Signs and sizes, and the parts of complex numbers."""

from __future__ import annotations

import math

from ...protocol.dtypes import bool_
from ..primitives.arithmetic import approximate, conjugate, divide, negate, subtract
from ..primitives.casts import cast, unrounded
from ..primitives.complexes import imaginary_part, modulus, real_part
from ..primitives.float_parts import is_nan
from ..primitives.kinks import kinked
from ..primitives.selection import equal, less, negation, where
from ..primitives.trigonometry import arctan2
from ..promotion import to_inexact
from ..readings import alternative
from ..rules import COMPLEX_INPUT, NOT_INTEGRAL, TYPES, Cause, require
from ..tensor import Tensor, full
from .registry import reference

SIGNED_BOOL = Cause("a bool has no sign", TYPES)
NOT_COMPLEX = Cause("the input is not complex", TYPES)


@reference("abs")
def abs_(input: Tensor) -> Tensor:
    return unrounded(modulus(input), input)


@reference("neg")
def neg(input: Tensor) -> Tensor:
    return unrounded(negate(positive(input)), input)


@reference("positive")
def positive(input: Tensor) -> Tensor:
    require(input.dtype is not bool_, SIGNED_BOOL)
    return input


@reference("bitwise_not")
def bitwise_not(input: Tensor) -> Tensor:
    """In two's complement it is -x - 1."""
    require(not input.dtype.inexact, NOT_INTEGRAL.raised_as("RuntimeError", "TypeError"))
    return negation(input) if input.dtype is bool_ else subtract(negate(input), 1)


@reference("sign")
def sign(input: Tensor) -> Tensor:
    """That of NaN is undocumented: PyTorch gives 0, and the array API asks for NaN."""
    require(not input.dtype.is_complex, COMPLEX_INPUT)
    y = where(less(full((), 0, input.dtype), input), 1, where(less(input, 0), -1, 0))
    if input.dtype.inexact and (nans := is_nan(input)).values.any() and alternative():
        return where(nans, math.nan, y)
    return y


@reference("sgn")
def sgn(input: Tensor) -> Tensor:
    """z / |z|, and 0 at 0."""
    if not input.dtype.is_complex:
        return sign(input)
    size = modulus(input)
    is_zero = equal(size, 0.0)
    y = where(is_zero, 0.0, divide(input, cast(where(is_zero, 1.0, size), input.dtype)))
    return y.detached().derived((y,), kinked(lambda *_: is_zero, lambda g, *_: g))


@reference("angle")
def angle(input: Tensor) -> Tensor:
    """That of a real number is pi if it is below 0, so 0 at -0."""
    if input.dtype.is_complex:
        return arctan2(imaginary_part(input), real_part(input))
    x = cast(input, to_inexact(input.dtype))
    return where(is_nan(x), math.nan, where(less(x, 0.0), approximate(math.pi, x.dtype), 0.0))


@reference("real")
def real(input: Tensor) -> Tensor:
    return real_part(input)


@reference("imag")
def imag(input: Tensor) -> Tensor:
    require(input.dtype.is_complex, NOT_COMPLEX)
    return imaginary_part(input)


@reference("conj")
@reference("conj_physical")
def conj(input: Tensor) -> Tensor:
    return conjugate(input)
