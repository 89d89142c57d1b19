"""The mean or the maximum of each window."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from ...protocol.arrays import Shape
from ...protocol.dtypes import int64
from ..kernels.devices import placed
from ..primitives.arithmetic import divide
from ..primitives.indexing import index_tensor, indices_in, take
from ..primitives.movement import reshape
from ..primitives.ordering import extreme_keys, row_starts
from ..primitives.quotients import truncated_quotient
from ..primitives.reductions import sum_over
from ..primitives.rows import with_either_zero
from ..primitives.selection import unknown_gradient_where, unknown_where
from ..primitives.windows import Window, not_finite, planes, table_of, windows_of
from ..readings import allow_refusal, alternative, proposal, without_derivatives
from ..rules import COMPLEX_INPUT, SIZES, Cause, require
from ..tensor import ELEMENTS, Tensor
from .registry import Reference, reference
from .sliding import Sizes, extent_of, positions_in, sliding

OutputSize = int | Sequence[int | None]

WIDE_PADDING = Cause("the padding is more than half of the kernel", r"pad")
ZERO_DIVISOR = Cause("the divisor is zero", r"divisor|zero")
BAD_OUTPUT_SIZE = Cause(
    "output_size is negative or has the wrong length", SIZES, ("RuntimeError", "ValueError")
)


def _pool_windows(axes: int, size: Sizes, stride: Sizes | None, *others: Sizes) -> list[Window]:
    windows = sliding(axes, size, size if stride in (None, (), []) else stride, *others)
    require(all(2 * w.padding <= w.size for w in windows), WIDE_PADDING)
    return windows


def _adaptive_positions(x: Tensor, axes: int, output_size: OutputSize) -> list[np.ndarray]:
    """Window k covers the k-th of equal parts of an axis, rounded outwards."""
    counts = [output_size] * axes if isinstance(output_size, int) else output_size
    require(len(counts) == axes and all(n is None or n >= 0 for n in counts), BAD_OUTPUT_SIZE)
    if 0 in counts:
        without_derivatives()  # PyTorch gives the empty result, and by design no gradient.
    positions = []
    for length, count in zip(extent_of(x, axes), counts, strict=True):
        count = length if count is None else count
        k = np.arange(count)[:, None]
        starts, stops = k * length // count, -(-(k + 1) * length // count)
        along = starts + np.arange((stops - starts).max(initial=1))
        positions.append(np.where(along < stops, along, -1))
    return positions


def _pooled_shape(x: Tensor, positions: Sequence[np.ndarray]) -> Shape:
    return (*x.shape[: -len(positions)], *map(len, positions))


def _means(x: Tensor, positions: list[np.ndarray], divisors: np.ndarray | None = None) -> Tensor:
    """By default each sum is divided by its number of terms."""
    table = table_of(positions, x.shape[-len(positions) :])
    counts = (table >= 0).sum(1) if divisors is None else divisors
    sums = sum_over(windows_of(planes(x, len(positions)), table), [2])
    by = Tensor(x.dtype, (counts.size, 1), placed(counts.astype(ELEMENTS[x.dtype]).ravel()))
    means = divide(sums, by) if x.dtype.inexact else truncated_quotient(sums, by)
    return reshape(means, _pooled_shape(x, positions))


def _average_pool(axes: int) -> Reference:
    def op(
        input: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Tensor:
        lengths, windows = extent_of(input, axes), _pool_windows(axes, kernel_size, stride, padding)
        positions = positions_in(lengths, windows, ceil_mode)
        require(divisor_override != 0, ZERO_DIVISOR)
        if axes == 3 and any(w.size > n for w, n in zip(windows, lengths, strict=True)):
            allow_refusal()  # By design PyTorch does not count the padding here.
        if divisor_override:
            return _means(input, positions, np.array(divisor_override))
        # The padding may count, but not what overhangs it.
        triples = zip(positions, lengths, windows, strict=True)
        counts = reduce(np.outer, [(along < n + w.padding).sum(1) for along, n, w in triples])
        return _means(input, positions, counts if count_include_pad else None)

    return op


@reference("nn.functional.avg_pool1d")
def avg_pool1d(
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Tensor | Sequence[Tensor]:
    return _average_pool(1)(input, kernel_size, stride, padding, ceil_mode, count_include_pad)


def adaptive_means(x: Tensor, axes: int, output_size: OutputSize) -> Tensor:
    return _means(x, _adaptive_positions(x, axes, output_size))


def _adaptive_average_pool(axes: int) -> Reference:
    def op(input: Tensor, output_size: OutputSize) -> Tensor:
        return adaptive_means(input, axes, output_size)

    return op


def _chosen(rows: Tensor, table: np.ndarray, has_indices: bool) -> np.ndarray:
    """Any tied place may be named. If none is, the first or the last gets the gradient."""
    keys = extreme_keys(rows, 1)[:, table]
    best = keys.max(2, keepdims=True, where=table >= 0, initial=int64.min)
    ties = np.where((keys == best) & (table >= 0), table, -1)
    last = ties.max(2)
    first = np.where(ties < 0, last[..., None], ties).min(2)
    if (first == last).all():
        return first
    if not has_indices:
        return last if alternative() else first
    named = indices_in(answer[1]).reshape(first.shape) if (answer := proposal()) else first
    return np.where((named[..., None] == ties).any(2) & (named >= 0), named, first)


def _maxima(x: Tensor, positions: list[np.ndarray], has_indices: bool) -> Tensor | list[Tensor]:
    """A window that holds only padding has the lowest value, and no index."""
    require(not x.dtype.is_complex, COMPLEX_INPUT)
    rows, shape = planes(x, len(positions)), _pooled_shape(x, positions)
    places = _chosen(rows, table_of(positions, x.shape[-len(positions) :]), has_indices)
    rows = unknown_gradient_where(index_tensor(not_finite(rows)), rows)
    sources = np.where(places < 0, -1, places + row_starts(rows.shape))
    y = with_either_zero(take(rows, sources, -math.inf if x.dtype.inexact else x.dtype.min))
    indices = unknown_where(index_tensor(places < 0), index_tensor(places))
    return [reshape(y, shape), reshape(indices, shape)] if has_indices else reshape(y, shape)


def _max_pool(axes: int) -> Reference:
    def op(
        input: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> Tensor | list[Tensor]:
        windows = _pool_windows(axes, kernel_size, stride, padding, dilation)
        positions = positions_in(extent_of(input, axes), windows, ceil_mode)
        return _maxima(input, positions, return_indices)

    return op


def _adaptive_max_pool(axes: int) -> Reference:
    def op(
        input: Tensor, output_size: OutputSize, return_indices: bool = False
    ) -> Tensor | list[Tensor]:
        return _maxima(input, _adaptive_positions(input, axes, output_size), return_indices)

    return op


for _axes in (1, 2, 3):
    if _axes > 1:
        reference(f"nn.functional.avg_pool{_axes}d")(_average_pool(_axes))
    reference(f"nn.functional.adaptive_avg_pool{_axes}d")(_adaptive_average_pool(_axes))
    reference(f"nn.functional.max_pool{_axes}d")(_max_pool(_axes))
    reference(f"nn.functional.adaptive_max_pool{_axes}d")(_adaptive_max_pool(_axes))
