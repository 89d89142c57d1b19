"""The kinds of values that have triggered operator bugs. Each maker returns flat float64s."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from ..protocol.dtypes import DType, bool_
from .chooser import Chooser, weighted

Maker = Callable[[Chooser, int, DType, float], np.ndarray]
"""(chooser, count, real dtype, the case's scale) -> values."""


def _ordinary(c: Chooser, count: int, dtype: DType, scale: float) -> np.ndarray:
    return c.normals(count) * scale


def _ties(c: Chooser, count: int, dtype: DType, scale: float) -> np.ndarray:
    return np.rint(c.normals(count) * c.pick((1.0, 2.0, 4.0))) * c.pick((1.0, 1.0, 0.5, 0.25))


def _mixed_scales(c: Chooser, count: int, dtype: DType, scale: float) -> np.ndarray:
    decades = min(30, int(math.log10(dtype.max))) if dtype.inexact else dtype.digits * 0.3
    return c.normals(count) * 10.0 ** np.rint(np.tanh(c.normals(count)) * decades)


def _same_signed(c: Chooser, count: int, dtype: DType, scale: float) -> np.ndarray:
    return (np.abs(c.normals(count)) + 1.0) * (scale * c.pick((0.25, -0.25)))


def _constant(c: Chooser, count: int, dtype: DType, scale: float) -> np.ndarray:
    return np.full(count, c.pick((1.0, 0.0, 0.1, -3.0, 0.7, 1000.1, 0.0, -0.3)) * scale)


def _sparse(c: Chooser, count: int, dtype: DType, scale: float) -> np.ndarray:
    """So few nonzeros that a sum which drops one is far off. Tails are dropped most often."""
    values = np.zeros(count)
    places = [count - 1, c.below(count), c.below(count), c.pick((0, count // 2, count - 2))]
    values[places] = (c.normals(len(places)) + 3.0) * scale
    return values


def _near_integers(c: Chooser, count: int, dtype: DType, scale: float) -> np.ndarray:
    """Poles and jumps sit on integers, far ones too."""
    wholes = np.rint(c.normals(count) * scale)
    if c.chance(50):
        return wholes + np.rint(c.normals(count)) * 0.25
    return wholes + c.normals(count) * 10.0 ** -c.between(1, max(2, dtype.digits // 4))


def _some_specials(c: Chooser, count: int, dtype: DType, scale: float) -> np.ndarray:
    values = c.normals(count) * scale
    for _ in range(c.pick((1, 1, 1, 2, 3, 6))):
        values[c.pick((c.below(count), c.below(count), count - 1, 0))] = c.pick(specials(dtype))
    return values


def _only_specials(c: Chooser, count: int, dtype: DType, scale: float) -> np.ndarray:
    return np.array(specials(dtype))[scattered(c, count, len(specials(dtype)))]


def _repeated_special(c: Chooser, count: int, dtype: DType, scale: float) -> np.ndarray:
    """Vector lanes and the scalar tail may treat it differently."""
    return np.full(count, c.pick(specials(dtype)))


def _large_mean(c: Chooser, count: int, dtype: DType, scale: float) -> np.ndarray:
    """The mean is the scale, so that the operands of one case share it."""
    return c.normals(count) * c.pick((1.0, 1.0, 0.1, 30.0)) + scale


MAKERS: dict[str, Maker] = {
    "ordinary": _ordinary,
    "ties": _ties,
    "extreme scale": _ordinary,
    "mixed scales": _mixed_scales,
    "large mean": _large_mean,
    "same sign": _same_signed,
    "constant": _constant,
    "sparse": _sparse,
    "near integers": _near_integers,
    "some specials": _some_specials,
    "only specials": _only_specials,
    "repeated special": _repeated_special,
}

KINDS = weighted(
    ("ordinary", 25),
    ("ties", 10),
    ("extreme scale", 11),
    ("mixed scales", 4),
    ("large mean", 8),
    ("same sign", 5),
    ("constant", 4),
    ("sparse", 5),
    ("near integers", 6),
    ("some specials", 14),
    ("only specials", 5),
    ("repeated special", 3),
)
KINDS_FOR_LONG_ROWS = weighted(
    ("ordinary", 6),
    ("sparse", 3),
    ("same sign", 3),
    ("some specials", 3),
    ("ties", 1),
    ("constant", 1),
    ("large mean", 1),
    ("extreme scale", 1),
    ("repeated special", 1),
)


def draw_scale(c: Chooser, kind: str, dtype: DType) -> float:
    """The magnitude that the tensors of one case share."""
    if kind == "large mean":
        return c.pick((1.0, -1.0)) * c.between(3, 9) * 2.0 ** (dtype.digits * c.between(2, 7) // 10)
    if kind == "near integers":
        return 10.0 ** c.pick((0.5, 1, 0.5, 2, 3, 4, 5, 6))
    if not dtype.inexact:
        return dtype.max / 3 if kind == "extreme scale" else c.pick((3.0, 30.0))
    if kind != "extreme scale":
        return c.pick((1.0, 1.0, 1.0, 0.1, 10.0, 0.01, 3.0))
    decades = int(math.log10(dtype.max))
    if decades < 30:
        return 10.0 ** c.between(-decades - 2, decades)
    return 10.0 ** (c.between(-decades + 1, decades - 1) if c.chance(15) else c.between(-30, 30))


@cache
def specials(dtype: DType) -> tuple[float, ...]:
    if not dtype.inexact:
        edges = (dtype.max, dtype.min, dtype.max - 1, dtype.min + 1)
        return tuple(map(float, (0, 1, -1, *edges, *edges[:2], 2**24 + 1, -(2**31) - 1, 256)))
    tiny, normal = dtype.smallest_subnormal, dtype.smallest_normal
    ends = (math.nan, math.inf, -math.inf)
    poles = (1.0, -1.0, -2.0)
    limits = (tiny, -tiny, normal / 2, normal, dtype.max, -dtype.max)
    return (0.0, -0.0, *ends, *ends, math.nan, math.nan, 0.0, -0.0, *poles, *limits)


def to_integers(c: Chooser, values: np.ndarray, dtype: DType) -> np.ndarray:
    """The nearest values of an integer dtype, with int64's last bits, which float64 lacks."""
    if dtype is bool_:
        return values > 0
    values = np.rint(values if dtype.signed else np.abs(values))
    if dtype.itemsize < 8:
        return np.minimum(np.maximum(values, dtype.min), dtype.max)
    sizes = np.abs(values)
    if not sizes.max() > 2.0**53:
        return values
    inside = np.where(sizes < 2.0**63, values, 0.0).astype(np.int64)
    inside += (sizes > 2.0**53) * scattered(c, len(values), 256)
    ends = np.where(values > 0, int(dtype.max), int(dtype.min))
    return np.where(sizes < 2.0**63, inside, ends)


def scattered(c: Chooser, count: int, limit: int) -> np.ndarray:
    return (c.normals(count) * 1e6).astype(np.int64) % limit
