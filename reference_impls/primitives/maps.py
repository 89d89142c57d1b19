"""Family constructors that turn a function of numbers into an elementwise primitive."""

from __future__ import annotations

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from ...protocol.arrays import Shape
from ...protocol.dtypes import bool_
from ..kernels.devices import COMPLEX, INTEGER, REAL, empty, library
from ..kernels.errors import UNKNOWN, Number, as_operand, element, is_finite, stored
from ..kernels.launch import Integers, Kernel, Reals, Values, device_function, named_after
from ..profile import APPROXIMABLE
from ..readings import FLUSH, INPUT, Rounding, current
from ..rules import broadcast_shapes
from ..tensor import EXACT, Rule, Tensor, bounds_of
from .allowances import approximated

Unary = Callable[[Tensor], Tensor]
Binary = Callable[[Tensor, Tensor | complex], Tensor]


def unary(
    rule: Rule | None,
    *,
    exact: bool = False,
    name: str = "",
    on_complex: Callable[..., Any] | None = None,
    on_integers: Unary | None = None,
) -> Callable[[Callable[..., Number]], Unary]:
    """From `function(x, error, rounding)`. An `exact` one sees inputs as stored, never rounded.

    An accuracy profile can allow more error to one that has a `name`. `on_complex` is a function
    like the real one, whose errors are moduli.
    """
    APPROXIMABLE.update(name.split())

    def kernel_of(function: Callable[..., Any], kind: np.dtype) -> Kernel:
        read = _reader(exact, kind)

        def body(i: int, y: Values, ey: Reals, x: Values, ex: Reals, r: Rounding) -> None:
            value, error = element(x, ex, i)
            value, error = read(value, error, r)
            y[i], ey[i] = function(value, error, r)

        return Kernel(named_after(device_function(function), body), (kind,))

    def build(function: Callable[..., Number]) -> Unary:
        variants = {REAL: function, COMPLEX: on_complex}
        kernels, rules = {kind: kernel_of(f, kind) for kind, f in variants.items() if f}, (rule,)

        def apply(x: Tensor) -> Tensor:
            size, kind = len(x.values), x.values.dtype
            if on_integers and not x.dtype.inexact:
                return on_integers(x)
            values, bounds, r = empty(size, kind), empty(size), current.get().roundings[x.dtype]
            kernels[kind](size, values, bounds, x.values, x.bounds, r)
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
    name: str = "",
    on_complex: Callable[..., Any] | None = None,
    on_integers: Binary | None = None,
) -> Callable[[Callable[..., Number]], Binary]:
    """From `function(a, a's error, b, b's error, rounding)`. Operands broadcast, in a's dtype."""
    APPROXIMABLE.update(name.split())

    def kernel_of(function: Callable[..., Any], kind: np.dtype) -> Kernel:
        read = _reader(exact, kind)

        def body(
            i: int, y: Values, ey: Reals, a: Values, ea: Reals, b: Values, eb: Reals, r: Rounding
        ) -> None:
            (left, left_error), (right, right_error) = stored(a, ea, i), stored(b, eb, i)
            left, left_error = read(left, left_error, r)
            right, right_error = read(right, right_error, r)
            y[i], ey[i] = function(left, left_error, right, right_error, r)

        return Kernel(named_after(device_function(function), body), (kind,))

    def build(function: Callable[..., Number]) -> Binary:
        variants = {REAL: function, COMPLEX: on_complex}
        kernels = {kind: kernel_of(f, kind) for kind, f in variants.items() if f}

        def apply(a: Tensor, b: Tensor | complex) -> Tensor:
            kind = a.values.dtype
            if on_integers and not a.dtype.inexact:
                return on_integers(a, b)
            b, shape, size, operands = _paired(a, b)
            values, bounds = empty(size, kind), empty(size)
            kernels[kind](size, values, bounds, *operands, current.get().roundings[a.dtype])
            result = Tensor(a.dtype, shape, values, bounds).derived((a, b), rules or (None, None))
            return approximated(result, name) if name else result

        return apply

    return build


def integer_binary(function: Callable[[int, int], int]) -> Binary:
    """From a function of two int64s. The result wraps into a's dtype; in bool, nonzero is True.

    It is unknown where an operand is.
    """

    def body(
        i: int, y: Integers, a: Integers, b: Integers, lowest: int, mask: int, is_bool: int
    ) -> None:
        value = function(a[i if len(a) > 1 else 0], b[i if len(b) > 1 else 0])
        y[i] = (1 if value != 0 else 0) if is_bool else ((value - lowest) & mask) + lowest

    kernel = Kernel(named_after(device_function(function), body), (INTEGER,))

    def apply(a: Tensor, b: Tensor | complex) -> Tensor:
        dtype, (_, shape, size, (x, ex, y, ey)) = a.dtype, _paired(a, b)
        window = (0, -1) if dtype.itemsize == 8 else (int(dtype.min), int(dtype.max - dtype.min))
        result = Tensor(dtype, shape, empty(size, INTEGER))
        kernel(size, result.values, x, y, *window, int(dtype is bool_))
        for doubts in (ex, ey):
            if doubts is not EXACT:
                result.bounds = np.where(doubts > 0, UNKNOWN, bounds_of(result))
        return result

    return apply


def _paired(a: Tensor, b: Tensor | complex) -> tuple[Tensor, Shape, int, tuple[np.ndarray, ...]]:
    """b as a tensor, the result's shape and size, and both operands' values and bounds."""
    if not isinstance(b, Tensor):
        b = Tensor(a.dtype, (), library().array([b], a.values.dtype))
    if a.shape == b.shape:
        return b, a.shape, len(a.values), (a.values, a.bounds, b.values, b.bounds)
    shape = broadcast_shapes(a.shape, b.shape)
    return b, shape, prod(shape), spread(a, shape) + spread(b, shape)


def spread(x: Tensor, shape: Shape) -> tuple[np.ndarray, np.ndarray]:
    """x's values and bounds for a kernel over `shape`. Kernels repeat a lone element themselves."""
    if x.shape == shape or len(x.values) == 1:
        return x.values, x.bounds
    return repeated(x.values, x.shape, shape), repeated(x.bounds, x.shape, shape)


def repeated(flat: np.ndarray, shape: Shape, target: Shape) -> np.ndarray:
    if flat is EXACT:
        return EXACT
    result = empty(prod(target), flat.dtype).reshape(target)
    result[...] = flat.reshape(shape)
    return result.ravel()


def _reader(exact: bool, kind: np.dtype) -> Callable[..., Any]:
    return _as_stored if exact else _as_complex_operand if kind is COMPLEX else as_operand


@device_function
def _as_stored(value: Any, error: float, r: Rounding) -> Number:
    """Where subnormals are flushed, even a comparison takes them for zeros."""
    size = abs(value)
    return value, max(error, size) if size < r[FLUSH] else error


@device_function
def _as_complex_operand(value: Any, error: float, r: Rounding) -> Number:
    """Libraries disagree on arithmetic with a component that is not finite, so none is known."""
    return value, as_operand(value, error, r)[1] if is_finite(abs(value)) else UNKNOWN
