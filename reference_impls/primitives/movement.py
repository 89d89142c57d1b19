"""Moving data, which adds no error."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from math import prod

import numpy as np

from ...protocol.arrays import Shape
from ..kernels.devices import library
from ..tensor import EXACT, Tensor, full
from .maps import repeated


def _moved(x: Tensor, shape: Shape, view: Callable[[np.ndarray], np.ndarray]) -> Tensor:
    def flat(array: np.ndarray) -> np.ndarray:
        # CuPy's `ravel` may give a strided view, which no kernel takes.
        return library().ascontiguousarray(view(array.reshape(x.shape))).ravel()

    return Tensor(x.dtype, shape, flat(x.values), EXACT if x.bounds is EXACT else flat(x.bounds))


_RESHAPE_RULES = (lambda g, y, x: reshape(g, x.shape),)


def reshape(x: Tensor, shape: Shape) -> Tensor:
    if shape == x.shape:
        return x
    return Tensor(x.dtype, shape, x.values, x.bounds).derived((x,), _RESHAPE_RULES)


def insert_axis(x: Tensor, axis: int) -> Tensor:
    """A new axis of length 1 at a position, counted from 0."""
    return reshape(x, (*x.shape[:axis], 1, *x.shape[axis:]))


def drop_axes(x: Tensor, axes: Sequence[int]) -> Tensor:
    return reshape(x, tuple(length for axis, length in enumerate(x.shape) if axis not in axes))


def permute(x: Tensor, order: Sequence[int]) -> Tensor:
    if list(order) == sorted(order):
        return x
    shape = tuple(x.shape[axis] for axis in order)
    inverse = [order.index(axis) for axis in range(len(order))]
    result = _moved(x, shape, lambda array: array.transpose(order))
    return result.derived((x,), (lambda g, *_: permute(g, inverse),))


def moved_axis(x: Tensor, source: int, destination: int) -> Tensor:
    """Either may count from the end."""
    order = [axis for axis in range(x.ndim) if axis != source % x.ndim]
    order.insert(destination % x.ndim, source % x.ndim)
    return permute(x, order)


def swapped(x: Tensor, first: int, second: int) -> Tensor:
    """Both axes count from 0."""
    return permute(x, [{first: second, second: first}.get(axis, axis) for axis in range(x.ndim)])


def broadcast_to(x: Tensor, shape: Shape) -> Tensor:
    if shape == x.shape:
        return x
    values, bounds = repeated(x.values, x.shape, shape), repeated(x.bounds, x.shape, shape)
    # The engine sums any gradient down to its operand's shape.
    return Tensor(x.dtype, shape, values, bounds).derived((x,), (lambda g, *_: g,))


def resized(shape: Shape, axis: int, length: int) -> Shape:
    return (*shape[:axis], length, *shape[axis + 1 :])


def narrow(x: Tensor, axis: int, start: int, stop: int) -> Tensor:
    after = x.shape[axis] - stop
    if start == 0 and after == 0:
        return x
    window = (*[slice(None)] * axis, slice(start, stop))
    result = _moved(x, resized(x.shape, axis, stop - start), lambda array: array[window])
    return result.derived((x,), (lambda g, *_: extend(g, axis, start, after, 0),))


def extend(x: Tensor, axis: int, before: int, after: int, value: complex) -> Tensor:
    """x between two runs of a constant."""
    if before == 0 and after == 0:
        return x
    left, right = (full(resized(x.shape, axis, n), value, x.dtype) for n in (before, after))
    return concatenate([left, x, right], axis)


def concatenate(parts: Sequence[Tensor], axis: int) -> Tensor:
    """Of parts that have one dtype, and one shape apart from `axis`."""
    first = parts[0]
    edges = list(accumulate((part.shape[axis] for part in parts), initial=0))
    shape = resized(first.shape, axis, edges[-1])
    outer, _, inner = around(shape, axis)
    values = library().empty((outer, edges[-1] * inner), first.values.dtype)
    is_exact = all(part.bounds is EXACT for part in parts)
    bounds = None if is_exact else library().zeros(values.shape)
    rules = []
    for part, start, stop in zip(parts, edges, edges[1:], strict=False):
        rules.append(partial(_slice_of_gradient, axis, start, stop))
        if part.size:
            values[:, start * inner : stop * inner] = part.values.reshape(outer, -1)
            if bounds is not None and part.bounds is not EXACT:
                bounds[:, start * inner : stop * inner] = part.bounds.reshape(outer, -1)
    result = Tensor(first.dtype, shape, values.ravel(), EXACT if bounds is None else bounds.ravel())
    return result.derived(parts, rules)


def _slice_of_gradient(axis: int, start: int, stop: int, gradient: Tensor, *_: Tensor) -> Tensor:
    return narrow(gradient, axis, start, stop)


def around(shape: Shape, axis: int) -> tuple[int, int, int]:
    """The shape as (outer, length, inner), which is how kernels walk along an axis."""
    return prod(shape[:axis]), shape[axis], prod(shape[axis + 1 :])
