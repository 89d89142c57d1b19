"""Orthogonal polynomials, by their recurrences."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ..kernels.devices import empty, placed
from ..kernels.errors import UNKNOWN, certain, is_finite, operand
from ..kernels.launch import Reals, device_function, kernel
from ..primitives.arithmetic import multiply, subtract
from ..primitives.maps import spread
from ..primitives.special import allowing
from ..promotion import Scalar
from ..readings import HUGE, Rounding, current
from ..rules import broadcast_shapes
from ..tensor import Tensor
from .registry import Reference, reference
from .special import real_floats

Step = Callable[[int], tuple[float, float, float]]
"""k -> (a, b, c), such that P[k + 1] = (a x + b) P[k] - c P[k - 1], from P[0] = 1 and P[-1] = 0."""

_HIGHEST_DEGREE = 256


@device_function
def _recurrence(x: float, degree: int, steps: Reals) -> tuple[float, float]:
    """The value, and the size of the terms in its largest step, which does not vanish at a root."""
    before, value, size = 0.0, 1.0, 0.0
    for k in range(degree):
        a, b, c = steps[3 * k], steps[3 * k + 1], steps[3 * k + 2]
        size = max(size, (abs(a * x) + abs(b) + min(k, 1)) * abs(value) + abs(c * before))
        before, value = value, (a * x + b) * value - c * before
    return value, size


@kernel()
def _polynomial(
    i: int, y: Reals, ey: Reals, xs: Reals, ex: Reals, degrees: Reals, steps: Reals, r: Rounding
) -> None:
    (x, error), n = operand(xs, ex, i, r), degrees[i if len(degrees) > 1 else 0]
    if not (0.0 <= n <= _HIGHEST_DEGREE and n == np.floor(n)):
        y[i], ey[i] = math.nan, UNKNOWN
        return
    value, size = _recurrence(x, int(n), steps)
    if not is_finite(x):  # At an infinity, the recurrence takes one infinity from another.
        y[i], ey[i] = certain(value, error if x != x or n < 2 else UNKNOWN)
        return
    moved = 0.0 if size * n <= r[HUGE] else UNKNOWN  # A step may divide by k + 1 last.
    for side in range(2 if error > 0.0 else 0):
        moved += abs(_recurrence(x + (2 * side - 1) * error, int(n), steps)[0] - value)
    # Each step rounds once more, and near the interval's ends a rounding grows with each later one.
    y[i], ey[i] = allowing(value, moved, size * n * (1.0 + n / 16.0), r)


def _family(step: Step, is_shifted: bool = False) -> Reference:
    """A degree that is no natural number is not specified. A shifted one is for [0, 1]."""
    steps = np.array([step(k) for k in range(_HIGHEST_DEGREE)], float).ravel()

    def op(x: Tensor | Scalar, n: Tensor | Scalar) -> Tensor:
        x, n = real_floats(x, n)
        x = subtract(multiply(x, 2.0), 1.0) if is_shifted else x
        shape = broadcast_shapes(x.shape, n.shape)
        y = Tensor(x.dtype, shape, empty(size := math.prod(shape)), empty(size))
        operands = *spread(x, shape), spread(n, shape)[0], placed(steps)
        _polynomial(size, y.values, y.bounds, *operands, current.get().roundings[x.dtype])
        return y

    return op


def _chebyshev(slope: float, offset: float) -> Step:
    """The four kinds differ only in P[1]."""
    return lambda k: (2, 0, 1) if k else (slope, offset, 0)


for _kind, _first in {"t": (1, 0), "u": (2, 0), "v": (2, -1), "w": (2, 1)}.items():
    reference(f"special.chebyshev_polynomial_{_kind}")(_family(_chebyshev(*_first)))
    reference(f"special.shifted_chebyshev_polynomial_{_kind}")(_family(_chebyshev(*_first), True))
reference("special.hermite_polynomial_h")(_family(lambda k: (2, 0, 2 * k)))
reference("special.hermite_polynomial_he")(_family(lambda k: (1, 0, k)))
reference("special.laguerre_polynomial_l")(
    _family(lambda k: (-1 / (k + 1), (2 * k + 1) / (k + 1), k / (k + 1)))
)
reference("special.legendre_polynomial_p")(
    _family(lambda k: ((2 * k + 1) / (k + 1), 0, k / (k + 1)))
)
