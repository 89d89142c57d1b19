"""Shapes and views."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ...protocol.arrays import Array, Layout, Shape, dense_strides
from ...protocol.dtypes import (
    ALL,
    COMPLEXES,
    INTEGERS,
    REALS,
    complex64,
    complex128,
    float32,
    float64,
)
from ..axes import along, dim_argument, dims_of, some_axes
from ..declaration import Op
from ..draw import Arguments, Draw
from ..forms import layer, method
from ..mistakes import bad_dim, in_dtype, misshapen
from ..moves import any_tensor, copying, fixed, one_by_one, only_as, view_op


def _is_contiguous(arguments: Arguments) -> bool:
    _, shape, _, layout = arguments["input"]
    triples = zip(shape, layout.strides, dense_strides(shape), strict=True) if layout else ()
    return all(length == 1 or stride == dense for length, stride, dense in triples)


def _view_if_contiguous(arguments: Arguments) -> bool | None:
    return _is_contiguous(arguments) or None


def _factors(d: Draw, count: int) -> list[int]:
    lengths = []
    for _ in range(d.between(0, 2)):
        lengths.append(d.pick([n for n in (2, 1, 3, 4, 5, 8) if count % n == 0]))
        count //= lengths[-1]
    return d.shuffled([*lengths, count]) if count != 1 or d.chance(50) else lengths


def _with_unknown(d: Draw, lengths: Sequence[int]) -> Sequence[int]:
    """Often with -1 for a length that the others determine."""
    axis = d.below(2 * len(lengths) + 1)
    is_determined = all([*lengths[:axis], *lengths[axis + 1 :]])
    return d.sequence(-1 if k == axis and is_determined else n for k, n in enumerate(lengths))


def _regrouped(d: Draw, must_view: bool) -> tuple[Array, Shape]:
    """A tensor, and its shape with a run of axes merged and split again."""
    x = d.tensor(d.shape(0, 5))
    ends = (d.pick((end, d.between(0, len(x.shape)))) for end in (0, len(x.shape)))
    start, stop = sorted(ends)
    shape = (*x.shape[:start], *_factors(d, math.prod(x.shape[start:stop])), *x.shape[stop:])
    if must_view and x.layout and x.data:
        cells = x.layout.view(np.empty(x.layout.storage_size, bool), x.shape)
        x = x if np.may_share_memory(cells, cells.reshape(shape)) else x.dense()
    return x, shape


def _reshape(name: str, must_view: bool, d: Draw) -> Arguments:
    x, shape = _regrouped(d, must_view)
    other = d.tensor(shape, d.other_dtype(shape)) if name == "other" else _with_unknown(d, shape)
    return {"input": x, name: other}


def _reshape_op(name: str, parameter: str, **fields: Any) -> Op:
    must_view = name.startswith("view")
    mistakes = (
        [misshapen("input"), misshapen("other")]
        if parameter == "other"
        else [
            fixed((2, 3), **{parameter: [(5,), (7, 1), (4, -1), (0, -1), ()]}),
            fixed((2, 3), **{parameter: [(-1, -1), (-2, -3), (3, -2)]}),
            fixed((0, 3), **{parameter: [(0, -1), (1, 3)]}),
        ]
    )
    generate = partial(_reshape, parameter, must_view)
    return view_op(
        name, generate, *mistakes, returns_views=must_view or _view_if_contiguous, **fields
    )


def _flatten(d: Draw) -> Arguments:
    x, axis = along(d, 0)
    rank = len(x.shape)
    start, end = d.pick((0, axis)), d.pick((max(rank - 1, 0), d.between(axis, max(rank - 1, 0))))
    ends = dim_argument(d, start, rank, "start_dim") | dim_argument(d, end, rank, "end_dim", -1)
    return {"input": x} | ends


def _unflatten(d: Draw) -> Arguments:
    x, axis = along(d)
    sizes = _with_unknown(d, _factors(d, x.shape[axis]) or [1])
    return {"input": x, "dim": d.axis(axis, len(x.shape)), "sizes": sizes}


def _squeeze(d: Draw) -> Arguments:
    shape = list(d.shape(0, 3))
    for _ in range(d.between(0, 2)):
        shape.insert(d.between(0, len(shape)), 1)
    rank, axis = len(shape), d.below(max(len(shape), 1))
    dim = d.pick((None, d.axis(axis, rank), dims_of(d, some_axes(d, axis, rank), rank)))
    return {"input": d.tensor(tuple(shape))} | ({} if dim is None else {"dim": dim})


def _unsqueeze(d: Draw) -> Arguments:
    x = d.tensor(d.shape())
    return {"input": x, "dim": d.between(-len(x.shape) - 1, len(x.shape))}


def _pairs(d: Draw) -> Arguments:
    """Laid out as the components of some complex tensor are."""
    _, shape, data, layout = d.tensor(d.shape(), complex64 if d.dtype is float32 else complex128)
    if layout:
        strides = (*(2 * stride for stride in layout.strides), 1)
        layout = Layout(layout.name, strides, 2 * layout.offset, 2 * layout.storage_size)
    return {"input": Array(d.dtype.name, (*shape, 2), data, layout)}


_WITH_COPIES = [
    _reshape_op("view", "size", **only_as(method("view"), one_by_one("view", "size"))),
    view_op("squeeze", _squeeze, bad_dim(), fixed((1, 2, 1), dim=[(0, 0), (2, -1)])),
    view_op("unsqueeze", _unsqueeze, bad_dim(extra=1)),
]

OPS = [
    *_WITH_COPIES,
    *map(copying, _WITH_COPIES),
    _reshape_op("reshape", "shape", other_forms=[one_by_one("reshape", "shape")]),
    *(
        _reshape_op(name, "other", constants=["other"], **only_as(method(name)))
        for name in ("reshape_as", "view_as")
    ),
    view_op(
        "flatten",
        _flatten,
        bad_dim("start_dim"),
        bad_dim("end_dim"),
        fixed((2, 3, 2), start_dim=[2, -1], end_dim=[0, -2]),
        returns_views=_view_if_contiguous,
        other_forms=[layer("nn.Flatten", "start_dim, end_dim", "")],
    ),
    view_op("ravel", any_tensor, returns_views=_view_if_contiguous),
    view_op(
        "unflatten",
        _unflatten,
        bad_dim(),
        fixed((6, 6), dim=[0, -1], sizes=[(), (5,), (4, -1), (-1, -1), (6, 6)]),
        other_forms=[layer("nn.Unflatten", "dim, sizes", "")],
    ),
    Op("view_as_real", any_tensor, COMPLEXES, [in_dtype(REALS)], returns_views=True),
    Op(
        "view_as_complex",
        _pairs,
        (float32, float64),
        [misshapen("input"), fixed(()), in_dtype(INTEGERS + COMPLEXES, fixed((3, 2)))],
        returns_views=True,
    ),
    view_op(
        "contiguous", any_tensor, returns_views=_is_contiguous, **only_as(method("contiguous"))
    ),
    view_op("clone", any_tensor, returns_views=False),
    view_op("resolve_conj", any_tensor),
    view_op("resolve_neg", any_tensor),
    Op("alias_copy", any_tensor, ALL, styles=["out"]),
]
