"""Diagonals and triangles."""

from __future__ import annotations

import math
from functools import partial

from ...protocol.arrays import Shape
from ..axes import dim_argument, within
from ..declaration import Generator
from ..draw import Arguments, Draw
from ..mistakes import bad_dim, changed, misshapen, of_rank
from ..moves import copying, move_op, view_op
from .splits import source_for

_EMBEDDED = 20_000
"""The elements of a result that is nearly all zeros."""


def _offset(d: Draw, name: str, rows: int, columns: int) -> Arguments:
    """Near the main diagonal, in a corner, or outside the matrix."""
    edges = (columns - 1, columns, 1 - rows, -rows, d.pick((1, -1)) * 2**32)
    return d.optional(80, **{name: d.pick((0, 1, -1, 2, d.between(-rows, columns), d.pick(edges)))})


def _plane(d: Draw, rank: int, defaults: tuple[int, int]) -> tuple[list[int], Arguments]:
    """Two axes, and the arguments that name them."""
    axes = d.shuffled(range(rank))[:2] if d.chance(65) else [dim % rank for dim in defaults]
    first = dim_argument(d, axes[0], rank, "dim1", defaults[0])
    return axes, first | dim_argument(d, axes[1], rank, "dim2", defaults[1])


def _diagonal_in(d: Draw, defaults: tuple[int, int]) -> tuple[Shape, list[int], Arguments]:
    shape = d.shape(2, 5)
    axes, dims = _plane(d, len(shape), defaults)
    return shape, axes, _offset(d, "offset", *(shape[axis] for axis in axes)) | dims


def _diagonal(name: str, defaults: tuple[int, int], d: Draw) -> Arguments:
    shape, _, options = _diagonal_in(d, defaults)
    return {name: d.tensor(shape)} | options


def _diagonal_scatter(d: Draw) -> Arguments:
    shape, axes, options = _diagonal_in(d, (0, 1))
    offset = options.get("offset", 0)
    length = max(0, min(shape[axes[0]] + min(offset, 0), shape[axes[1]] - max(offset, 0)))
    others = [n for axis, n in enumerate(shape) if axis not in axes]
    return {"input": d.tensor(shape), "src": source_for(d, (*others, length))} | options


def _diag_embed(d: Draw) -> Arguments:
    shape = within(d.shape(1, 4), lambda s: math.prod(s[:-1]) * (s[-1] + 3) ** 2, _EMBEDDED)
    dims = _plane(d, len(shape) + 1, (-2, -1))[1]
    return {"input": d.tensor(shape)} | d.optional(offset=d.between(-3, 3)) | dims


def _diagflat(name: str, min_rank: int, max_rank: int, d: Draw) -> Arguments:
    shape = within(d.shape(min_rank, max_rank), most=math.isqrt(_EMBEDDED))
    return {"input": d.tensor(shape)} | d.optional(**{name: d.between(-3, 3)})


def _triangle(max_rank: int, d: Draw) -> Arguments:
    x = d.tensor(d.shape(2, max_rank))
    return {"input": x} | _offset(d, "diagonal", *x.shape[-2:])


def _diag(d: Draw) -> Arguments:
    return _diagflat("diagonal", 1, 1, d) if d.rank((1, 2), 1, 2) == 1 else _triangle(2, d)


def _bad_planes(of: str = "input", extra: int = 0) -> list[Generator]:
    return [bad_dim("dim1", of, extra), bad_dim("dim2", of, extra), changed(dim1=[1], dim2=[1])]


_DIAGONAL = view_op(
    "diagonal", partial(_diagonal, "input", (0, 1)), *_bad_planes(), of_rank("input", 0, 1)
)

OPS = [
    _DIAGONAL,
    copying(_DIAGONAL),
    view_op("linalg.diagonal", partial(_diagonal, "A", (-2, -1)), *_bad_planes("A")),
    move_op("diagonal_scatter", _diagonal_scatter, *_bad_planes(), misshapen("src")),
    move_op("diag_embed", _diag_embed, *_bad_planes(extra=1), of_rank("input", 0)),
    move_op("diag", _diag, of_rank("input", 0, 3), styles=["method", "out"]),
    move_op("diagflat", partial(_diagflat, "offset", 0, 3)),
    *(
        move_op(
            name,
            partial(_triangle, 5),
            of_rank("input", 0, 1),
            styles=["method", "in-place", "out"],
        )
        for name in ("tril", "triu")
    ),
]
