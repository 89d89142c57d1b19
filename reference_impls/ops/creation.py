"""Making tensors of constants, and the indices of a triangle."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...protocol.dtypes import DType, bool_, int32, int64, uint8
from ..kernels.devices import placed, require_room
from ..primitives.casts import cast, unrounded
from ..primitives.movement import broadcast_to
from ..primitives.selection import equal, where
from ..promotion import DEFAULT_FLOAT, AnyScalar, fits, result_type, scalar_tensor
from ..readings import allow_refusal
from ..rules import SCALAR_OVERFLOW, WRONG_RANK, Cause, Unspecified, require
from ..tensor import Tensor, full
from .registry import reference

NEGATIVE_LENGTH = Cause("a length is negative", r"negative|greater|size|dim")


def _stored(value: AnyScalar, dtype: DType, is_used: bool) -> Tensor:
    """A number outside the dtype may be refused, and must be if nothing stands for it."""
    if not fits(value, dtype):
        allow_refusal()
        is_whole = math.isfinite(value.real) and fits(int(value.real), dtype)
        wraps = dtype is uint8 and type(value) is int and -uint8.max <= value < 0
        has_stand_in = (dtype.inexact or is_whole or wraps) and (dtype.is_complex or not value.imag)
        require(has_stand_in or not is_used, SCALAR_OVERFLOW)
        value = value if has_stand_in else 0
    number = scalar_tensor(value, dtype)
    return unrounded(number, number)


@reference("full")
def full_(size: Sequence[int], fill_value: AnyScalar, *, dtype: DType | None = None) -> Tensor:
    require(all(length >= 0 for length in size), NEGATIVE_LENGTH)
    value = _stored(fill_value, dtype or result_type(fill_value), all(size))
    return broadcast_to(value, tuple(size))


@reference("full_like")
def full_like(input: Tensor, fill_value: AnyScalar, *, dtype: DType | None = None) -> Tensor:
    return full_(input.shape, fill_value, dtype=dtype or input.dtype)


@reference("new_full")
def new_full(
    input: Tensor, size: Sequence[int], fill_value: AnyScalar, *, dtype: DType | None = None
) -> Tensor:
    return full_(size, fill_value, dtype=dtype or input.dtype)


def _declare(name: str, value: int) -> None:
    @reference(name)
    def of_size(size: Sequence[int], *, dtype: DType | None = None) -> Tensor:
        return full_(size, value, dtype=dtype or DEFAULT_FLOAT)

    @reference(f"{name}_like")
    def like(input: Tensor, *, dtype: DType | None = None) -> Tensor:
        return full_like(input, value, dtype=dtype)

    @reference(f"new_{name}")
    def new(input: Tensor, size: Sequence[int], *, dtype: DType | None = None) -> Tensor:
        return new_full(input, size, value, dtype=dtype)


_declare("zeros", 0)
_declare("ones", 1)


@reference("scalar_tensor")
def scalar_tensor_(s: AnyScalar, *, dtype: DType | None = None) -> Tensor:
    return full_((), s, dtype=dtype or DEFAULT_FLOAT)


@reference("fill")
def fill(input: Tensor, value: Tensor | AnyScalar) -> Tensor:
    """A tensor's value is converted as by `to`. The input has slope 0."""
    if isinstance(value, Tensor):
        require(not value.ndim, WRONG_RANK)
        filling = unrounded(cast(value, input.dtype), value)
    else:
        filling = _stored(value, input.dtype, input.size > 0)
    return where(full((), 1, bool_), filling, input)


def _diagonals(rows: int, columns: int) -> np.ndarray:
    """On which one each element of a matrix lies."""
    require(min(rows, columns) >= 0, NEGATIVE_LENGTH)
    require_room(rows * columns)
    return np.arange(columns, dtype=np.int64) - np.arange(rows)[:, None]


@reference("eye")
def eye(n: int, m: int | None = None, *, dtype: DType | None = None) -> Tensor:
    diagonals = _diagonals(n, n if m is None else m)
    is_main = equal(Tensor(int64, diagonals.shape, placed(diagonals.ravel())), 0)
    dtype = dtype or DEFAULT_FLOAT
    return where(is_main, full((), 1, dtype), 0)


def _places(is_kept: np.ndarray, dtype: DType | None) -> Tensor:
    if dtype not in (None, int32, int64):
        raise Unspecified("PyTorch has no kernel for this dtype")
    places = np.argwhere(is_kept).T
    return Tensor(dtype or int64, places.shape, placed(places.ravel()))


@reference("tril_indices")
def tril_indices(row: int, col: int, offset: int = 0, *, dtype: DType | None = int64) -> Tensor:
    return _places(_diagonals(row, col) <= offset, dtype)


@reference("triu_indices")
def triu_indices(row: int, col: int, offset: int = 0, *, dtype: DType | None = int64) -> Tensor:
    return _places(_diagonals(row, col) >= offset, dtype)
