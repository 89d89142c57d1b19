"""Holding a backend's result against a reference tensor."""

from __future__ import annotations

import math

import numpy as np

from ..kernels.errors import is_finite
from ..kernels.launch import INTEGER, REAL, Flags, Integers, Reals, device_function, kernel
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


@kernel()
def _outside(
    i: int, flags: Flags, got: Reals, x: Reals, ex: Reals, largest: float, signed_zeros: int
) -> None:
    bound = ex[i] if len(ex) > 0 else 0.0
    if len(x) == len(flags):
        gap = _gap(got[i], x[i], bound, largest, signed_zeros)
    else:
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
    flags = np.empty(len(actual), np.uint8)
    dtype, values = expected.dtype, expected.values
    if not dtype.inexact:
        _unequal[INTEGER](len(flags), flags, actual, values)
        return flags.view(bool)
    if dtype.is_complex:
        actual, values = actual.view(REAL), values.view(REAL)
    signed = int(signed_zeros and expected.bounds is EXACT)
    _outside[REAL](len(flags), flags, actual, values, expected.bounds, dtype.max, signed)
    return flags.view(bool)
