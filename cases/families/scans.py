"""Running results, differences and integrals along an axis."""

from __future__ import annotations

import math

import numpy as np

from ...protocol.arrays import Array
from ...protocol.dtypes import ALL, COMPLEXES, FLOATS, INTEGERS, REALS, bool_, float32
from ...reference_impls.primitives.movement import resized
from ..declaration import Op
from ..draw import Arguments, Draw
from ..mistakes import bad_dim, changed, in_dtype
from ..reducing import (
    ONE_DIM,
    Filler,
    accumulator,
    along_default_dim,
    factors,
    one_dim_out_of_range,
    reduction,
    sprinkled,
)

_NUMBERS = INTEGERS + FLOATS + COMPLEXES


def _accumulating(name: str, fill: Filler) -> Op:
    def generate(d: Draw) -> Arguments:
        if d.dtype is bool_:
            d.skipped_styles.add("in-place")  # It computes in the dtype of its destination.
        return reduction(d, ONE_DIM, fill) | accumulator(d)

    styles = ("method", "in-place", "out")
    return Op(name, generate, ALL, [one_dim_out_of_range], styles, out_sets_dtype=True)


def _running_extreme(d: Draw) -> Arguments:
    return reduction(d, ONE_DIM)


def _diff(d: Draw) -> Arguments:
    arguments, axis = along_default_dim(d, least_rank=1)
    x = arguments["input"]
    for name in ("prepend", "append"):
        if d.chance(30):
            shape = resized(x.shape, axis, d.pick((1, 1, 2, 0, 3)) if max(x.shape) < 2**14 else 1)
            arguments[name] = d.tensor(shape, d.other_dtype(shape), near=x)
    return arguments | d.optional(60, n=d.deal("n", (1, 2, 1, 3, 0, 2, 6)))


def _unjoinable(d: Draw) -> Arguments:
    rows, columns = d.between(1, 4), d.between(1, 4)
    part = d.tensor(d.pick(((rows + 1, 1), (rows,), (1, rows, 1), ())))
    return {"input": d.tensor((rows, columns)), d.pick(("prepend", "append")): part}


def _integral(d: Draw) -> Arguments:
    arguments, axis = along_default_dim(d, least_rank=1)
    y = arguments.pop("input")
    spacing = d.deal("spacing", ("default", "dx", "dx", "points", "points", "rows", "some rows"))
    if spacing == "dx":
        arguments["dx"] = d.pick((2, 0.5, 0.1, -1.5, 3, 1e-3, 0))
    elif spacing != "default":
        shape = y.shape[axis : axis + 1] if spacing == "points" else y.shape
        if spacing == "some rows":
            lengths = [n if k == axis or d.chance(50) else 1 for k, n in enumerate(shape)]
            shape = tuple(lengths[min(d.below(axis + 1), max(len(shape) - 2, 0)) :])
        arguments["x"] = d.tensor(shape, d.other_dtype(shape, _NUMBERS))
    return {"y": y} | arguments


def _too_many_points(d: Draw) -> Arguments:
    shape = d.shape(1)
    return {"y": d.tensor(shape), "x": d.tensor((shape[-1] + d.between(1, 2),))}


def _gradient(d: Draw) -> Arguments:
    shape = tuple(n and max(n, 3) for n in d.shape(1, 1 if d.size == "huge" else 3))
    arguments: Arguments = {"input": d.tensor(shape)}
    order, dims = d.option("edge_order", (1, 2)), range(len(shape))
    if d.chance(70):
        dims = [d.axis(k, len(shape)) for k in d.shuffled(dims)[: d.between(1, len(shape))]]
        arguments["dim"] = dims[0] if len(dims) == 1 and d.chance(70) else d.sequence(dims)
    steps = [d.pick((2, 0.5, 0.1, -1.5, 3.0)) for _ in dims]
    sort = d.deal("spacing", ("default", "one", "each", "points", "points"))
    if sort == "points":
        arguments["spacing"] = d.sequence(_coordinates(d, shape[k]) for k in dims)
    elif sort != "default":
        arguments["spacing"] = steps[0] if sort == "one" else d.sequence(steps)
    return arguments | d.optional(100 if order > 1 else 30, edge_order=order)


def _coordinates(d: Draw, length: int) -> Array:
    steps = np.abs(d.content.normals(length)) + 0.5 if d.content.chance(75) else np.ones(length)
    dtype = d.dtype if d.dtype.inexact else float32
    return d.array(np.cumsum(steps) * d.content.pick((1.0, -0.25)), (length,), dtype)


def _bad_gradient(d: Draw) -> Arguments:
    wrong = (
        {"edge_order": d.pick((0, 3))},
        {"edge_order": 2},
        {"dim": d.pick((2, -3, (0, 0)))},
        {"spacing": [1.0] * d.pick((1, 3))},
        {"spacing": [_coordinates(d, 4)], "dim": 1},
    )
    return {"input": d.tensor((2, 5))} | d.pick(wrong)


_BAD_INTEGRALS = [bad_dim(of="y"), _too_many_points, in_dtype((bool_,))]
_BAD_DIFFERENCES = [bad_dim(), _unjoinable, changed(n=(-1, -2)), lambda d: {"input": d.tensor(())}]
_BAD_EXTREMES = [one_dim_out_of_range, in_dtype(COMPLEXES)]

OPS = [
    _accumulating("cumsum", Draw.tensor),
    _accumulating("cumprod", factors),
    *(
        Op(name, _running_extreme, REALS, _BAD_EXTREMES, ["method", "out"])
        for name in ("cummax", "cummin")
    ),
    Op(
        "logcumsumexp",
        lambda d: reduction(d, ONE_DIM, sprinkled(-math.inf, 15)),
        FLOATS,
        [one_dim_out_of_range],
        ["method", "out"],
    ),
    Op("diff", _diff, ALL, _BAD_DIFFERENCES, ["method", "out"]),
    *(
        Op(name, _integral, _NUMBERS, _BAD_INTEGRALS)
        for name in ("trapezoid", "trapz", "cumulative_trapezoid")
    ),
    Op("gradient", _gradient, _NUMBERS[1:], [_bad_gradient]),
]
