"""Telling sorts of numbers apart, and replacing those that are not finite."""

from __future__ import annotations

import math

from ...protocol.dtypes import bool_, float64
from ..primitives.arithmetic import absolute
from ..primitives.casts import by_components, cast, unrounded
from ..primitives.complexes import imaginary_part, real_part
from ..primitives.float_parts import is_nan, sign_bit
from ..primitives.maps import Unary
from ..primitives.selection import as_bool, equal, negation, unknown_where, where
from ..promotion import scalar_tensor
from ..rules import COMPLEX_INPUT, require
from ..tensor import Tensor
from .registry import reference


def _of_real(test: Unary, x: Tensor) -> Tensor:
    require(not x.dtype.is_complex, COMPLEX_INPUT)
    return as_bool(test(x.detached() if x.dtype.inexact else cast(x, float64)))


def _of_either_part(test: Unary, x: Tensor) -> Tensor:
    holds = _of_real(test, real_part(x))
    return where(holds, 1, _of_real(test, imaginary_part(x))) if x.dtype.is_complex else holds


@reference("isnan")
def isnan(input: Tensor) -> Tensor:
    return _of_either_part(is_nan, input)


@reference("isinf")
def isinf(input: Tensor) -> Tensor:
    return _of_either_part(lambda x: equal(absolute(x), math.inf), input)


@reference("isfinite")
def isfinite(input: Tensor) -> Tensor:
    return negation(where(isnan(input), 1, isinf(input)))


@reference("isposinf")
def isposinf(input: Tensor) -> Tensor:
    return _of_real(lambda x: equal(x, math.inf), input)


@reference("isneginf")
def isneginf(input: Tensor) -> Tensor:
    return _of_real(lambda x: equal(x, -math.inf), input)


@reference("signbit")
def signbit(input: Tensor) -> Tensor:
    return _of_real(sign_bit, input)


@reference("logical_not")
def logical_not(input: Tensor) -> Tensor:
    return negation(cast(input, bool_))


@reference("isreal")
def isreal(input: Tensor) -> Tensor:
    return logical_not(imaginary_part(input))


@reference("nan_to_num")
def nan_to_num(
    input: Tensor, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    """Each component of a complex number is replaced alone."""
    if not input.dtype.inexact:
        return input
    dtype = input.dtype.real
    replacements = (
        (isnan, 0.0 if nan is None else nan),
        (isposinf, dtype.max if posinf is None else posinf),
        (isneginf, dtype.min if neginf is None else neginf),
    )

    def replaced(x: Tensor) -> Tensor:
        y = x
        for test, value in replacements:
            y = where(test(x), scalar_tensor(float(value), dtype), y)
        return y

    y = unrounded(by_components(replaced, input), input)
    if not input.dtype.is_complex:
        return y
    # Whether the finite component of such a number keeps its gradient is not specified.
    return y.detached().derived(
        (input,), (lambda g, y, x: unknown_where(negation(isfinite(x)), g),)
    )
