"""Quantiles and histograms."""

from __future__ import annotations

import math
from typing import Literal, get_args

import numpy as np

from ...protocol.dtypes import Category, bool_, float32, float64, int64
from ..kernels.devices import on_host, placed
from ..primitives.arithmetic import add, approximate, divide, multiply, subtract
from ..primitives.casts import cast
from ..primitives.extremes import extreme_of_rows
from ..primitives.indexing import index_tensor, indices_in, scatter_sum
from ..primitives.movement import moved_axis, reshape
from ..primitives.ordering import picked
from ..primitives.rounding import ceil, floor, round_to_even
from ..primitives.rows import as_rows, reduced_shape, require_unstretched, with_bounds
from ..primitives.selection import equal, unknown_gradient_where, unknown_where
from ..readings import alternative
from ..rules import (
    NOT_FLOATING,
    NOT_INTEGRAL,
    UNEQUAL_DTYPES,
    WRONG_RANK,
    WRONG_SHAPE,
    Cause,
    Unspecified,
    axes_of,
    require,
)
from ..tensor import Tensor, full
from .extremes import EMPTY_INPUT
from .registry import Reference, reference
from .sorting import count_numbers, sorted_values

Interpolation = Literal["linear", "lower", "higher", "midpoint", "nearest"]

UNKNOWN_INTERPOLATION = Cause("the interpolation is unknown", r"interpolation|method")
Q_OUT_OF_RANGE = Cause("q is not from 0 to 1", r"\bq\b|range", in_values=True)
NEGATIVE_BIN = Cause("an element is negative", r"negative", in_values=True)
NEGATIVE_MINLENGTH = Cause("minlength is negative", r"minlength")
NO_BINS = Cause("bins is not positive", r"bins")
BAD_RANGE = Cause("the range is reversed or not finite", r"range|finite|max|min")

_ROUNDINGS = {"lower": floor, "higher": ceil, "nearest": round_to_even}


def _at_ranks(ascending: Tensor, ranks: Tensor, interpolation: str) -> Tensor:
    """`ranks` are real. One that is within rounding of a jump may fall on either side."""
    plain = Tensor(float64, ranks.shape, ranks.values)
    rounded = cast(plain, ranks.dtype)
    rounded = Tensor(float64, ranks.shape, rounded.values)
    steps = [_ROUNDINGS[interpolation]] if interpolation in _ROUNDINGS else [floor, ceil]
    if any((step(plain).values != step(rounded).values).any() for step in steps) and alternative():
        plain = rounded
    wholes = [Tensor(ranks.dtype, ranks.shape, step(plain).values) for step in steps]
    last = ascending.shape[-1] - 1
    ends = [picked(ascending, indices_in(k).astype(np.int64).clip(0, last)) for k in wholes]
    if len(ends) == 1:
        return ends[0]
    is_whole = equal(*wholes)
    weight = subtract(unknown_gradient_where(is_whole, ranks), wholes[0])
    y = add(
        ends[0], multiply(subtract(ends[1], ends[0]), weight if interpolation == "linear" else 0.5)
    )
    # Formulas for the line between two points disagree if either is infinite.
    is_infinite = np.isinf(ends[0].values) | np.isinf(ends[1].values)
    return unknown_where(Tensor(bool_, y.shape, is_infinite), y)


def _quantile(skips_nan: bool) -> Reference:
    def op(
        input: Tensor,
        q: Tensor | float,
        dim: int | None = None,
        keepdim: bool = False,
        *,
        interpolation: Interpolation = "linear",
    ) -> Tensor:
        require(interpolation in get_args(Interpolation), UNKNOWN_INTERPOLATION)
        require(input.dtype.category is Category.FLOAT, NOT_FLOATING)
        require(input.size, EMPTY_INPUT)
        if not isinstance(q, Tensor):
            require(0 <= q <= 1, Q_OUT_OF_RANGE._replace(in_values=False))
            q = cast(full((), q, float64), input.dtype)
        require(q.dtype is input.dtype, UNEQUAL_DTYPES)
        require(q.ndim <= 1, WRONG_RANK)
        require(((q.values >= 0) & (q.values <= 1)).all(), Q_OUT_OF_RANGE)
        axes = axes_of(dim, input.ndim)
        rows = as_rows(input, axes)
        numbers, length = count_numbers(rows), rows.shape[-1]
        is_nan = numbers == 0 if skips_nan else numbers < length
        # In a row whose result is NaN, all ranks are that of the last element, a NaN.
        spans, starts = np.where(is_nan, 0, numbers - 1), np.where(is_nan, length - 1, 0)
        spans, starts = (Tensor(q.dtype, k.shape, placed(k.ravel() * 1.0)) for k in (spans, starts))
        ranks = add(multiply(reshape(q, (q.size,)), spans), starts)
        y = _at_ranks(sorted_values(rows), ranks, interpolation)
        return reshape(moved_axis(y, -1, 0), q.shape + reduced_shape(input, axes, keepdim))

    return op


