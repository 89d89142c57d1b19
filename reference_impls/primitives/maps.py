"""Family constructors that turn a function of numbers into an elementwise primitive."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...protocol.arrays import Shape
from ..kernels.errors import Number, operand, stored
from ..kernels.launch import REAL, Kernel, Reals, Values, device_function
from ..profile import APPROXIMABLE
from ..readings import FLUSH, Rounding, current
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
        read = _as_stored if exact else operand

        def body(i: int, y: Reals, ey: Reals, x: Reals, ex: Reals, r: Rounding) -> None:
            value, error = read(x, ex, i, r)
            y[i], ey[i] = function(value, error, r)

        kernel = _named_kernel(body, function, (REAL,))
        rules = (rule,)

        def apply(x: Tensor) -> Tensor:
            size = len(x.values)
            values, bounds = np.empty(size), np.empty(size)
            kernel[REAL](size, values, bounds, x.values, x.bounds, current.get().roundings[x.dtype])
            y = Tensor(x.dtype, x.shape, values, bounds).derived((x,), rules)
            return approximated(y, name) if name else y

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
        read = _as_stored if exact else operand

        def body(
            i: int, y: Values, ey: Reals, a: Values, ea: Reals, b: Values, eb: Reals, r: Rounding
        ) -> None:
            left, left_error = read(a, ea, i, r)
            right, right_error = read(b, eb, i, r)
            y[i], ey[i] = function(left, left_error, right, right_error, r)

        kernel = _named_kernel(body, function, elements)

        def apply(a: Tensor, b: Tensor | float) -> Tensor:
            element = a.values.dtype
            if not isinstance(b, Tensor):
                b = Tensor(a.dtype, (), np.array([b], element))
            shape = a.shape if a.shape == b.shape else broadcast_shapes(a.shape, b.shape)
            (x, ex), (y, ey) = spread(a, shape), spread(b, shape)
            size = len(x) if len(y) == 1 else len(y)
            values, bounds = np.empty(size, element), np.empty(size)
            kernel[element](size, values, bounds, x, ex, y, ey, current.get().roundings[a.dtype])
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
    result = np.empty(target, flat.dtype)
    result[...] = flat.reshape(shape)
    return result.ravel()


@device_function
def _as_stored(values: Values, bounds: Reals, index: int, r: Rounding) -> Number:
    """Where subnormals are flushed, even a comparison takes them for zeros."""
    value, error = stored(values, bounds, index)
    size = abs(float(value))
    return value, max(error, size) if size < r[FLUSH] else error


def _named_kernel(
    body: Callable[..., None], function: Callable[..., Number], elements: tuple[np.dtype, ...]
) -> Kernel:
    device_function(function)
    body.__module__, body.__name__ = function.__module__, function.__name__
    body.__qualname__ = f"{function.__name__}_body"
    return Kernel(body, elements)
