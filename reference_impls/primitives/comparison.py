"""Holding a backend's result against a reference tensor."""

from __future__ import annotations

import math

import numpy as np

from ..kernels.devices import INTEGER, REAL, empty
from ..kernels.errors import element, is_finite
from ..kernels.launch import Flags, Integers, Reals, device_function, kernel
from ..tensor import EXACT, Tensor


@device_function
def _gap(actual: float, expected: float, bound: float, largest: float, signed_zeros: int) -> float:
    """How far apart two reals are. An infinity stands for all the numbers that round to it."""
    if actual == expected:
        flipped = signed_zeros > 0 and math.copysign(1.0, actual) != math.copysign(1.0, expected)
        return math.inf if flipped else 0.0
    if actual != actual and expected != expected:
        return 0.0
    if abs(actual) == math.inf and is_finite(expected):
        return 0.0 if math.copysign(1.0, actual) * expected + bound > largest else math.inf
    return abs(actual - expected)


@device_function
def breaks(actual: float, expected: float, bound: float, largest: float, signed_zeros: int) -> bool:
    return not (_gap(actual, expected, bound, largest, signed_zeros) <= bound or bound == math.inf)


@kernel()
def _outside(
    i: int, flags: Flags, got: Reals, x: Reals, ex: Reals, largest: float, signed_zeros: int
) -> None:
    value, bound = element(x, ex, i)
    flags[i] = 1 if breaks(got[i], value, bound, largest, signed_zeros) else 0


@kernel()
def _outside_disc(
    i: int, flags: Flags, got: Reals, x: Reals, ex: Reals, largest: float, signed_zeros: int
) -> None:
    bound = ex[i] if len(ex) > 0 else 0.0
    real = _gap(got[2 * i], x[2 * i], bound, largest, signed_zeros)
    gap = math.hypot(real, _gap(got[2 * i + 1], x[2 * i + 1], bound, largest, signed_zeros))
    flags[i] = 0 if gap <= bound or bound == math.inf else 1


@kernel(INTEGER)
def _unequal(i: int, flags: Flags, got: Integers, x: Integers) -> None:
    flags[i] = 0 if got[i] == x[i] else 1


def outside(actual: np.ndarray, expected: Tensor, *, signed_zeros: bool) -> np.ndarray:
    """Flags the elements of `actual` that break their bounds. Unknown elements break none.

    With `signed_zeros`, data that was only moved must also keep the sign of each zero.
    """
    flags = empty(len(actual), np.dtype(np.uint8))
    dtype, values = expected.dtype, expected.values
    if not dtype.inexact:
        _unequal(len(flags), flags, actual, values)
        return flags.view(bool)
    if dtype.is_complex:
        actual, values = actual.view(REAL), values.view(REAL)
    signed = int(signed_zeros and expected.bounds is EXACT)
    judge = _outside_disc if dtype.is_complex else _outside
    judge(len(flags), flags, actual, values, expected.bounds, dtype.max, signed)
    return flags.view(bool)
