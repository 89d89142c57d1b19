"""Writing by index."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...protocol.arrays import Shape
from ...protocol.dtypes import ALL, FLOATS, INTEGERS, DType, bool_, int64
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..indices import (
    MASK_MISTAKES,
    counted_mask,
    element_index,
    index_dtype,
    index_mistakes,
    indexed,
    mask_shape,
    vector_index,
)
from ..mistakes import bad_dim, changed, misshapen, of_rank, retyped
from .arithmetic import factor
from .comparisons import filling
from .gathers import bad_indices, flat_index, index_tensors, index_too_wide
from .pairs import mapped, number

_MOSTLY = 70
"""Percent of the indices of plain writes that are distinct."""


def _scatter_tensor(d: Draw, distinct: int = 15) -> Arguments:
    """The source may be longer than the index."""
    of = indexed(d)
    index = element_index(d, of, distinct)
    is_longer = d.size not in ("large", "huge") and d.chance(12)
    shape = tuple(n + (is_longer and d.chance(60)) for n in index.shape)
    return of.arguments(d, index) | {"src": d.tensor(shape, near=of.input)}


def _scatter(d: Draw) -> Arguments:
    reduce = d.option("reduce", (None,) * 6 + ("add", "multiply"))
    arguments = _scatter_tensor(d, 15 if reduce else _MOSTLY)
    name = d.deal("source", ("tensor",) * 4 + ("src", "value"))
    if name != "tensor":
        del arguments["src"]
        kinds = [dtype for dtype in ALL if dtype.category <= d.dtype.category]
        arguments[name] = number(d, arguments["input"], kinds)
        d.skipped_styles |= {"keywords"} if name == "src" else set()
    return arguments | ({"reduce": reduce} if reduce else {})


def _reducing(generate: Generator, source: str, *reductions: str) -> Generator:
    def reducing(d: Draw) -> Arguments:
        lacking = ("amax", "amin") if d.dtype.is_complex else ("mean",) * (d.dtype is bool_)
        reduce = d.option("reduce", [name for name in reductions if name not in lacking])
        arguments, c = generate(d), d.content
        if reduce == "prod" and d.dtype.inexact and d.size != "small" and c.chance(70):
            # Long products of other factors soon leave the range.
            near_one = mapped(arguments[source], lambda x: 1 + c.normals(len(x)) / 64)
            arguments[source] = near_one
        return arguments | {"reduce": reduce} | d.optional(include_self=d.chance(25))

    return reducing


def _short_source(d: Draw) -> Arguments:
    index = d.indices((3,), 2)
    given = {key: x for key, x in d.generate(d).items() if key != "value"}
    return given | {"input": d.tensor((2,)), "dim": 0, "index": index, "src": d.tensor((2,))}


def _slices(d: Draw, dtype: DType | None = None, distinct: int = 15) -> Arguments:
    of = indexed(d)
    index = vector_index(d, of, dtype or index_dtype(d), distinct=distinct)
    return of.arguments(d, index) | {"source": d.tensor(of.slices, near=of.input)}


def _index_fill(d: Draw) -> Arguments:
    of = indexed(d)
    return of.arguments(d, vector_index(d, of, from_end=True)) | {"value": filling(d, of.input)}


def _index_put(d: Draw) -> Arguments:
    x = d.tensor(d.shape(1))
    count = d.between(1, len(x.shape))
    if d.deal("indices", ("integers", "integers", "mask")) == "mask":
        mask, flags = counted_mask(d, x.shape[:count])
        indices, extent = [mask], (int(flags.sum()),)
    else:
        indices = index_tensors(d, x.shape[:count])
        extent = np.broadcast_shapes(*(index.shape for index in indices))
    shape = (*extent, *x.shape[count:])
    values = d.tensor(d.part_of(shape) if d.scope.broadcasting and d.chance(40) else shape)
    return {"input": x, "indices": d.sequence(indices), "values": values} | _accumulation(d)


def _accumulation(d: Draw) -> Arguments:
    return d.optional(accumulate=d.chance(70))


def _put(d: Draw) -> Arguments:
    arguments = flat_index(d)
    shape = arguments["index"].shape
    source = d.tensor(d.pick((shape, shape, shape[::-1], (math.prod(shape),))))
    return arguments | {"source": source} | _accumulation(d)


def _masked_scatter(d: Draw) -> Arguments:
    """The source has as many elements as the mask selects, or more, in any shape."""
    x = d.tensor(d.shape())
    mask, flags = counted_mask(d, mask_shape(d, x.shape))
    whole: Shape = np.broadcast_shapes(x.shape, mask.shape)
    count = int(np.broadcast_to(flags, whole).sum())
    shape = d.pick(((count,), whole, (2, count // 2 + 1), (count + 1,)))
    return {"input": x, "mask": mask, "source": d.tensor(shape)}


def _too_few_elements(d: Draw) -> Arguments:
    mask = d.array((1, 0, 1, 1), (4,), bool_)
    return {"input": d.tensor((4,)), "mask": mask, "source": d.tensor((2,))}


def _bad_values(d: Draw) -> Arguments:
    values = d.tensor(d.pick(((3,), (3, 2), (2, 2, 2))))
    return {"input": d.tensor((3, 2)), "indices": (d.indices((2,), 3),), "values": values}


def _writing(
    name: str,
    generate: Generator,
    *mistakes: Generator,
    index: str = "index",
    dtypes: Sequence[DType] = ALL,
    has_out: bool = True,
) -> Op:
    styles = ("method", "in-place", "out") if has_out else ("method", "in-place")
    return Op(name, generate, dtypes, mistakes, styles, indices=(index,))


_BY_ELEMENT = (
    *index_mistakes(),
    bad_dim(),
    of_rank("index", 5),
    index_too_wide,
    _short_source,
    retyped("src"),
)
_BY_SLICE = (
    *index_mistakes(),
    bad_dim(),
    of_rank("index", 2),
    misshapen("source"),
    misshapen("source", 0),
    retyped("source"),
)
_REDUCTIONS = ("prod", "mean", "amax", "amin")

OPS = [
    _writing("scatter", _scatter, *_BY_ELEMENT, changed(reduce=("divide",))),
    _writing("scatter_add", _scatter_tensor, *_BY_ELEMENT),
    _writing(
        "scatter_reduce",
        _reducing(_scatter_tensor, "src", "sum", *_REDUCTIONS),
        *_BY_ELEMENT,
        changed(reduce=("median",)),
    ),
    _writing("index_add", lambda d: _slices(d) | d.optional(50, alpha=factor(d)), *_BY_SLICE),
    _writing("index_copy", lambda d: _slices(d, int64, _MOSTLY), *_BY_SLICE),
    _writing(
        "index_reduce",
        _reducing(_slices, "source", *_REDUCTIONS),
        *_BY_SLICE,
        changed(reduce=("median", "sum")),
        dtypes=INTEGERS + FLOATS,
    ),
    _writing(
        "index_fill",
        _index_fill,
        *index_mistakes(from_end=True),
        bad_dim(),
        of_rank("index", 2),
        lambda d: _index_fill(d) | {"value": d.tensor((d.between(1, 2),))},
        has_out=False,
    ),
    _writing(
        "index_put",
        _index_put,
        *bad_indices("indices", lambda d: {"values": d.tensor(())}),
        _bad_values,
        retyped("values"),
        index="indices",
        has_out=False,
    ),
    _writing(
        "put",
        _put,
        *index_mistakes(from_end=True),
        misshapen("source"),
        retyped("source"),
        has_out=False,
    ),
    _writing(
        "masked_scatter",
        _masked_scatter,
        *MASK_MISTAKES,
        _too_few_elements,
        retyped("source"),
        index="mask",
        has_out=False,
    ),
]
