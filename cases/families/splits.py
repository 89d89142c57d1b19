"""Slicing and splitting."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

from ...protocol.arrays import Array, Shape
from ...protocol.calls import Form
from ...protocol.dtypes import ALL, int32, int64
from ...reference_impls.primitives.movement import resized
from ...reference_impls.promotion import can_cast
from ..axes import ROOM, along, dim_argument
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..forms import method
from ..mistakes import bad_dim, changed, misshapen, of_rank
from ..moves import copying, fixed, move_op, only_as, view_op

Way = Callable[[Draw, Array, int], Any]
"""Makes the argument that says where to split an axis of a tensor."""


def _place(d: Draw, last: int) -> int:
    """From 0 to `last`, and often at an end."""
    return d.pick((d.between(0, last), d.between(0, last), 0, last, min(1, last)))


def _narrow(d: Draw) -> Arguments:
    x, axis = along(d)
    whole = x.shape[axis]
    start = _place(d, whole if d.chance(15) else max(whole - 1, 0))
    length = whole - start - _place(d, max(whole - start - d.chance(90), 0))
    start -= whole * (start < whole and d.chance(35))
    given = d.array(start, (), d.pick((int64, int32))) if d.chance(10) else start
    return {"input": x, "dim": d.axis(axis, len(x.shape)), "start": given, "length": length}


def _selection(d: Draw) -> tuple[Array, int, Arguments]:
    shape = d.shape(1 + (d.size == "empty"), 5)
    axis = d.pick([axis for axis, length in enumerate(shape) if length])
    index = _place(d, shape[axis] - 1) - shape[axis] * d.chance(40)
    return d.tensor(shape), axis, {"dim": d.axis(axis, len(shape)), "index": index}


def _select(d: Draw) -> Arguments:
    x, _, choice = _selection(d)
    return {"input": x} | choice


def source_for(d: Draw, shape: Shape) -> Array:
    """For an input of the cell's dtype, which can hold it."""
    return d.tensor(shape, d.other_dtype(shape, [t for t in ALL if can_cast(t, d.dtype)], 5))


def _select_scatter(d: Draw) -> Arguments:
    x, axis, choice = _selection(d)
    return {"input": x, "src": source_for(d, x.shape[:axis] + x.shape[axis + 1 :])} | choice


def _slice_scatter(d: Draw) -> Arguments:
    x, axis = along(d)
    length = x.shape[axis]
    ends = [_place(d, length + 1) for _ in range(2)]
    start, end = (d.pick((n, n, n - length - 1, None)) for n in sorted(ends, reverse=d.chance(8)))
    given = d.optional(start=start, end=end, step=d.pick((1, 2, 3, length + 1)))
    count = len(range(length)[given.get("start") : given.get("end") : given.get("step")])
    source = source_for(d, resized(x.shape, axis, count))
    return {"input": x, "src": source} | dim_argument(d, axis, len(x.shape)) | given


