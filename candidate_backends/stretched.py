"""Calls whose tensors repeat a small tile, and whose results are folded back to that size."""

from __future__ import annotations

import math
import re
from typing import Any

import numpy as np

from ..protocol.arrays import Array, Shape, Stretch
from ..protocol.calls import Call, Fold, Folded, Outcome
from ..protocol.dtypes import DTYPES
from .bulk import BulkPerformer, obstacle
from .driver import Driver
from .errors import Wrong
from .graphs import Functions

_BLOCK = {False: 2**20, True: 2**28}
"""Elements that are compared at a time, on the host and on a GPU."""
_NO_MEMORY = re.compile(
    r"out ?of ?memory|MemoryError|RESOURCE_EXHAUSTED|(can't|cannot|unable to) allocate|bad_alloc",
    re.IGNORECASE,
)
_OVERFLOWED = re.compile(r"\d{14,} ?bytes|\d ?[PE]i?B\b|\d{2,}[.\d]* ?TiB|\d{5,}[.\d]* ?GiB")
"""No such case needs ten terabytes: a size has been computed wrongly."""


def perform_stretched(
    call: Call, stretch: Stretch, driver: Driver, functions: Functions
) -> Folded | None:
    """None if there was not enough memory."""
    performer = _Stretching(driver, functions, stretch)
    try:
        outcome = performer.perform(call)
    except Exception as error:
        if not _is_lack_of_memory(repr(error)):
            raise
        return None
    if _is_lack_of_memory(repr((outcome.raised, outcome.fault))):
        return None
    return Folded(outcome, [performer.folds.get(id(y), []) for y in _results(outcome)])


def _is_lack_of_memory(message: str) -> bool:
    return bool(_NO_MEMORY.search(message)) and not _OVERFLOWED.search(message)


def _results(outcome: Outcome) -> list[Array | None]:
    return [*(outcome.outputs or ()), *(outcome.gradients or ())]


class _Stretching(BulkPerformer):
    def __init__(self, driver: Driver, functions: Functions, stretch: Stretch) -> None:
        super().__init__(driver, functions, not obstacle(["cupy"], driver, functions))
        self._stretch = stretch
        self.folds: dict[int, list[Fold]] = {}

    def bits_of(self, array: Array) -> Any:
        tile, (period, times) = self.arrays.asarray(array.storage()), self._stretch
        if period not in array.shape:
            return tile
        outer = math.prod(array.shape[: array.shape.index(period)])
        bits = self.arrays.empty((outer, times, tile.size // outer), tile.dtype)
        bits[...] = tile.reshape(outer, 1, -1)
        return bits.reshape(self._stretch.of(array.shape))

    def kept(self, bits: Any, dtype: str) -> Array:
        period, times = self._stretch
        shape: Shape = tuple(period if n == period * times else n for n in bits.shape)
        is_whole = period not in shape and bits.size <= _BLOCK[False]
        if is_whole:
            return Array(dtype, shape, _on_host(bits).tobytes())
        if shape.count(period) != 1 or self._stretch.of(shape) != bits.shape:
            raise Wrong("shape", f"a result has the shape {bits.shape}")
        first, folds = folded(bits, shape.index(period), self._stretch, dtype, self.arrays)
        self.folds[id(result := Array(dtype, shape, first))] = folds
        return result


def folded(
    bits: Any, axis: int, stretch: Stretch, dtype: str, arrays: Any
) -> tuple[bytes, list[Fold]]:
    """The first repeat and, if any differs from it, each element's extremes among them all.

    Floats of one sign are ordered as their bits are. So the least and the greatest bits, both as
    signed and as unsigned integers, include the least and the greatest number, and any NaN.
    """
    period, times = stretch
    width, outer = DTYPES[dtype].real.itemsize, math.prod(bits.shape[:axis])

    def repeats(start: int, stop: int) -> Any:
        block = bits[(slice(None),) * axis + (slice(start * period, stop * period),)]
        return arrays.ascontiguousarray(block).reshape(outer, stop - start, -1).view(f"i{width}")

    first = repeats(0, 1)
    orders = [(f"{kind}{width}", flip) for kind in "iu" for flip in (0, -1)]
    extremes = [(first[:, 0], arrays.zeros(first[:, 0].shape, np.int64)) for _ in orders]
    step, is_even = max(1, _BLOCK[arrays is not np] // first.size), True
    for start in range(0, times, step):
        block = repeats(start, min(start + step, times))
        if not (block != first).any():
            continue
        is_even = False
        for k, (kind, flip) in enumerate(orders):
            keys, (best, place) = (block ^ flip).view(kind), extremes[k]
            top = keys.max(1)
            is_further = top > (best ^ flip).view(kind)
            if is_further.any():
                best = arrays.where(is_further, top.view(best.dtype) ^ flip, best)
                extremes[k] = best, arrays.where(is_further, start + keys.argmax(1), place)
    folds = [Fold(*(_on_host(x).tobytes() for x in pair)) for pair in extremes if not is_even]
    return _on_host(first).tobytes(), folds


def _on_host(array: Any) -> Any:
    return array if isinstance(array, (np.ndarray, np.generic)) else array.get()
