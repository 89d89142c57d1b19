"""Sums, products, quotients and powers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from ...protocol.dtypes import DType, bool_, complex128, float64
from ..primitives.arithmetic import add, divide, multiply, subtract
from ..primitives.maps import Binary
from ..primitives.powers import raised
from ..primitives.quotients import (
    floored_quotient,
    floored_rest,
    truncated_quotient,
    truncated_rest,
)
from ..primitives.selection import both, equal, is_infinite, less, unknown_where
from ..primitives.smooth import times
from ..promotion import AnyScalar, fits, result_type, to_inexact
from ..readings import allow_refusal
from ..rules import NOT_INEXACT, TYPES, UNEQUAL_DTYPES, Cause, Unspecified, require
from ..tensor import Tensor
from .operands import (
    COMPLEX_FOR_REAL,
    Operand,
    any_dtype,
    coefficient,
    combined,
    loosely_combined,
    not_bool,
    real_number,
)
from .registry import Reference, reference

WRONG_ALPHA = Cause("alpha is another kind of number than the result", r"alpha")
BOOL_DIFFERENCE = Cause("a bool is subtracted, or subtracted from", TYPES)
UNKNOWN_ROUNDING = Cause("the rounding mode is unknown", r"round|mode")
NEGATIVE_POWER = Cause("an integer is raised to a negative power", r"negative")


def scaled(x: Tensor, factor: AnyScalar) -> Tensor:
    return x if factor == 1 else multiply(x, coefficient(factor, x.dtype))


def _with_alpha(function: Binary, input: Operand, other: Operand, alpha: AnyScalar) -> Tensor:
    dtype = result_type(input, other)
    suits = {bool: dtype is bool_, int: True, float: dtype.inexact, complex: dtype.is_complex}
    require(suits[type(alpha)], WRONG_ALPHA)
    return combined(lambda a, b: function(a, scaled(b, alpha)), any_dtype, input, other)


@reference("add")
def add_op(input: Operand, other: Operand, *, alpha: AnyScalar = 1) -> Tensor:
    return _with_alpha(add, input, other, alpha)


@reference("sub")
def sub(input: Operand, other: Operand, *, alpha: AnyScalar = 1) -> Tensor:
    require(bool_ not in (result_type(input), result_type(other)), BOOL_DIFFERENCE)
    if not fits(abs(alpha), result_type(input, other)):  # It may be negated first.
        allow_refusal()
    return _with_alpha(subtract, input, other, alpha)


@reference("rsub")
def rsub(input: Tensor, other: Operand, *, alpha: AnyScalar = 1) -> Tensor:
    return sub(other, input, alpha=alpha)


@reference("mul")
def mul(input: Operand, other: Operand) -> Tensor:
    return combined(multiply, any_dtype, input, other)


@reference("true_divide")
def true_divide(input: Operand, other: Operand) -> Tensor:
    return combined(divide, to_inexact, input, other)


def _or_refused(y: Tensor, mask: Tensor) -> Tensor:
    """y, which may be refused if the mask holds anywhere."""
    if mask.values.any():
        allow_refusal()
    return y


def _whole_division(function: Binary, input: Operand, other: Operand) -> Tensor:
    """An integer over 0 has no value, and the lowest over -1 wraps. Either may be refused."""

    def divided(a: Tensor, b: Tensor) -> Tensor:
        y = function(a, b)
        if y.dtype.inexact:
            return y
        by_zero, overflows = equal(b, 0), both(equal(a, a.dtype.min), equal(b, -1))
        return _or_refused(_or_refused(unknown_where(by_zero, y), by_zero), overflows)

    return combined(divided, real_number, input, other)


@reference("div")
def div(
    input: Operand, other: Operand, *, rounding_mode: Literal["trunc", "floor"] | None = None
) -> Tensor:
    require(rounding_mode in (None, "trunc", "floor"), UNKNOWN_ROUNDING)
    if rounding_mode is None:
        return true_divide(input, other)
    quotient = floored_quotient if rounding_mode == "floor" else truncated_quotient
    return _whole_division(quotient, input, other)


@reference("floor_divide")
def floor_divide(input: Operand, other: Operand) -> Tensor:
    return _whole_division(floored_quotient, input, other)


@reference("remainder")
def remainder(input: Operand, other: Operand) -> Tensor:
    return _whole_division(floored_rest, input, other)


@reference("fmod")
def fmod(input: Tensor, other: Operand) -> Tensor:
    return _whole_division(truncated_rest, input, other)


def _power(a: Tensor, b: Tensor) -> Tensor:
    """An integer's negative power is cut off, or refused. That of 0 has no value."""
    y = raised(a, b)
    if y.dtype.inexact:
        return y
    is_negative = less(b, 0)
    return _or_refused(unknown_where(both(is_negative, equal(a, 0)), y), is_negative)


