"""Sums and extremes along axes, and the gather whose gradient is a sum. All keep their axes."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...protocol.arrays import Shape
from ..kernels.errors import (
    UNKNOWN,
    Number,
    certain,
    in_range,
    is_finite,
    operand,
    stored,
    straddles_zero,
    two_sum,
)
from ..kernels.launch import (
    COMPLEX,
    INTEGER,
    REAL,
    Integers,
    Reals,
    Values,
    device_function,
    kernel,
)
from ..readings import HALF, INNER, SLACK, WORST, Rounding, current
from ..tensor import EXACT, Tensor
from .arithmetic import divide
from .casts import by_components
from .movement import around, broadcast_to, permute, reshape, resized

_IN_ORDER = np.empty(0, INTEGER)


@device_function
def _total(
    x: Reals, ex: Reals, base: int, stride: int, order: Integers, start: int, stop: int, r: Rounding
) -> Number:
    """The sum of x[base + stride * k], for k in order[start:stop], or in that range if no order."""
    total = lost = peak = size = errors = aligned = squares = error_squares = 0.0
    terms, shared = 0, math.inf
    all_finite = True
    for k in range(start, stop):
        value, error = operand(x, ex, base + stride * (order[k] if len(order) > 0 else k), r)
        # Compensated, so that the reference's own error does not grow with the length.
        total, residue = two_sum(total, value)
        lost += residue
        peak = max(peak, abs(total))
        all_finite = all_finite and is_finite(value)
        terms += 1 if value != 0.0 or error != 0.0 else 0
        size += abs(value)
        errors += error
        shared = min(shared, error)
        aligned += error if value > 0.0 else -error
        squares += value * value
        error_squares += error * error
    if not all_finite:
        return certain(total, errors)
    total += lost
    if terms < 2:
        return (total, 0.0) if errors == 0.0 else in_range(total, errors, r)
    # Roundings that all point one way, as on a constant row, scale with the partial sums: those in
    # this order or, should another order bring equal terms together, a sixth of the total size.
    drift = r[WORST] * terms / SLACK * min(size, max(peak + math.sqrt(squares), size / 6.0))
    own = r[INNER] * max(math.sqrt(terms) * size, drift)
    if r[HALF] > 0.0 and errors < math.inf:
        # Half roundings are too coarse to add up in the worst way: that would excuse any result.
        # Terms' errors count as independent, plus a relative and an absolute error that all share,
        # plus one rounding's bias: adding one number to many rounds all of a binade the same way.
        common = abs(aligned) + terms * shared + 0.75 * r[HALF] * size
        ceiling = 1.5 * math.sqrt(error_squares) + common
        errors = min(errors, ceiling)
        # A reduction accumulates in float32. A scatter adds into its half-precision destination.
        if len(order) > 0:
            roundings, partial = 4.0 * math.sqrt(terms), peak
        else:
            roundings, partial = 2.0, abs(total)
        own += r[HALF] * min(terms - 1.0, roundings) * min(size, partial + math.sqrt(squares))
    return in_range(total, errors + own, r)


@kernel()
def _sum(
    i: int, y: Reals, ey: Reals, x: Reals, ex: Reals, n: int, inner: int, no: Integers, r: Rounding
) -> None:
    y[i], ey[i] = _total(x, ex, i // inner * n * inner + i % inner, inner, no, 0, n, r)


def sum_over(x: Tensor, axes: Sequence[int]) -> Tensor:
    """Of a real tensor. `axes` ascend."""
    axes = [axis for axis in axes if x.shape[axis] != 1]
    if not axes:
        return x
    shape = tuple(1 if axis in axes else length for axis, length in enumerate(x.shape))
    first, last = axes[0], axes[-1]
    if any(length != 1 for length in shape[first:last]):
        kept = [axis for axis in range(x.ndim) if axis not in axes]
        return reshape(sum_over(permute(x, kept + axes), range(len(kept), x.ndim)), shape)
    length, inner = math.prod(x.shape[first : last + 1]), math.prod(x.shape[last + 1 :])
    size = math.prod(shape)
    values, bounds = np.empty(size), np.empty(size)
    r = current.get().roundings[x.dtype]
    _sum[REAL](size, values, bounds, x.values, x.bounds, length, inner, _IN_ORDER, r)
    return Tensor(x.dtype, shape, values, bounds).derived((x,), _SUM_RULES)


_SUM_RULES = (lambda g, y, x: broadcast_to(g, x.shape),)


def mean_over(x: Tensor, axes: Sequence[int]) -> Tensor:
    count = math.prod(x.shape[axis] for axis in axes)
    return x if count == 1 else divide(sum_over(x, axes), count)


def sum_to(x: Tensor, shape: Shape) -> Tensor:
    """Undoes broadcasting from `shape`."""
    padded = (1,) * (x.ndim - len(shape)) + shape
    axes = [axis for axis, length in enumerate(padded) if length == 1]
    return reshape(by_components(lambda real: sum_over(real, axes), x), shape)


@kernel()
def _extreme(
    i: int,
    y: Reals,
    ey: Reals,
    share: Reals,
    share_bounds: Reals,
    x: Reals,
    ex: Reals,
    n: int,
    direction: float,
    shares_whole: int,
) -> None:
    best, best_error, all_errors = -math.inf, 0.0, 0.0
    for k in range(i * n, (i + 1) * n):
        value, error = stored(x, ex, k)
        all_errors += error
        if direction * value > best or value != value:
            best, best_error = direction * value, error
    # A contender is an element that rounding could make the extreme. Equal ones round alike.
    ties = contenders = 0
    reach = best_error
    for k in range(i * n, (i + 1) * n):
        value, error = stored(x, ex, k)
        ties += 1 if direction * value == best else 0
        if direction * value + error >= best - best_error:
            contenders += 1
            reach = max(reach, error)
    is_contested = contenders > ties or straddles_zero(best, best_error)
    known = all_errors < math.inf
    y[i], ey[i] = direction * best, reach if known else UNKNOWN
    for k in range(i * n, (i + 1) * n):
        value, error = stored(x, ex, k)
        share[k] = (1.0 if shares_whole else 1.0 / ties) if direction * value == best else 0.0
        in_doubt = is_contested and direction * value + error >= best - best_error
        share_bounds[k] = (1.0 if in_doubt else 0.0) if known and best == best else UNKNOWN


def extreme_of_rows(x: Tensor, direction: float, *, shares_whole: bool) -> tuple[Tensor, Tensor]:
    """The maximum (direction 1) or minimum (-1) along the last axis, and its slope in each element.

    Tied elements split a slope of 1 evenly, or each get the whole.
    """
    shape = resized(x.shape, x.ndim - 1, 1)
    rows = math.prod(shape)
    result = Tensor(x.dtype, shape, np.empty(rows), np.empty(rows))
    slope = Tensor(x.dtype, x.shape, np.empty(x.size), np.empty(x.size))
    outputs = result.values, result.bounds, slope.values, slope.bounds
    _extreme[REAL](rows, *outputs, x.values, x.bounds, x.shape[-1], direction, int(shares_whole))
    return result, slope


@kernel(REAL, INTEGER, COMPLEX)
def _gather(i: int, y: Values, x: Values, index: Integers, n: int, inner: int) -> None:
    row = i // inner
    y[i] = x[(row // len(index) * n + index[row % len(index)]) * inner + i % inner]


def gather(x: Tensor, axis: int, index: np.ndarray) -> Tensor:
    """The slices of x along an axis that `index` names."""
    outer, length, inner = around(x.shape, axis)
    size = outer * len(index) * inner

    def take(flat: np.ndarray) -> np.ndarray:
        taken = np.empty(size, flat.dtype)
        _gather[flat.dtype](size, taken, flat, index, length, inner)
        return taken

    def rule(gradient: Tensor, *_: Tensor) -> Tensor:
        return by_components(lambda real: scatter_sum(real, axis, index, length), gradient)

    bounds = EXACT if x.bounds is EXACT else take(x.bounds)
    shape = resized(x.shape, axis, len(index))
    return Tensor(x.dtype, shape, take(x.values), bounds).derived((x,), (rule,))


@kernel()
def _scatter_sum(
    i: int,
    y: Reals,
    ey: Reals,
    x: Reals,
    ex: Reals,
    order: Integers,
    starts: Integers,
    inner: int,
    r: Rounding,
) -> None:
    row, length = i // inner, len(starts) - 1
    base, slot = row // length * len(order) * inner + i % inner, row % length
    y[i], ey[i] = _total(x, ex, base, inner, order, starts[slot], starts[slot + 1], r)


def scatter_sum(x: Tensor, axis: int, index: np.ndarray, length: int) -> Tensor:
    """Adds each slice of a real x into the place along an axis that `index` names."""
    outer, _, inner = around(x.shape, axis)
    # Sorting the sources by destination lets each output be summed on its own, in a fixed order.
    order = index.argsort(kind="stable")
    starts = index[order].searchsorted(np.arange(length + 1))
    size = outer * length * inner
    values, bounds = np.empty(size), np.empty(size)
    r = current.get().roundings[x.dtype]
    _scatter_sum[REAL](size, values, bounds, x.values, x.bounds, order, starts, inner, r)
    result = Tensor(x.dtype, resized(x.shape, axis, length), values, bounds)
    return result.derived((x,), (lambda g, *_: gather(g, axis, index),))
