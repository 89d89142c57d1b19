"""Comparing two operands, and choosing between them."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

from ...protocol.dtypes import bool_, uint8
from ..primitives.arithmetic import add, approximate, multiply, subtract
from ..primitives.complexes import modulus
from ..primitives.maps import Binary
from ..primitives.selection import (
    as_bool,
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
    nonzero,
    where,
)
from ..promotion import AnyScalar, fits, operands_in, result_type, scalar_tensor, to_inexact
from ..readings import INPUT, allow_refusal, alternative, current
from ..rules import TYPES, UNEQUAL_DTYPES, Cause, Unspecified, require
from ..tensor import Tensor, full
from .operands import Operand, Promotion, any_dtype, combined, fill_value, ordered
from .positions import coordinates_of_nonzeros
from .registry import Reference, reference

NEGATIVE_TOLERANCE = Cause("a tolerance is negative", r"tol|negative")
NOT_A_MASK = Cause("the mask is not bool", TYPES)

Test = Callable[[Tensor, Tensor], Tensor]


def _comparison(holds: Test, promotion: Promotion) -> Reference:
    def op(input: Tensor, other: Operand) -> Tensor:
        return combined(
            lambda a, b: as_bool(holds(a, b)), promotion, input, other, may_stay_wide=False
        )

    return op


reference("eq")(_comparison(equal, any_dtype))
reference("ne")(_comparison(lambda a, b: negation(equal(a, b)), any_dtype))
reference("lt")(_comparison(less, ordered))
reference("le")(_comparison(at_most, ordered))
reference("gt")(_comparison(lambda a, b: less(b, a), ordered))
reference("ge")(_comparison(lambda a, b: at_most(b, a), ordered))


@reference("isclose")
def isclose(
    input: Tensor, other: Tensor, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
) -> Tensor:
    """|input - other| <= atol + rtol |other|. An infinity is close only to itself."""
    require(input.dtype is other.dtype, UNEQUAL_DTYPES)
    require(rtol >= 0 and atol >= 0, NEGATIVE_TOLERANCE)
    is_close = equal(input, other)
    if rtol or atol:
        a, b = operands_in(to_inexact(input.dtype), input, other)
        is_close = either(is_close, _are_within(a, b, rtol, atol))
    return as_bool(either(both(is_nan(input), is_nan(other)), is_close) if equal_nan else is_close)


def _are_within(a: Tensor, b: Tensor, rtol: float, atol: float) -> Tensor:
    gap, dtype = modulus(subtract(a, b)), a.dtype.real
    allowed = add(multiply(modulus(b), approximate(rtol, dtype)), approximate(atol, dtype))
    holds = at_most(gap, allowed)
    if a.dtype is dtype and not (a.bounds.any() or b.bounds.any()):
        # Rounding a difference never takes it past a tolerance that the dtype holds.
        limit = scalar_tensor(atol, dtype, may_stay_wide=True)
        holds = either(at_most(Tensor(dtype, gap.shape, gap.values), limit), holds)
    special = reduce(either, [test(x) for x in (a, b) for test in (is_nan, is_infinite)])
    return where(special, 0, holds)


def _logical(holds: Test) -> Reference:
    def op(input: Tensor, other: Tensor) -> Tensor:
        """Promotion may round or wrap a 0-d operand to zero. Going by its value is as right."""
        operands = operands_in(result_type(input, other), input, other, may_stay_wide=False)
        if input.dtype is not other.dtype and alternative():
            operands = [input, other]
        return as_bool(holds(*(as_bool(nonzero(x)) for x in operands)))

    return op


reference("logical_and")(_logical(both))
reference("logical_or")(_logical(either))
reference("logical_xor")(_logical(lambda a, b: where(a, negation(b), b)))


def _lost_in_blending(g: Tensor) -> Tensor:
    """Zero. A lenient reading lets a tangent be chosen as t + slope (s - t), which rounds."""
    noise = full((), 0, g.dtype)
    noise.bounds = noise.values + 2 * current.get().roundings[g.dtype][INPUT]
    return multiply(g, noise)


def _extreme(winner: Binary, loses: Test, *, skips_nan: bool) -> Reference:
    """Tied operands share the gradient evenly. If NaNs are skipped, either gets it whole."""

    def chosen(a: Tensor, b: Tensor) -> Tensor:
        def share(g: Tensor, x: Tensor, rival: Tensor, at_tie: float) -> Tensor:
            part = where(loses(x, rival), 0.0, where(equal(x, rival), multiply(g, at_tie), g))
            return (
                add(part, _lost_in_blending(g)) if current.get().derivative == "forward" else part
            )

        first = float(not alternative()) if skips_nan and a.dtype.inexact else 0.5
        rules = (
            lambda g, y, a, b: share(g, a, b, first),
            lambda g, y, a, b: share(g, b, a, 1 - first),
        )
        pair = (where(is_nan(a), b, a), where(is_nan(b), a, b)) if skips_nan else (a, b)
        return winner(*pair).derived((a, b), rules)

    def op(input: Tensor, other: Tensor) -> Tensor:
        return combined(chosen, ordered, input, other, may_stay_wide=False)

    return op


reference("maximum")(_extreme(maximum, less, skips_nan=False))
reference("minimum")(_extreme(minimum, lambda a, b: less(b, a), skips_nan=False))
reference("fmax")(_extreme(maximum, less, skips_nan=True))
reference("fmin")(_extreme(minimum, lambda a, b: less(b, a), skips_nan=True))


@reference("where")
def where_op(
    condition: Tensor, input: Operand | None = None, other: Operand | None = None
) -> Tensor | list[Tensor]:
    if input is None or other is None:
        if input is not other:
            raise Unspecified("PyTorch has no overload for one of the two operands")
        return coordinates_of_nonzeros(condition)
    if condition.dtype is uint8:
        raise Unspecified("a uint8 condition is deprecated")
    require(condition.dtype is bool_, NOT_A_MASK)
    dtype = result_type(input, other)
    if not all(fits(x, dtype) for x in (input, other) if isinstance(x, AnyScalar)):
        allow_refusal()
    return where(
        condition, *map(exact_if_sure, operands_in(dtype, input, other, may_stay_wide=False))
    )


@reference("masked_fill")
def masked_fill(input: Tensor, mask: Tensor, value: Operand) -> Tensor:
    require(mask.dtype is bool_, NOT_A_MASK)
    return where(mask, fill_value(value, input.dtype), input)
