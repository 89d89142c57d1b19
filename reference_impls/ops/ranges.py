"""Making evenly spaced numbers."""

from __future__ import annotations

import math
from fractions import Fraction

from ...protocol.dtypes import DType, bool_, complex64, float64, int64
from ..kernels.devices import library, on_host
from ..primitives.arithmetic import add, approximate, divide, multiply, subtract
from ..primitives.casts import cast
from ..primitives.exponentials import exp
from ..primitives.movement import extend, narrow
from ..promotion import DEFAULT_FLOAT, AnyScalar, Scalar, fits, result_type
from ..readings import allow_refusal
from ..rules import TYPES, WRONG_RANK, Cause, Unspecified, require
from ..tensor import ELEMENTS, Tensor, bounds_of, full
from .creation import NEGATIVE_LENGTH
from .registry import reference

End = Tensor | AnyScalar

_LONGEST = 2**18

ZERO_STEP = Cause("step is 0", r"step", ("RuntimeError", "ValueError"))
STEPS_AWAY = Cause("step leads away from end", r"step|bound|sign")
ENDLESS = Cause("start or end is not finite", r"range|finite|inf|nan")
COMPLEX_END = Cause("start or end is complex, and dtype is not", TYPES)


def counting(length: int, dtype: DType) -> Tensor:
    """0, 1, 2 and so on, exactly."""
    return Tensor(dtype, (length,), library().arange(length).astype(ELEMENTS[dtype]))


def _whole_steps(start: int, step: int, length: int, dtype: DType) -> Tensor:
    if length and not (fits(start, dtype) and fits(start + (length - 1) * step, dtype)):
        raise Unspecified("the numbers do not fit the dtype")
    return cast(add(multiply(counting(length, int64), step), start), dtype)


@reference("arange")
def arange(
    start: Scalar = 0, end: Scalar | None = None, step: Scalar = 1, *, dtype: DType | None = None
) -> Tensor:
    """A lone number is the end."""
    if end is None:
        start, end = 0, start
    dtype = dtype or result_type(0, start, end, step)
    require(step, ZERO_STEP)
    require(math.isfinite(start) and math.isfinite(end), ENDLESS)
    require(end >= start if step > 0 else end <= start, STEPS_AWAY)
    is_whole = start % 1 == 0 and step % 1 == 0
    if (
        dtype is bool_
        or dtype.is_complex
        or not math.isfinite(step)
        or not (dtype.inexact or is_whole)
    ):
        raise Unspecified("the dtype cannot take such steps")
    length = math.ceil((Fraction(end) - Fraction(start)) / Fraction(step))
    if length > _LONGEST:
        raise Unspecified("the result is too long to check")
    if float in map(type, (start, end, step)) and not length - 1 < (end - start) / step <= length:
        raise Unspecified("as documented, rounding decides whether the last number is below end")
    if not dtype.inexact:
        return _whole_steps(int(start), int(step), length, dtype)
    return add(
        multiply(counting(length, dtype), approximate(step, dtype)), approximate(start, dtype)
    )


def spaced(start: complex, end: complex, steps: int, dtype: DType) -> Tensor:
    """In an inexact dtype, with both ends."""
    first, counts = approximate(start, dtype), counting(steps, dtype)
    if steps < 2:
        return add(counts, first)
    step = divide(subtract(approximate(end, dtype), first), full((), steps - 1, dtype))
    return add(multiply(counts, step), first)


def _checked(
    start: End, end: End, steps: int, dtype: DType | None
) -> tuple[AnyScalar, AnyScalar, DType]:
    """Both ends as numbers, and the result's dtype."""
    require(not any(x.ndim for x in (start, end) if isinstance(x, Tensor)), WRONG_RANK)
    require(steps >= 0, NEGATIVE_LENGTH)
    first, last = (on_host(x.values).item() if isinstance(x, Tensor) else x for x in (start, end))
    is_complex = complex in (type(first), type(last))
    dtype = dtype or (complex64 if is_complex else DEFAULT_FLOAT)
    require(dtype.is_complex or not is_complex, COMPLEX_END)
    if dtype is bool_ or not all(
        math.hypot(x.real, x.imag) < math.inf and fits(x, dtype) for x in (first, last)
    ):
        raise Unspecified("the dtype cannot hold the ends")
    return first, last, dtype


@reference("linspace")
def linspace(start: End, end: End, steps: int, *, dtype: DType | None = None) -> Tensor:
    """In an integer dtype, the ends and then the numbers between them lose their fractions."""
    first, last, dtype = _checked(start, end, steps, dtype)
    if dtype.inexact:
        return spaced(first, last, steps, dtype)
    first, last = int(first.real), int(last.real)
    y = cast(spaced(first, last, steps, float64), dtype)
    if max(abs(first), abs(last)) >= 2**52:  # Then float64 may round whole numbers too.
        return y
    step, rest = divmod(last - first, max(steps - 1, 1))
    if not rest:
        return _whole_steps(first, step, steps, dtype)
    return extend(extend(narrow(y, 0, 1, steps - 1), 0, 1, 0, first), 0, 0, 1, last)


@reference("logspace")
def logspace(
    start: End, end: End, steps: int, base: float = 10.0, *, dtype: DType | None = None
) -> Tensor:
    first, last, dtype = _checked(start, end, steps, dtype)
    if base <= 0 or not (dtype.inexact or first.real % 1 == last.real % 1 == 0):
        raise Unspecified("the base is not positive, or the exponents' dtype is not known")
    inside = dtype if dtype.inexact else float64
    powers = exp(multiply(spaced(first, last, steps, inside), approximate(math.log(base), inside)))
    y = cast(powers, dtype)
    if not dtype.inexact and (bounds_of(y) == math.inf).any():  # Some do not fit.
        allow_refusal()
    return y
