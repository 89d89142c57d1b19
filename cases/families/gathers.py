"""Reading by index, and finding indices."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from ...protocol.arrays import Array, Shape
from ...protocol.dtypes import INTEGERS, bool_, float32, int64
from ...reference_impls.primitives.movement import resized
from ..axes import within
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..forms import operator
from ..indices import (
    MASK_MISTAKES,
    beyond,
    element_index,
    index_dtype,
    index_mistakes,
    indexed,
    mask_shape,
    vector_index,
)
from ..mistakes import bad_dim, changed, of_rank, retyped
from ..moves import fixed, move_op, only_as
from .comparisons import with_zeros


def _gather(d: Draw) -> Arguments:
    of = indexed(d)
    return of.arguments(d, element_index(d, of))


def index_too_wide(d: Draw) -> Arguments:
    """Longer than the input on an axis other than `dim`."""
    arguments, length = d.generate(d), d.between(1, 3)
    shape = (2, length + 1)
    source = {"src": d.tensor(shape)} if isinstance(arguments.get("src"), Array) else {}
    index = d.indices(shape, 2)
    return arguments | {"input": d.tensor((2, length)), "dim": 0, "index": index, **source}


def _index_select(d: Draw) -> Arguments:
    of = indexed(d)
    return of.arguments(d, vector_index(d, of, index_dtype(d)))


def flat_index(d: Draw, from_end: bool = True) -> Arguments:
    """An input, and an index of any shape into its elements."""
    other = d.pick((d.shape(), (d.between(1, 5),), ()))
    shape, extent = d.shuffled((d.shape(), other))
    extent = extent if math.prod(shape) else (*extent, 0)
    return {
        "input": d.tensor(shape),
        "index": d.indices(extent, math.prod(shape), from_end=from_end),
    }


def _take_along_dim(d: Draw) -> Arguments:
    if d.chance(15):
        x, indices = flat_index(d, from_end=False).values()
        return {"input": x, "indices": indices} | d.optional(40, dim=None)
    of = indexed(d, 1)
    x, extent, other = of.input, of.slices, d.below(len(of.slices))
    if other != of.axis and d.scope.broadcasting and d.chance(50):
        d.triggers.add("broadcasting")
        if d.chance(50):
            x = d.tensor(resized(x.shape, other, 1))
        else:
            extent = resized(extent, other, 1)
    indices = d.indices(extent, of.length, from_end=True)
    return {"input": x, "indices": indices, "dim": d.axis(of.axis, len(extent))}


def _masked_select(d: Draw) -> Arguments:
    x = d.tensor(d.shape(0, 5))
    return {"input": x, "mask": d.mask(mask_shape(d, x.shape))}


def _slice(d: Draw, length: int) -> slice:
    """Its ends may be left out, count from the end, or lie outside the axis."""
    starts = (None, None, 0, 1, length // 2, -2, -length - 3, d.between(-length, length))
    stops = (None, None, length, -1, length + 3, 2**63 - 1, d.between(-length, length))
    return slice(d.pick(starts), d.pick(stops), d.pick((None, None, None, 1, 2, 3, length + 1)))


def _plain_item(d: Draw, length: int) -> Any:
    if length and d.chance(25):
        position = d.between(-length, length - 1)
        return d.array(position, (), int64) if d.chance(15) else position
    return slice(None) if d.chance(50) else _slice(d, length)


def index_tensors(d: Draw, lengths: Shape) -> list[Array]:
    """One for each of these axes. They broadcast, to about as many elements as the axes have."""
    count = min(math.prod(lengths), d.pick((max(lengths), d.between(1, 5))))
    extent = d.pick(((count,), (count,), (2, (count + 1) // 2), (count, 1)))
    shapes = [extent, *(d.part_of(extent) if count else extent for _ in lengths[1:])]
    return [
        d.indices(shape, length, from_end=True, dtype=index_dtype(d))
        for shape, length in zip(d.shuffled(shapes), lengths, strict=True)
    ]


def _subscript(d: Draw) -> Arguments:
    x = d.tensor(d.shape(0, 5))
    shape, items = x.shape, [_plain_item(d, length) for length in x.shape]
    sort = d.deal("key", ("plain", "plain", "indices", "indices", "indices", "mask", "list"))
    first = d.below(max(len(shape), 1))
    if sort == "mask":
        last = d.between(first, len(shape))
        mask = d.mask(shape[first:last])
        items[first:last] = [mask if mask.shape or d.chance(50) else d.chance(70)]
    elif sort == "list" and shape and shape[first]:
        items[first] = [d.between(-shape[first], shape[first] - 1) for _ in range(d.between(1, 3))]
    elif sort == "indices" and shape:
        axes = [axis for axis in range(len(shape)) if axis == first or d.chance(45)]
        tensors = index_tensors(d, tuple(shape[axis] for axis in axes))
        for axis, tensor in zip(axes, tensors, strict=True):
            items[axis] = tensor
    key = _abbreviated(d, items)
    return {"input": x, "key": key[0] if len(key) == 1 and d.chance(70) else tuple(key)}


def _abbreviated(d: Draw, items: list[Any]) -> list[Any]:
    """A run of whole slices becomes an ellipsis or is left out, and new axes come in."""
    start = stop = d.between(0, len(items))
    while stop < len(items) and type(items[stop]) is slice and items[stop] == slice(None):
        stop += 1
    if d.chance(60):
        items[start:stop] = [] if stop == len(items) and d.chance(60) else [...]
    for _ in range(d.pick((0, 0, 0, 1, 1, 2))):
        items.insert(d.between(0, len(items)), None)
    return items


def _is_view(arguments: Arguments) -> bool | None:
    """Index tensors and masks copy. A 0-d one may be taken for an integer."""
    key = arguments["key"]
    items = key if type(key) is tuple else (key,)
    tensors = [x for x in items if isinstance(x, Array)]
    is_advanced = any(type(x) in (list, bool) for x in items)
    if is_advanced or any(x.shape or x.dtype == "bool" for x in tensors):
        return False
    return None if tensors else True


def bad_indices(name: str, others: Generator = lambda d: {}) -> list[Generator]:
    """Mistakes in a tuple of indices into a matrix."""

    def mistake(items: Callable[[Draw], tuple[Array, ...]]) -> Generator:
        return lambda d: {"input": d.tensor((3, 2)), name: items(d), **others(d)}

    return [
        mistake(lambda d: (d.array((0, beyond(d, 3, from_end=True)), (2,), int64),)),
        mistake(lambda d: (d.indices((2,), 2),) * 3),
        mistake(lambda d: (d.indices((2,), 2), d.indices((3,), 2))),
        mistake(lambda d: (d.mask((d.pick((2, 4)),)),)),
        mistake(lambda d: (d.array((0, 1), (2,), float32),)),
    ]


def _sparse_input(d: Draw) -> Arguments:
    shape = within(d.shape(0, 5), lambda shape: math.prod(shape) * len(shape))
    return with_zeros(d, {"input": d.tensor(shape)})


def _nonzero(d: Draw) -> Arguments:
    options = d.optional(50, as_tuple=d.chance(75))
    if options.get("as_tuple"):
        d.skipped_styles.add("out")
    return _sparse_input(d) | options


def _one_hot(d: Draw) -> Arguments:
    shape, classes = d.shape(), d.between(1, 9)
    if d.chance(30):
        shape, classes = d.pick(((), (1,), (2,))), max(d.length(), 1)
    shape = within(shape, lambda shape: math.prod(shape) * classes)
    options = d.optional(60 if math.prod(shape) else 100, num_classes=classes)
    return {"input": d.indices(shape, classes)} | (options or d.optional(30, num_classes=-1))


def _not_a_class(d: Draw) -> Arguments:
    classes = d.between(1, 5)
    x = d.array((0, beyond(d, classes, from_end=False)), (2,), int64)
    return {"input": x, "num_classes": classes}


def _unravel_index(d: Draw) -> Arguments:
    """The shape may have more elements than the dtype can count, or than memory could hold."""
    lengths = [d.pick((2, 1, 3, 5, 7, 20, 300, 40_000)) for _ in range(d.between(1, 4))]
    limit = min(math.prod(lengths), int(d.dtype.max))
    extent = within(d.shape(), lambda shape: math.prod(shape) * len(lengths))
    shape = lengths[0] if len(lengths) == 1 and d.chance(50) else d.sequence(lengths)
    return {"indices": d.indices(extent, limit, dtype=d.dtype), "shape": shape}


def _outside_the_shape(d: Draw) -> Arguments:
    return {"indices": d.array((0, d.between(6, 7)), (2,), d.dtype), "shape": (2, 3)}


def _reading(name: str, generate: Generator, index: str, *mistakes: Generator) -> Op:
    return move_op(name, generate, *mistakes, styles=("method", "out"), indices=(index,))


OPS = [
    _reading(
        "gather",
        _gather,
        "index",
        *index_mistakes(),
        bad_dim(),
        of_rank("index", 5),
        index_too_wide,
    ),
    _reading(
        "index_select", _index_select, "index", *index_mistakes(), bad_dim(), of_rank("index", 2)
    ),
    _reading("take", flat_index, "index", *index_mistakes(from_end=True)),
    _reading(
        "take_along_dim",
        _take_along_dim,
        "indices",
        *index_mistakes("indices", from_end=True),
        lambda d: {"input": d.tensor((2, 3)), "indices": d.indices((2,), 2), "dim": 0},
        lambda d: {
            "input": d.tensor((2, 3)),
            "indices": d.indices((2, 2), 2),
            "dim": d.pick((0, 2)),
        },
    ),
    _reading("masked_select", _masked_select, "mask", *MASK_MISTAKES),
    move_op(
        "__getitem__",
        _subscript,
        *bad_indices("key"),
        fixed((3, 2), key=(3, -4, (0, 2), (0, 0, 0), slice(None, None, -1), slice(0, 2, 0))),
        returns_views=_is_view,
        indices=("key",),
        **only_as(operator("input[key]")),
    ),
    move_op("nonzero", _nonzero, styles=("method", "out"), derivatives=0),
    move_op("argwhere", _sparse_input, derivatives=0),
    Op(
        "nn.functional.one_hot",
        _one_hot,
        (int64,),
        [_not_a_class, retyped("input"), lambda d: {"input": d.indices((0,), 1)}],
        derivatives=0,
    ),
    Op(
        "unravel_index",
        _unravel_index,
        INTEGERS,
        [_outside_the_shape, retyped("indices", (float32, bool_)), changed(shape=((2, -3),))],
        derivatives=0,
    ),
]
