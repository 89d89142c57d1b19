"""Sorting and searching along the last axis, by integer keys. Keys and indices are on the host."""

from __future__ import annotations

import math

import numpy as np

from ..kernels.devices import INTEGER, on_host
from ..kernels.launch import Integers, device_function, kernel
from ..readings import current
from ..rules import Unspecified
from ..tensor import Tensor
from .indexing import take
from .rows import require_unstretched

NAN_KEY = 2**63 - 1
_INFINITY_BITS = 0x7FF << 52


@kernel(INTEGER)
def _key(i: int, keys: Integers, bits: Integers) -> None:
    size = bits[i] & NAN_KEY
    keys[i] = NAN_KEY if size > _INFINITY_BITS else -size if bits[i] < 0 else size


def ordered_bits(x: Tensor) -> np.ndarray:
    """In x's shape. They order as real elements do: zeros are equal, and NaN is greatest."""
    keys = bits = on_host(x.values).view(INTEGER)
    if x.dtype.inexact:
        _key(x.size, keys := np.empty_like(bits), bits)
    return keys.reshape(x.shape)


def keys_of(x: Tensor, descending: bool = False) -> np.ndarray:
    """Of an exact tensor, whose order a backend must agree with."""
    if x.dtype in current.get().profile.flushed:
        is_subnormal = (x.values != 0) & (np.abs(x.values) < x.dtype.smallest_normal)
        if is_subnormal.any():
            raise Unspecified("subnormals may be ordered as they are, or as zeros")
    return ~ordered_bits(x) if descending else ordered_bits(x)


def _flat(keys: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(keys).ravel()


def row_starts(shape: tuple[int, ...]) -> np.ndarray:
    """What to add to indices along the last axis, to make them row-major places."""
    return (np.arange(math.prod(shape[:-1])) * shape[-1]).reshape(*shape[:-1], 1)


def picked(x: Tensor, indices: np.ndarray) -> Tensor:
    return take(x, indices + row_starts(x.shape))


def picked_keys(keys: np.ndarray, indices: np.ndarray) -> np.ndarray:
    return keys.ravel()[indices + row_starts(keys.shape)]


@device_function
def _precedes(keys: Integers, a: int, b: int, width: int) -> bool:
    k = 0
    while k + 1 < width and keys[a * width + k] == keys[b * width + k]:
        k += 1
    return keys[a * width + k] < keys[b * width + k]


@kernel(INTEGER)
def _merge(
    i: int, merged: Integers, order: Integers, keys: Integers, n: int, run: int, width: int
) -> None:
    """Two sorted runs of places into one. The first run wins ties."""
    pairs = (n + 2 * run - 1) // (2 * run)
    base = i // pairs * n
    left = start = base + i % pairs * 2 * run
    right = middle = min(start + run, base + n)
    end = min(middle + run, base + n)
    for k in range(start, end):
        if left == middle or (right < end and _precedes(keys, order[right], order[left], width)):
            merged[k] = order[right]
            right += 1
        else:
            merged[k] = order[left]
            left += 1


def sorting_order(keys: np.ndarray, width: int = 1) -> np.ndarray:
    """The indices that sort each row stably. An item may be `width` keys, compared in turn."""
    shape = (*keys.shape[:-1], keys.shape[-1] // width)
    rows, length, flat = math.prod(shape[:-1]), shape[-1], _flat(keys)
    require_unstretched(length)
    order, spare, run = np.arange(rows * length), np.empty(rows * length, INTEGER), 1
    while run < length:
        _merge(rows * -(-length // (2 * run)), spare, order, flat, length, run, width, cost=run)
        order, spare, run = spare, order, 2 * run
    return order.reshape(shape) - row_starts(shape)


@kernel(INTEGER)
def _search(
    i: int, y: Integers, ascending: Integers, keys: Integers, n: int, per_row: int, right: int
) -> None:
    base, low, high = i // per_row * n, 0, n
    while low < high:
        middle = (low + high) // 2
        other = ascending[base + middle]
        if other < keys[i] or (right > 0 and other == keys[i]):
            low = middle + 1
        else:
            high = middle
    y[i] = low


def insertion_points(ascending: np.ndarray, keys: np.ndarray, right: bool) -> np.ndarray:
    """Before or to the `right` of equal keys. A lone row serves all keys."""
    length, per_row = ascending.shape[-1], keys.shape[-1] if ascending.ndim > 1 else keys.size
    require_unstretched(length)
    points = np.empty(keys.size, INTEGER)
    _search(keys.size, points, _flat(ascending), _flat(keys), length, per_row, int(right))
    return points.reshape(keys.shape)


def occurrences(ascending: np.ndarray, keys: np.ndarray) -> np.ndarray:
    return insertion_points(ascending, keys, True) - insertion_points(ascending, keys, False)


@kernel(INTEGER)
def _leaders(i: int, y: Integers, keys: Integers, n: int) -> None:
    best = 0
    for k in range(n):
        best = k if keys[i * n + k] > keys[i * n + best] else best
        y[i * n + k] = best


def leaders(keys: np.ndarray) -> np.ndarray:
    """At each place of a row, the index of the first greatest key so far."""
    indices, length = np.empty(keys.size, INTEGER), keys.shape[-1]
    _leaders(math.prod(keys.shape[:-1]), indices, _flat(keys), length, cost=length)
    return indices.reshape(keys.shape)


def extreme_keys(x: Tensor, direction: float) -> np.ndarray:
    """Keys whose greatest is the maximum (direction 1) or the minimum (-1). A NaN is either."""
    keys = keys_of(x, descending=direction < 0)
    return np.where(keys == ~NAN_KEY, NAN_KEY, keys) if x.dtype.inexact else keys
