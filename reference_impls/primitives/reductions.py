"""Sums along axes, which keep those axes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ...protocol.arrays import Shape
from ...protocol.dtypes import float64
from ..kernels.devices import INTEGER, empty
from ..kernels.errors import Number, as_operand, element
from ..kernels.launch import Integers, Reals, kernel
from ..kernels.sums import deliver, segment_of, summariser, summed
from ..readings import Rounding, current
from ..tensor import EXACT, Tensor
from .arithmetic import divide
from .casts import complex_operand, from_pairs, wrapped
from .movement import broadcast_to, permute, reshape


@summariser
def _strided(source: Any, k: int, r: Rounding) -> Number:
    x, ex, base, stride = source
    value, error = element(x, ex, base + stride * k)
    return as_operand(value, error, r)


@kernel()
def _sum(
    i: int,
    y: Reals,
    ey: Reals,
    parts: Reals,
    n: int,
    span: int,
    times: int,
    r: Rounding,
    x: Reals,
    ex: Reals,
    inner: int,
) -> None:
    output, start, stop = segment_of(i, len(y), n, span)
    if inner == 1:  # Apart, so that the compiler knows the stride.
        summary = _strided((x, ex, output * n, 1), start, stop, r)
    else:
        base = output // inner * n * inner + output % inner
        summary = _strided((x, ex, base, inner), start, stop, r)
    deliver(i, y, ey, parts, summary, times, r)


@kernel(INTEGER)
def _sum_integers(i: int, y: Integers, x: Integers, n: int, inner: int, times: int) -> None:
    total, base = 0, i // inner * n * inner + i % inner
    for k in range(n):
        total += x[base + k * inner]
    y[i] = total * times


def sum_over(x: Tensor, axes: Sequence[int]) -> Tensor:
    """`axes` ascend. Integers wrap; cast bools to int64 first."""
    axes = [axis for axis in axes if x.shape[axis] != 1]
    if not axes:
        return x
    if x.dtype.is_complex:
        return from_pairs(sum_over(complex_operand(x), axes))
    shape = tuple(1 if axis in axes else length for axis, length in enumerate(x.shape))
    first, last = axes[0], axes[-1]
    if any(length != 1 for length in shape[first:last]):
        kept = [axis for axis in range(x.ndim) if axis not in axes]
        return reshape(sum_over(permute(x, kept + axes), range(len(kept), x.ndim)), shape)
    length, inner = math.prod(x.shape[first : last + 1]), math.prod(x.shape[last + 1 :])
    if not x.dtype.inexact:
        y, times = Tensor(x.dtype, shape, empty(math.prod(shape), INTEGER)), current.get().times
        _sum_integers(y.size, y.values, x.values, length, inner, times(length), cost=length)
        if x.bounds is not EXACT:
            y.bounds = sum_over(Tensor(float64, x.shape, x.bounds), axes).values
        return wrapped(y, x.dtype)
    values, bounds = summed(_sum, math.prod(shape), length, x.dtype, x.values, x.bounds, inner)
    return Tensor(x.dtype, shape, values, bounds).derived((x,), _SUM_RULES)


_SUM_RULES = (lambda g, y, x: broadcast_to(g, x.shape),)


def count_over(x: Tensor, axes: Sequence[int]) -> int:
    """How many terms a sum along these axes has."""
    count = math.prod(x.shape[axis] for axis in axes)
    return count * current.get().times(count)


def mean_over(x: Tensor, axes: Sequence[int]) -> Tensor:
    count = count_over(x, axes)
    return x if count == 1 else divide(sum_over(x, axes), count)


def sum_to(x: Tensor, shape: Shape) -> Tensor:
    """Undoes broadcasting from `shape`."""
    padded = (1,) * (x.ndim - len(shape)) + shape
    axes = [axis for axis, length in enumerate(padded) if length == 1]
    return reshape(sum_over(x, axes), shape)
