"""A reference tensor: values, the error allowed on each, and how it was made."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count
from math import prod

import numpy as np

from ..protocol.arrays import Shape
from ..protocol.dtypes import ALL, DType
from .kernels.devices import COMPLEX, INTEGER, REAL, empty, library, placed

EXACT = np.empty(0)
"""The bounds of data that has only been moved."""

ELEMENTS = {
    dtype: COMPLEX if dtype.is_complex else REAL if dtype.inexact else INTEGER for dtype in ALL
}

Rule = Callable[..., "Tensor"]
"""(gradient of the result, result, *operands) -> gradient of one operand."""

_serials = count(1)


class Tensor:
    """`values` and `bounds` are flat and row-major; `dtype` is the one that is being tested."""

    __slots__ = ("bounds", "dtype", "operands", "rules", "serial", "shape", "values")

    operands: Sequence[Tensor]
    rules: Sequence[Rule | None]

    def __init__(
        self, dtype: DType, shape: Shape, values: np.ndarray, bounds: np.ndarray = EXACT
    ) -> None:
        self.dtype = dtype
        self.shape = shape
        self.values = values
        self.bounds = bounds
        self.serial = 0
        """Nonzero if gradients flow through this tensor; greater than its operands'."""

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return len(self.values)

    def detached(self) -> Tensor:
        return Tensor(self.dtype, self.shape, self.values, self.bounds)

    def tracked(self) -> Tensor:
        """Marks this tensor as one whose gradient is wanted."""
        self.serial, self.operands, self.rules = next(_serials), (), ()
        return self

    def derived(self, operands: Sequence[Tensor], rules: Sequence[Rule | None]) -> Tensor:
        """Records how gradients flow from this new tensor. A None rule passes no gradient on."""
        for operand in operands:
            if operand.serial:
                self.serial, self.operands, self.rules = next(_serials), operands, rules
                break
        return self


def full(shape: Shape, value: complex, dtype: DType) -> Tensor:
    """An exact tensor. The caller sees to it that `dtype` can hold `value`."""
    values = empty(prod(shape), ELEMENTS[dtype])
    values.fill(value)
    return Tensor(dtype, shape, values)


def moved_here(x: Tensor) -> Tensor:
    """On the current device."""
    bounds = EXACT if x.bounds is EXACT else placed(x.bounds)
    return Tensor(x.dtype, x.shape, placed(x.values), bounds)


def bounds_of(x: Tensor) -> np.ndarray:
    """A bound for each element, of an exact tensor too."""
    return library().zeros(x.size) if x.bounds is EXACT else x.bounds
