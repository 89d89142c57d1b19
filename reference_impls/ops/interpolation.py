"""Resampling, one axis after another. Where an output lies is only known up to rounding."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from ...protocol.dtypes import DType, float32
from ..kernels.devices import library, placed
from ..primitives.arithmetic import multiply
from ..primitives.contraction import roundoff_of_sum
from ..primitives.indexing import gather, index_tensor
from ..primitives.movement import around, extend, reshape, resized
from ..primitives.reductions import sum_over
from ..primitives.selection import unknown_where, where
from ..primitives.windows import not_finite, unknown_if_huge
from ..readings import HALF, INNER, current
from ..rules import SIZES, Cause, Unspecified, require
from ..tensor import Tensor
from .padding import EMPTY_AXIS
from .pooling import adaptive_means
from .registry import reference
from .sliding import NO_WINDOW, Sizes

Mode = Literal[
    "nearest", "nearest-exact", "area", "linear", "bilinear", "trilinear", "bicubic", "lanczos"
]
Factors = float | Sequence[float]

_MISUSE = ("ValueError",)
NO_SUCH_MODE = Cause("the mode is not one for this rank", r"mode|\dD", ("NotImplementedError",))
SIZE_OR_FACTOR = Cause("it takes either a size or a scale_factor", r"size|scale", _MISUSE)
WRONG_COUNT = Cause("there is not one size or factor for each dim", SIZES, _MISUSE)
NO_CORNERS = Cause("this mode cannot align corners", r"align_corners", _MISUSE)
BAD_ANTIALIAS = Cause("antialias does not suit the mode", r"anti-?alias", _MISUSE)

MODE_RANKS = {"linear": 3, "bilinear": 4, "bicubic": 4, "lanczos": 4, "trilinear": 5}
"""Of the modes that weigh neighbours. The others take any of these ranks."""


class Filter(NamedTuple):
    radius: int
    weight: Callable[[np.ndarray], np.ndarray]
    """At distances that are within the radius."""
    roundings: int
    """How many a weight may have, each as large as one of the number 1."""


def _cubic(a: float) -> Filter:
    """Keys' kernel, with slope `a` at 1. Its expanded polynomial has terms up to 6."""

    def weight(t: np.ndarray) -> np.ndarray:
        return (t - 1) * np.where(t < 1, (a + 2) * t * t - t - 1, a * (t - 2) ** 2)

    return Filter(2, weight, 3)


_TENT = Filter(1, lambda t: 1 - t, 1)
_FILTERS = {
    ("bicubic", False): _cubic(-0.75),
    ("bicubic", True): _cubic(-0.5),
    ("lanczos", True): Filter(3, lambda t: np.sinc(t) * np.sinc(t / 3), 2),
}


def _coordinates(
    count: int, step: float, offset: float, dtype: DType
) -> tuple[np.ndarray, np.ndarray]:
    """(k + offset) * step for each output k, and its error. Short binary fractions have none."""
    coordinates = (np.arange(count) + offset) * step
    is_exact = step * 64 % 1 == 0 and count * step < 2**16
    return coordinates, (coordinates + 1) * current.get().roundings[dtype][INNER] * (not is_exact)


def _nearest(x: Tensor, axis: int, count: int, step: float, offset: float) -> Tensor:
    """Indices may be computed in float32 for any dtype. Beside a jump, either side is legal."""
    coordinates, errors = _coordinates(count, step, offset, float32)
    ends = (np.floor(coordinates + side * errors) for side in (-1, 1))
    low, high = (np.clip(end, 0, x.shape[axis] - 1).astype(np.int64) for end in ends)
    if (low == high).all():
        return gather(x, axis, high)
    shape = (count, *[1] * (x.ndim - 1 - axis))
    is_high = Tensor(float32, shape, library().ones(count), placed(1.0 * (low != high)))
    return where(is_high, gather(x, axis, high), gather(x, axis, low))


