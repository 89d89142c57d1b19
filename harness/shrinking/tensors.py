"""Changing one tensor's shape, layout, dtype or values, and keeping the rest of it."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...protocol.arrays import Array, Layout, Shape, dense_strides
from ...protocol.dtypes import DTYPES, DType
from ...reference_impls.elements import packed, widened

# Positive, distinct, not whole, and exact in every float dtype: no trait but their number.
_PLAIN = np.array([1.5, 0.75, 2.25, 0.5, 1.25, 2.75, 0.25, 1.75, 3.5, 2.5, 3.25])
_PLAIN_INTEGERS = np.array([3, 1, 4, 2, 5, 9, 7, 6, 8, 11, 10])


def components(array: Array) -> np.ndarray:
    """The elements, flat; of a complex tensor, their real and imaginary parts in turn."""
    values = widened(array)
    return values.view(np.float64) if values.dtype.kind == "c" else values


def with_components(array: Array, values: np.ndarray) -> Array:
    dtype = DTYPES[array.dtype]
    elements = (values.view(np.complex128) if dtype.is_complex else values).reshape(array.shape)
    if array.layout:
        # Along a stride of 0 there is only one element.
        first = tuple(slice(None if stride else 1) for stride in array.layout.strides)
        elements = np.broadcast_to(elements[first], array.shape)
    return array._replace(data=packed(np.asarray(elements), dtype))


def plain_components(array: Array, operand: int) -> np.ndarray:
    """Each `operand` gets other values, so that none is shared."""
    dtype = DTYPES[array.dtype]
    count = math.prod(array.shape) * (1 + dtype.is_complex)
    if dtype.inexact:
        return np.resize(_PLAIN + operand % 4 / 16, count)
    return np.resize(
        _PLAIN_INTEGERS % 2 if dtype.digits == 1 else _PLAIN_INTEGERS + operand % 8 * 11, count
    )


def converted(array: Array, dtype: DType) -> Array:
    values = widened(array)
    values = values if dtype.is_complex else np.real(values)
    if not dtype.inexact:
        values = np.clip(np.nan_to_num(np.rint(values * 1.0)), dtype.min, min(dtype.max, 2**62))
    return array._replace(dtype=dtype.name, data=packed(values, dtype))


def cut(array: Array, axes: Sequence[int], kept: slice) -> Array:
    index = tuple(kept if axis in axes else slice(None) for axis in range(len(array.shape)))
    return _holding(array, _bits(array)[index])


def resized(array: Array, shape: Shape, operand: int = 3) -> Array:
    """Its own elements as far as they reach, or plain ones if it has none."""
    if shape == array.shape:
        return array
    if not array.data or len(shape) != len(array.shape):
        layout = _relaid(array, shape) if len(shape) == len(array.shape) else None
        blank = Array(array.dtype, shape, b"", layout)
        if not array.data:
            return with_components(blank, plain_components(blank, operand))
        return blank._replace(data=np.resize(_bits(array), shape).tobytes())
    picks = [np.arange(new) % old for new, old in zip(shape, array.shape, strict=True)]
    return _holding(array, _bits(array)[np.ix_(*picks)])


def without_axis(array: Array, axis: int) -> Array:
    """The axis has length 1."""
    shape, layout = array.shape[:axis] + array.shape[axis + 1 :], array.layout
    if layout:
        layout = layout._replace(strides=layout.strides[:axis] + layout.strides[axis + 1 :])
    return Array(array.dtype, shape, array.data, layout)


def with_dense_strides(array: Array) -> Array:
    if not (array.layout and array.layout.offset):
        return array.dense()
    return array._replace(
        layout=_layout(array.shape, dense_strides(array.shape), array.layout.offset)
    )


def without_offset(array: Array) -> Array:
    if not array.layout or array.layout.strides == dense_strides(array.shape):
        return array.dense()
    return array._replace(layout=_layout(array.shape, array.layout.strides, 0))


def _bits(array: Array) -> np.ndarray:
    return np.ndarray(array.shape, DTYPES[array.dtype].carrier, array.data)


def _holding(array: Array, bits: np.ndarray) -> Array:
    return Array(array.dtype, bits.shape, bits.tobytes(), _relaid(array, bits.shape))


def _relaid(array: Array, shape: Shape) -> Layout | None:
    """The same order of axes, steps and margins, around other lengths."""
    if array.layout is None:
        return None
    old, strides = array.layout.strides, [0] * len(shape)
    old_extent = extent = 1
    for axis in sorted(range(len(shape)), key=lambda a: (old[a], array.shape[a] > 1, -a)):
        if old[axis]:
            step, margin = divmod(old[axis], old_extent)
            strides[axis] = extent * max(step, 1) + min(margin, 3)
            old_extent = old[axis] * max(array.shape[axis], 1)
            extent = strides[axis] * max(shape[axis], 1)
    return _layout(shape, tuple(strides), array.layout.offset)


def _layout(shape: Shape, strides: tuple[int, ...], offset: int) -> Layout:
    extent = max([1, *(stride * max(n, 1) for stride, n in zip(strides, shape, strict=True))])
    name = "offset" if strides == dense_strides(shape) else "strided"
    return Layout(name, strides, offset, offset + extent + 3)
