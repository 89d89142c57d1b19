"""Ways to lay a tensor out in memory."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from ..protocol.arrays import Layout, Shape, dense_strides
from .chooser import Chooser

_WRITABLE = ("transposed", "stepped", "offset", "transposed", "sliced rows", "mixed")
_KINDS = {"transposed": "channels-last", "offset": "contiguous"}
"""The narrowest kind that each can come to have, unless that is "strided"."""
LAYOUTS = (*dict.fromkeys(_WRITABLE), "channels-last", "stride 0")


def draw_layout(
    c: Chooser, shape: Shape, repeated_axis: int | None = None, kinds: Collection[str] = ()
) -> Layout:
    """A layout other than the dense one. `repeated_axis`, if any, gets stride 0."""
    rank = len(shape)
    names = [name for name in _WRITABLE if _KINDS.get(name, "strided") in kinds] or _WRITABLE
    name = c.pick(names) if rank else "offset"
    order: Sequence[int] = range(rank)
    if name == "transposed" and rank == 1:
        name = "stepped"
    if name == "transposed" and rank in (4, 5) and c.chance(60):
        name, order = "channels-last", (0, *range(2, rank), 1)
    elif name == "transposed":
        order = c.pick(((*range(rank - 2), rank - 1, rank - 2), order[::-1], (*order[1:], 0)))
    elif name == "mixed":
        order = c.shuffled(order)
    stepped_axis = c.pick((rank - 1, c.below(rank))) if name in ("stepped", "mixed") else None
    margin = c.between(1, 3) if name in ("sliced rows", "mixed") else 0
    offset = 0 if name in ("transposed", "channels-last") else c.between(name == "offset", 5)

    strides, extent = [0] * rank, 1
    for axis in reversed(order):
        if axis != repeated_axis:
            strides[axis] = extent * (c.between(2, 3) if axis == stepped_axis else 1)
            extent, margin = strides[axis] * max(shape[axis], 1) + margin, 0
    # A few guard cells follow, to catch a vector store that runs over the end.
    size = offset + extent + 3
    return Layout(name if repeated_axis is None else "stride 0", tuple(strides), offset, size)


def kinds_of(shape: Shape, layout: Layout) -> Iterator[str]:
    """What a `supports` declaration must list for it. Shrinking loses a layout's name."""
    if layout.offset:
        yield "contiguous"
    if 0 in layout.strides:
        yield "expanded"
    axes = [axis for axis, stride in enumerate(layout.strides) if stride]

    def is_dense_in(order: Sequence[int]) -> bool:
        strides = tuple(layout.strides[axis] for axis in order)
        return strides == dense_strides(tuple(shape[axis] for axis in order))

    if is_dense_in(axes):
        return
    if len(axes) in (4, 5) and is_dense_in([axes[0], *axes[2:], axes[1]]):
        yield "channels-last"
    elif is_dense_in(sorted(axes, key=lambda a: (-layout.strides[a], shape[a] <= 1))):
        yield "permuted"
    else:
        yield "strided"
