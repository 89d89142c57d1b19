"""Putting the maxima of windows back in their places."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...protocol.dtypes import int64
from ..primitives.indexing import indices_in
from ..primitives.windows import Window, planes
from ..primitives.writes import overwritten
from ..rules import INDEX_OUT_OF_RANGE, SIZES, TYPES, WRONG_SHAPE, Cause, require
from ..tensor import Tensor, full
from .pooling import BAD_OUTPUT_SIZE
from .registry import Reference, reference
from .sliding import Sizes, extent_of, sliding

FAR_OUTPUT_SIZE = Cause("pooling output_size gives another shape", SIZES, ("ValueError",))
NOT_INT64 = Cause("the indices are not int64", TYPES)


def _max_unpool(axes: int) -> Reference:
    def op(
        input: Tensor,
        indices: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        output_size: Sequence[int] | None = None,
    ) -> Tensor:
        windows = sliding(axes, kernel_size, kernel_size if stride is None else stride, padding)
        lengths = list(map(Window.transposed_count, windows, extent_of(input, axes)))
        if output_size is not None:
            require(len(output_size) in (axes, axes + 2), FAR_OUTPUT_SIZE)
            triples = zip(output_size[-axes:], lengths, windows, strict=True)
            require(all(abs(n - usual) < w.stride for n, usual, w in triples), FAR_OUTPUT_SIZE)
            lengths = output_size[-axes:]
        require(min(lengths) >= 0, BAD_OUTPUT_SIZE)
        require(indices.dtype is int64, NOT_INT64)
        require(indices.shape == input.shape, WRONG_SHAPE)
        places, length = indices_in(planes(indices, axes)), math.prod(lengths)
        require(((places >= 0) & (places < length)).all(), INDEX_OUT_OF_RANGE)
        zeros = full((*input.shape[:-axes], *lengths), 0, input.dtype)
        return overwritten(zeros, places + length * np.arange(len(places))[:, None], input)

    return op


for _axes in (1, 2, 3):
    reference(f"nn.functional.max_unpool{_axes}d")(_max_unpool(_axes))
