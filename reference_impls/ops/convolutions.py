"""Convolutions, as products of the weights with each window of the input."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...protocol.arrays import Shape
from ..primitives.contraction import matrix_product
from ..primitives.indexing import index_tensor
from ..primitives.movement import concatenate, extend, reshape, swapped
from ..primitives.selection import unknown_gradient_where, unknown_where
from ..primitives.windows import Window, not_finite, planes, table_of, unknown_if_huge, windows_of
from ..readings import allow_refusal
from ..rules import SIZES, UNEQUAL_DTYPES, WRONG_RANK, WRONG_SHAPE, Cause, Unspecified, require
from ..tensor import Tensor
from .registry import Reference, reference
from .sliding import NO_WINDOW, Sizes, extent_of, for_each, positions_in, sliding

_ALSO_BY_MODULES = ("RuntimeError", "ValueError")
BAD_GROUPS = Cause("groups does not divide the channels", r"group|channel", _ALSO_BY_MODULES)
WRONG_CHANNELS = Cause("the input's channels are not the weight's", rf"{SIZES}|channel")
UNKNOWN_PADDING = Cause("the padding is unknown, or 'same' with a stride", r"pad", _ALSO_BY_MODULES)
BAD_OUTPUT_PADDING = Cause("output_padding is negative, or reaches stride and dilation", r"pad")


def _kernel_size(x: Tensor, weight: Tensor, bias: Tensor | None, axes: int, groups: int) -> Shape:
    if x.ndim > axes and not x.shape[-axes - 1]:
        raise Unspecified("PyTorch gives an input without channels a result without any")
    require(weight.ndim == axes + 2, WRONG_RANK)
    require(all(t.dtype is x.dtype for t in (weight, bias) if t), UNEQUAL_DTYPES)
    require(all(weight.shape), WRONG_SHAPE)
    require(groups > 0 and weight.shape[0] % groups == 0, BAD_GROUPS)
    return weight.shape[2:]


def _correlated(
    x: Tensor, filters: Tensor, bias: Tensor | None, positions: Sequence[np.ndarray]
) -> Tensor:
    """`filters` has the shape (groups, outputs of a group, inputs of a group, window)."""
    axes, (groups, outputs, inputs, size) = len(positions), filters.shape
    batch, lengths = x.shape[: -axes - 1], x.shape[-axes:]
    require(x.shape[-axes - 1] == groups * inputs, WRONG_CHANNELS)
    require(not bias or bias.shape == (groups * outputs,), WRONG_SHAPE)
    if x.dtype.is_complex:  # Gauss's three products begin by adding each operand's components.
        x, filters = unknown_if_huge(x), unknown_if_huge(filters)
    # The batch is one more axis to slide along, so that a weight's gradient is one sum.
    count = math.prod(batch)
    table = table_of([np.arange(count)[:, None], *positions], (count, *lengths))
    channels = swapped(reshape(x, (count, groups * inputs, math.prod(lengths))), 0, 1)
    # The zeros of padding and between strides may be skipped, or multiplied by what is not finite.
    strays, stray_inputs = (not_finite(t) for t in (filters, channels))
    channels = unknown_gradient_where(index_tensor(strays.any((1, 3)).reshape(-1, 1, 1)), channels)
    stray_inputs = stray_inputs.any((1, 2)).reshape(groups, 1, inputs, 1)
    filters = unknown_gradient_where(index_tensor(stray_inputs), filters)
    columns = windows_of(planes(channels, 2), table.T)
    columns = reshape(columns, (groups, inputs * size, len(table)))
    rows = reshape(filters, (groups, outputs, inputs * size))
    if bias:  # It is a term like the others, as a sum may begin with it.
        rows = concatenate([rows, reshape(bias, (groups, outputs, 1))], 2)
        columns = extend(columns, 1, 0, 1, 1)
    y = matrix_product(rows, columns)
    if strays.any():
        y = unknown_where(index_tensor(strays.any(2) @ (table.T < 0)), y)
    extent = tuple(map(len, positions))
    y = swapped(reshape(y, (groups * outputs, count, math.prod(extent))), 0, 1)
    return reshape(y, (*batch, groups * outputs, *extent))


def _convolution(axes: int) -> Reference:
    def op(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
    ) -> Tensor:
        size, lengths = _kernel_size(input, weight, bias, axes, groups), extent_of(input, axes)
        windows = sliding(axes, size, stride, 0 if isinstance(padding, str) else padding, dilation)
        if padding == "same":
            require(all(w.stride == 1 for w in windows), UNKNOWN_PADDING)
            centred = [w._replace(padding=(w.span - 1) // 2) for w in windows]
            positions = list(map(Window.positions, centred, lengths))
        else:
            require(padding == "valid" or not isinstance(padding, str), UNKNOWN_PADDING)
            positions = positions_in(lengths, windows)
        shape = (groups, weight.shape[0] // groups, weight.shape[1], math.prod(size))
        return _correlated(input, reshape(weight, shape), bias, positions)

    return op


def _sources(window: Window, length: int, extra: int) -> np.ndarray:
    """For each output and each place in a window, the input whose window has that output there."""
    require(0 <= extra < max(window.stride, window.dilation), BAD_OUTPUT_PADDING)
    count = window.transposed_count(length) + extra
    require(count >= 0, NO_WINDOW)
    if not count:
        allow_refusal()  # Of PyTorch's kernels, some give an empty result.
    starts = np.arange(count)[:, None] - window.positions(1)
    return np.where(starts % window.stride, -1, starts // window.stride)


def _transposed_convolution(axes: int) -> Reference:
    def op(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        dilation: Sizes = 1,
    ) -> Tensor:
        size, lengths = _kernel_size(input, weight, bias, axes, groups), extent_of(input, axes)
        windows = sliding(axes, size, stride, padding, dilation)
        positions = list(map(_sources, windows, lengths, for_each(output_padding, axes)))
        shape = (groups, weight.shape[0] // groups, weight.shape[1], math.prod(size))
        return _correlated(input, swapped(reshape(weight, shape), 1, 2), bias, positions)

    return op


for _axes in (1, 2, 3):
    reference(f"nn.functional.conv{_axes}d")(_convolution(_axes))
    reference(f"nn.functional.conv_transpose{_axes}d")(_transposed_convolution(_axes))
