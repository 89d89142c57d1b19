"""Raising ranks, joining and stacking."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

from ...protocol.arrays import Array, Shape
from ...protocol.dtypes import ALL
from ..axes import dim_argument, within
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..mistakes import bad_dim

Lowerings = Callable[[Shape], list[Shape]]
"""All the shapes that an op lifts to a given one."""


def _hstack_lowerings(shape: Shape) -> list[Shape]:
    return [shape, ()] if shape == (1,) else [shape]


def _vstack_lowerings(shape: Shape) -> list[Shape]:
    return [shape, *_hstack_lowerings(shape[1:])] if shape[:-1] == (1,) else [shape]


def _column_lowerings(shape: Shape) -> list[Shape]:
    return [shape, *_hstack_lowerings(shape[:1])] if shape[1:] == (1,) else [shape]


def _dstack_lowerings(shape: Shape) -> list[Shape]:
    return [shape, *_vstack_lowerings(shape[:2])] if shape[2:] == (1,) else [shape]


def _count(d: Draw) -> int:
    many = d.size == "small" and d.deal("many", range(10)) == 9
    count = d.pick((9, 17, 33, 65, 9, 17, 129)) if many else d.pick((2, 1, 2, 3, 4))
    return min(count, 2) if d.size == "huge" else count


def _parts(d: Draw, shapes: list[Shape]) -> list[Array]:
    mixed = d.chance(20)
    dtypes = [d.dtype, *(d.other_dtype(s, ALL, 70 if mixed else 0) for s in shapes[1:])]
    return d.operands(shapes, dtypes)


def _stack(min_rank: int, axis: int, lowerings: Lowerings, d: Draw) -> Arguments:
    if d.scope.ranks and d.scope.ranks[-1] < min_rank:
        return {"tensors": d.sequence(d.operands([d.shape()] * d.between(1, 3)))}
    base = list(d.shape(min_rank, min_rank if d.chance(50) else 5))
    axis = min(axis, len(base) - 1)
    steps = d.scope.steps(len(base))
    if d.size == "small" and d.chance(35):
        base[0] = steps[0]
    shapes = []
    for position in range(_count(d)):
        length = d.pick((1, 1, 2, 3, base[axis] if base[axis] < 600 else 1, int(d.size != "empty")))
        length = base[axis] if position == 0 else 1 if max(base) > 5000 else length
        length *= steps[axis] if length % steps[axis] else 1
        shape, *lower = lowerings((*base[:axis], length, *base[axis + 1 :]))
        shapes.append(d.pick([shape, *filter(d.scope.has_shape, lower)]))
    return {"tensors": d.sequence(_parts(d, d.shuffled(shapes)))}


def _cat(d: Draw) -> Arguments:
    least_rank, axis = d.rank_and_axis((1, 2, 2, 3, 4))
    tensors = list(_stack(least_rank, axis, lambda shape: [shape], d)["tensors"])
    dim = dim_argument(d, axis, len(tensors[0].shape))
    if d.chance(8):
        tensors.insert(d.between(0, len(tensors)), d.tensor((0,), d.other_dtype((0,))))
    return {"tensors": d.sequence(tensors)} | dim


def _stack_alike(d: Draw) -> Arguments:
    count = _count(d)
    shape = d.shape(0, 2 if count > 4 else 4)
    tensors = d.sequence(_parts(d, [shape] * count))
    return {"tensors": tensors} | dim_argument(d, d.between(0, len(shape)), len(shape) + 1)


def _block_diag(d: Draw) -> Arguments:
    others = [tuple(d.between(0, 3) for _ in range(d.below(3))) for _ in range(d.below(4))]
    margin = 3 * len(others)
    shape = within(d.shape(0, 2), lambda s: math.prod(n + margin for n in (1, 1, *s)[-2:]))
    return {"tensors": tuple(_parts(d, d.shuffled([shape, *others])))}


def _mismatch(axis: int, d: Draw) -> Arguments:
    """One length is off, outside the joined axis; a length of 1 must not broadcast either."""
    shape = [d.between(2, 4) for _ in range(d.between(max(2, axis + 1), 4))]
    other = list(shape)
    off = d.pick([a for a in range(len(shape)) if a != axis])
    other[off] = d.pick((shape[off] + 1, 1))
    return {"tensors": d.shuffled([d.tensor(tuple(s)) for s in (shape, shape, other)])}


def _mistakes(axis: int) -> list[Generator]:
    return [
        *[partial(_mismatch, axis)] * 3,
        lambda d: {"tensors": [d.tensor((2, 2, 2)), d.tensor((2, 2, 2, 2))]},
        lambda d: {"tensors": []},
        lambda d: {"tensors": [d.tensor((1,)), 1.0]},
    ]


def _stack_op(name: str, min_rank: int, axis: int, lowerings: Lowerings, *aliases: str) -> Op:
    generate = partial(_stack, min_rank, axis, lowerings)
    return Op(name, generate, ALL, _mistakes(axis), ["out"], aliases)


def _atleast(d: Draw) -> Arguments:
    how = d.deal("call", ("one",) * 6 + ("several", "several", "list"))
    count = 1 if how == "one" else d.between(1 if how == "list" else 2, 3)
    shapes = [d.shape()]
    shapes += [d.fitted([d.between(1, 3) for _ in range(d.rank(range(4)))]) for _ in range(2)]
    tensors = d.operands(shapes[:count], [d.dtype, *map(d.other_dtype, shapes[1:count])])
    return {"tensors": (tensors,) if how == "list" else tuple(tensors)}


OPS = [
    Op(
        "cat",
        _cat,
        ALL,
        [*_mistakes(0), bad_dim(of="tensors"), lambda d: {"tensors": [d.tensor(())] * 2}],
        styles=["out"],
        aliases=["concat", "concatenate"],
    ),
    Op("stack", _stack_alike, ALL, [*_mistakes(0), bad_dim(of="tensors", extra=1)], ["out"]),
    Op("block_diag", _block_diag, ALL, [lambda d: {"tensors": (d.tensor((1, 2, 2)),)}]),
    _stack_op("column_stack", 2, 1, _column_lowerings),
    _stack_op("vstack", 2, 0, _vstack_lowerings, "row_stack"),
    _stack_op("hstack", 1, 1, _hstack_lowerings),
    _stack_op("dstack", 3, 2, _dstack_lowerings),
    *(
        Op(f"atleast_{rank}d", _atleast, ALL, [lambda d: {"tensors": (1.0,)}], returns_views=True)
        for rank in (1, 2, 3)
    ),
]
