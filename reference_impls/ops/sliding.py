"""The rules that convolutions and pools share, and `unfold`, which only lists their windows."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...protocol.arrays import Shape
from ..primitives.movement import reshape
from ..primitives.windows import Window, planes, table_of, windows_of
from ..rules import SIZES, WRONG_RANK, Cause, require
from ..tensor import Tensor
from .padding import EMPTY_AXIS
from .registry import reference

Sizes = int | Sequence[int]

_OPTIONS = r"kernel|stride|pad|dilation|size"
OPTION_COUNT = Cause("an option has neither one value nor one for each dim", _OPTIONS)
BAD_WINDOW = Cause("a size, stride or dilation is not positive, or a padding negative", _OPTIONS)
NO_WINDOW = Cause("the result would have no positions", rf"{SIZES}|kernel|small")
NOT_AN_IMAGE = WRONG_RANK.raised_as("RuntimeError", "IndexError", "ValueError")


def for_each(value: Sizes, axes: int) -> list[int]:
    values = [value] if isinstance(value, int) else list(value)
    require(len(values) in (1, axes), OPTION_COUNT)
    return values * (axes // len(values))


def sliding(axes: int, *fields: Sizes) -> list[Window]:
    """From the options for each field of a Window."""
    windows = list(map(Window, *(for_each(field, axes) for field in fields)))
    require(all(min(w.size, w.stride, w.dilation) > 0 <= w.padding for w in windows), BAD_WINDOW)
    return windows


def extent_of(x: Tensor, axes: int) -> Shape:
    """The last lengths of a tensor that has channels before them, and maybe a batch."""
    require(x.ndim - axes in (1, 2), NOT_AN_IMAGE)
    require(all(x.shape[-axes - 1 :]), EMPTY_AXIS)
    return x.shape[-axes:]


def positions_in(
    lengths: Shape, windows: Sequence[Window], ceil_mode: bool = False
) -> list[np.ndarray]:
    counts = [w.count(n, ceil_mode) for w, n in zip(windows, lengths, strict=True)]
    require(min(counts) > 0, NO_WINDOW)
    return list(map(Window.positions, windows, counts))


@reference("nn.functional.unfold")
def unfold(
    input: Tensor, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1
) -> Tensor:
    lengths, windows = extent_of(input, 2), sliding(2, kernel_size, stride, padding, dilation)
    table = table_of(positions_in(lengths, windows), lengths)
    shape = (*input.shape[:-3], input.shape[-3] * table.shape[1], len(table))
    return reshape(windows_of(planes(input, 2), table.T), shape)
