"""Comparing and choosing. Where an inexact number straddles a jump, either side is legal.

A mask is a float tensor of ones and zeros, whose bound is 1 where it could be either.
"""

from __future__ import annotations

import math

import numpy as np

from ..kernels.devices import INTEGER, REAL, empty
from ..kernels.errors import UNKNOWN, Number, certain, stored, straddles_zero
from ..kernels.launch import Reals, device_function, kernel
from ..readings import Rounding
from ..rules import broadcast_shapes
from ..tensor import Tensor, full
from .arithmetic import multiply
from .maps import binary, spread, unary


@device_function
def _comparison(holds: bool, a: float, ea: float, b: float, eb: float) -> Number:
    value = 1.0 if holds else 0.0
    if not ea + eb < math.inf:
        return value, UNKNOWN
    return value, 1.0 if ea + eb > 0.0 and abs(a - b) <= ea + eb else 0.0


@binary(exact=True)
def less(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    return _comparison(a < b, a, ea, b, eb)


@binary(exact=True)
def equal(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    return _comparison(a == b, a, ea, b, eb)


@unary(None)
def nonzero(x: float, error: float, r: Rounding) -> Number:
    if x == x and straddles_zero(x, error) and error < math.inf:
        return 1.0 if x != 0.0 else 0.0, 1.0
    return certain(1.0 if x != 0.0 else 0.0, error)


@device_function
def _winner(a: float, ea: float, b: float, eb: float, takes_a: bool) -> Number:
    value, error = (a, ea) if takes_a or a != a else (b, eb)
    if not ea + eb < math.inf:
        return value, UNKNOWN
    return value, max(ea, eb) if abs(float(a) - float(b)) <= ea + eb else error


@binary(exact=True, elements=(REAL, INTEGER))
def maximum(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    """NaN wins. It has no gradient rule, as ops differ on who gets the gradient at a tie."""
    return _winner(a, ea, b, eb, a >= b)


@binary(exact=True, elements=(REAL, INTEGER))
def minimum(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    return _winner(a, ea, b, eb, a <= b)


@kernel()
def _where(
    i: int, y: Reals, ey: Reals, m: Reals, em: Reals, a: Reals, ea: Reals, b: Reals, eb: Reals
) -> None:
    holds, doubt = stored(m, em, i)
    value, error = stored(a, ea, i)
    other, other_error = stored(b, eb, i)
    if holds == 0.0:
        value, error, other, other_error = other, other_error, value, error
    if doubt > 0.0:
        reach = abs(other - value) + other_error
        error = max(error, reach) if doubt + reach < math.inf else UNKNOWN
    y[i], ey[i] = value, error


_WHERE_RULES = (None, lambda g, y, m, *_: where(m, g, 0.0), lambda g, y, m, *_: where(m, 0.0, g))


def where(mask: Tensor, a: Tensor | float, b: Tensor | float) -> Tensor:
    dtype = a.dtype if isinstance(a, Tensor) else b.dtype if isinstance(b, Tensor) else mask.dtype
    a = a if isinstance(a, Tensor) else full((), a, dtype)
    b = b if isinstance(b, Tensor) else full((), b, dtype)
    shape = broadcast_shapes(mask.shape, broadcast_shapes(a.shape, b.shape))
    size = math.prod(shape)
    values, bounds = empty(size), empty(size)
    _where(size, values, bounds, *spread(mask, shape), *spread(a, shape), *spread(b, shape))
    return Tensor(dtype, shape, values, bounds).derived((mask, a, b), _WHERE_RULES)


def any_part_of(x: Tensor) -> Tensor:
    """Anything from 0 to x."""
    half = multiply(x, 0.5)
    # Later steps allow for rounding the middle of this range. Rounding its end takes more.
    reach = np.abs(half.values) * (1 + 2 * x.dtype.roundoff) + half.bounds
    return Tensor(x.dtype, x.shape, half.values, reach)
