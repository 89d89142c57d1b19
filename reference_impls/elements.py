"""Between an Array's bytes and the wide numbers that the reference computes with."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..protocol.arrays import Array
from ..protocol.dtypes import ALL, DTYPES, DType, bfloat16
from .kernels.devices import placed
from .tensor import ELEMENTS, Tensor

_FORMATS = {dtype.name: (np.dtype(dtype.carrier), ELEMENTS[dtype]) for dtype in ALL}


def viewed(array: Array, kind: np.dtype) -> np.ndarray:
    """Its bits as flat numbers of that kind, on the current device."""
    data: Any = array.data
    return placed(np.frombuffer(data, kind) if type(data) is bytes else data.view(kind))


def widened(array: Array) -> np.ndarray:
    """The elements, flat, in float64, complex128 or int64. No value changes."""
    carrier, wide = _FORMATS[array.dtype]
    elements = viewed(array, carrier)
    if array.dtype == "bfloat16":  # It is the upper half of a float32.
        elements = (elements.astype(np.int32) << 16).view(np.float32)
    return elements.astype(wide)


def packed(values: np.ndarray, dtype: DType) -> bytes:
    """Numbers rounded to a dtype, for making inputs."""
    if dtype is bfloat16:
        singles = values.astype(np.float32).reshape(-1)
        return ((singles.view(np.int32) + 0x8000) >> 16).astype(np.int16).tobytes()
    return values.astype(dtype.carrier).tobytes()


def to_tensor(array: Array) -> Tensor:
    return Tensor(DTYPES[array.dtype], array.shape, widened(array))
