"""Windows over the last axes of a tensor.

A table has a row for each window, with the places of its elements. -1 stands for padding.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...protocol.arrays import Shape
from ...protocol.dtypes import bool_
from ..kernels.devices import on_host, require_room
from ..readings import HUGE, current
from ..tensor import Tensor
from .indexing import gather, places_of
from .movement import extend, reshape
from .selection import unknown_where


class Window(NamedTuple):
    """How a window slides along one axis."""

    size: int
    stride: int
    padding: int = 0
    dilation: int = 1

    @property
    def span(self) -> int:
        return self.dilation * (self.size - 1) + 1

    def count(self, length: int, ceil_mode: bool = False) -> int:
        """With `ceil_mode` the last one may overhang the padding, but not begin in it."""
        room = length + 2 * self.padding - self.span
        if not ceil_mode:
            return room // self.stride + 1
        count = -(-room // self.stride) + 1
        return count - ((count - 1) * self.stride >= length + self.padding)

    def transposed_count(self, length: int) -> int:
        """The least length that has so many windows."""
        return (length - 1) * self.stride + self.span - 2 * self.padding

    def positions(self, count: int) -> np.ndarray:
        """Of the elements of so many windows. Some may lie outside the axis."""
        return places_of((count, self.size), (self.stride, self.dilation), -self.padding)


def table_of(positions: Sequence[np.ndarray], lengths: Shape) -> np.ndarray:
    """For the flattened axes, from the positions of the windows along each."""
    table = np.zeros((1, 1), np.int64)
    for along, length in zip(positions, lengths, strict=True):
        require_room(table.size * along.size)
        outer, inner = table[:, None, :, None], along[None, :, None, :]
        places = np.where(
            (outer >= 0) & (inner >= 0) & (inner < length), outer * length + inner, -1
        )
        table = places.reshape(len(table) * len(along), table.shape[1] * along.shape[1])
    return table


def not_finite(x: Tensor) -> np.ndarray:
    return ~np.isfinite(on_host(x.values)).reshape(x.shape)


def unknown_if_huge(x: Tensor, factor: float = 1.0) -> Tensor:
    """For operands that another order of work would make overflow. Infinities are among them."""
    is_huge = abs(x.values) * factor > current.get().roundings[x.dtype][HUGE]
    return unknown_where(Tensor(bool_, x.shape, is_huge), x)


def planes(x: Tensor, axes: int) -> Tensor:
    """As a matrix, each of whose rows holds the last so many axes."""
    return reshape(x, (math.prod(x.shape[:-axes]), math.prod(x.shape[-axes:])))


def windows_of(rows: Tensor, table: np.ndarray) -> Tensor:
    """The table for each row of a matrix, with zeros for padding."""
    is_padded = bool(table.min(initial=0) < 0)
    padded = extend(rows, 1, int(is_padded), 0, 0)
    return reshape(gather(padded, 1, table.ravel() + is_padded), (rows.shape[0], *table.shape))
