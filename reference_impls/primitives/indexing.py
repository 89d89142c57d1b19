"""Gathering slices, and the scattered sum that is its gradient. Indices are on the host."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...protocol.arrays import Shape
from ...protocol.dtypes import DType, int64
from ..kernels.devices import COMPLEX, INTEGER, REAL, empty, on_host, placed, require_room
from ..kernels.errors import Number, operand
from ..kernels.launch import Integers, Reals, Values, kernel
from ..kernels.sums import bounded, summariser
from ..readings import Rounding, current
from ..tensor import EXACT, Tensor
from .casts import as_pairs, from_pairs, wrapped
from .movement import around, extend, reshape, resized


@kernel(REAL, INTEGER, COMPLEX)
def _gather(i: int, y: Values, x: Values, index: Integers, n: int, inner: int) -> None:
    row = i // inner
    y[i] = x[(row // len(index) * n + index[row % len(index)]) * inner + i % inner]


def gather(x: Tensor, axis: int, index: np.ndarray) -> Tensor:
    """The slices of x along an axis that `index` names."""
    outer, length, inner = around(x.shape, axis)
    size = outer * len(index) * inner

    def taken_from(flat: np.ndarray) -> np.ndarray:
        taken = empty(size, flat.dtype)
        _gather(size, taken, flat, index, length, inner)
        return taken

    def rule(gradient: Tensor, *_: Tensor) -> Tensor:
        return scatter_sum(gradient, axis, index, length)

    bounds = EXACT if x.bounds is EXACT else taken_from(x.bounds)
    shape = resized(x.shape, axis, len(index))
    return Tensor(x.dtype, shape, taken_from(x.values), bounds).derived((x,), (rule,))


def take(x: Tensor, places: np.ndarray, fill: complex | None = None) -> Tensor:
    """The elements at these row-major places, in their shape. With a `fill`, -1 stands for it."""
    flat, index = reshape(x, (x.size,)), np.array(places, np.int64).ravel()
    if fill is not None:
        flat, index = extend(flat, 0, 1, 0, fill), index + 1
    return reshape(gather(flat, 0, index), places.shape)


def places_of(shape: Shape, strides: Sequence[int] | None = None, offset: int = 0) -> np.ndarray:
    """For `take`: where each element of a strided view is. By default the view is the whole."""
    require_room(math.prod(shape))
    if strides is None:
        return np.arange(math.prod(shape)).reshape(shape)
    places = np.array(offset, np.int64)
    for length, stride in zip(shape, strides, strict=True):
        places = places[..., None] + np.arange(length) * stride
    return places


def indices_in(x: Tensor) -> np.ndarray:
    """An integer or bool tensor's elements, in its shape."""
    return on_host(x.values).reshape(x.shape)


def index_tensor(indices: np.ndarray, dtype: DType = int64) -> Tensor:
    return Tensor(dtype, indices.shape, placed(np.array(indices, np.int64).ravel()))


@summariser
def _listed(source: Any, k: int, r: Rounding) -> Number:
    x, ex, base, stride, order = source
    return operand(x, ex, base + stride * order[k], r)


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
    summary = _listed((x, ex, base, inner, order), starts[slot], starts[slot + 1], r)
    y[i], ey[i] = bounded(summary, 1.0, True, r)


@kernel(INTEGER)
def _scatter_integers(
    i: int, y: Integers, x: Integers, order: Integers, starts: Integers, inner: int
) -> None:
    row, length = i // inner, len(starts) - 1
    total, base, slot = 0, row // length * len(order) * inner + i % inner, row % length
    for k in range(starts[slot], starts[slot + 1]):
        total += x[base + inner * order[k]]
    y[i] = total


def scatter_sum(x: Tensor, axis: int, index: np.ndarray, length: int) -> Tensor:
    """Adds each slice of x into the place along an axis that `index` names. Not for bools."""
    if x.dtype.is_complex:
        return from_pairs(scatter_sum(as_pairs(x), axis, index, length))
    outer, _, inner = around(x.shape, axis)
    # Sorting the sources by destination lets each output be summed on its own, in a fixed order.
    order = index.argsort(kind="stable")
    starts = index[order].searchsorted(np.arange(length + 1))
    size, shape = outer * length * inner, resized(x.shape, axis, length)
    if not x.dtype.inexact:
        _scatter_integers(size, totals := empty(size, INTEGER), x.values, order, starts, inner)
        return wrapped(Tensor(x.dtype, shape, totals), x.dtype)
    values, bounds = empty(size), empty(size)
    r = current.get().roundings[x.dtype]
    _scatter_sum(size, values, bounds, x.values, x.bounds, order, starts, inner, r)
    result = Tensor(x.dtype, shape, values, bounds)
    return result.derived((x,), (lambda g, *_: gather(g, axis, index),))
