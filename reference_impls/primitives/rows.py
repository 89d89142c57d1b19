"""Seeing a tensor as rows along some axes, and giving results the shapes that ops return."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...protocol.arrays import Shape
from ..readings import current
from ..rules import Unspecified
from ..tensor import EXACT, Tensor, bounds_of
from .movement import moved_axis, permute, reshape


def as_rows(x: Tensor, axes: Sequence[int]) -> Tensor:
    """Those axes become one, the last. With none, each element is a row."""
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    shape = (*(x.shape[axis] for axis in kept), math.prod(x.shape[axis] for axis in axes))
    return reshape(permute(x, [*kept, *axes]), shape)


def from_rows(rows: Tensor, axes: Sequence[int]) -> Tensor:
    """Undoes `as_rows` of one axis, or of a 0-d tensor."""
    return moved_axis(rows, -1, axes[0]) if axes else reshape(rows, ())


def reduced_shape(x: Tensor, axes: Sequence[int], keepdim: bool) -> Shape:
    lengths = enumerate(x.shape)
    return tuple(1 if axis in axes else n for axis, n in lengths if keepdim or axis not in axes)


def require_unstretched(length: int) -> None:
    if current.get().times(length) > 1:
        raise Unspecified("one tile does not tell the result along a stretched axis")


def with_bounds(x: Tensor, bounds: np.ndarray) -> Tensor:
    """The same values and gradients."""
    return Tensor(x.dtype, x.shape, x.values, bounds).derived((x,), (lambda g, *_: g,))


def with_either_zero(x: Tensor) -> Tensor:
    """As a computed result, even if it was only moved: its zeros may have either sign."""
    return with_bounds(x, bounds_of(x)) if x.bounds is EXACT and x.dtype.inexact else x


def exact_where(holds: np.ndarray, x: Tensor) -> Tensor:
    """For elements that take no part, so that the others keep a gradient beside a NaN or a mask."""
    return x if x.bounds is EXACT else with_bounds(x, np.where(holds, 0.0, x.bounds))
