"""Distances and similarities."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import get_args

from ...protocol.arrays import Array, Shape
from ...protocol.dtypes import COMPLEXES, FLOATS, INTEGERS, REALS, DType, bool_, float32, float64
from ...reference_impls.ops.distances import ComputeMode
from ..chooser import MAX_ELEMENTS
from ..declaration import Op
from ..draw import Arguments, Draw
from ..mistakes import axis_beyond, changed, in_dtype, not_broadcasting, of_rank
from ..scope import Outside

_NUMBERS = (*INTEGERS, *FLOATS, *COMPLEXES)
_ORDERS = (2.0, 2, 2.0, 2.0, 1.0, 1, 0.0, math.inf, math.inf, 0.5, 0.3, 1.5, 3.0, 4)
_NEGATIVE_ORDERS = (-1.0, -math.inf)


def _order(d: Draw, orders: Sequence[float]) -> Arguments:
    p = d.deal("p", orders)
    if d.size == "huge":
        p = d.pick((2.0, 2.0, 1.0, p))
    return d.optional(50 if p == 2 else 100, p=p)


def _pair(d: Draw, shape: Shape, partners: Sequence[DType]) -> list[Array]:
    shapes = d.broadcasting(shape, 2)
    other = d.other_dtype(shapes[1], partners, 13)
    if "float16" in (d.dtype.name, other.name) and (d.dtype.is_complex or other.is_complex):
        other = d.dtype  # These two can promote to complex32.
    tensors = d.operands(shapes, [d.dtype, other])
    return tensors if other.inexact else d.shuffled(tensors)


def _dist(d: Draw) -> Arguments:
    x, y = _pair(d, d.shape(), _NUMBERS)
    return {"input": x, "other": y, **_order(d, _ORDERS + _NEGATIVE_ORDERS)}


def _pairwise_distance(d: Draw) -> Arguments:
    x1, x2 = _pair(d, d.shape(0, 3, focus=-1), _NUMBERS)
    options = d.optional(50, eps=d.pick((1e-6, 0.0, 1e-3, 0.5)), keepdim=d.chance(70))
    return {"x1": x1, "x2": x2, **_order(d, _ORDERS + _NEGATIVE_ORDERS), **options}


def _cosine_similarity(d: Draw) -> Arguments:
    rank, axis = d.rank_and_axis((2, 1, 2, 3, 3, 4, 2, int(d.size != "small")))
    x1, x2 = _pair(d, d.shape_of_rank(rank, axis), REALS)
    # `dim` counts in the broadcast shape, which may have lost leading axes.
    left = max(len(x1.shape), len(x2.shape))
    dim = d.axis(max(axis - (rank - left), 0), left)
    eps = d.pick(
        (1e-8, 1e-6, 1e-3, 0.0, 0.5, 1.5 if d.limits.shapes else min(abs(d.scale) * 1.5, 1e3))
    )
    options = d.optional(50 if dim % max(left, 1) == 1 else 100, dim=dim) | d.optional(40, eps=eps)
    return {"x1": x1, "x2": x2, **options}


def _cdist(d: Draw) -> Arguments:
    rows = [d.between(1, 5), d.between(1, 5)]
    columns = d.between(1, 6)
    batch = tuple(d.pick((2, 1, 3, 2, 3)) for _ in range(d.deal("batch", (0, 0, 1, 1, 2, 2, 3))))
    if d.size == "empty":
        empty = d.below(4)
        rows = [0 if empty == side else count for side, count in enumerate(rows)]
        columns, batch = 0 if empty == 2 else columns, (*batch, 0) if empty == 3 else batch
    elif d.size == "wide":
        rows, batch = [d.length(33), d.length(33)], batch[:1]
    elif d.size == "small" and d.chance(45):
        # From 26 rows on, the default is a matrix product.
        rows[d.below(2)] = d.pick((26, 25, 26))
    elif d.size != "huge" and d.deal("long axis", ("columns",) * 3 + ("rows",) * 2) == "rows":
        rows[d.below(2)], batch = d.length(2049), batch[: 3 if d.size == "small" else 1]
        batch = batch if max(rows) < 200 else ()
    else:
        columns, batch = d.length(), batch[: 3 if d.size == "small" else 2]
        if columns > 200:
            rows, batch = [d.between(1, 2) if columns < 5000 else 1 for _ in rows], ()
    if d.scope.limits_shapes:
        rank = d.rank([len(batch) + 2], least=2)
        *lead, per_row, per_column = d.scope.steps(rank)
        box = (*((1,) * rank + batch)[len(batch) + 2 :], *rows, columns)
        *lead, rows[0], rows[1], columns = d.fitted(box, (*lead, per_row, per_row, per_column))
        batch = tuple(lead)
        if math.prod((*batch, *rows)) > MAX_ELEMENTS:
            raise Outside
    batches = d.broadcasting(batch, 2, (rows[0], columns))
    x1, x2 = d.operands([(*lead, n, columns) for lead, n in zip(batches, rows, strict=True)])
    if 1 < max(rows) < 70 and d.size != "empty" and d.deal("to itself", range(4)) == 3:
        d.triggers.add("same tensor twice")
        x1 = x2 = x1 if rows[0] > rows[1] else x2
    options = _order(d, (2.0,) * 4 + _ORDERS)
    options |= d.optional(50, compute_mode=d.pick(get_args(ComputeMode)))
    return {"x1": x1, "x2": x2, **options}


def _matrices(d: Draw, first: Shape = (3, 2), second: Shape = (4, 2)) -> Arguments:
    return {"x1": d.tensor(first), "x2": d.tensor(second)}


def _two_dtypes(d: Draw) -> Arguments:
    return _matrices(d) | {"x2": d.tensor((4, 2), float32 if d.dtype is float64 else float64)}


def _rows(d: Draw) -> Arguments:
    return _matrices(d, (2, 3), (2, 3))


def _vectors(d: Draw, length: int = 3) -> Arguments:
    return {"input": d.tensor((length,)), "other": d.tensor((length,))}


def _pdist(d: Draw) -> Arguments:
    rows, columns = d.shape_of_rank(2, -1)
    rows, columns = (rows, columns) if rows < 34 else (max(columns, 2) % 34, min(rows, 2049))
    p = d.optional(85, p=d.deal("p", (2, 1, 3, 2, 0, math.inf, 1.5, 0.5)))
    return {"input": d.tensor((rows, min(columns, 2**17 // max(rows * rows, 1) + 1)))} | p


OPS = [
    Op(
        "nn.functional.pdist",
        _pdist,
        FLOATS,
        mistakes=[of_rank("input", 1, 3), changed(p=[-1.0]), in_dtype(INTEGERS)],
        aliases=["pdist"],
        derivatives=1,
    ),
    Op(
        "cdist",
        _cdist,
        FLOATS,
        derivatives=1,
        mistakes=[
            lambda d: _matrices(d, *d.shuffled([(2,), (4, 2)])),
            lambda d: _matrices(d, *d.shuffled([(3, 2), (4, 3)])),
            lambda d: _matrices(d, *d.shuffled([(3, 1), (4, 3)])),
            lambda d: _matrices(d, (2, 3, 2), (3, 4, 2)),
            changed(_matrices, p=[-1.0, -0.5]),
            changed(_matrices, compute_mode=["use_mm"]),
            in_dtype(INTEGERS + COMPLEXES, _matrices),
            _two_dtypes,
        ],
        core_axes=2,
    ),
    Op(
        "dist",
        _dist,
        FLOATS + COMPLEXES,
        mistakes=[
            not_broadcasting("input", "other"),
            in_dtype((bool_, *INTEGERS), _vectors),
            changed(lambda d: _vectors(d, 0), p=[math.inf, -math.inf, -1.0]),
        ],
        styles=["method"],
        core_axes=0,
    ),
    Op(
        "nn.functional.pairwise_distance",
        _pairwise_distance,
        _NUMBERS,
        mistakes=[not_broadcasting("x1", "x2"), in_dtype([bool_], _rows)],
        aliases=["pairwise_distance"],
        module="nn.PairwiseDistance",
        forward=2,
        core_axes=0,
    ),
    Op(
        "nn.functional.cosine_similarity",
        _cosine_similarity,
        FLOATS,
        mistakes=[
            not_broadcasting("x1", "x2"),
            lambda d: _rows(d) | {"dim": axis_beyond(d, 2)},
            lambda d: _matrices(d, (3,), (3,)),
            changed(_rows, eps=[-1e-8]),
            in_dtype((bool_, *INTEGERS, *COMPLEXES), _rows),
        ],
        aliases=["cosine_similarity"],
        module="nn.CosineSimilarity",
        forward=2,
        core_axes=0,
    ),
]
