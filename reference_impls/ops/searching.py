"""Finding elements in a sequence, and finding those that are distinct."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np

from ...protocol.dtypes import bool_, float32, int32, int64
from ..primitives.casts import cast
from ..primitives.indexing import gather, index_tensor, indices_in
from ..primitives.movement import reshape
from ..primitives.ordering import (
    NAN_KEY,
    insertion_points,
    keys_of,
    occurrences,
    picked_keys,
    sorting_order,
)
from ..primitives.rows import require_unstretched, with_either_zero
from ..promotion import Scalar, fits, result_type, scalar_tensor
from ..readings import allow_refusal, alternative, proposal
from ..rules import (
    AXIS_OUT_OF_RANGE,
    INDEX_OUT_OF_RANGE,
    TYPES,
    WRONG_RANK,
    WRONG_SHAPE,
    Cause,
    Unspecified,
    axis_of,
    require,
)
from ..tensor import Tensor
from .clamps import UNORDERED
from .registry import reference

UNKNOWN_SIDE = Cause("side is unknown, or contradicts right", r"side")
SORTER_DTYPE = Cause("the sorter is not int64", TYPES)
EMPTY_SLICES = Cause("a dim other than `dim` is empty", r"empty|0|zero")


def _comparable(*operands: Tensor | Scalar) -> list[Tensor]:
    """In their common dtype. A lone integer that it cannot hold may wrap, or go by its value."""
    dtype = result_type(*operands)
    if dtype is bool_ or dtype.is_complex:
        raise Unspecified("PyTorch has no kernel for these")
    lone = [x.values[0].item() if isinstance(x, Tensor) and not x.shape else x for x in operands]
    if not dtype.inexact and not all(isinstance(x, Tensor) or fits(x, dtype) for x in lone):
        allow_refusal()
        dtype = int64 if alternative() else dtype
    return [cast(x, dtype) if isinstance(x, Tensor) else scalar_tensor(x, dtype) for x in operands]


def _nans(x: Tensor, keys: np.ndarray) -> np.ndarray:
    return (keys == NAN_KEY) & x.dtype.inexact


@reference("searchsorted")
def searchsorted(
    sorted_sequence: Tensor,
    input: Tensor | Scalar,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: Literal["left", "right"] | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    """A NaN goes after all numbers."""
    require(side in (None, "right") or (side == "left" and not right), UNKNOWN_SIDE)
    require(not result_type(sorted_sequence, input).is_complex, UNORDERED)
    sequence, x = _comparable(sorted_sequence, input)
    require(sequence.ndim, WRONG_RANK)
    require(sequence.ndim == 1 or sequence.shape[:-1] == x.shape[:-1], WRONG_SHAPE)
    ascending = keys_of(sequence)
    if sorter:
        require(sorter.dtype is int64, SORTER_DTYPE)
        require(sorter.shape == sequence.shape, WRONG_SHAPE)
        order = indices_in(sorter)
        require(((order >= 0) & (order < sequence.shape[-1])).all(), INDEX_OUT_OF_RANGE)
        ascending = picked_keys(ascending, order)
    if _nans(sequence, ascending).any() or (ascending[..., 1:] < ascending[..., :-1]).any():
        raise Unspecified("the sequence does not ascend")
    points = insertion_points(ascending, keys_of(x), right or side == "right")
    return index_tensor(points, int32 if out_int32 else int64)


@reference("bucketize")
def bucketize(
    input: Tensor | Scalar, boundaries: Tensor, *, out_int32: bool = False, right: bool = False
) -> Tensor:
    require(boundaries.ndim == 1, WRONG_RANK)
    return searchsorted(boundaries, input, out_int32=out_int32, right=right)


@reference("isin")
def isin(
    elements: Tensor | Scalar,
    test_elements: Tensor | Scalar,
    *,
    assume_unique: bool = False,
    invert: bool = False,
) -> Tensor:
    """A NaN equals nothing."""
    x, tests = _comparable(elements, test_elements)
    if x.dtype.is_half and not isinstance(elements, Tensor) and alternative():
        x, tests = scalar_tensor(elements, float32), cast(tests, float32)  # It may stay wide.
    if bool_ in (result_type(elements), result_type(test_elements)):
        raise Unspecified("PyTorch has no kernel for bools")
    if assume_unique and any(_distinct(y, None, sorts=True)[0].size < y.size for y in (x, tests)):
        raise Unspecified("the elements are not unique")
    keys, wanted = keys_of(x), keys_of(tests).ravel()
    is_in = (occurrences(wanted[sorting_order(wanted)], keys) > 0) & ~_nans(x, keys)
    return index_tensor(np.asarray(is_in != invert), bool_)


def _distinct(x: Tensor, dim: int | None, *, sorts: bool) -> list[Tensor]:
    """One of each run of equal elements or slices, each one's run, and the runs' lengths."""
    if x.dtype.is_complex:
        raise Unspecified("PyTorch has no kernel for complex numbers")
    require(dim is None or x.ndim, AXIS_OUT_OF_RANGE)
    items, axis = (reshape(x, (x.size,)), 0) if dim is None else (x, axis_of(dim, x.ndim))
    count, width = items.shape[axis], math.prod(items.shape[:axis] + items.shape[axis + 1 :])
    require(width, EMPTY_SLICES)
    require_unstretched(count)
    keys = np.moveaxis(keys_of(items), axis, 0).reshape(count, width)
    if sorts and dim is not None and _nans(x, keys).any():
        raise Unspecified("slices with NaN have no order")
    order = sorting_order(keys.ravel(), width) if sorts else np.arange(count)
    keys, is_first = keys[order], np.ones(count, bool)
    is_first[1:] = ((keys[1:] != keys[:-1]) | _nans(x, keys[1:])).any(1)
    starts, runs = np.flatnonzero(is_first), np.empty(count, np.int64)
    runs[order] = np.cumsum(is_first) - 1
    values = with_either_zero(gather(items.detached(), axis, order[starts]))
    inverse = index_tensor(runs.reshape(x.shape) if dim is None else runs)
    return [values, inverse, index_tensor(np.diff(starts, append=count))]


def _asked_for(results: list[Tensor], inverse: bool, counts: bool) -> Tensor | list[Tensor]:
    wanted = [y for y, is_wanted in zip(results, (True, inverse, counts), strict=True) if is_wanted]
    return wanted if inverse or counts else wanted[0]


@reference("unique")
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Tensor | list[Tensor]:
    """It sorts whatever `sorted` says, as PyTorch documents. Each NaN is distinct, in any order."""
    values, inverse, counts = _distinct(input, dim, sorts=True)
    is_nan = _nans(input, keys_of(input))
    if return_inverse and np.count_nonzero(is_nan) > 1 and (given := proposal()):
        own, others = indices_in(inverse), indices_in(given[1])
        if set(own[is_nan].tolist()) == set(others[is_nan].tolist()):
            inverse = index_tensor(np.where(is_nan, others, own))
    return _asked_for([values, inverse, counts], return_inverse, return_counts)


@reference("unique_consecutive")
def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Tensor | list[Tensor]:
    return _asked_for(_distinct(input, dim, sorts=False), return_inverse, return_counts)
