"""Sums with their error bounds, for any kind of term.

A long sum is cut into segments, each of which is summarised on its own. Summaries join in order.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...protocol.dtypes import DType, float32
from ..readings import HALF, HUGE, INNER, SLACK, WORST, Rounding, current
from .devices import empty, library
from .errors import UNKNOWN, Number, certain, in_range, is_finite, two_sum
from .launch import Kernel, Reals, device_function, kernel, named_after, treated

Summary = tuple[float, ...]
"""Of some terms. The constants below index it; only a lenient reading fills those from HIGH on."""

TOTAL, LOST = 0, 1  # The sum, and what float64 has no room for.
SIZE, TERMS, ERRORS = 2, 3, 4  # Sums of finite magnitudes, of terms that are not 0, and of errors.
STRAYS = 5  # How many terms are not finite.
HIGH, LOW = 6, 7  # The extremes of the partial sums.
SHARED, ALIGNED = 8, 9  # The least error, and the errors' sum if each has its term's sign.
SQUARES, ERROR_SQUARES = 10, 11
_WIDTH = 12

Term = Callable[[Any, int, Rounding], Number]
"""(its source, the term's number, rounding)."""

_NO_PARTS = np.empty(0)
_LEAST_ACCUMULATOR = float32.max
_NEAR_FLOAT64 = 2.0**-40
"""Beside a larger roundoff, that of a segment's plain sum in float64 is nothing."""


def span_of_segments() -> int:
    """What a CPU keeps in its first cache. A GPU needs far more segments to be busy."""
    return 2048 if library() is np else 128


@treated(reorders=True)
def plus(total: float, term: float) -> float:
    """For a sum whose order does not matter."""
    return total + term


def summariser(term: Term) -> Callable[[Any, int, int, Rounding], Summary]:
    """A device function of (the source, the first term, the end, rounding)."""
    device_function(term)

    def summarise(source: Any, start: int, stop: int, r: Rounding) -> Summary:
        total = size = terms = errors = strays = lost = 0.0
        for k in range(start, stop):
            value, error = term(source, k, r)
            total, errors = plus(total, value), plus(errors, error)
            size = plus(size, abs(value) if is_finite(value) else 0.0)
            terms = plus(terms, 1.0 if (value != 0.0) | (error != 0.0) else 0.0)
            strays = plus(strays, 0.0 if is_finite(value) else 1.0)
        # Terms rounded to this number's last place add up exactly in any order, and leave so little
        # that the reference's own error does not grow with the length.
        coarse = 4.0 * size
        if r[INNER] < _NEAR_FLOAT64 and terms > 2.0 and is_finite(2.0 * coarse):
            total = 0.0
            for k in range(start, stop):
                value = term(source, k, r)[0]
                head = (coarse + value) - coarse
                total, lost = plus(total, head), plus(lost, value - head)
        partial = high = low = aligned = squares = error_squares = 0.0
        shared = math.inf
        for k in range(start, stop if r[WORST] > 0.0 else start):
            value, error = term(source, k, r)
            partial += value
            high, low, shared = max(high, partial), min(low, partial), min(shared, error)
            aligned += error if value > 0.0 else -error
            squares += value * value
            error_squares += error * error
        return (
            total, lost, size, terms, errors, strays,
            high, low, shared, aligned, squares, error_squares,
        )  # fmt: skip

    return device_function(named_after(term, summarise))


@device_function
def bounded(s: Summary, times: float, scatters: bool, r: Rounding) -> Number:
    """The sum of terms that come so many `times` over."""
    size, terms, errors = s[SIZE] * times, s[TERMS] * times, s[ERRORS] * times
    least = 0.0 if scatters and s[STRAYS] > 0.0 else _LEAST_ACCUMULATOR
    if size > max(r[HUGE], least) and terms > 1.0:
        return s[TOTAL] * times, UNKNOWN  # In some order, a partial sum may overflow.
    if s[STRAYS] > 0.0:
        return certain(s[TOTAL], errors)
    total = (s[TOTAL] + s[LOST]) * times
    if terms < 2.0:
        return (total, 0.0) if errors == 0.0 else in_range(total, errors, r)
    peak = max(s[HIGH], -s[LOW]) + abs(s[TOTAL]) * (times - 1.0)
    typical = math.sqrt(s[SQUARES] * times)
    # Roundings that all point one way, as on a constant row, scale with the partial sums: those in
    # this order or, should another order bring equal terms together, a sixth of the total size.
    drift = r[WORST] * terms / SLACK * min(size, max(peak + typical, size / 6.0))
    own = r[INNER] * max(math.sqrt(terms) * size, drift)
    if r[HALF] > 0.0 and errors < math.inf:
        # Half roundings are too coarse to add up in the worst way: that would excuse any result.
        # Terms' errors count as independent, plus a relative and an absolute error that all share,
        # plus one rounding's bias: adding one number to many rounds all of a binade the same way.
        common = abs(s[ALIGNED]) * times + terms * s[SHARED] + 0.75 * r[HALF] * size
        errors = min(errors, 1.5 * math.sqrt(s[ERROR_SQUARES] * times) + common)
        # A reduction accumulates in float32. A scatter adds into its half-precision destination.
        roundings, partial = (4.0 * math.sqrt(terms), peak) if scatters else (2.0, abs(total))
        own += r[HALF] * min(terms - 1.0, roundings) * min(size, partial + typical)
    return in_range(total, errors + own, r)


@device_function
def segment_of(i: int, outputs: int, length: int, span: int) -> tuple[int, int, int]:
    """The output, and the range of its terms, that an index works on."""
    start = i // outputs * span
    return i % outputs, start, min(start + span, length)


@device_function
def deliver(i: int, y: Reals, ey: Reals, parts: Reals, s: Summary, times: int, r: Rounding) -> None:
    """As a result, or as one of the `parts` if there are any."""
    if len(parts) == 0:
        y[i], ey[i] = bounded(s, float(times), False, r)
    else:
        for k in range(_WIDTH):
            parts[i * _WIDTH + k] = s[k]


@kernel()
def _join(
    i: int, y: Reals, ey: Reals, parts: Reals, n: int, span: int, times: int, r: Rounding, x: Reals
) -> None:
    output, start, stop = segment_of(i, len(y), n, span)
    total = lost = size = terms = errors = strays = 0.0
    high = low = aligned = squares = error_squares = 0.0
    shared = math.inf
    for k in range(start, stop):
        at = (k * len(y) + output) * _WIDTH
        high, low = max(high, total + x[at + HIGH]), min(low, total + x[at + LOW])
        total, residue = two_sum(total, x[at + TOTAL])
        lost += residue + x[at + LOST]
        size, terms = size + x[at + SIZE], terms + x[at + TERMS]
        errors, strays = errors + x[at + ERRORS], strays + x[at + STRAYS]
        shared, aligned = min(shared, x[at + SHARED]), aligned + x[at + ALIGNED]
        squares, error_squares = squares + x[at + SQUARES], error_squares + x[at + ERROR_SQUARES]
    joined = (
        total, lost, size, terms, errors, strays,
        high, low, shared, aligned, squares, error_squares,
    )  # fmt: skip
    deliver(i, y, ey, parts, joined, times, r)


def summed(
    first: Kernel, outputs: int, length: int, dtype: DType, *source: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Values and bounds. `first` takes `_join`'s parameters up to the rounding, then `source`."""
    context, values, bounds = current.get(), empty(outputs), empty(outputs)
    r, times, span = context.roundings[dtype], context.times(length), span_of_segments()
    while length > span:
        segments = -(-length // span)
        parts = empty(outputs * segments * _WIDTH)
        first(outputs * segments, values, bounds, parts, length, span, times, r, *source, cost=span)
        first, length, source = _join, segments, (parts,)
    first(outputs, values, bounds, _NO_PARTS, length, span, times, r, *source, cost=length)
    return values, bounds
