"""Changing dtype, and seeing complex numbers as pairs of reals."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ...protocol.dtypes import COMPLEXES, Category, DType, bool_, float32
from ..kernels.devices import COMPLEX, INTEGER, REAL, empty
from ..kernels.errors import UNKNOWN, is_finite, rounded, stored
from ..kernels.launch import Integers, Reals, Values, device_function, kernel
from ..readings import FLUSH, STORE, STORE_TINY, Rounding, current
from ..tensor import EXACT, Tensor
from .allowances import flushable_bounds
from .movement import extend, insert_axis, narrow, reshape


@device_function
def _round(x: float, digits: int, max_exponent: int) -> float:
    """The nearest number of a narrower format, ties to even."""
    if x == 0.0 or not is_finite(x) or digits == 53:
        return x
    exponent = max(math.frexp(x)[1], 2 - max_exponent)
    quantum = math.ldexp(1.0, exponent - digits)
    steps = abs(x) / quantum
    whole = math.floor(steps + 0.5)
    if whole - steps == 0.5 and whole % 2 == 1:
        whole -= 1
    size = whole * quantum
    return math.copysign(size if size < math.ldexp(1.0, max_exponent + 1) else math.inf, x)


@kernel(REAL, INTEGER)
def _narrow_float(
    i: int,
    y: Reals,
    ey: Reals,
    x: Values,
    ex: Reals,
    digits: int,
    max_exponent: int,
    may_stay_wide: int,
    r: Rounding,
) -> None:
    source, error = stored(x, ex, i)
    value = float(source)
    if error > 0.0:
        y[i], ey[i] = rounded(value, error, r) if is_finite(value) else (value, error)
        return
    nearest = _round(value, digits, max_exponent)
    # Half types are commonly reached through float32, and rounding twice can land next door.
    other = _round(_round(value, 24, 127), digits, max_exponent) if digits < 24 else nearest
    if may_stay_wide:
        error = max(abs(nearest - value), abs(other - value)) if is_finite(value) else 0.0
        y[i], ey[i] = value, error
    else:
        y[i], ey[i] = nearest, abs(other - nearest) if other != nearest and other == other else 0.0


@kernel(INTEGER)
def _wrap_integer(i: int, y: Integers, x: Integers, lowest: int, mask: int) -> None:
    y[i] = ((x[i] - lowest) & mask) + lowest


@kernel()
def _cut_to_integer(
    i: int, y: Integers, ey: Reals, x: Reals, ex: Reals, low: float, end: float
) -> None:
    """Nothing is specified outside [low, end). An inexact x may be cut on either side of a jump."""
    value, error = stored(x, ex, i)
    size = np.floor(abs(value))
    doubt = max(np.floor(abs(value) + error) - size, size - np.floor(max(abs(value) - error, 0.0)))
    is_inside = low <= -np.floor(error - value) and value + error < end
    y[i], ey[i] = (
        int(math.copysign(size, value)) if is_inside else 0,
        doubt if is_inside else UNKNOWN,
    )


@kernel(REAL, INTEGER, COMPLEX)
def _is_nonzero(i: int, y: Integers, ey: Reals, x: Values, ex: Reals) -> None:
    value, error = stored(x, ex, i)
    y[i] = 0 if value == 0 else 1
    ey[i] = 1.0 if error > 0.0 and not abs(value) > error else 0.0


def _made_whole(x: Tensor, dtype: DType) -> Tensor:
    values, bounds = empty(x.size, INTEGER), empty(x.size)
    if dtype is bool_:
        _is_nonzero(x.size, values, bounds, x.values, flushable_bounds(x))
    else:
        _cut_to_integer(
            x.size, values, bounds, x.values, x.bounds, float(dtype.min), float(dtype.max + 1)
        )
    return Tensor(dtype, x.shape, values, bounds if bounds.any() else EXACT)


def holds(dtype: DType, other: DType) -> bool:
    """Whether every value of `other` is one of `dtype`."""
    return (
        dtype.category >= other.category
        and dtype.digits >= other.digits
        and dtype.max_exponent >= other.max_exponent
        and (dtype.signed or not other.signed)
    )


_SAME = (lambda g, *_: g,)
_CAST_RULES = (lambda g, y, x: cast(as_stored(g), x.dtype, may_stay_wide=True),)


def cast(x: Tensor, dtype: DType, *, may_stay_wide: bool = False) -> Tensor:
    """x in another dtype. An integer wraps, and a fraction or an imaginary part is cut off.

    Arithmetic `may_stay_wide`: it can use an operand as it was, so rounding it is only allowed.
    """
    if dtype is x.dtype:
        return x
    if dtype is bool_ or (x.dtype.category is Category.FLOAT and not dtype.inexact):
        return _made_whole(x, dtype)
    if x.dtype.is_complex:
        pairs = as_pairs(x)
        if dtype.is_complex:
            return from_pairs(cast(pairs, dtype.real, may_stay_wide=may_stay_wide))
        return cast(reshape(narrow(pairs, x.ndim, 0, 1), x.shape), dtype)
    if dtype.is_complex:
        real = cast(x, dtype.real, may_stay_wide=may_stay_wide)
        return from_pairs(extend(insert_axis(real, x.ndim), x.ndim, 0, 1, 0))
    if holds(dtype, x.dtype):
        values = x.values.astype(REAL, copy=False) if dtype.inexact else x.values
        return Tensor(dtype, x.shape, values, flushable_bounds(x)).derived((x,), _CAST_RULES)
    if dtype.category is Category.INTEGER:
        return wrapped(x, dtype)
    values, bounds = empty(x.size), empty(x.size)
    format_ = dtype.digits, dtype.max_exponent, int(may_stay_wide), current.get().roundings[dtype]
    _narrow_float(x.size, values, bounds, x.values, x.bounds, *format_)
    return Tensor(dtype, x.shape, values, bounds).derived((x,), _CAST_RULES)


def wrapped(x: Tensor, dtype: DType) -> Tensor:
    """Integers reduced to a dtype's range, as two's complement does."""
    if dtype.itemsize == 8:
        return Tensor(dtype, x.shape, x.values, x.bounds)
    values = empty(x.size, INTEGER)
    _wrap_integer(x.size, values, x.values, int(dtype.min), int(dtype.max - dtype.min))
    return Tensor(dtype, x.shape, values, x.bounds)


def as_pairs(x: Tensor) -> Tensor:
    """A complex tensor as a real one whose last axis holds the two components."""
    bounds = EXACT if x.bounds is EXACT else x.bounds.repeat(2)
    pairs = Tensor(x.dtype.real, (*x.shape, 2), x.values.view(REAL), bounds)
    return pairs.derived((x,), (lambda g, *_: from_pairs(g),))


def complex_operand(x: Tensor) -> Tensor:
    """`as_pairs`, for arithmetic. Libraries disagree on complex infinities, so none is known."""
    pairs = as_pairs(x)
    infinite = np.isinf(pairs.values)
    if infinite.any():
        pairs.bounds = np.where(infinite, UNKNOWN, 0.0 if x.bounds is EXACT else pairs.bounds)
    return pairs


@kernel()
def _modulus_of_bounds(i: int, ey: Reals, ex: Reals) -> None:
    ey[i] = math.hypot(ex[2 * i], ex[2 * i + 1])


def from_pairs(x: Tensor) -> Tensor:
    dtype = COMPLEXES[0] if x.dtype is float32 else COMPLEXES[1]
    result = Tensor(dtype, x.shape[:-1], x.values.view(COMPLEX))
    if x.bounds is not EXACT:
        result.bounds = empty(result.size)
        _modulus_of_bounds(result.size, result.bounds, x.bounds)
    return result.derived((x,), (lambda g, *_: as_pairs(g),))


def by_components(linear: Callable[..., Tensor], *operands: Tensor) -> Tensor:
    """Applies a linear map of real tensors, which keeps a last axis, to real or complex ones."""
    if operands[0].dtype.is_complex:
        return from_pairs(linear(*map(as_pairs, operands)))
    return linear(*operands)


@kernel(REAL, COMPLEX)
def _stored_bound(i: int, ey: Reals, x: Values, ex: Reals, only_finite: int, r: Rounding) -> None:
    size, error = abs(x[i]), ex[i]
    if not is_finite(size):
        error = UNKNOWN if only_finite else error
    elif error > 0.0:
        error += size * r[STORE] + r[STORE_TINY]
    if size < r[FLUSH]:
        error = max(error, size)
    ey[i] = error if error == error else UNKNOWN


def as_stored(x: Tensor, *, only_finite: bool = False) -> Tensor:
    """A final result, whose bounds allow for storing it in its dtype."""
    context = current.get()
    if x.bounds is EXACT and x.dtype.real in context.profile.flushed:
        x = Tensor(x.dtype, x.shape, x.values, flushable_bounds(x)).derived((x,), _SAME)
    if x.bounds is EXACT or not x.dtype.inexact:
        return x
    return _stored(x, only_finite, context.roundings[x.dtype])


def unrounded(y: Tensor, x: Tensor) -> Tensor:
    """A new result of x, to be compared bit for bit if it has no error: its zeros have signs.

    An exact tensor has no lenient reading, so one that flushing x could change stays as it is.
    """
    if y.bounds is not EXACT and not y.bounds.any():
        sizes = np.abs(x.values.view(REAL)) if x.dtype.inexact else np.empty(0)
        least = min(x.dtype.smallest_normal, float32.smallest_normal)
        if not ((sizes > 0) & (sizes < least)).any():
            y.bounds = EXACT
    return y


def as_saved(x: Tensor) -> Tensor:
    """A result that the backward pass reads again, and so has been rounded once to its dtype."""
    if x.bounds is EXACT:
        return x
    r = current.get().roundings[x.dtype]
    return _stored(x, False, (*r[:STORE], x.dtype.roundoff, r[STORE_TINY]))


def _stored(x: Tensor, only_finite: bool, r: Rounding) -> Tensor:
    bounds = empty(x.size)
    _stored_bound(x.size, bounds, x.values, x.bounds, int(only_finite), r)
    return Tensor(x.dtype, x.shape, x.values, bounds).derived((x,), _SAME)
