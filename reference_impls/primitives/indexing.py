"""Gathering slices, and the scattered sum that is its gradient. Indices are on the host."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..kernels.devices import COMPLEX, INTEGER, REAL, empty
from ..kernels.errors import Number, operand
from ..kernels.launch import Integers, Reals, Values, kernel
from ..kernels.sums import bounded, summariser
from ..readings import Rounding, current
from ..tensor import EXACT, Tensor
from .casts import by_components
from .movement import around, resized


@kernel(REAL, INTEGER, COMPLEX)
def _gather(i: int, y: Values, x: Values, index: Integers, n: int, inner: int) -> None:
    row = i // inner
    y[i] = x[(row // len(index) * n + index[row % len(index)]) * inner + i % inner]


def gather(x: Tensor, axis: int, index: np.ndarray) -> Tensor:
    """The slices of x along an axis that `index` names."""
    outer, length, inner = around(x.shape, axis)
    size = outer * len(index) * inner

    def take(flat: np.ndarray) -> np.ndarray:
        taken = empty(size, flat.dtype)
        _gather(size, taken, flat, index, length, inner)
        return taken

    def rule(gradient: Tensor, *_: Tensor) -> Tensor:
        return by_components(lambda real: scatter_sum(real, axis, index, length), gradient)

    bounds = EXACT if x.bounds is EXACT else take(x.bounds)
    shape = resized(x.shape, axis, len(index))
    return Tensor(x.dtype, shape, take(x.values), bounds).derived((x,), (rule,))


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


def scatter_sum(x: Tensor, axis: int, index: np.ndarray, length: int) -> Tensor:
    """Adds each slice of a real x into the place along an axis that `index` names."""
    outer, _, inner = around(x.shape, axis)
    # Sorting the sources by destination lets each output be summed on its own, in a fixed order.
    order = index.argsort(kind="stable")
    starts = index[order].searchsorted(np.arange(length + 1))
    size = outer * length * inner
    values, bounds = empty(size), empty(size)
    r = current.get().roundings[x.dtype]
    _scatter_sum(size, values, bounds, x.values, x.bounds, order, starts, inner, r)
    result = Tensor(x.dtype, resized(x.shape, axis, length), values, bounds)
    return result.derived((x,), (lambda g, *_: gather(g, axis, index),))
