"""An array as it travels: raw bytes, a dtype name, a shape and where to lay it in memory."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .dtypes import DTYPES

Shape = tuple[int, ...]

# In every dtype but bool, these bytes read as a large finite number that no result resembles.
GUARD_BYTE = b"\x5a"


class Layout(NamedTuple):
    """A view into a flat storage, counted in elements. Cells outside the view hold guards."""

    name: str
    strides: tuple[int, ...]
    offset: int
    storage_size: int

    def view(self, storage: np.ndarray, shape: Shape) -> np.ndarray:
        size = storage.itemsize
        strides = [stride * size for stride in self.strides]
        return np.ndarray(shape, storage.dtype, storage, self.offset * size, strides)


class Stretch(NamedTuple):
    """Every axis whose length is `period` stands for one that repeats it so many `times`.

    The period is a prime that divides no other length, so it marks those axes in results too.
    """

    period: int
    times: int

    def of(self, shape: Shape) -> Shape:
        return tuple(n * self.times if n == self.period else n for n in shape)

    def counts(self, shape: Shape) -> list[int]:
        """How often each axis repeats."""
        return [self.times if n == self.period else 1 for n in shape]


class Array(NamedTuple):
    """Two arguments that are the same Array object are passed as the same tensor."""

    dtype: str
    shape: Shape
    data: bytes
    """The elements in row-major order, whatever the layout.

    A sweep hands the reference a flat array of them instead, which may be on a GPU.
    """
    layout: Layout | None = None
    """None is dense and row-major."""

    def storage(self) -> np.ndarray:
        """The elements in fresh memory: in their own shape if dense, else in a flat buffer."""
        carrier = DTYPES[self.dtype].carrier
        if self.layout is None:
            return np.ndarray(self.shape, carrier, self.data).copy()
        storage = np.frombuffer(guards(self.dtype, self.layout.storage_size), carrier).copy()
        self.layout.view(storage, self.shape)[...] = np.ndarray(self.shape, carrier, self.data)
        return storage

    def view_facts(self) -> dict[str, Any]:
        """What a framework may need to make this strided view of its storage."""
        assert self.layout
        size, (_, strides, offset, _) = DTYPES[self.dtype].itemsize, self.layout
        return {
            "shape": self.shape,
            "strides": strides,
            "byte_strides": tuple([stride * size for stride in strides]),
            "offset": offset,
            "byte_offset": offset * size,
        }

    def dense(self) -> Array:
        return self if self.layout is None else Array(self.dtype, self.shape, self.data)


def dense_strides(shape: Shape) -> tuple[int, ...]:
    return tuple(math.prod(max(n, 1) for n in shape[axis + 1 :]) for axis in range(len(shape)))


def guards(dtype: str, count: int) -> bytes:
    return b"\x01" * count if dtype == "bool" else GUARD_BYTE * (count * DTYPES[dtype].itemsize)


def map_arrays(convert: Callable[[Array], Any], value: Any) -> Any:
    """`value` with each Array converted, however deep in lists, tuples and dicts."""
    kind = type(value)
    if kind is Array:
        return convert(value)
    if kind is dict:
        return {
            name: map_arrays(convert, item) if isinstance(item, (tuple, list)) else item
            for name, item in value.items()
        }
    if kind is list or kind is tuple:
        return kind([map_arrays(convert, item) for item in value])
    return value


def named_arrays(arguments: dict[str, Any]) -> dict[str, Array]:
    """Each distinct Array under the expression that first reaches it, such as `tensors[1]`."""
    found: dict[int, tuple[str, Array]] = {}
    for name, value in arguments.items():
        if type(value) is Array:
            found.setdefault(id(value), (name, value))
        elif type(value) is list or type(value) is tuple:
            items = {f"{name}[{k}]": x for k, x in enumerate(value) if isinstance(x, (tuple, list))}
            for pair in named_arrays(items).items() if items else ():
                found.setdefault(id(pair[1]), pair)
    return dict(found.values())
