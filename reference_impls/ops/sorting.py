"""Sorting, and selecting by rank. NaN is the greatest. Tied elements may come in any order."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...protocol.dtypes import bool_
from ..primitives.arithmetic import divide, multiply
from ..primitives.casts import cast
from ..primitives.indexing import index_tensor, indices_in
from ..primitives.movement import reshape
from ..primitives.ordering import (
    NAN_KEY,
    keys_of,
    leaders,
    occurrences,
    picked,
    picked_keys,
    row_starts,
    sorting_order,
)
from ..primitives.rows import as_rows, from_rows, with_either_zero
from ..primitives.selection import unknown_gradient_where, unknown_where
from ..readings import allow_refusal, proposal, without_derivatives
from ..rules import Cause, Unspecified, axes_of, require
from ..tensor import Tensor, full
from .clamps import UNORDERED
from .extremes import ordered_rows, selected
from .registry import Reference, reference

K_OUT_OF_RANGE = Cause("k is out of range", r"\bk\b|range")


def proposed_indices(given: Tensor, own: np.ndarray, limit: int | np.ndarray) -> np.ndarray:
    """A backend's indices, with our own in place of those that are out of range."""
    indices = indices_in(given).reshape(own.shape)
    return np.where((indices >= 0) & (indices < limit), indices, own)


def _tied(ascending: np.ndarray) -> np.ndarray:
    """Which keys equal a neighbour."""
    tied = np.zeros(ascending.shape, bool)
    tied[..., 1:] = equals_last = ascending[..., 1:] == ascending[..., :-1]
    tied[..., :-1] |= equals_last
    return tied


def _leading(
    keys: np.ndarray, count: int, axes: Sequence[int], *, stable: bool | None, in_order: bool = True
) -> np.ndarray:
    """The indices of each row's least keys: the backend's own, in rows where those are legal."""
    order = sorting_order(keys)
    ascending, own = picked_keys(keys, order), order[..., :count]
    is_free = _tied(ascending)[..., :count].any() or not in_order
    if stable or not is_free or not (given := proposal()):
        return own
    others = proposed_indices(as_rows(given[-1], axes), own, keys.shape[-1])
    places, found = others + row_starts(keys.shape), picked_keys(keys, others)
    if not in_order:
        found = picked_keys(found, sorting_order(found))
    is_legal = (found == ascending[..., :count]) & (np.bincount(places.ravel())[places] == 1)
    return np.where(is_legal.all(-1, keepdims=True), others, own)


def _rows_to_sort(x: Tensor, dim: int) -> tuple[Tensor, list[int]]:
    require(not x.dtype.is_complex, UNORDERED)
    axes = axes_of(dim, x.ndim)
    return as_rows(x, axes), axes


@reference("sort")
def sort(
    input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool | None = False
) -> list[Tensor]:
    rows, axes = _rows_to_sort(input, dim)
    order = _leading(keys_of(rows, descending), rows.shape[-1], axes, stable=stable)
    return [from_rows(y, axes) for y in (picked(rows, order), index_tensor(order))]


@reference("argsort")
def argsort(
    input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False
) -> Tensor:
    return sort(input.detached(), dim, descending, stable=stable)[1]


def sorted_values(rows: Tensor) -> Tensor:
    """With no indices to tell the order of ties, their gradients are not specified."""
    keys = keys_of(rows)
    order = sorting_order(keys)
    tied = index_tensor(_tied(picked_keys(keys, order)), bool_)
    return with_either_zero(unknown_gradient_where(tied, picked(rows, order)))


@reference("msort")
def msort(input: Tensor) -> Tensor:
    rows, axes = _rows_to_sort(input, 0)
    return from_rows(sorted_values(rows), axes)


@reference("topk")
def topk(
    input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> list[Tensor]:
    rows, axes = _rows_to_sort(input, dim)
    require(0 <= k <= rows.shape[-1], K_OUT_OF_RANGE)
    if not axes and k == 0:
        raise Unspecified("a 0-d result cannot be empty")
    indices = _leading(keys_of(rows, largest), k, axes, stable=False, in_order=sorted)
    return [from_rows(y, axes) for y in (picked(rows, indices), index_tensor(indices))]


def _any_like(marks: np.ndarray, own: np.ndarray) -> np.ndarray:
    """One index for each row: the backend's, if its element has the same mark as our own."""
    wanted = picked_keys(marks, own)
    if np.count_nonzero(marks == wanted) == own.size or not (given := proposal()):
        return own
    others = proposed_indices(given[1], own, marks.shape[-1])
    return np.where(picked_keys(marks, others) == wanted, others, own)


@reference("kthvalue")
def kthvalue(input: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> list[Tensor]:
    rows, axes = ordered_rows(input, dim)
    require(1 <= k <= rows.shape[-1], K_OUT_OF_RANGE)
    keys = keys_of(rows)
    return selected(
        input, rows, _any_like(keys, sorting_order(keys)[..., k - 1 : k]), axes, keepdim
    )


def count_numbers(rows: Tensor) -> np.ndarray:
    """How many elements of each row are not NaN."""
    return ((keys_of(rows) != NAN_KEY) | (not rows.dtype.inexact)).sum(-1, keepdims=True)


def _median(skips_nan: bool) -> Reference:
    def op(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor | list[Tensor]:
        """The lower of two middle elements. Without `dim`, those equal to it share the gradient."""
        if dim is None and not input.size and not input.dtype.is_complex:
            allow_refusal()
            if not input.dtype.inexact:
                raise Unspecified("integers have no NaN for the median of nothing")
            without_derivatives()
            return full((), math.nan, input.dtype)
        rows, axes = ordered_rows(input, dim)
        keys, numbers, length = keys_of(rows), count_numbers(rows), rows.shape[-1]
        ranks = np.where(
            skips_nan | (numbers == length), np.maximum(numbers - 1, 0) // 2, length - 1
        )
        indices = picked_keys(sorting_order(keys), ranks)
        if dim is not None:
            return selected(input, rows, _any_like(keys, indices), axes, keepdim)

        def rule(g: Tensor, *_: Tensor) -> Tensor:
            is_median = keys == keys[indices]
            ties = cast(index_tensor(is_median, bool_), input.dtype)
            return multiply(divide(g, int(is_median.sum())), ties)

        middle = with_either_zero(picked(rows.detached(), indices))
        return reshape(middle.derived((rows,), (rule,)), ())

    return op


reference("median")(_median(skips_nan=False))
reference("nanmedian")(_median(skips_nan=True))


@reference("mode")
def mode(input: Tensor, dim: int = -1, keepdim: bool = False) -> list[Tensor]:
    """Any of the most frequent elements. It is not said whether NaNs count as equal."""
    rows, axes = ordered_rows(input, dim)
    keys = keys_of(rows)
    order = sorting_order(keys)
    counts = occurrences(picked_keys(keys, order), keys)
    least = picked_keys(order, leaders(picked_keys(counts, order))[..., -1:])
    has_nan = index_tensor(count_numbers(rows) < rows.shape[-1], bool_)
    results = selected(
        input, unknown_gradient_where(has_nan, rows), _any_like(counts, least), axes, keepdim
    )
    return [unknown_where(reshape(has_nan, y.shape), y) for y in results]
