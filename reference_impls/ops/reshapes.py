"""The same elements in another shape, with their axes in another order, or broadcast."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

from ...protocol.arrays import Shape
from ...protocol.dtypes import float16, float32, float64
from ..primitives.arithmetic import conjugate
from ..primitives.casts import as_pairs, from_pairs
from ..primitives.movement import broadcast_to, drop_axes, insert_axis, permute, reshape, swapped
from ..readings import allow_refusal
from ..rules import (
    NOT_BROADCASTABLE,
    REPEATED_AXIS,
    SIZES,
    TYPES,
    WRONG_RANK,
    Cause,
    Unspecified,
    axes_of,
    axis_of,
    broadcast_shapes,
    require,
)
from ..tensor import Tensor
from .registry import reference

NO_SUCH_SHAPE = Cause("a length is negative, other than one -1", SIZES)
OTHER_COUNT = Cause("the shape does not give the number of elements", rf"{SIZES}|element")
REVERSED_DIMS = Cause("start_dim comes after end_dim", r"dim|axis")
DIM_COUNT = Cause("there are too many or too few dims", r"dim|axis|axes|length")
NOT_COMPLEX = Cause("the input is not complex", TYPES)
NO_COMPLEX_TWIN = Cause("no complex dtype has such components", TYPES)
NOT_PAIRS = Cause("the last dim does not have length 2", SIZES)


def _resolved(lengths: Sequence[int], count: int) -> Shape:
    """A shape of so many elements, in which -1 stands for what the others leave."""
    known = [n for n in lengths if n != -1]
    require(min(known, default=0) >= 0 and len(lengths) - len(known) <= 1, NO_SUCH_SHAPE)
    require(all(known) or -1 not in lengths, OTHER_COUNT)
    shape = tuple(count // math.prod(known) if n == -1 else n for n in lengths)
    require(math.prod(shape) == count, OTHER_COUNT)
    return shape


def distinct_axes(dims: int | Sequence[int], rank: int) -> list[int]:
    """In their own order."""
    axes = [axis_of(dim, rank) for dim in ([dims] if isinstance(dims, int) else dims)]
    require(len(set(axes)) == len(axes), REPEATED_AXIS)
    return axes if rank else []


@reference("reshape")
def reshaped(input: Tensor, shape: Sequence[int]) -> Tensor:
    return reshape(input, _resolved(shape, input.size))


@reference("view")
@reference("view_copy")
def view(input: Tensor, size: Sequence[int]) -> Tensor:
    return reshaped(input, size)


@reference("reshape_as")
@reference("view_as")
def reshape_as(input: Tensor, other: Tensor) -> Tensor:
    return reshaped(input, other.shape)


@reference("flatten")
def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    start, stop = axis_of(start_dim, input.ndim), axis_of(end_dim, input.ndim) + 1
    require(start < stop, REVERSED_DIMS)
    shape = input.shape
    return reshape(input, (*shape[:start], math.prod(shape[start:stop]), *shape[stop:]))


@reference("ravel")
def ravel(input: Tensor) -> Tensor:
    return flatten(input)


@reference("unflatten")
def unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    axis, shape = axis_of(dim, input.ndim), input.shape
    require(shape, WRONG_RANK)
    require(sizes, OTHER_COUNT)
    return reshape(input, (*shape[:axis], *_resolved(sizes, shape[axis]), *shape[axis + 1 :]))


@reference("squeeze")
@reference("squeeze_copy")
def squeeze(input: Tensor, dim: int | Sequence[int] | None = None) -> Tensor:
    axes = axes_of(None, input.ndim) if dim is None else distinct_axes(dim, input.ndim)
    return drop_axes(input, [axis for axis in axes if input.shape[axis] == 1])


@reference("unsqueeze")
@reference("unsqueeze_copy")
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    return insert_axis(input, axis_of(dim, input.ndim + 1))


@reference("permute")
@reference("permute_copy")
def permuted(input: Tensor, dims: Sequence[int]) -> Tensor:
    require(len(dims) == input.ndim, DIM_COUNT)
    return permute(input, distinct_axes(dims, input.ndim))


@reference("transpose")
@reference("transpose_copy")
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    return swapped(input, axis_of(dim0, input.ndim), axis_of(dim1, input.ndim))


@reference("T")
def reversed_axes(input: Tensor) -> Tensor:
    return permute(input, range(input.ndim)[::-1])


@reference("t")
@reference("t_copy")
def t(input: Tensor) -> Tensor:
    require(input.ndim <= 2, WRONG_RANK)
    return reversed_axes(input)


@reference("mT")
def matrix_transpose(input: Tensor) -> Tensor:
    require(input.ndim != 1, WRONG_RANK)
    return transpose(input, -2, -1) if input.ndim else input


@reference("mH")
def matrix_adjoint(input: Tensor) -> Tensor:
    return conjugate(matrix_transpose(input))


@reference("H")
def hermitian_transpose(input: Tensor) -> Tensor:
    require(input.ndim <= 2, WRONG_RANK)
    return matrix_adjoint(input)


@reference("movedim")
def movedim(input: Tensor, source: int | Sequence[int], destination: int | Sequence[int]) -> Tensor:
    sources, places = distinct_axes(source, input.ndim), distinct_axes(destination, input.ndim)
    require(len(sources) == len(places), DIM_COUNT)
    order = [axis for axis in range(input.ndim) if axis not in sources]
    for place, axis in sorted(zip(places, sources, strict=True)):
        order.insert(place, axis)
    return permute(input, order)


@reference("expand")
@reference("expand_copy")
@reference("broadcast_to")
def expand(input: Tensor, size: Sequence[int]) -> Tensor:
    """-1 keeps the length of an axis that there is."""
    new = len(size) - input.ndim
    require(new >= 0, DIM_COUNT)
    pairs = list(zip(input.shape, size[new:], strict=True))
    shape = (*size[:new], *(old if n == -1 else n for old, n in pairs))
    require(min(shape, default=0) >= 0, NO_SUCH_SHAPE)
    require(all(old == 1 or n in (old, -1) for old, n in pairs), NOT_BROADCASTABLE)
    return broadcast_to(input, shape)


@reference("expand_as")
def expand_as(input: Tensor, other: Tensor) -> Tensor:
    return expand(input, other.shape)


@reference("broadcast_tensors")
def broadcast_tensors(*tensors: Tensor) -> list[Tensor]:
    shape = reduce(broadcast_shapes, [x.shape for x in tensors], ())
    return [broadcast_to(x, shape) for x in tensors]


@reference("view_as_real")
def view_as_real(input: Tensor) -> Tensor:
    require(input.dtype.is_complex, NOT_COMPLEX)
    return as_pairs(input)


@reference("view_as_complex")
def view_as_complex(input: Tensor) -> Tensor:
    if input.dtype is float16:
        raise Unspecified("the result would be complex32, which opparity does not cover")
    require(input.dtype in (float32, float64), NO_COMPLEX_TWIN)
    require(input.shape[-1:] == (2,), NOT_PAIRS)
    if not input.size:
        allow_refusal()  # Its strides must be those of pairs, but an empty tensor's are arbitrary.
    return from_pairs(input)


@reference("alias_copy")
@reference("clone")
@reference("contiguous")
@reference("resolve_conj")
@reference("resolve_neg")
def unchanged(input: Tensor) -> Tensor:
    return input
