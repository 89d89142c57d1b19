"""Family constructors that turn a function of numbers into an elementwise primitive."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...protocol.arrays import Shape
from ..kernels.devices import REAL, empty, library
from ..kernels.errors import Number, as_operand, element, stored
from ..kernels.launch import Kernel, Reals, Values, device_function, named_after
from ..profile import APPROXIMABLE
from ..readings import FLUSH, INPUT, Rounding, current
from ..rules import broadcast_shapes
from ..tensor import EXACT, Rule, Tensor
from .allowances import approximated

Unary = Callable[[Tensor], Tensor]
Binary = Callable[[Tensor, Tensor | float], Tensor]


def unary(
    rule: Rule | None, *, exact: bool = False, name: str = ""
) -> Callable[[Callable[..., Number]], Unary]:
    """From `function(x, error, rounding)`. An `exact` one sees inputs as stored, never rounded.

    An accuracy profile can allow more error to one that has a `name`.
    """
    APPROXIMABLE.update(name.split())

    def build(function: Callable[..., Number]) -> Unary:
        read = _as_stored if exact else as_operand

        def body(i: int, y: Reals, ey: Reals, x: Reals, ex: Reals, r: Rounding) -> None:
            value, error = element(x, ex, i)
            value, error = read(value, error, r)
            y[i], ey[i] = function(value, error, r)

        kernel = Kernel(named_after(device_function(function), body))
        rules = (rule,)

        def apply(x: Tensor) -> Tensor:
            size = len(x.values)
            values, bounds = empty(size), empty(size)
            kernel(size, values, bounds, x.values, x.bounds, current.get().roundings[x.dtype])
            y = Tensor(x.dtype, x.shape, values, bounds).derived((x,), rules)
            return approximated(y, name) if name else y

        return apply

    return build


def special(
    function: Callable[[float], float], rule: Rule | None
) -> Callable[[Callable[..., Number]], Unary]:
    """From a plain `function`, and `bounded(x, error, value, spread, rounding)`.

    The spread is the most that the value moves to either end of x's range. Computing the function
    in a kernel without cases is what lets the CPU vectorise it.
    """

    def build(bounded: Callable[..., Number]) -> Unary:
        APPROXIMABLE.add(name := bounded.__name__)

        def plain(i: int, y: Reals, x: Reals, ex: Reals, side: float, r: Rounding) -> None:
            value, error = element(x, ex, i)
            y[i] = function(value + side * as_operand(value, error, r)[1] if side else value)

        def body(
            i: int, y: Reals, ey: Reals, x: Reals, ex: Reals, low: Reals, high: Reals, r: Rounding
        ) -> None:
            value, error = element(x, ex, i)
            value, error = as_operand(value, error, r)
            is_spread = len(low) > 0 and error > 0.0
            spread = max(abs(high[i] - y[i]), abs(low[i] - y[i])) if is_spread else 0.0
            y[i], ey[i] = bounded(value, error, y[i], spread, r)

        evaluate = Kernel(named_after(device_function(function), plain))
        bound = Kernel(named_after(device_function(bounded), body))

        def apply(x: Tensor) -> Tensor:
            r = current.get().roundings[x.dtype]

            def at(side: float) -> np.ndarray:
                evaluate(x.size, values := empty(x.size), x.values, x.bounds, side, r)
                return values

            is_exact = x.bounds is EXACT and not (r[INPUT] or r[FLUSH])
            y = Tensor(x.dtype, x.shape, at(0.0), empty(x.size))
            ends = (EXACT, EXACT) if is_exact else (at(-1.0), at(1.0))
            bound(x.size, y.values, y.bounds, x.values, x.bounds, *ends, r)
            return approximated(y.derived((x,), (rule,)), name)

        return apply

    return build


def binary(
    *rules: Rule | None,
    exact: bool = False,
    elements: tuple[np.dtype, ...] = (REAL,),
    name: str = "",
) -> Callable[[Callable[..., Number]], Binary]:
    """From `function(a, a's error, b, b's error, rounding)`. Operands broadcast, in a's dtype."""
    APPROXIMABLE.update(name.split())

    def build(function: Callable[..., Number]) -> Binary:
        read = _as_stored if exact else as_operand

        def body(
            i: int, y: Values, ey: Reals, a: Values, ea: Reals, b: Values, eb: Reals, r: Rounding
        ) -> None:
            (left, left_error), (right, right_error) = stored(a, ea, i), stored(b, eb, i)
            left, left_error = read(left, left_error, r)
            right, right_error = read(right, right_error, r)
            y[i], ey[i] = function(left, left_error, right, right_error, r)

        kernel = Kernel(named_after(device_function(function), body), elements)

        def apply(a: Tensor, b: Tensor | float) -> Tensor:
            kind = a.values.dtype
            if not isinstance(b, Tensor):
                b = Tensor(a.dtype, (), library().array([b], kind))
            shape = a.shape if a.shape == b.shape else broadcast_shapes(a.shape, b.shape)
            (x, ex), (y, ey) = spread(a, shape), spread(b, shape)
            size = len(x) if len(y) == 1 else len(y)
            values, bounds = empty(size, kind), empty(size)
            kernel(size, values, bounds, x, ex, y, ey, current.get().roundings[a.dtype])
            result = Tensor(a.dtype, shape, values, bounds).derived((a, b), rules or (None, None))
            return approximated(result, name) if name else result

        return apply

    return build


def spread(x: Tensor, shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    """x's values and bounds for a kernel over `shape`. Kernels repeat a lone element themselves."""
    if x.shape == shape or len(x.values) == 1:
        return x.values, x.bounds
    return repeated(x.values, x.shape, shape), repeated(x.bounds, x.shape, shape)


def repeated(flat: np.ndarray, shape: Shape, target: Shape) -> np.ndarray:
    if flat is EXACT:
        return EXACT
    result = library().empty(target, flat.dtype)
    result[...] = flat.reshape(shape)
    return result.ravel()


@device_function
def _as_stored(value: Any, error: float, r: Rounding) -> Number:
    """Where subnormals are flushed, even a comparison takes them for zeros."""
    size = abs(float(value))
    return value, max(error, size) if size < r[FLUSH] else error
