"""Quantiles and histograms."""

from __future__ import annotations

import math
from typing import get_args

import numpy as np

from ...protocol.arrays import Array, Shape
from ...protocol.dtypes import FLOATS, INTEGERS, REALS, DType, float32, float64
from ...reference_impls.ops.quantiles import Interpolation
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..mistakes import bad_dim, changed, in_dtype
from ..reducing import ONE_DIM_OR_ABSENT, reduction, sprinkled, with_keepdim


def _share(d: Draw) -> float:
    """At either end, or one that may fall on an element or halfway between two."""
    c = d if d.limits.compiled else d.content
    return c.pick((0.5, 0.0, 1.0, c.below(9) / 8, c.below(11) / 10, c.below(1000) / 999, 1 / 3))


def _shares(d: Draw, shape: Shape, dtype: DType) -> Array:
    return d.array([_share(d) for _ in range(math.prod(shape))], shape, dtype)


def _quantile(nan_percent: int) -> Generator:
    def generate(d: Draw) -> Arguments:
        arguments = reduction(
            d, (*ONE_DIM_OR_ABSENT, "one", None), sprinkled(math.nan, nan_percent)
        )
        shape = d.deal("q", (None, None, (), (1,), (2,), (3,)))
        arguments["q"] = _share(d) if shape is None else _shares(d, shape, d.dtype)
        how = d.option("interpolation", ("linear", *get_args(Interpolation)))
        return with_keepdim(d, arguments) | d.optional(85, interpolation=how)

    return generate


def _bad_shares(d: Draw) -> Arguments:
    other = float64 if d.dtype is float32 else float32
    beyond = d.array([0.5, d.pick((1.25, -0.25, math.nan))], (2,), d.dtype)
    return d.generate(d) | {
        "q": d.pick((_shares(d, (2, 1), d.dtype), _shares(d, (2,), other), beyond))
    }


def _bincount(d: Draw) -> Arguments:
    shape = d.shape(1, 1)
    limit = min(d.pick((1, 3, 10, 100, 2000)), int(d.dtype.max) + 1)
    arguments: Arguments = {"input": d.indices(shape, limit, dtype=d.dtype)}
    if d.chance(50):
        arguments["weights"] = d.tensor(shape, d.pick((float32, float64, d.pick(REALS))))
    return arguments | d.optional(40, minlength=d.pick((0, 1, limit, limit + 3, 300)))


def _histc(d: Draw) -> Arguments:
    bins = d.pick((4, 1, 2, 3, 7, 8, 10, 16, 255))
    arguments = {"input": d.tensor(d.shape())} | d.optional(85, bins=bins)
    if d.deal("range", (True, True, False)):
        low = d.pick((-2, 0, -4.0, -0.7, 1, -100))
        arguments |= {"min": low, "max": low + d.pick((4, 8.0, 1, 2.3, bins, 300))}
    return arguments


_BAD_QUANTILES = [
    bad_dim(),
    _bad_shares,
    changed(q=(1.5, -0.1)),
    changed(interpolation=("cubic", "Linear")),
    in_dtype(INTEGERS, lambda d: reduction(d, ONE_DIM_OR_ABSENT) | {"q": 0.5}),
]
_BAD_COUNTS = [
    lambda d: {"input": d.array(np.ones(shape := d.pick(((), (2, 2)))), shape, d.dtype)},
    lambda d: {"input": d.array([1, -1], (2,), d.dtype if d.dtype.signed else INTEGERS[-1])},
    lambda d: {"input": d.indices((3,), 4, dtype=d.dtype), "weights": d.tensor((4,), float32)},
    lambda d: {"input": d.array([1, 2], (2,), d.pick(FLOATS))},
    changed(minlength=(-1, -5)),
]
_BAD_HISTOGRAMS = [changed(bins=(0, -1)), changed(min=[2], max=(1, -3.0, math.inf))]

OPS = [
    Op("quantile", _quantile(5), FLOATS, _BAD_QUANTILES, ["method", "out"]),
    Op("nanquantile", _quantile(50), FLOATS, _BAD_QUANTILES, ["method", "out"]),
    Op("bincount", _bincount, INTEGERS, _BAD_COUNTS, ["method"], indices=["input"], derivatives=0),
    Op("histc", _histc, FLOATS, _BAD_HISTOGRAMS, ["method", "out"], derivatives=0),
]
