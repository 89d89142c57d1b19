"""Drawing the indices of each sort that ops take, and spoiling them."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..protocol.arrays import Array, Shape
from ..protocol.dtypes import DTYPES, DType, bool_, float32, int64
from ..reference_impls.elements import widened
from ..reference_impls.primitives.movement import resized
from .declaration import Generator
from .draw import Arguments, Draw
from .mistakes import retyped


@dataclass(frozen=True)
class Indexed:
    """A tensor, and how many indices go along one of its axes."""

    input: Array
    axis: int
    count: int

    @property
    def length(self) -> int:
        return (self.input.shape or (1,))[self.axis]

    @property
    def slices(self) -> Shape:
        """The shape of what the indices name."""
        return self.input.shape and resized(self.input.shape, self.axis, self.count)

    def arguments(self, d: Draw, index: Array) -> Arguments:
        return {
            "input": self.input,
            "dim": d.axis(self.axis, len(self.input.shape)),
            "index": index,
        }


def indexed(d: Draw, least_rank: int = 0) -> Indexed:
    """The theme's length is that of the axis, of the index, or of both."""
    lowest = max(least_rank, int(d.size != "small"))
    rank, axis = d.rank_and_axis([max(rank, lowest) for rank in (2, 1, 2, 3, 3, 4, 1, 0)])
    shape = d.shape_of_rank(rank, axis)
    if not rank:
        return Indexed(d.tensor(()), 0, 1)
    themed = shape[axis]
    length, count = d.shuffled((themed, d.pick((themed, d.between(1, 5), themed // 2 + 1))))
    x = d.tensor(resized(shape, axis, length))
    return Indexed(x, axis, count if length else 0)


def index_dtype(d: Draw) -> DType:
    """For an op that takes int32 too."""
    return DTYPES[d.pick((*d.scope.index_dtypes, *[d.scope.index_dtypes[0]] * 2))]


def vector_index(
    d: Draw, of: Indexed, dtype: DType = int64, *, from_end: bool = False, distinct: int = 0
) -> Array:
    """So many percent of those that can be are `distinct`. A lone index may be 0-d."""
    shape = () if of.count == 1 and d.chance(40) else (of.count,)
    if of.count <= of.length and d.chance(distinct):
        return d.distinct_indices(shape, of.length)
    return d.indices(shape, of.length, from_end=from_end, dtype=dtype)


def element_index(d: Draw, of: Indexed, distinct: int = 0) -> Array:
    """As `gather` takes it: on the other axes it may be shorter than the input."""
    shape = tuple(
        n - (n > 1 and axis != of.axis and d.chance(20)) for axis, n in enumerate(of.slices)
    )
    if of.count <= of.length and d.chance(distinct):
        return d.distinct_indices(shape, of.length, of.axis)
    return d.indices(shape, of.length, dtype=index_dtype(d))


def counted_mask(d: Draw, shape: Shape) -> tuple[Array, np.ndarray]:
    """One that other shapes may depend on, with its elements."""
    flags = d.normals(math.prod(shape)).reshape(shape) > d.pick((0.0, 0.0, 1.0, -1.0, 9.0, -9.0))
    return d.array(flags, shape, bool_), flags


def mask_shape(d: Draw, shape: Shape) -> Shape:
    """Mostly that shape or a part of it, and now and then one that it broadcasts to."""
    if not d.scope.broadcasting or d.chance(55):
        return shape
    return (2, *shape) if d.size == "small" and d.chance(30) else d.part_of(shape)


def misfit_mask(name: str = "mask") -> Generator:
    def mistake(d: Draw) -> Arguments:
        length = d.between(2, 4)
        return d.generate(d) | {"input": d.tensor((length,)), name: d.mask((length + 1,))}

    return mistake


MASK_MISTAKES = (misfit_mask(), retyped("mask", (int64, float32)))


def beyond(d: Draw, length: int, from_end: bool) -> int:
    """An index just out of range, at either end."""
    return d.pick((length, -length * from_end - 1))


def index_mistakes(name: str = "index", *, from_end: bool = False) -> list[Generator]:
    """One index is out of the range of `dim`, or of the whole input; or all are floats."""

    def out_of_range(d: Draw) -> Arguments:
        arguments = d.generate(d)
        shape, dim, index = arguments["input"].shape, arguments.get("dim"), arguments[name]
        indices = widened(index)
        length = math.prod(shape) if dim is None or not shape else shape[dim]
        indices[d.below(len(indices))] = beyond(d, length, from_end)
        return arguments | {name: d.array(indices, index.shape, DTYPES[index.dtype])}

    return [out_of_range, retyped(name, (float32,))]
