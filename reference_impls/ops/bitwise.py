"""Bitwise ops, and common divisors and multiples."""

from __future__ import annotations

from collections.abc import Callable

from ...protocol.dtypes import int64
from ..primitives.bits import (
    bits_in_both,
    bits_in_either,
    bits_in_one,
    common_divisor,
    common_multiple,
    shifted_left,
    shifted_right,
)
from ..primitives.casts import cast, wrapped
from ..primitives.maps import Binary
from ..primitives.selection import either, less, unknown_where
from ..tensor import Tensor, full
from .arithmetic import reflected
from .operands import Operand, Promotion, combined, integer, integer_or_bool
from .registry import Reference, reference


def _bitwise(function: Binary, promotion: Promotion) -> Callable[..., Tensor]:
    def op(input: Operand, other: Operand) -> Tensor:
        return combined(function, promotion, input, other)

    return op


for _name, _function in (("and", bits_in_both), ("or", bits_in_either), ("xor", bits_in_one)):
    _op = reference(f"bitwise_{_name}")(_bitwise(_function, integer_or_bool))
    reference(f"__r{_name}__")(reflected(_op))
reference("bitwise_left_shift")(_bitwise(shifted_left, integer))
reference("bitwise_right_shift")(_bitwise(shifted_right, integer))


def _common(function: Binary) -> Reference:
    """A result that overflows is unspecified, as its sign may be dropped before or after."""

    def if_held(a: Tensor, b: Tensor) -> Tensor:
        y = function(cast(a, int64), cast(b, int64))
        overflows = either(less(y, 0), less(full((), a.dtype.max, int64), y))
        return unknown_where(overflows, wrapped(y, a.dtype))

    def op(input: Tensor, other: Tensor) -> Tensor:
        return combined(if_held, integer, input, other)

    return op


reference("gcd")(_common(common_divisor))
reference("lcm")(_common(common_multiple))
