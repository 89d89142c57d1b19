"""Comparing and choosing. Where an inexact number straddles a jump, either side is legal.

A mask is a tensor of ones and zeros in any real dtype, whose bound is 1 where it could be either.
"""

from __future__ import annotations

import math

import numpy as np

from ...protocol.dtypes import bool_
from ..kernels.devices import COMPLEX, INTEGER, REAL, empty
from ..kernels.errors import UNKNOWN, Number, certain, stored, straddles_zero
from ..kernels.launch import Reals, Values, device_function, kernel
from ..readings import Rounding
from ..rules import broadcast_shapes
from ..tensor import EXACT, Tensor, bounds_of, full
from .arithmetic import multiply
from .complexes import imaginary_part, real_part
from .maps import binary, integer_binary, spread, unary


@device_function
def _comparison(holds: bool, a: float, ea: float, b: float, eb: float) -> Number:
    value = 1.0 if holds else 0.0
    if not ea + eb < math.inf:
        return value, UNKNOWN
    return value, 1.0 if ea + eb > 0.0 and abs(a - b) <= ea + eb else 0.0


@integer_binary
def _less_integers(a: int, b: int) -> int:
    return 1 if a < b else 0


@integer_binary
def _equal_integers(a: int, b: int) -> int:
    return 1 if a == b else 0


@binary(exact=True, on_integers=_less_integers)
def less(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    return _comparison(a < b, a, ea, b, eb)


@binary(exact=True, on_integers=_equal_integers)
def _equal(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    return _comparison(a == b, a, ea, b, eb)


def equal(a: Tensor, b: Tensor | complex) -> Tensor:
    if not a.dtype.is_complex:
        return _equal(a, b)
    b = b if isinstance(b, Tensor) else full((), b, a.dtype)
    return both(*(_equal(part(a), part(b)) for part in (real_part, imaginary_part)))


def at_most(a: Tensor, b: Tensor | complex) -> Tensor:
    return either(less(a, b), equal(a, b))


@unary(None, on_integers=lambda x: negation(equal(x, 0)))
def _nonzero(x: float, error: float, r: Rounding) -> Number:
    if x == x and straddles_zero(x, error) and error < math.inf:
        return 1.0 if x != 0.0 else 0.0, 1.0
    return certain(1.0 if x != 0.0 else 0.0, error)


def nonzero(x: Tensor) -> Tensor:
    if x.dtype.is_complex:
        return either(_nonzero(real_part(x)), _nonzero(imaginary_part(x)))
    return _nonzero(x)


def _classified(x: Tensor, flags: np.ndarray) -> Tensor:
    doubts = EXACT if x.bounds is EXACT else np.where(x.bounds < math.inf, 0.0, UNKNOWN)
    return Tensor(bool_, x.shape, flags.astype(INTEGER), doubts)


def is_nan(x: Tensor) -> Tensor:
    return _classified(x, np.isnan(x.values))


def is_infinite(x: Tensor) -> Tensor:
    return _classified(x, np.isinf(x.values))


def negation(mask: Tensor) -> Tensor:
    return where(mask, 0, 1)


def both(mask: Tensor, other: Tensor) -> Tensor:
    return where(mask, other, 0)


def either(mask: Tensor, other: Tensor) -> Tensor:
    return where(mask, 1, other)


def as_bool(mask: Tensor) -> Tensor:
    """As an op's result, or as a tensor to cast to any dtype."""
    return Tensor(bool_, mask.shape, mask.values.astype(INTEGER), mask.bounds)


@device_function
def _winner(a: float, ea: float, b: float, eb: float, takes_a: bool) -> Number:
    value, error = (a, ea) if takes_a or a != a else (b, eb)
    if not ea + eb < math.inf:
        return value, UNKNOWN
    return value, max(ea, eb) if abs(a - b) <= ea + eb else error


@integer_binary
def _larger_integer(a: int, b: int) -> int:
    return a if a > b else b


@integer_binary
def _smaller_integer(a: int, b: int) -> int:
    return a if a < b else b


@binary(exact=True, on_integers=_larger_integer)
def maximum(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    """NaN wins. It has no gradient rule, as ops differ on who gets the gradient at a tie."""
    return _winner(a, ea, b, eb, a >= b)


@binary(exact=True, on_integers=_smaller_integer)
def minimum(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    return _winner(a, ea, b, eb, a <= b)


@kernel(REAL, INTEGER, COMPLEX)
def _where(
    i: int, y: Values, ey: Reals, m: Reals, em: Reals, a: Values, ea: Reals, b: Values, eb: Reals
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


def where(mask: Tensor, a: Tensor | complex, b: Tensor | complex) -> Tensor:
    """Among exact tensors, by a mask that is exact too, it only moves data."""
    dtype = a.dtype if isinstance(a, Tensor) else b.dtype if isinstance(b, Tensor) else mask.dtype
    a = a if isinstance(a, Tensor) else full((), a, dtype)
    b = b if isinstance(b, Tensor) else full((), b, dtype)
    shape = broadcast_shapes(mask.shape, broadcast_shapes(a.shape, b.shape))
    size, (holds, doubts) = math.prod(shape), spread(mask, shape)
    values, bounds = empty(size, a.values.dtype), empty(size)
    operands = holds.astype(REAL, copy=False), doubts, *spread(a, shape), *spread(b, shape)
    _where(size, values, bounds, *operands)
    is_moved = mask.bounds is a.bounds is b.bounds is EXACT
    result = Tensor(dtype, shape, values, EXACT if is_moved else bounds)
    return result.derived((mask, a, b), _WHERE_RULES)


def exact_if_sure(x: Tensor) -> Tensor:
    """If no element may be off, x counts as moved data, and so is compared bit for bit."""
    if x.bounds is EXACT or x.bounds.any():
        return x
    return Tensor(x.dtype, x.shape, x.values).derived((x,), (lambda g, *_: g,))


def unknown_where(mask: Tensor, x: Tensor) -> Tensor:
    """x, of which nothing is specified where the mask holds, or may. The mask broadcasts."""
    holds, doubts = spread(mask, x.shape)
    is_lost = holds != 0 if doubts is EXACT else (holds != 0) | (doubts > 0)
    if not is_lost.any():
        return x
    lost = Tensor(x.dtype, x.shape, x.values, np.where(is_lost, UNKNOWN, bounds_of(x)))
    return lost.derived((x,), (lambda g, *_: unknown_where(mask, g),))


def any_part_of(x: Tensor) -> Tensor:
    """Anything from 0 to x."""
    half = multiply(x, 0.5)
    # Later steps allow for rounding the middle of this range. Rounding its end takes more.
    reach = np.abs(half.values) * (1 + 2 * x.dtype.roundoff) + half.bounds
    part = Tensor(x.dtype, x.shape, half.values, reach)
    return part.derived((x,), (lambda g, *_: any_part_of(g),))


def unknown_gradient_where(mask: Tensor, x: Tensor) -> Tensor:
    """x, whose gradient is not specified where the mask holds."""
    return x.detached().derived((x,), (lambda g, *_: unknown_where(mask, g),))
