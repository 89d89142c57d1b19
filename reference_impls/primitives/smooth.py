"""Family constructors for smooth functions, whose bounds follow from their values alone.

An operand's error moves the result by at most what the ends of its range give.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from ..kernels.errors import UNKNOWN, Number, certain, is_finite
from ..kernels.launch import device_function, named_after
from ..readings import FLUSH, HEADROOM, HUGE, INNER, INPUT, NORMAL, STEP, TINY, Rounding
from ..tensor import Rule, Tensor
from .arithmetic import conjugate, divide, multiply
from .maps import Unary, unary

ComplexFunction = Callable[[Any], Any]


def times(g: Tensor, slope: Tensor) -> Tensor:
    """The gradient through a function, real or complex, whose derivative is `slope`."""
    return multiply(g, conjugate(slope))


def over(g: Tensor, run: Tensor) -> Tensor:
    """As `times`, where the derivative is 1 / `run`."""
    return divide(g, conjugate(run))


@device_function
def _bound(size: float, spread: float, roundings: float, may_vanish: bool, r: Rounding) -> float:
    """A library function has no intermediates of ours, so it needs no headroom below overflow."""
    error = spread + size * (r[STEP] + (roundings - 1.0) * r[INNER])
    if size < r[NORMAL] and (size > 0.0 or may_vanish):
        error += max(r[TINY], size if size < r[FLUSH] else 0.0)
    return error if size + error <= r[HUGE] * HEADROOM else UNKNOWN


def smooth(
    rule: Rule | None,
    *,
    name: str = "",
    domain: tuple[float, float] = (-math.inf, math.inf),
    reach: float = math.inf,
    swing: float = UNKNOWN,
    roundings: float = 2.0,
    on_complex: ComplexFunction | None = None,
) -> Callable[[Callable[[float], float]], Unary]:
    """From `function(x)`, which is NaN outside the `domain` and has no pole inside it.

    Where an operand's error exceeds `reach`, the function may turn twice, and move by `swing`.
    Two `roundings` are at least 4 ULPs, which is what GPU libraries promise.
    """
    low, high = domain

    def build(function: Callable[[float], float]) -> Unary:
        def bounded(x: float, error: float, r: Rounding) -> Number:
            value, spread = function(x), 0.0
            if error > 0.0 and is_finite(x):
                to_edge = min(abs(x - low), abs(x - high))
                if error <= abs(x) * r[INPUT]:  # Rounding an input never takes it past an edge.
                    error = min(error, to_edge / 2)
                if error > to_edge or (error == to_edge and value != value):
                    return value, UNKNOWN
                if reach < error < math.inf:
                    return value, swing
                spread = max(abs(function(x - error) - value), abs(function(x + error) - value))
            if not error < math.inf or not (is_finite(value) or low < x < high):
                return certain(value, error)
            return value, _bound(abs(value), spread, roundings, 0.0 < abs(x) < math.inf, r)

        variant = on_complex and analytic(on_complex)
        build_unary = unary(rule, name=name, on_complex=variant)
        return build_unary(named_after(device_function(function), bounded))

    return build


def analytic(function: ComplexFunction) -> Callable[..., Any]:
    """What `unary` takes as `on_complex`, from `function(z)`.

    Either side is legal where an inexact operand straddles a branch cut. An input never does, as
    its components keep their signs. Libraries disagree on results that are not finite.
    """

    def bounded(z: Any, error: float, r: Rounding) -> Number:
        value, spread = function(z), 0.0
        if not (error < math.inf and is_finite(abs(value))):
            return value, UNKNOWN
        is_input = error <= abs(z) * r[INPUT]
        across = min(error, abs(z.real) * r[INPUT]) if is_input else error
        up = min(error, abs(z.imag) * r[INPUT]) if is_input else error
        for corner in range(4 if error > 0.0 else 0):
            real = z.real + across if corner & 1 and across > 0.0 else z.real - across
            imaginary = z.imag + up if corner & 2 and up > 0.0 else z.imag - up
            gap = abs(function(complex(real, imaginary)) - value)
            spread = max(spread, gap) if gap == gap else UNKNOWN
        if spread > max(1.0, abs(value) / 1024):  # So wide a range may hold a singularity.
            return value, UNKNOWN
        return value, _bound(abs(value), spread, 2.0, abs(z) > 0.0, r)

    return named_after(device_function(function), bounded)
