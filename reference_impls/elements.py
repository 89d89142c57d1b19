"""Between an Array's bytes and the wide numbers that the reference computes with."""

from __future__ import annotations

import ml_dtypes
import numpy as np

from ..protocol.arrays import Array
from ..protocol.dtypes import ALL, DTYPES, bfloat16
from .tensor import ELEMENTS, Tensor

NUMPY_DTYPES = {
    dtype.name: np.dtype(ml_dtypes.bfloat16 if dtype is bfloat16 else dtype.name) for dtype in ALL
}
_WIDE = {dtype.name: element for dtype, element in ELEMENTS.items()}


def widened(array: Array) -> np.ndarray:
    """The elements, flat, in float64, complex128 or int64. No value changes."""
    return np.frombuffer(array.data, NUMPY_DTYPES[array.dtype]).astype(_WIDE[array.dtype])


def to_tensor(array: Array) -> Tensor:
    return Tensor(DTYPES[array.dtype], array.shape, widened(array))
