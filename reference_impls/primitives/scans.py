"""Running sums, products and linear recurrences along the last axis, in linear time.

An implementation may group the steps in any way. Direction -1 starts from the end of each row.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...protocol.dtypes import bool_, float32
from ..kernels.devices import COMPLEX, INTEGER, REAL, empty
from ..kernels.errors import (
    UNKNOWN,
    as_operand,
    certain,
    element,
    in_range,
    is_finite,
    two_sum,
)
from ..kernels.launch import Integers, Kernel, Reals, Values, device_function, kernel
from ..kernels.sums import bounded
from ..readings import (
    FLUSH,
    HALF,
    HUGE,
    INNER,
    NORMAL,
    SLACK,
    TINY,
    WORST,
    Rounding,
    alternative,
    current,
)
from ..tensor import Tensor, bounds_of
from .arithmetic import conjugate, divide, multiply
from .casts import complex_operand, from_pairs, wrapped
from .movement import extend, moved_axis, narrow
from .rows import require_unstretched, with_bounds
from .selection import where


@device_function
def _place(row: int, step: int, n: int, direction: int) -> int:
    return row * n + (step if direction > 0 else n - 1 - step)


def _scanned(scan: Kernel, x: Tensor, *rest: Any) -> Tensor:
    length, y = x.shape[-1], Tensor(x.dtype, x.shape, empty(x.size, x.values.dtype), empty(x.size))
    require_unstretched(length)
    r, rows = current.get().roundings[x.dtype], x.size // max(length, 1)
    scan(rows, y.values, y.bounds, x.values, x.bounds, length, r, *rest, cost=length)
    return y


def shifted(x: Tensor, direction: int, fill: complex) -> Tensor:
    """Each element moves one step on."""
    last, length = x.ndim - 1, x.shape[-1]
    if direction > 0:
        return narrow(extend(x, last, 1, 0, fill), last, 0, length)
    return narrow(extend(x, last, 0, 1, fill), last, 1, length + 1)


@kernel(INTEGER)
def _scan_integers(i: int, y: Integers, x: Integers, n: int, multiplies: int) -> None:
    total = multiplies
    for at in range(i * n, i * n + n):
        total = total * x[at] if multiplies > 0 else total + x[at]
        y[at] = total


def _scanned_integers(x: Tensor, multiplies: bool) -> Tensor:
    length, y = x.shape[-1], Tensor(x.dtype, x.shape, empty(x.size, INTEGER))
    require_unstretched(length)
    _scan_integers(x.size // max(length, 1), y.values, x.values, length, int(multiplies))
    return wrapped(y, x.dtype)


@kernel()
def _running_sum(
    i: int, y: Reals, ey: Reals, x: Reals, ex: Reals, n: int, r: Rounding, direction: int
) -> None:
    total = lost = size = terms = errors = strays = 0.0
    high = low = aligned = squares = error_squares = 0.0
    shared = math.inf
    for step in range(n):
        at = _place(i, step, n, direction)
        value, error = element(x, ex, at)
        value, error = as_operand(value, error, r)
        total, residue = two_sum(total, value)
        lost, errors = lost + residue, errors + error
        size += abs(value) if is_finite(value) else 0.0
        terms += 1.0 if (value != 0.0) | (error != 0.0) else 0.0
        strays += 0.0 if is_finite(value) else 1.0
        high, low, shared = max(high, total), min(low, total), min(shared, error)
        aligned += error if value > 0.0 else -error
        squares, error_squares = squares + value * value, error_squares + error * error
        summary = (
            total, lost, size, terms, errors, strays,
            high, low, shared, aligned, squares, error_squares,
        )  # fmt: skip
        y[at], ey[at] = bounded(summary, 1.0, False, r)
        if r[HALF] > 0.0 and strays == 0.0 and terms > 2.0:
            # A parallel scan may store a partial sum in half precision at each level of its tree.
            ey[at] += r[HALF] * math.log2(terms) * max(high, -low)


def running_sum(x: Tensor, direction: int = 1) -> Tensor:
    """Integers wrap, and only go forwards."""
    if not x.dtype.inexact:
        return _scanned_integers(x, multiplies=False)
    if x.dtype.is_complex:
        parts = running_sum(moved_axis(complex_operand(x), -1, 0), direction)
        return from_pairs(moved_axis(parts, 0, -1))
    y = _scanned(_running_sum, x, direction)
    return y.derived((x,), (lambda g, *_: running_sum(g, -direction),))


@device_function
def _roundoff_of_chain(steps: float, r: Rounding) -> float:
    """The relative error of so many roundings in a row."""
    return r[INNER] * max(math.sqrt(steps), r[WORST] * steps / SLACK)


_LEAST_ACCUMULATOR = float32.smallest_normal, float32.max


@kernel(REAL, COMPLEX)
def _running_product(
    i: int, y: Values, ey: Reals, x: Values, ex: Reals, n: int, r: Rounding, direction: int
) -> None:
    """Every partial product, in any order, lies between `least` and `most`."""
    product = x[_place(i, 0, n, direction)]
    size = least = most = lowest = highest = 1.0
    passed_on = errors = steps = 0.0
    for step in range(n):
        at = _place(i, step, n, direction)
        value, error = element(x, ex, at)
        factor = abs(value)
        if value != 1.0 and value != -1.0:
            error, steps = as_operand(factor, error, r)[1], steps + 1.0
        passed_on, errors = passed_on * (factor + error) + size * error, errors + error
        product = product * value if step > 0 else product
        size = abs(product)
        if 0.0 < factor < math.inf:
            least, most = least * min(factor, 1.0), most * max(factor, 1.0)
            lowest, highest = min(lowest, size), max(highest, size if is_finite(size) else 0.0)
        underflows = lowest < r[NORMAL] and size != 0.0
        underflows |= least < min(r[NORMAL], _LEAST_ACCUMULATOR[0])
        if highest > r[HUGE] or most > max(r[HUGE], _LEAST_ACCUMULATOR[1]):
            bound = UNKNOWN
        elif not is_finite(size):
            bound = UNKNOWN if underflows or errors >= least else 0.0
        else:
            halves = r[HALF] * min(steps, 3.0 * math.sqrt(steps))
            bound = passed_on + size * (_roundoff_of_chain(steps, r) + halves)
            if underflows:
                bound += max(r[TINY] * steps, r[FLUSH]) * most
        y[at], ey[at] = product, bound if bound < math.inf else UNKNOWN


def running_product(x: Tensor, direction: int = 1) -> Tensor:
    """Integers wrap, and only go forwards."""
    if not x.dtype.inexact:
        return _scanned_integers(x, multiplies=True)

    def rule(g: Tensor, y: Tensor, x: Tensor) -> Tensor:
        def by_factors() -> Tensor:
            later = recurrence(conjugate(shifted(x, -direction, 0)), g, -direction)
            return multiply(conjugate(shifted(y, direction, 1)), later)

        def by_quotient() -> Tensor:
            return divide(running_sum(multiply(g, conjugate(y)), -direction), conjugate(x))

        return _of_factors(x, by_quotient(), by_factors)

    return _scanned(_running_product, _as_factors(x), direction).derived((x,), (rule,))


def row_product(x: Tensor) -> Tensor:
    """The last axis is kept."""
    last, length = x.ndim - 1, x.shape[-1]
    products = running_product(extend(x.detached(), last, 1, 0, 1))

    def rule(g: Tensor, y: Tensor, x: Tensor) -> Tensor:
        def by_factors() -> Tensor:
            before, after = (shifted(running_product(x, way), way, 1) for way in (1, -1))
            return multiply(g, conjugate(multiply(before, after)))

        is_zero = Tensor(bool_, x.shape, (x.values == 0).astype(np.int64))
        divisor = where(is_zero, 1.0, x) if is_zero.values.any() else x
        if alternative():  # The two orders leave the dtype's range at different inputs.
            quotient = divide(multiply(g, conjugate(y)), conjugate(divisor))
        else:
            quotient = multiply(g, conjugate(divide(y, divisor)))
        if divisor is x or current.get().derivative != "second":
            return _of_factors(x, quotient, by_factors)
        return where(is_zero, by_factors(), quotient)

    require_unstretched(length)
    return narrow(products, last, length, length + 1).derived((x,), (rule,))


def _as_factors(x: Tensor) -> Tensor:
    """Libraries disagree on products of complex numbers that are not finite."""
    if not x.dtype.is_complex:
        return x
    return with_bounds(x, np.where(np.isfinite(x.values), bounds_of(x), UNKNOWN))


def _of_factors(x: Tensor, quotient: Tensor, by_factors: Callable[[], Tensor]) -> Tensor:
    """A product's gradient. Kernels divide the result by each factor, unless that is 0."""
    is_zero = x.values == 0
    if not is_zero.any():
        return quotient
    slope = by_factors()
    return with_bounds(slope, np.maximum(slope.bounds, np.where(is_zero, 0.0, quotient.bounds)))


