"""What the ops that apply one function to each element of one tensor share."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from ...protocol.arrays import Array
from ...protocol.dtypes import ALL, COMPLEXES, REALS, DType, float32
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..mistakes import in_dtype
from ..values import scattered

Domain = tuple[float, float]

STYLES = ("method", "in-place", "out")
_FAR_KINDS = ("extreme scale", "mixed scales", "large mean")
_NEAR_KINDS = ("ties", "near integers", "same sign", "constant", "sparse")
"""Most cases of these kinds go to the dtype's edges, and to the function's landmarks."""


@cache
def _range_edges(dtype: DType) -> tuple[float, ...]:
    """Where exponentials, squares and reciprocals leave the range, and where 1 + x loses a term."""
    ends = (dtype.max, dtype.smallest_normal, dtype.smallest_subnormal, dtype.roundoff)
    logs = [factor * math.log(end) for end in ends for factor in (1.0, 0.5, 1 / math.log(2))]
    powers = [end**power for end in ends[:2] + ends[3:] for power in (0.5, -0.5, -1.0)]
    edges = (*logs, logs[0] + math.log(2), *powers, 0.5 / dtype.roundoff, dtype.max / 2)
    inside = _range_edges(float32) if dtype.is_half else ()
    return tuple(sign * edge for edge in edges for sign in (1, -1)) + inside


def _around(d: Draw, points: Sequence[float], count: int, dtype: DType) -> np.ndarray:
    """On these points, or off them by anything from a few percent to the last digit."""
    c = d.content
    centres = np.array(points)[scattered(c, count, len(points))]
    digits = np.array((5, 8, 8, dtype.digits // 2, dtype.digits - 2, math.inf, math.inf))
    offsets = c.normals(count) * 2.0 ** -digits[scattered(c, count, len(digits))]
    return centres + offsets * np.where(centres == 0, 1.0, centres)


def _with_components(real: np.ndarray, imaginary: np.ndarray, swapped: np.ndarray) -> np.ndarray:
    pairs = np.stack([real, imaginary], 1)
    return np.where(swapped[:, None], pairs[:, ::-1], pairs).ravel().view(np.complex128)


def _folded(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """Into a domain that has a lower end. Those that lie in it, or are not finite, stay."""
    is_outside = np.isfinite(values) & ((values < low) | (values > high))
    beyond = np.abs(np.where(is_outside, values, 0.0))
    return np.where(is_outside, low + beyond % (high - low), values)


def pointwise_input(
    d: Draw, landmarks: Sequence[float] = (), domain: Domain | None = None
) -> Array:
    """Values of the theme's kind, or near the function's kinks, poles and edges, or the dtype's.

    Real ones mostly lie in its domain. Complex ones often lie on an axis, as branch cuts do, with
    a zero of either sign.
    """
    c, dtype, shape = d.content, d.dtype, d.shape(0, 5)
    strays = dtype.inexact and c.chance(60)
    at_edges = strays and d.kind in _FAR_KINDS
    points = (
        _range_edges(dtype.real)
        if at_edges
        else landmarks
        if strays and d.kind in _NEAR_KINDS
        else ()
    )
    on_axes = dtype.is_complex and d.kind != "ordinary" and c.chance(70 if points else 15)
    folds = domain and dtype.inexact and not dtype.is_complex and c.chance(80)

    def moved(values: np.ndarray) -> np.ndarray:
        count, flat = values.size, values.ravel()
        along = _around(d, points, count, dtype.real) if points else np.real(flat)
        if not dtype.is_complex:
            return _folded(along, *domain) if domain and folds else along
        across = c.normals(count) * (0.0 if on_axes else 1.0)
        return _with_components(along, across, c.normals(count) > 0)

    if points:
        d.triggers.add("range edges" if at_edges else "landmarks")
    if on_axes:
        d.triggers.add("on an axis")
    return d.tensor(shape, transform=moved if points or on_axes or folds else None)


def pointwise(
    name: str,
    *aliases: str,
    dtypes: Sequence[DType] = ALL,
    invalid: Sequence[DType] = (),
    landmarks: Sequence[float] | Callable[[Arguments], Sequence[float]] = (),
    domain: Domain | None = None,
    options: Generator | None = None,
    mistakes: Sequence[Generator] = (),
    **fields: Any,
) -> Op:
    """`options` draws the other arguments, and `landmarks` may be a function of those.

    A call in an `invalid` dtype is a mistake. The `fields` are an Op's.
    """

    def generate(d: Draw) -> Arguments:
        others = options(d) if options else {}
        points = landmarks(op.signature.defaults | others) if callable(landmarks) else landmarks
        return {"input": pointwise_input(d, points, domain), **others}

    valid = [dtype for dtype in dtypes if dtype not in invalid]
    mistakes = [*mistakes, *([in_dtype(invalid)] if invalid else [])]
    fields = {"styles": STYLES, "elementwise": True} | fields
    op = Op(name, generate, valid, mistakes, aliases=aliases, **fields)
    return op


def real_pointwise(name: str, *aliases: str, **fields: Any) -> Op:
    """One for which a complex input is a mistake."""
    return pointwise(name, *aliases, **{"dtypes": REALS, "invalid": COMPLEXES} | fields)
