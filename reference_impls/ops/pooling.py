"""The mean or the maximum of each window, and putting maxima back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from ...protocol.arrays import Shape
from ...protocol.dtypes import int64
from ..kernels.devices import on_host, placed
from ..primitives.arithmetic import divide
from ..primitives.indexing import index_tensor, indices_in, take
from ..primitives.movement import reshape
from ..primitives.quotients import truncated_quotient
from ..primitives.reductions import sum_over
from ..primitives.selection import equal, unknown_gradient_where, unknown_where
from ..primitives.windows import Window, not_finite, planes, table_of, windows_of, winners
from ..readings import allow_refusal, alternative, proposal, without_derivatives
from ..rules import COMPLEX_INPUT, INDEX_OUT_OF_RANGE, SIZES, TYPES, WRONG_SHAPE, Cause, require
from ..tensor import ELEMENTS, Tensor, bounds_of
from .registry import Reference, reference
from .sliding import Sizes, extent_of, positions_in, sliding

OutputSize = int | Sequence[int | None]

WIDE_PADDING = Cause("the padding is more than half of the kernel", r"pad")
ZERO_DIVISOR = Cause("the divisor is zero", r"divisor|zero")
BAD_OUTPUT_SIZE = Cause(
    "output_size is negative or has the wrong length", SIZES, ("RuntimeError", "ValueError")
)
FAR_OUTPUT_SIZE = Cause("pooling output_size gives another shape", SIZES, ("ValueError",))
NOT_INT64 = Cause("the indices are not int64", TYPES)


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


def _at(rows: Tensor, places: np.ndarray, fill: float | None = None) -> Tensor:
    """From each row, the elements at its own places."""
    starts = np.arange(rows.shape[0])[:, None] * rows.shape[1]
    return take(rows, np.where(places < 0, -1, starts + places), fill)


def _chosen(rows: Tensor, table: np.ndarray, has_indices: bool) -> np.ndarray:
    """Any tied place may be named. If none is, the first or the last gets the gradient."""
    first, last = winners(rows, table), winners(rows, table[:, ::-1].copy())
    if (first == last).all():
        return first
    if not has_indices:
        return last if alternative() else first
    if not (answer := proposal()):
        return first
    named = indices_in(answer[1]).reshape(first.shape)
    named = np.where((named[..., None] == table).any(2) & (named >= 0), named, first)
    # A place ties with the first maximum if it wins once it is put before it.
    starts = np.arange(len(first))[:, None] * rows.shape[1]
    pairs = np.stack([named, first], 2)
    pairs = np.where(pairs < 0, -1, pairs + starts[..., None]).reshape(-1, 2)
    tied = winners(reshape(rows, (1, rows.size)), pairs).reshape(first.shape) == named + starts
    return np.where(tied, named, first)


def _maxima(x: Tensor, positions: list[np.ndarray], has_indices: bool) -> Tensor | list[Tensor]:
    """A window that holds only padding has the lowest value, and no index."""
    require(not x.dtype.is_complex, COMPLEX_INPUT)
    rows, shape = planes(x, len(positions)), _pooled_shape(x, positions)
    places = _chosen(rows, table_of(positions, x.shape[-len(positions) :]), has_indices)
    rows = unknown_gradient_where(index_tensor(not_finite(rows)), rows)
    y = _at(rows, places, -math.inf if x.dtype.inexact else x.dtype.min)
    if x.dtype.inexact:
        y.bounds = bounds_of(y)  # Of tied zeros, either sign may win.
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


def _put_back(rows: Tensor, places: np.ndarray, length: int) -> Tensor:
    """Where several elements have one place, any may end up there, and get the gradient."""
    owners = np.full((len(places), length), -1)
    np.put_along_axis(owners, places, np.arange(places.shape[1]), 1)
    is_beaten = np.take_along_axis(owners, places, 1) != np.arange(places.shape[1])
    if not is_beaten.any():
        return _at(rows, owners, 0)
    row_of = np.indices(places.shape)[0]

    def marked(flags: np.ndarray) -> np.ndarray:
        marks = np.zeros(owners.shape, bool)
        marks[row_of[flags], places[flags]] = True
        return marks

    shared = index_tensor(marked(is_beaten)[row_of, places])
    y = _at(unknown_gradient_where(shared, rows), owners, 0)
    y.bounds = bounds_of(y)  # Equal zeros may differ in sign.
    differs = on_host(equal(rows, _at(y, places)).values).reshape(places.shape) == 0
    return unknown_where(index_tensor(marked(is_beaten & differs)), y)


def _max_unpool(axes: int) -> Reference:
    def op(
        input: Tensor,
        indices: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        output_size: Sequence[int] | None = None,
    ) -> Tensor:
        windows = sliding(axes, kernel_size, kernel_size if stride is None else stride, padding)
        lengths = list(map(Window.transposed_count, windows, extent_of(input, axes)))
        if output_size is not None:
            require(len(output_size) in (axes, axes + 2), FAR_OUTPUT_SIZE)
            triples = zip(output_size[-axes:], lengths, windows, strict=True)
            require(all(abs(n - usual) < w.stride for n, usual, w in triples), FAR_OUTPUT_SIZE)
            lengths = output_size[-axes:]
        require(min(lengths) >= 0, BAD_OUTPUT_SIZE)
        require(indices.dtype is int64, NOT_INT64)
        require(indices.shape == input.shape, WRONG_SHAPE)
        places, length = indices_in(planes(indices, axes)), math.prod(lengths)
        require(((places >= 0) & (places < length)).all(), INDEX_OUT_OF_RANGE)
        y = _put_back(planes(input, axes), places, length)
        return reshape(y, (*input.shape[:-axes], *lengths))

    return op


for _axes in (1, 2, 3):
    if _axes > 1:
        reference(f"nn.functional.avg_pool{_axes}d")(_average_pool(_axes))
    reference(f"nn.functional.adaptive_avg_pool{_axes}d")(_adaptive_average_pool(_axes))
    reference(f"nn.functional.max_pool{_axes}d")(_max_pool(_axes))
    reference(f"nn.functional.adaptive_max_pool{_axes}d")(_adaptive_max_pool(_axes))
    reference(f"nn.functional.max_unpool{_axes}d")(_max_unpool(_axes))