@kernel(REAL, COMPLEX)
def _recurrence(
    i: int,
    y: Values,
    ey: Reals,
    b: Values,
    eb: Reals,
    n: int,
    r: Rounding,
    a: Values,
    ea: Reals,
    direction: int,
) -> None:
    total = b[_place(i, 0, n, direction)]
    size = typical = errors = terms = 0.0
    for step in range(n):
        at = _place(i, step, n, direction)
        (term, error), (factor, doubt) = element(b, eb, at), element(a, ea, at)
        if step > 0:
            error += errors * (abs(factor) + doubt) + abs(total) * doubt
            total = total * factor + term
        size, typical = size * abs(factor) + abs(term), math.hypot(typical * abs(factor), abs(term))
        errors, terms = error if error < math.inf else UNKNOWN, terms + (1.0 if size > 0.0 else 0.0)
        own = size * _roundoff_of_chain(terms, r) + 3.0 * r[HALF] * min(size, abs(total) + typical)
        y[at] = total
        ey[at] = (
            in_range(abs(total), errors + own, r) if is_finite(size) else certain(0.0, errors)
        )[1]


def recurrence(a: Tensor, b: Tensor, direction: int = 1) -> Tensor:
    """y = a * (the y before) + b, starting from 0."""

    def to_terms(g: Tensor, y: Tensor, a: Tensor, b: Tensor) -> Tensor:
        return recurrence(conjugate(shifted(a, -direction, 0)), g, -direction)

    def to_factors(g: Tensor, y: Tensor, a: Tensor, b: Tensor) -> Tensor:
        return multiply(to_terms(g, y, a, b), conjugate(shifted(y, direction, 0)))

    y = _scanned(_recurrence, b, a.values, a.bounds, direction)
    return y.derived((a, b), (to_factors, to_terms))
