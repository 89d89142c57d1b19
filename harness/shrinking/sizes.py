"""The moves that make a call smaller: fewer items, shorter axes, lower ranks."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ...protocol.arrays import Array, named_arrays
from ...protocol.calls import Call
from . import tensors
from .calls import Change, on_argument, on_tensors
from .search import Search, least

Axes = Callable[[str, int], bool]
"""(a tensor's name, an axis counted from the last as -1) -> whether it is meant."""

_FEW_TENSORS = 6


def shrink_sizes(search: Search) -> None:
    search.attempt(_reshaped(lambda x: tuple(max(n, 1) for n in x.shape)))
    search.attempt(_reshaped(lambda x: x.shape or (1,)))
    for name, value in search.call.arguments.items():
        if type(value) in (list, tuple) and name != "out":
            _from_both_ends(search, len(value), partial(_fewer_items, name))
    for axes in _axis_groups(search.call):
        for length in sorted(_lengths(search.call, axes), reverse=True):
            keeping = partial(_shorter, axes, length)
            for step in dict.fromkeys((search.scope.step_of(search.call, length), 1)):
                _from_both_ends(search, length, keeping, step)
    for axis in range(-_rank(search.call), 0):
        search.attempt(partial(_without_axis, axis))
    search.attempt(_reshaped(lambda x: (math.prod(x.shape),) if x.shape else ()))


def _from_both_ends(
    search: Search, length: int, keeping: Callable[[slice], Change], step: int = 1
) -> None:
    """First drops what follows the culprit, and then what comes before it."""
    start = search.failure.trial

    def fails(first: int, stop: int) -> bool:
        return search.attempt(keeping(slice(first * step, stop * step)), start)

    stop = least(length // step, lambda n: fails(0, n), 1)
    least(stop, lambda n: fails(stop - n, stop), 1)


def _axis_groups(call: Call) -> Iterator[Axes]:
    """Axes of one length may have to stay equal. Try all, then those that broadcast, then each."""
    yield lambda name, axis: True
    for position in range(-_rank(call), 0):
        yield lambda name, axis, position=position: axis == position
    names = list(_inputs(call))
    for own in names if 1 < len(names) <= _FEW_TENSORS else ():
        for position in range(-_rank(call), 0):
            yield lambda name, axis, meant=(own, position): (name, axis) == meant


def _inputs(call: Call) -> dict[str, Array]:
    return named_arrays(call.inputs)


def _lengths(call: Call, axes: Axes) -> set[int]:
    shapes = {name: x.shape for name, x in _inputs(call).items()}
    return {s[axis] for name, s in shapes.items() for axis in range(-len(s), 0) if axes(name, axis)}


def _rank(call: Call) -> int:
    return max((len(x.shape) for x in _inputs(call).values()), default=0)


def _shorter(axes: Axes, length: int, kept: slice) -> Change:
    def cut(name: str, x: Array) -> Array:
        rank = len(x.shape)
        meant = [a for a in range(rank) if x.shape[a] == length and axes(name, a - rank)]
        return tensors.cut(x, meant, kept) if meant else x

    def change(call: Call) -> Call:
        call = on_tensors(cut)(call)
        # A list with a number for each sample goes with the batch axis.
        lists = {
            name: value[kept]
            for name, value in call.arguments.items()
            if name.endswith("lengths") and type(value) in (list, tuple)
            if len(value) == length and axes(name, -1)
        }
        return call._replace(arguments=call.arguments | lists)

    return change


def _fewer_items(name: str, kept: slice) -> Change:
    return on_argument(name, lambda items: items[kept] if type(items) in (list, tuple) else items)


def _reshaped(shape_of: Callable[[Array], tuple[int, ...]]) -> Change:
    def change(call: Call) -> Call:
        inputs = _inputs(call)
        return on_tensors(
            lambda name, x: (
                tensors.resized(x, shape_of(x), list(inputs).index(name)) if name in inputs else x
            )
        )(call)

    return change


def _without_axis(axis: int, call: Call) -> Call:
    """Drops an axis of length 1 from all tensors, and renumbers `dim`."""
    rank = _rank(call)

    def squeezed(name: str, x: Array) -> Array:
        has_it = len(x.shape) >= max(-axis, 2) and x.shape[axis] == 1
        return tensors.without_axis(x, len(x.shape) + axis) if has_it else x

    def renumbered(dim: Any) -> Any:
        if type(dim) in (list, tuple):
            return type(dim)(map(renumbered, dim))
        if type(dim) is not int:
            return dim
        return dim - (dim > rank + axis) if dim >= 0 else dim + (dim < axis)

    smaller = on_tensors(squeezed)(call)
    return on_argument("dim", renumbered)(smaller) if _rank(smaller) < rank else call
