"""Writing, adding or reducing into the elements that indices or masks name."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np

from ...protocol.arrays import dense_strides
from ...protocol.dtypes import bool_, int64
from ..primitives.arithmetic import divide
from ..primitives.casts import cast, wrapped
from ..primitives.indexing import index_tensor, places_of, scatter_sum, take
from ..primitives.movement import broadcast_to, reshape
from ..primitives.quotients import floored_quotient
from ..primitives.selection import either, is_infinite, is_nan, unknown_where
from ..primitives.writes import accumulated, filled, members, overwritten, reduced_by_place
from ..promotion import AnyScalar
from ..readings import alternative, without_derivatives
from ..rules import (
    NOT_BROADCASTABLE,
    SIZES,
    UNEQUAL_DTYPES,
    WRONG_RANK,
    WRONG_SHAPE,
    Cause,
    Unspecified,
    axis_of,
    broadcast_shapes,
    require,
)
from ..tensor import Tensor
from .arithmetic import scaled
from .gathers import masked_places
from .index_rules import WRONG_COUNT, checked, places_at, places_of_elements, places_of_slices
from .operands import Operand, fill_value, not_bool, ordered
from .registry import REFERENCES, reference

IndexReduction = Literal["prod", "mean", "amax", "amin"]
Reduction = Literal["sum", IndexReduction]

UNKNOWN_REDUCTION = Cause("the reduction is unknown", r"reduc")
SHORT_SOURCE = Cause("the source has fewer elements than the mask selects", rf"{SIZES}|element")


def _mean(terms: Tensor, homes: np.ndarray) -> Tensor:
    """Of integers it is rounded down, and their sum may wrap first."""
    dtype, counts = not_bool(terms.dtype), index_tensor(np.bincount(homes))
    if dtype.inexact:
        totals = scatter_sum(terms, 0, homes, counts.size)
        return divide(totals, cast(counts, dtype, may_stay_wide=True))
    totals = scatter_sum(cast(terms, int64) if alternative() else terms, 0, homes, counts.size)
    return wrapped(floored_quotient(cast(totals, int64), counts), dtype)


def _reduced(
    x: Tensor, places: np.ndarray, source: Tensor, reduce: Reduction, include_self: bool = True
) -> Tensor:
    """Places that nothing is written to keep their elements, whatever `include_self` is."""
    require(reduce in get_args(Reduction), UNKNOWN_REDUCTION)
    if reduce == "sum" or not x.size:
        return accumulated(x, places, source, include_self)
    terms, homes = members(x, places, source, include_self)
    if reduce == "mean":
        return reshape(_mean(terms, homes), x.shape)
    if reduce == "prod":
        neutral, options = 1, {"dtype": x.dtype}
    else:
        ends = (-math.inf, math.inf) if ordered(x.dtype).inexact else (x.dtype.min, x.dtype.max)
        neutral, options = ends[reduce == "amin"], {}
    y = reduced_by_place(lambda rows: REFERENCES[reduce](rows, 1, **options), neutral, terms, homes)
    return reshape(y, x.shape)


def _scattered(x: Tensor, dim: int, index: Tensor, src: Operand) -> tuple[np.ndarray, Tensor]:
    """The places that are written to, and the element for each."""
    places = places_of_elements(x, dim, index)
    if not isinstance(src, Tensor):
        return places, broadcast_to(fill_value(src, x.dtype), places.shape)
    require(src.dtype is x.dtype, UNEQUAL_DTYPES)
    shape = src.shape or (1,)
    has_rank = len(shape) == places.ndim
    covers = has_rank and all(n <= m for n, m in zip(places.shape, shape, strict=True))
    if not (covers or index.size):
        raise Unspecified("PyTorch does not check the shape of an empty index")
    require(has_rank, WRONG_RANK)
    require(covers, WRONG_SHAPE)
    if src.shape != index.shape:  # The documentation has a gradient only for equal shapes.
        without_derivatives()
    return places, take(src, places_of(places.shape, dense_strides(shape)))


@reference("scatter")
def scatter(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Operand | None = None,
    *,
    value: AnyScalar | None = None,
    reduce: Literal["add", "multiply"] | None = None,
) -> Tensor:
    """`value` is the keyword for a `src` that is a number."""
    source = value if src is None else src
    if source is None:
        raise Unspecified("PyTorch has no overload without a source")
    require(reduce in (None, "add", "multiply"), UNKNOWN_REDUCTION)
    places, elements = _scattered(input, dim, index, source)
    if reduce:
        return _reduced(input, places, elements, "sum" if reduce == "add" else "prod")
    if isinstance(source, Tensor):
        return overwritten(input, places, elements)
    return filled(input, places, fill_value(source, input.dtype))


@reference("scatter_add")
def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    return accumulated(input, *_scattered(input, dim, index, src))


@reference("scatter_reduce")
def scatter_reduce(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Tensor,
    reduce: Reduction,
    *,
    include_self: bool = True,
) -> Tensor:
    return _reduced(input, *_scattered(input, dim, index, src), reduce, include_self)


def _places_for(x: Tensor, dim: int, index: Tensor, source: Tensor, **options: bool) -> np.ndarray:
    """Where the slices of the source go."""
    places, axis = places_of_slices(x, dim, index, **options), axis_of(dim, x.ndim)
    require(source.dtype is x.dtype, UNEQUAL_DTYPES)
    if x.ndim + source.ndim == 1 and source.size == index.size:
        raise Unspecified("only some ops take a 0-d tensor for a vector of one element")
    require(x.ndim == source.ndim, WRONG_COUNT)
    shape = source.shape or (1,)
    require(shape[axis] == index.size, WRONG_COUNT)
    require(shape == places.shape, WRONG_SHAPE)
    return places


@reference("index_add")
def index_add(
    input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: AnyScalar = 1
) -> Tensor:
    if isinstance(alpha, float) and not input.dtype.inexact:
        raise Unspecified("PyTorch cuts the fraction off, where `add` refuses it")
    places, terms = _places_for(input, dim, index, source), scaled(source, alpha)
    if source.dtype.is_complex:  # Even a product with 1 spreads what is not finite.
        terms = unknown_where(either(is_nan(source), is_infinite(source)), terms)
    return accumulated(input, places, terms)


@reference("index_copy")
def index_copy(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    return overwritten(input, _places_for(input, dim, index, source, takes_int32=False), source)


@reference("index_fill")
def index_fill(input: Tensor, dim: int, index: Tensor, value: Operand) -> Tensor:
    places = places_of_slices(input, dim, index, from_end=True, takes_int32=False)
    return filled(input, places, fill_value(value, input.dtype))


@reference("index_reduce")
def index_reduce(
    input: Tensor,
    dim: int,
    index: Tensor,
    source: Tensor,
    reduce: IndexReduction,
    *,
    include_self: bool = True,
) -> Tensor:
    require(reduce in get_args(IndexReduction), UNKNOWN_REDUCTION)
    if not_bool(input.dtype).is_complex:
        raise Unspecified("PyTorch has no kernel for complex numbers")
    return _reduced(input, _places_for(input, dim, index, source), source, reduce, include_self)


def _written(x: Tensor, places: np.ndarray, source: Tensor, accumulate: bool) -> Tensor:
    require(source.dtype is x.dtype, UNEQUAL_DTYPES)
    return (accumulated if accumulate else overwritten)(x, places, source)


@reference("index_put")
def index_put(
    input: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False
) -> Tensor:
    if not indices:
        raise Unspecified("nothing says what no indices name")
    if values.size == 1 and values.dtype is not input.dtype and indices[0].dtype is bool_:
        raise Unspecified("PyTorch may convert one value for a mask, as `masked_fill` does")
    places = places_at(input.shape, indices)
    require(broadcast_shapes(places.shape, values.shape) == places.shape, NOT_BROADCASTABLE)
    return _written(input, places, broadcast_to(values, places.shape), accumulate)


@reference("put")
def put(input: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    require(index.size == source.size, WRONG_COUNT)
    places = checked(index, input.size, from_end=True, takes_int32=False)
    return _written(input, places, source, accumulate)


@reference("masked_scatter")
def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    x, places = masked_places(input, mask)
    require(len(places) <= source.size, SHORT_SOURCE._replace(in_values=True))
    return _written(x, places, take(source, np.arange(len(places))), accumulate=False)
