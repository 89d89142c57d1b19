"""Sums, means, products and counts along axes."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ...protocol.dtypes import DType, bool_, int64, uint8
from ..primitives.arithmetic import divide
from ..primitives.casts import as_pairs, cast
from ..primitives.indexing import places_of, take
from ..primitives.log_sums import log_sum_exp
from ..primitives.movement import reshape
from ..primitives.reductions import count_over, sum_over, sum_to
from ..primitives.rows import as_rows, reduced_shape, with_either_zero
from ..primitives.scans import row_product
from ..primitives.selection import as_bool, equal, negation, nonzero, unknown_gradient_where, where
from ..promotion import to_inexact
from ..rules import NOT_INEXACT, WRONG_RANK, WRONG_SHAPE, Unspecified, axes_of, require
from ..tensor import Tensor
from .registry import reference

Dims = int | Sequence[int] | None

NOT_EXPANDABLE = WRONG_SHAPE._replace(description="the size does not broadcast to the input's")


def accumulated(op: Callable[[Tensor], Tensor], x: Tensor, dtype: DType | None) -> Tensor:
    """op(x) in `dtype`, which by default is int64 for bools and integers.

    Derivatives may be computed in x's own dtype, where that is the coarser one.
    """
    dtype = dtype or (x.dtype if x.dtype.inexact else int64)
    if dtype is bool_ or (x.dtype.inexact and not dtype.inexact):
        raise Unspecified("only the conversion ops convert to bool, or from floats to integers")
    y = op(cast(x, dtype, may_stay_wide=True))
    if not x.serial or x.dtype.roundoff <= dtype.roundoff:
        return y
    return y.detached().derived((cast(op(x), y.dtype),), (lambda g, *_: g,))


def reduced(
    over: Callable[[Tensor, list[int]], Tensor],
    x: Tensor,
    dim: Dims,
    keepdim: bool,
    dtype: DType | None,
) -> Tensor:
    """An op's result from `over(x, axes)`."""
    axes = axes_of(dim, x.ndim)
    y = accumulated(lambda x: over(x, axes), x, dtype)
    return with_either_zero(reshape(y, reduced_shape(x, axes, keepdim)))


@reference("sum")
def sum_(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    return reduced(sum_over, input, dim, keepdim, dtype)


@reference("mean")
def mean(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    def over(x: Tensor, axes: list[int]) -> Tensor:
        return divide(sum_over(x, axes), count_over(x, axes))

    require((dtype or input.dtype).inexact, NOT_INEXACT)
    return reduced(over, input, dim, keepdim, dtype)


@reference("prod")
def prod(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    return reduced(lambda x, axes: row_product(as_rows(x, axes)), input, dim, keepdim, dtype)


def _numbers_in(x: Tensor) -> Tensor:
    """A mask of what is not NaN."""
    if x.dtype.is_complex:
        raise Unspecified("PyTorch has no kernel that skips complex NaNs on the CPU")
    return Tensor(bool_, x.shape, (~np.isnan(x.values)).astype(np.int64))


@reference("nansum")
def nansum(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    return sum_(where(_numbers_in(input), input, 0), dim, keepdim, dtype=dtype)


@reference("nanmean")
def nanmean(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType | None = None
) -> Tensor:
    require(input.dtype.inexact and (dtype or input.dtype).inexact, NOT_INEXACT)
    counts = sum_(_numbers_in(input), dim, True)
    total = nansum(unknown_gradient_where(equal(counts, 0), input), dim, keepdim, dtype=dtype)
    return divide(total, Tensor(total.dtype, total.shape, counts.values.astype(float)))


@reference("logsumexp")
def logsumexp(input: Tensor, dim: int | Sequence[int], keepdim: bool = False) -> Tensor:
    dtype = to_inexact(input.dtype)
    return reduced(lambda x, axes: log_sum_exp(as_rows(x, axes)), input, dim, keepdim, dtype)


def _truths(x: Tensor) -> Tensor:
    """In int64: 1 for each element that is not zero."""
    if x.dtype.is_complex:
        return nonzero(reshape(sum_over(_truths(as_pairs(x)), [x.ndim]), x.shape))
    return cast(as_bool(nonzero(x)), int64)


@reference("count_nonzero")
def count_nonzero(input: Tensor, dim: Dims = None) -> Tensor:
    return sum_(_truths(input), dim)


def _counted(marks: Tensor, dim: Dims, keepdim: bool) -> Tensor:
    """Unlike other reductions, `all` and `any` take no dims to mean that nothing is reduced."""
    return sum_(marks, dim, keepdim) if dim is None or isinstance(dim, int) or dim else marks


def _as_truth(mask: Tensor, x: Tensor) -> Tensor:
    return cast(as_bool(mask), uint8 if x.dtype is uint8 else bool_)


@reference("any")
def any_(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    return _as_truth(nonzero(_counted(_truths(input), dim, keepdim)), input)


@reference("all")
def all_(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    return _as_truth(equal(_counted(negation(_truths(input)), dim, keepdim), 0), input)


@reference("sum_to_size")
def sum_to_size(input: Tensor, size: int | Sequence[int]) -> Tensor:
    """With nothing to sum, an input that has dims is returned in its own dtype."""
    size = (size,) if isinstance(size, int) else tuple(size)
    pairs = zip(reversed(size), reversed(input.shape), strict=False)
    require(len(size) <= input.ndim and all(m in (1, n) for m, n in pairs), NOT_EXPANDABLE)
    if size and size == input.shape:
        return input
    return with_either_zero(accumulated(lambda x: sum_to(x, size), input, None))


@reference("trace")
def trace(input: Tensor) -> Tensor:
    require(input.ndim == 2, WRONG_RANK)
    return sum_(take(input, places_of((min(input.shape),), (input.shape[1] + 1,))))
