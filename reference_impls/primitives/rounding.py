"""Rounding to whole numbers. Either side is legal where an inexact operand straddles a jump.

These have slope 0, and leave integer tensors as they are.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ..kernels.errors import Number, certain, is_finite
from ..kernels.launch import device_function, named_after
from ..readings import Rounding
from .maps import Unary, unary


def _staircase(function: Callable[[float], float]) -> Unary:
    def bounded(x: float, error: float, r: Rounding) -> Number:
        value = function(x)
        if not (is_finite(x) and 0.0 < error < math.inf):
            return certain(value, error)
        return value, max(function(x + error) - value, value - function(x - error))

    build = unary(None, exact=True, on_integers=lambda x: x)
    return build(named_after(device_function(function), bounded))


@_staircase
def floor(x: float) -> float:
    return np.floor(x)


@_staircase
def ceil(x: float) -> float:
    return -np.floor(-x)


@_staircase
def truncate(x: float) -> float:
    return math.copysign(np.floor(abs(x)), x)


@_staircase
def round_to_even(x: float) -> float:
    whole = np.floor(abs(x))
    rest, is_odd = abs(x) - whole, whole != 2.0 * np.floor(0.5 * whole)
    return math.copysign(whole + 1.0 if rest > 0.5 or (rest == 0.5 and is_odd) else whole, x)