reference("quantile")(_quantile(skips_nan=False))
reference("nanquantile")(_quantile(skips_nan=True))


@reference("bincount")
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """Weights add up in float32 if that is their dtype, and else in float64."""
    require(input.dtype.category is Category.INTEGER, NOT_INTEGRAL)
    require(input.ndim == 1, WRONG_RANK)
    require(minlength >= 0, NEGATIVE_MINLENGTH)
    bins = indices_in(input)
    require((bins >= 0).all(), NEGATIVE_BIN)
    require(weights is None or weights.shape == input.shape, WRONG_SHAPE)
    require_unstretched(input.size)
    length = max(minlength, int(bins.max(initial=-1)) + 1)
    if length > 2**24 or (weights and (weights.dtype.is_complex or not input.size)):
        raise Unspecified("the result is too long, or nothing says what its dtype is")
    if weights is None:
        return scatter_sum(full(input.shape, 1, int64), 0, bins, length)
    dtype = float32 if weights.dtype is float32 else float64
    return scatter_sum(cast(weights, dtype), 0, bins, length)


def _range_of(x: Tensor, low: float, high: float) -> tuple[float, float]:
    """Equal limits stand for the data's own, which are 1 away from data that is constant."""
    require(low <= high and math.isfinite(high - low), BAD_RANGE)
    if low == high and x.size:
        low, high = (extreme_of_rows(x, direction).values.item() for direction in (-1.0, 1.0))
        require(math.isfinite(low) and math.isfinite(high), BAD_RANGE._replace(in_values=True))
    return (low - 1, high + 1) if low == high else (low, high)


@reference("histc")
def histc(input: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
    """An element within rounding of an edge may count in the bin on either side, or in none."""
    require(bins > 0, NO_BINS)
    x = reshape(input, (input.size,))
    if x.dtype.category is not Category.FLOAT:
        raise Unspecified("PyTorch has no kernel for these on the CPU")
    require_unstretched(x.size)
    low, high = _range_of(x, min, max)
    stored = [cast(full((), end, float64), x.dtype).values.item() for end in (low, high)]
    if not 0 < stored[1] - stored[0] < x.dtype.max / bins:
        raise Unspecified("the dtype cannot hold the range")
    width = subtract(approximate(high, x.dtype), approximate(low, x.dtype))
    places = multiply(divide(subtract(x, approximate(low, x.dtype)), width), bins)
    values, at, doubts = (on_host(y) for y in (x.values, places.values, places.bounds))
    is_inside = (values >= low) & (values <= high)
    is_disputed = is_inside != ((values >= stored[0]) & (values <= stored[1]))
    # With bins whose width is a power of two, an element on an edge is computed without error.
    is_dyadic = stored == [low, high] and math.frexp((high - low) / bins)[0] == 0.5
    doubts = np.where(is_dyadic & (at == np.floor(at)), 0.0, doubts)
    counted = is_inside | is_disputed
    first, own, last = (
        np.clip(at[counted] + side * doubts[counted], 0, bins - 1).astype(np.int64)
        for side in (-1, 0, 1)
    )
    counts = cast(
        scatter_sum(index_tensor(is_inside[counted]), 0, own, bins), x.dtype, may_stay_wide=True
    )
    is_unsure = (first != last) | is_disputed[counted]
    begun, ended = (np.sort(ends[is_unsure]) for ends in (first, last))
    unsure = begun.searchsorted(np.arange(bins), "right") - ended.searchsorted(np.arange(bins))
    return with_bounds(counts, counts.bounds + placed(unsure))
