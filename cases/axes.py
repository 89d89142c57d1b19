"""Drawing a tensor with the axes that an op works along, and the arguments that name them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from ..protocol.arrays import Array, Shape
from .draw import Arguments, Draw

ROOM = 140_000
"""The elements that a result may grow to: twice the huge theme's."""


def along(d: Draw, least_rank: int = 1) -> tuple[Array, int]:
    """A tensor and one of its axes, which mostly has the theme's length."""
    lowest = max(least_rank, int(d.size not in ("small", "invalid")))
    rank, axis = d.rank_and_axis([max(rank, lowest) for rank in (2, 1, 2, 3, 3, 4, 5, 0)])
    return d.tensor(d.shape_of_rank(rank, axis)), axis


def dims_of(d: Draw, axes: Sequence[int], rank: int) -> Sequence[int]:
    return d.sequence(d.axis(axis, rank) for axis in axes)


def some_axes(d: Draw, axis: int, rank: int) -> list[int]:
    """That one and others in any order, or now and then none."""
    axes = [a for a in range(max(rank, 1)) if a == axis or d.chance(40)]
    return [] if d.chance(5) else d.shuffled(axes)


def dim_argument(d: Draw, axis: int, rank: int, name: str = "dim", default: int = 0) -> Arguments:
    """Often left out where the default names that axis."""
    is_default = axis == default % max(rank, 1)
    return {} if is_default and d.chance(50) else {name: d.axis(axis, rank)}


def within(shape: Shape, cost: Callable[[Shape], int] = math.prod, most: int = ROOM) -> Shape:
    """With its longest axis halved for as long as it costs too much. An odd length stays odd."""
    while cost(shape) > most and (longest := max(shape, default=0)) > 2:
        axis = shape.index(longest)
        shape = (*shape[:axis], longest // 2 | longest % 2, *shape[axis + 1 :])
    return shape


def multipliers(d: Draw, count: int, size: int) -> list[int]:
    """How often to repeat so many axes of a tensor of that size. One may be long, or 0."""
    factors, room = [], max(4000 // max(size, 1), min(2, ROOM // max(size, 1)), 1)
    for _ in range(count):
        factors.append(min(d.pick((2, 1, 3, 1, 2, 3, d.pick((0, 5, 17, 33, 300)))), room))
        room //= max(factors[-1], 1)
    return d.shuffled(factors)