def _unfold(d: Draw) -> Arguments:
    x, axis = along(d, 0)
    length = (x.shape or (1,))[axis]
    size = min(d.pick((2, 1, 3, 4, length, _place(d, length))), length)
    step = d.pick((1, 2, 3, max(size, 1), size + 1))
    rows = math.prod(x.shape) // max(length, 1)
    while ((length - size) // step + 1) * size * rows > max(ROOM // 16, 2 * rows * length):
        step *= 2
    return {"input": x, "dimension": d.axis(axis, len(x.shape)), "size": size, "step": step}


def _count(d: Draw, x: Array) -> int:
    """Of pieces. Each has a gradient as large as the input, so only a small input has many."""
    is_small = math.prod(x.shape) < 300
    return d.pick((2, 3, 1, 4, 2, 3, d.pick((5, 7, 17, 33)))) if is_small else d.between(1, 3)


def _cuts(d: Draw, x: Array, axis: int) -> list[int]:
    return sorted(d.between(0, x.shape[axis]) for _ in range(_count(d, x) - 1))


def _sizes(d: Draw, x: Array, axis: int) -> Sequence[int]:
    edges = [0, *_cuts(d, x, axis), x.shape[axis]]
    return d.sequence(stop - start for start, stop in pairwise(edges))


def _size(d: Draw, x: Array, axis: int) -> int:
    return -(-x.shape[axis] // _count(d, x)) + d.pick((0, 0, 1))


def _indices(d: Draw, x: Array, axis: int) -> Sequence[int]:
    """They may count from the end, lie outside the axis, or go back."""
    length = x.shape[axis]
    cuts = [d.pick((n, n, n, n - length, n + length, n - 2 * length)) for n in _cuts(d, x, axis)]
    return d.sequence(cuts)


def _in_tensor(d: Draw, x: Array, axis: int) -> Array:
    cuts = _indices(d, x, axis)
    return d.array(cuts, (len(cuts),), int64) if d.chance(60) else d.array(len(cuts) + 1, (), int64)


def _sections(d: Draw, x: Array, axis: int) -> int:
    return _count(d, x)


def _splitting(name: str, *ways: Way, of: str = "input") -> Generator:
    def generate(d: Draw) -> Arguments:
        x, axis = along(d)
        return {of: x, name: d.deal(name, ways)(d, x, axis)} | dim_argument(d, axis, len(x.shape))

    return generate


def _unbind(d: Draw) -> Arguments:
    shape = d.shape(1 if d.size in ("small", "invalid", "empty") else 2, 5)
    few = [a for a, n in enumerate(shape) if n * math.prod(shape) < ROOM // 16 or n <= 5]
    shape = shape if few else (*shape, 2)
    return {"input": d.tensor(shape)} | dim_argument(d, d.pick(few or [2]), len(shape))


def _split_along(axis: int, least_rank: int, d: Draw) -> Arguments:
    x = d.tensor(d.shape(least_rank, 5, focus=axis))
    axis = min(axis, len(x.shape) - 1)
    divisors = [n for n in range(1, _count(d, x) + 2) if x.shape[axis] % n == 0]
    cuts = divisors[-1] if d.chance(45) else _indices(d, x, axis)
    return {"input": x, "indices_or_sections": cuts}


def _split_op(name: str, parameter: str, bad: Sequence[object], *ways: Way, **fields: Any) -> Op:
    of = "tensor" if name == "split" else "input"
    mistakes = [
        bad_dim(of=of),
        changed(lambda d: {of: d.tensor((4, 3))}, **{parameter: bad}),
        of_rank(of, 0),
    ]
    return view_op(name, _splitting(parameter, *ways, of=of), *mistakes, **fields)


def _copying_pieces(op: Op) -> Op:
    """Given `out`, it returns None."""
    call = f"{{path}}({', '.join(op.parameters)}, out=out) or out"
    return copying(op, styles=[], other_forms=[Form("out", f"{op.name}_copy", expression=call)])


_BAD_SIZES = [(1, 2), (2, 3), (5, -1), ()]
_BAD_INDEX = changed(index=[6, -7])
_NARROW = view_op(
    "narrow",
    _narrow,
    bad_dim(),
    fixed((3, 3), dim=[0, -1], start=[4, -4], length=[0]),
    fixed((3, 3), dim=[0, -1], start=[1, -2], length=[3, -1]),
    fixed((), dim=[0], start=[0], length=[1]),
    indices=["start"],
)
_WITH_SIZES = _split_op("split_with_sizes", "split_sizes", _BAD_SIZES, _sizes)
_UNBIND = view_op("unbind", _unbind, bad_dim(), of_rank("input", 0))
_UNFOLD = view_op(
    "unfold",
    _unfold,
    bad_dim("dimension"),
    changed(size=[6, -1]),
    changed(step=[0, -1]),
    **only_as(method("unfold")),
)

OPS = [
    _NARROW,
    copying(_NARROW, styles=["method", "out"]),
    _WITH_SIZES,
    _copying_pieces(_WITH_SIZES),
    _UNBIND,
    _copying_pieces(_UNBIND),
    _UNFOLD,
    copying(_UNFOLD),
    view_op("select", _select, bad_dim(), _BAD_INDEX, of_rank("input", 0)),
    _split_op("split", "split_size_or_sections", [0, -1, *_BAD_SIZES], _size, _sizes),
    _split_op("unsafe_split", "split_size", [0, -1], _size),
    *(_split_op(name, "chunks", [0, -1], _sections) for name in ("chunk", "unsafe_chunk")),
    _split_op(
        "tensor_split",
        "indices_or_sections",
        [0, -1],
        *(_sections, _indices, _sections, _indices, _in_tensor),
        indices=["indices_or_sections"],
    ),
    *(
        view_op(
            name,
            partial(_split_along, axis, least_rank),
            of_rank("input", *range(least_rank)),
            fixed((4, 4, 4), indices_or_sections=[3, 5, 0, -2]),
        )
        for name, axis, least_rank in (("hsplit", 1, 1), ("vsplit", 0, 2), ("dsplit", 2, 3))
    ),
    move_op("select_scatter", _select_scatter, bad_dim(), _BAD_INDEX, misshapen("src")),
    move_op(
        "slice_scatter",
        _slice_scatter,
        bad_dim(),
        changed(step=[0, -1]),
        misshapen("src"),
        styles=["method", "out"],
    ),
]
