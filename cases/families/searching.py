"""Finding elements in a sequence, and finding those that are distinct."""

from __future__ import annotations

import math

import numpy as np

from ...protocol.arrays import Array, Shape
from ...protocol.dtypes import DTYPES, FLOATS, INTEGERS, REALS, int32, int64
from ...reference_impls.elements import widened
from ..declaration import Op
from ..draw import Arguments, Draw
from ..mistakes import bad_dim, changed, of_rank
from ..reducing import reduction

_NUMBERS = INTEGERS + FLOATS


def _without_nan(values: np.ndarray) -> np.ndarray:
    return np.where(values != values, math.inf, values) if values.dtype.kind == "f" else values


def _ascending(d: Draw, shape: Shape) -> Array:
    return d.tensor(shape, transform=lambda values: np.sort(_without_nan(values)))


def _short_and_long(d: Draw) -> list[Shape]:
    """The theme's length is in either of two shapes."""
    return d.shuffled([d.shape(0, 3), tuple(d.between(1, 5) for _ in range(d.below(3)))])


def _sought(d: Draw, shape: Shape, among: Array) -> Array | float:
    """A number has a keyword of its own, and so goes only by position."""
    if not shape and d.chance(60):
        d.skipped_styles.add("keywords")
        return d.scalar(among)
    return d.tensor(shape, d.other_dtype(shape, _NUMBERS), near=among)


def _search(d: Draw) -> Arguments:
    shape, other = _short_and_long(d)
    boundaries = _ascending(d, (math.prod(other),))
    options = d.optional(50, out_int32=d.chance(70), right=d.chance(70))
    return {"input": _sought(d, shape, boundaries), "boundaries": boundaries} | options


def _bucketize(d: Draw) -> Arguments:
    arguments = _search(d)
    if type(arguments["input"]) is not Array:
        d.skipped_styles.add("out")  # PyTorch has no such overload.
    return arguments


def _searchsorted(d: Draw) -> Arguments:
    arguments = _search(d)
    sequence = arguments.pop("boundaries")
    if d.deal("rows", (False, True)):
        sequence = _ascending(d, d.shape(2, 3, focus=-1))
        arguments["input"] = _sought(d, (*sequence.shape[:-1], d.between(1, 4)), sequence)
    if d.chance(30):
        arguments["side"] = "right" if arguments.get("right") else d.pick(("left", "right"))
    if d.chance(25):
        order = d.content.normals(math.prod(sequence.shape)).reshape(sequence.shape).argsort()
        shuffled = np.empty_like(values := widened(sequence).reshape(sequence.shape))
        np.put_along_axis(shuffled, order, values, -1)
        arguments["sorter"] = d.array(order, order.shape, int64)
        sequence = d.array(shuffled, order.shape, DTYPES[sequence.dtype])
    return {"sorted_sequence": sequence} | arguments


def _bad_sorter(d: Draw) -> Arguments:
    length = d.between(2, 5)
    order = np.arange(length)
    wrong = ((order, int32), (order[:-1], int64), (order + 1, int64), (order - 1, int64))
    order, dtype = d.pick(wrong)
    sorter = d.array(order, order.shape, dtype)
    return {"sorted_sequence": _ascending(d, (length,)), "input": d.tensor((3,)), "sorter": sorter}


def _unequal_rows(d: Draw) -> Arguments:
    shape = d.pick(((3, 4), (4,), (), (1, 4), (1, 2, 4)))
    return {"sorted_sequence": _ascending(d, (2, 4)), "input": d.tensor(shape)}


def _without_repeats(d: Draw, x: Array) -> Array:
    values = np.unique(widened(x))
    return d.array(values[d.content.normals(len(values)).argsort()], values.shape, DTYPES[x.dtype])


def _isin(d: Draw) -> Arguments:
    shape, other = _short_and_long(d)
    first = d.tensor(shape)
    pair = d.shuffled([first, _sought(d, other, first)])
    options = d.optional(50, invert=d.chance(70))
    if d.chance(25) and not d.limits.shapes:
        pair = [_without_repeats(d, x) if type(x) is Array else x for x in pair]
        options["assume_unique"] = True
    return dict(zip(("elements", "test_elements"), pair, strict=True)) | options


def _repeating(d: Draw, shape: Shape) -> Array:
    """Mostly with runs of equal elements or slices, along any axis."""

    def in_runs(values: np.ndarray) -> np.ndarray:
        for axis, length in enumerate(values.shape):
            picks = (np.arange(length) // d.content.between(1, 3)) % d.content.pick(
                (length + 1, 2, 5)
            )
            values = values.take(picks, axis)
        return values

    return d.tensor(shape, transform=in_runs if d.content.chance(65) else None)


def _distinct(d: Draw) -> Arguments:
    arguments = reduction(d, ("absent", "absent", "one", "one", None), _repeating)
    return arguments | d.optional(60, return_inverse=d.chance(80), return_counts=d.chance(80))


def _unique(d: Draw) -> Arguments:
    return _distinct(d) | d.optional(30, sorted=d.chance(50))


_BAD_SEARCHES = [
    _bad_sorter,
    _unequal_rows,
    changed(side=("middle", "LEFT")),
    changed(side=["left"], right=[True]),
    lambda d: {"sorted_sequence": d.tensor(()), "input": d.tensor(d.shape())},
]

OPS = [
    Op("searchsorted", _searchsorted, _NUMBERS, _BAD_SEARCHES, ["out"], indices=["sorter"]),
    Op("bucketize", _bucketize, _NUMBERS, [of_rank("boundaries", 0, 2)], ["out"]),
    Op("isin", _isin, _NUMBERS, styles=["out"]),
    Op("unique", _unique, REALS, [bad_dim()], ["method"], derivatives=0),
    Op("unique_consecutive", _distinct, REALS, [bad_dim()], ["method"], derivatives=0),
]
