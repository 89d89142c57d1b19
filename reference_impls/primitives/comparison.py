"""Holding a backend's result against a reference tensor."""

from __future__ import annotations

import math

import numpy as np

from ...protocol.arrays import Array
from ..elements import viewed, widened
from ..kernels.devices import INTEGER, REAL, empty
from ..kernels.errors import element, is_finite
from ..kernels.formats import BITS, decoded, ulps_in_one
from ..kernels.launch import Flags, Given, Integers, Reals, device_function, kernel
from ..tensor import EXACT, Tensor

_FLAG = np.dtype("uint8")


@device_function
def _gap(actual: float, expected: float, bound: float, largest: float, signed_zeros: int) -> float:
    """How far apart two reals are. An infinity stands for all the numbers that round to it."""
    sign, equal = math.copysign(1.0, actual), actual == expected
    overflows = (
        (abs(actual) == math.inf) & is_finite(expected) & (sign * expected + bound > largest)
    )
    alike = equal | (actual != actual) & (expected != expected) | overflows
    flipped = (signed_zeros > 0) & equal & (sign != math.copysign(1.0, expected))
    return math.inf if flipped else 0.0 if alike else abs(actual - expected)


@device_function
def breaks(actual: float, expected: float, bound: float, largest: float, signed_zeros: int) -> bool:
    return not (_gap(actual, expected, bound, largest, signed_zeros) <= bound) | (bound == math.inf)


@kernel()
def _outside(
    i: int, flags: Flags, got: Reals, x: Reals, ex: Reals, largest: float, signed_zeros: int
) -> None:
    value, bound = element(x, ex, i)
    flags[i] = 1 if breaks(got[i], value, bound, largest, signed_zeros) else 0


@kernel(*BITS.values())
def _outside_as_bits(
    i: int,
    flags: Flags,
    got: Given,
    x: Reals,
    ex: Reals,
    largest: float,
    signed_zeros: int,
    digits: int,
    max_exponent: int,
) -> None:
    """Widening a large result first would take longer than judging it."""
    (value, bound), actual = element(x, ex, i), decoded(got[i], digits, max_exponent)
    flags[i] = 1 if breaks(actual, value, bound, largest, signed_zeros) else 0


@kernel()
def _outside_disc(
    i: int, flags: Flags, got: Reals, x: Reals, ex: Reals, largest: float, signed_zeros: int
) -> None:
    bound = ex[i] if len(ex) > 0 else 0.0
    real = _gap(got[2 * i], x[2 * i], bound, largest, signed_zeros)
    gap = math.hypot(real, _gap(got[2 * i + 1], x[2 * i + 1], bound, largest, signed_zeros))
    flags[i] = 0 if gap <= bound or bound == math.inf else 1


@kernel(INTEGER)
def _unequal(i: int, flags: Flags, got: Integers, x: Integers, ex: Reals) -> None:
    value, bound = element(x, ex, i)
    is_near = (bound > 0.0) & (abs(float(got[i]) - float(value)) <= bound)
    flags[i] = 0 if (got[i] == value) | is_near else 1


def outside(actual: Array, expected: Tensor, *, signed_zeros: bool) -> np.ndarray:
    """Flags the elements of `actual` that break their bounds. Unknown elements break none.

    With `signed_zeros`, data that was only moved must also keep the sign of each zero.
    """
    dtype, size, values = expected.dtype, expected.size, expected.values
    flags = empty(size, _FLAG)
    if getattr(actual.data, "nbytes", len(actual.data)) != size * dtype.itemsize:
        raise ValueError(f"a result has not the bytes of {size} elements of {dtype}")
    if not dtype.inexact:
        _unequal(size, flags, widened(actual), values, expected.bounds)
        return flags.view(bool)
    terms = expected.bounds, dtype.max, int(signed_zeros and expected.bounds is EXACT)
    if dtype.is_complex:
        _outside_disc(size, flags, widened(actual).view(REAL), values.view(REAL), *terms)
    elif dtype.itemsize in BITS:
        bits = viewed(actual, BITS[dtype.itemsize])
        _outside_as_bits(size, flags, bits, values, *terms, dtype.digits, dtype.max_exponent)
    else:
        _outside(size, flags, widened(actual), values, *terms)
    return flags.view(bool)


@kernel(*BITS.values())
def _ulps(
    i: int, y: Reals, got: Given, x: Reals, ex: Reals, digits: int, max_exponent: int
) -> None:
    (value, bound), actual = element(x, ex, i), decoded(got[i], digits, max_exponent)
    gap = abs(actual - value)
    is_measured = is_finite(gap) and is_finite(bound)
    y[i] = gap * ulps_in_one(value, digits, max_exponent) if is_measured else -1.0


def ulps_off(actual: Array, expected: Tensor) -> np.ndarray:
    """Of a 16- or 32-bit float result. It is -1 where a number is not finite or not specified."""
    dtype, errors = expected.dtype, empty(expected.size)
    bits, format_ = viewed(actual, BITS[dtype.itemsize]), (dtype.digits, dtype.max_exponent)
    _ulps(expected.size, errors, bits, expected.values, expected.bounds, *format_)
    return errors