@reference("pow")
def pow_op(input: Operand, exponent: Operand) -> Tensor:
    if not isinstance(exponent, Tensor):
        dtype = result_type(input, exponent)
        require(dtype.inexact or exponent.real >= 0, NEGATIVE_POWER)
        if not fits(exponent, dtype):
            allow_refusal()
    return loosely_combined(_power, not_bool, input, exponent)


def _widest(dtype: DType) -> DType:
    return complex128 if dtype.is_complex else float64


@reference("float_power")
def float_power(input: Operand, exponent: Operand) -> Tensor:
    return combined(raised, _widest, input, exponent)


def reflected(function: Callable[[Operand, Operand], Tensor]) -> Reference:
    """What Python calls for an operator whose right operand is the tensor."""

    def op(input: Tensor, other: Operand) -> Tensor:
        return function(other, input)

    return op


reference("__radd__")(reflected(add_op))
reference("__rsub__")(reflected(sub))
reference("__rmul__")(reflected(mul))
reference("__rdiv__")(reflected(true_divide))
reference("__rmod__")(reflected(remainder))
reference("__rpow__")(reflected(pow_op))


@reference("addcmul")
def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: AnyScalar = 1) -> Tensor:
    return _plus_part(multiply, value, input, tensor1, tensor2)


@reference("addcdiv")
def addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: AnyScalar = 1) -> Tensor:
    require(tensor1.dtype.inexact or tensor2.dtype.inexact, NOT_INEXACT)
    return _plus_part(divide, value, input, tensor1, tensor2)


def _plus_part(function: Binary, value: AnyScalar, *tensors: Tensor) -> Tensor:
    if isinstance(value, float) and not result_type(*tensors).inexact:
        raise Unspecified("the value must be an integer, but PyTorch cuts a fraction off")
    return loosely_combined(
        lambda x, a, b: add(x, function(scaled(a, value), b)), not_bool, *tensors
    )


def _between(start: Tensor, end: Tensor, weight: Tensor) -> Tensor:
    """It may be computed from either end, so an infinite one gives an infinity or a NaN."""
    rules = (
        lambda g, y, a, b, w: subtract(g, times(g, w)),
        lambda g, y, a, b, w: times(g, w),
        lambda g, y, a, b, w: times(g, subtract(b, a)),
    )
    y = add(start, multiply(weight, subtract(end, start))).derived((start, end, weight), rules)
    return unknown_where(is_infinite(start), unknown_where(is_infinite(end), y))


@reference("lerp")
def lerp(input: Tensor, end: Tensor, weight: Operand) -> Tensor:
    has_axes = isinstance(weight, Tensor) and weight.ndim
    require(input.dtype is end.dtype, UNEQUAL_DTYPES)
    require(not has_axes or result_type(weight) is input.dtype, UNEQUAL_DTYPES)
    require(input.dtype.is_complex or not isinstance(weight, complex), COMPLEX_FOR_REAL)
    if not input.dtype.inexact:
        raise Unspecified("PyTorch has no kernel for integers")
    if not (isinstance(weight, Tensor) or fits(weight, input.dtype)):
        allow_refusal()
    return loosely_combined(_between, any_dtype, input, end, weight)