def _taps(
    x: Tensor, axis: int, count: int, step: float, filter: Filter, corners: bool, antialias: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each output: the positions that it may read or -1, their weights, and those's errors.

    Past an edge the last element repeats. With `antialias` there is none, and the filter is as
    wide as a step and scaled to add up to 1.
    """
    length, r, offset = x.shape[axis], current.get().roundings[x.dtype], 0.0 if corners else 0.5
    centres, errors = (c[:, None] for c in _coordinates(count, step, offset, x.dtype))
    width = max(step, 1.0) if antialias else 1.0
    if filter is _TENT and not antialias:  # Before the first element, the second has weight 0.
        centres = np.maximum(centres, offset)
    reach = math.ceil(filter.radius * width)
    positions = np.floor(centres - offset).astype(np.int64) + np.arange(-reach, reach + 2)
    distances, blur = abs(positions + offset - centres) / width, errors / width
    is_read = distances <= filter.radius + blur
    if antialias:
        is_read &= (positions >= 0) & (positions < length)
    weights, *ends = (
        filter.weight(np.minimum(abs(distances + side * blur), filter.radius)) * is_read
        for side in (0, -1, 1)
    )
    own = filter.roundings * r[INNER] * is_read + r[HALF] * (weights != 0)
    bounds = np.maximum(*(abs(end - weights) for end in ends)) + own
    if antialias:
        totals = weights.sum(1, keepdims=True)
        weights = weights / totals
        drift = bounds.sum(1, keepdims=True) + totals * roundoff_of_sum(x.dtype, 2 * reach)
        bounds = (bounds + abs(weights) * drift) / totals
    return np.where(is_read, np.clip(positions, 0, length - 1), -1), weights, bounds


def _weighted(x: Tensor, axis: int, *taps: np.ndarray) -> Tensor:
    """An infinity gives itself or NaN by the formula, and a NaN of weight 0 may be skipped."""
    (outer, length, inner), (positions, weights, bounds) = around(x.shape, axis), taps
    padded = extend(reshape(unknown_if_huge(x), (outer, length, inner)), 1, 1, 0, 0)
    terms = reshape(gather(padded, 1, positions.ravel() + 1), (outer, *positions.shape, inner))
    if not_finite(x).any():
        may_skip = not_finite(terms) & (abs(weights) <= bounds)[..., None]
        terms = unknown_where(index_tensor(may_skip), terms)
    by = Tensor(x.dtype, (*weights.shape, 1), placed(weights.ravel()), placed(bounds.ravel()))
    return reshape(sum_over(multiply(terms, by), [2]), resized(x.shape, axis, len(positions)))


@reference("nn.functional.interpolate")
def interpolate(
    input: Tensor,
    size: Sizes | None = None,
    scale_factor: Factors | None = None,
    mode: Mode = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    lengths, given = input.shape[2:], scale_factor if size is None else size
    require(align_corners is None or mode in MODE_RANKS, NO_CORNERS)
    require(given is not None and None in (size, scale_factor), SIZE_OR_FACTOR)
    require(size is None or not recompute_scale_factor, SIZE_OR_FACTOR)
    numbers = given if isinstance(given, Sequence) else [given or 0] * len(lengths)
    require(len(numbers) == len(lengths), WRONG_COUNT)
    require(MODE_RANKS.get(mode) == 4 == input.ndim or not antialias, BAD_ANTIALIAS)
    require(mode in ("nearest", "nearest-exact", "area", *MODE_RANKS), NO_SUCH_MODE)
    require(3 <= input.ndim == MODE_RANKS.get(mode, input.ndim) <= 5, NO_SUCH_MODE)
    require(mode != "lanczos" or not align_corners, NO_CORNERS)
    require(mode != "lanczos" or antialias, BAD_ANTIALIAS)
    if align_corners and antialias:
        raise Unspecified("antialiasing is only documented without aligned corners")
    if not (input.dtype.inexact or mode.startswith("nearest")):
        raise Unspecified("integers are weighed in fixed point, of no stated precision")
    pairs = zip(lengths, numbers, strict=True)
    counts = [int(number * length if size is None else number) for length, number in pairs]
    if mode == "area":
        return adaptive_means(input, len(lengths), counts)
    require(all(input.shape[1:]), EMPTY_AXIS)
    require(min(counts) > 0, NO_WINDOW)
    x, filter = input, _FILTERS.get((mode, antialias), _TENT)
    # Those axes go first that shrink most, which keeps the intermediates small.
    for k in sorted(range(len(lengths)), key=lambda k: counts[k] / lengths[k]):
        axis, length, count = k + 2, lengths[k], counts[k]
        step = 1 / numbers[k] if size is None and not recompute_scale_factor else length / count
        if align_corners:
            step = (length - 1) / (count - 1) if count > 1 else 0.0
        if mode in MODE_RANKS:
            x = _weighted(
                x, axis, *_taps(x, axis, count, step, filter, bool(align_corners), antialias)
            )
        else:
            x = _nearest(x, axis, count, step, 0.0 if mode == "nearest" else 0.5)
    return x


@reference("nn.functional.upsample_nearest")
def upsample_nearest(
    input: Tensor, size: Sizes | None = None, scale_factor: Factors | None = None
) -> Tensor:
    return interpolate(input, size, scale_factor)


@reference("nn.functional.upsample_bilinear")
def upsample_bilinear(
    input: Tensor, size: Sizes | None = None, scale_factor: Factors | None = None
) -> Tensor:
    return interpolate(input, size, scale_factor, "bilinear", True)
