"""The errors that an accuracy profile adds to a primitive's own."""

from __future__ import annotations

import numpy as np

from ...protocol.dtypes import float32
from ..kernels.devices import REAL, empty
from ..kernels.errors import is_finite, stored
from ..kernels.launch import Reals, kernel
from ..readings import FLUSH, current
from ..tensor import Tensor, bounds_of


@kernel()
def _widen(
    i: int, ey: Reals, x: Reals, ex: Reals, relative: float, absolute: float, normal: float
) -> None:
    value, error = stored(x, ex, i)
    if is_finite(value):
        # Subnormals are all one ULP apart. An exact zero has no last place.
        error += absolute + (relative * max(abs(value), normal) if value != 0.0 else 0.0)
    ey[i] = error


def widened_bounds(x: Tensor, relative: float, absolute: float, normal: float) -> np.ndarray:
    bounds = empty(x.size)
    _widen(x.size, bounds, x.values, x.bounds, relative, absolute, normal)
    return bounds


def approximated(y: Tensor, primitive: str) -> Tensor:
    """A primitive's new result, with what the profile allows that primitive."""
    allowances = current.get().profile.allowances.get(primitive)
    if allowances:
        normal = (float32 if y.dtype.is_half else y.dtype).smallest_normal
        sizes = Tensor(y.dtype.real, y.shape, np.abs(y.values), y.bounds)
        y.bounds = widened_bounds(sizes, *allowances[y.dtype.real], normal)
    return y


def matrix_operand(x: Tensor) -> Tensor:
    """As a matrix product reads it. No gradient flows through this."""
    error = current.get().profile.matrix_error if x.dtype is float32 else 0.0
    bounds = widened_bounds(x, error, 0.0, float32.smallest_normal) if error else x.bounds
    return Tensor(x.dtype, x.shape, x.values, bounds)


def flushable_bounds(x: Tensor) -> np.ndarray:
    """x's bounds, by which its subnormals may be zero wherever the reading flushes them."""
    least = current.get().roundings[x.dtype][FLUSH] if x.dtype.inexact else 0.0
    if not least:
        return x.bounds
    parts = np.abs(x.values.view(REAL)).reshape(x.size, 1 + x.dtype.is_complex)
    lost = np.where(parts < least, parts, 0.0).sum(1)
    return np.maximum(bounds_of(x), lost) if lost.any() else x.bounds
