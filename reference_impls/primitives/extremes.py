"""The maximum (direction 1) or minimum (-1) along the last axis, which is kept."""

from __future__ import annotations

import math

import numpy as np

from ..kernels.devices import empty
from ..kernels.errors import UNKNOWN, element, straddles_zero
from ..kernels.launch import Reals, kernel
from ..kernels.sums import span_of_segments
from ..tensor import EXACT, Tensor
from .movement import resized
from .reductions import sum_over


@kernel()
def _best(
    i: int, y: Reals, ey: Reals, x: Reals, ex: Reals, n: int, span: int, direction: float
) -> None:
    """Of one segment of a row. A NaN wins."""
    segments = max(1, (n + span - 1) // span)
    start = i % segments * span
    best, best_error = -math.inf, 0.0
    for k in range(start, min(start + span, n)):
        value, error = element(x, ex, i // segments * n + k)
        if direction * value > best or value != value:
            best, best_error = direction * value, error
    y[i], ey[i] = direction * best, best_error


def _best_of_rows(x: Tensor, direction: float) -> Tensor:
    """With the error of the winner alone."""
    rows, length, span = math.prod(x.shape[:-1]), x.shape[-1], span_of_segments()
    segments = max(1, -(-length // span))
    values, bounds = empty(rows * segments), empty(rows * segments)
    _best(len(values), values, bounds, x.values, x.bounds, length, span, direction, cost=span)
    best = Tensor(x.dtype, resized(x.shape, x.ndim - 1, segments), values, bounds)
    return best if segments == 1 else _best_of_rows(best, direction)


@kernel()
def _standing(
    i: int,
    ties: Reals,
    contends: Reals,
    reach: Reals,
    x: Reals,
    ex: Reals,
    best: Reals,
    best_errors: Reals,
    n: int,
    direction: float,
) -> None:
    """A contender is an element that rounding could make the extreme. Equal ones round alike."""
    value, error = element(x, ex, i)
    top, top_error = best[i // n], best_errors[i // n]
    is_contender = direction * value + error >= direction * top - top_error
    ties[i], contends[i] = 1.0 if value == top else 0.0, 1.0 if is_contender else 0.0
    reach[i] = max(top_error, error if is_contender else 0.0) if error < math.inf else UNKNOWN


def _standings(x: Tensor, best: Tensor, direction: float) -> list[Tensor]:
    arrays = [empty(x.size) for _ in range(3)]
    _standing(x.size, *arrays, x.values, x.bounds, best.values, best.bounds, x.shape[-1], direction)
    return [Tensor(x.dtype, x.shape, values) for values in arrays]


def extreme_of_rows(x: Tensor, direction: float) -> Tensor:
    best = _best_of_rows(x, direction)
    if x.bounds is not EXACT and x.size:
        best.bounds = _best_of_rows(_standings(x, best, direction)[2], 1.0).values
    return best


@kernel()
def _slope(
    i: int,
    y: Reals,
    ey: Reals,
    ties: Reals,
    contends: Reals,
    all_ties: Reals,
    contenders: Reals,
    best: Reals,
    best_errors: Reals,
    reach: Reals,
    n: int,
    shares_whole: int,
) -> None:
    row = i // n
    y[i] = ties[i] / all_ties[row] if ties[i] > 0.0 and not shares_whole else ties[i]
    is_contested = contenders[row] > all_ties[row] or straddles_zero(best[row], best_errors[row])
    is_known = reach[row] < math.inf and best[row] == best[row]
    ey[i] = (contends[i] if is_contested else 0.0) if is_known else UNKNOWN


def slope_of_extreme(x: Tensor, direction: float, *, shares_whole: bool) -> Tensor:
    """In each element. Tied ones split a slope of 1 evenly, or each get the whole."""
    best = _best_of_rows(x, direction)
    ties, contends, reach = _standings(x, best, direction)
    rows: list[np.ndarray] = [sum_over(marks, [x.ndim - 1]).values for marks in (ties, contends)]
    rows += best.values, best.bounds, _best_of_rows(reach, 1.0).values
    slope = Tensor(x.dtype, x.shape, empty(x.size), empty(x.size))
    marks = ties.values, contends.values
    _slope(x.size, slope.values, slope.bounds, *marks, *rows, x.shape[-1], int(shares_whole))
    return slope
