"""What makes a call invalid, and the rules about shapes and axes that many ops share."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ..protocol.arrays import Shape


class Cause(NamedTuple):
    """Why a call must be refused, and how to tell that an error says so."""

    description: str
    keywords: str
    """A regular expression, one match of which in a message names the cause."""
    classes: tuple[str, ...] = ("RuntimeError",)
    in_values: bool = False
    """Only a tensor's elements show it, so a device may tell by a failed assertion instead."""

    def raised_as(self, *classes: str) -> Cause:
        return self._replace(classes=classes)


class Refusal(Exception):
    """The call is invalid."""

    def __init__(self, cause: Cause) -> None:
        super().__init__(cause.description)
        self.cause = cause


class Unspecified(Exception):
    """Nothing says what the call should do, so it cannot be checked."""


def require(condition: object, cause: Cause) -> None:
    if not condition:
        raise Refusal(cause)


SIZES = r"size|shape|dim|length|broadcast|match"
TYPES = r"type|float|complex|int|bool|cast|implemented"

NOT_BROADCASTABLE = Cause("the shapes do not broadcast", SIZES)
AXIS_OUT_OF_RANGE = Cause("dim is out of range", r"dim|axis|range", ("IndexError",))
REPEATED_AXIS = Cause("a dim is given twice", r"dim|axis|repeat|duplicate")
NOT_INEXACT = Cause("the dtype is neither floating-point nor complex", TYPES)
NOT_FLOATING = Cause("the dtype is not floating-point", TYPES)
NOT_INTEGRAL = Cause("the dtype is not an integer", TYPES)
COMPLEX_INPUT = Cause("the input is complex", TYPES)
UNEQUAL_DTYPES = Cause("the operands' dtypes differ", rf"{TYPES}|same|match")
WRONG_RANK = Cause("a tensor has the wrong number of dims", rf"{SIZES}|\d-?D|rank|matri|vector")
WRONG_SHAPE = Cause("a tensor's shape does not suit the others", rf"{SIZES}|element|expected")
INDEX_OUT_OF_RANGE = Cause(
    "an index is out of range", r"index|idx|bound|range", ("IndexError", "RuntimeError"), True
)
SCALAR_OVERFLOW = Cause("the scalar does not fit the dtype", r"overflow|range|bound|convert|fit")
DESTINATION_SHAPE = Cause("the result has another shape than the tensor to overwrite", SIZES)
DESTINATION_DTYPE = Cause(
    "the destination's dtype cannot hold the result", TYPES, ("RuntimeError", "TypeError")
)


@lru_cache(maxsize=4096)
def broadcast_shapes(a: Shape, b: Shape) -> Shape:
    rank = max(len(a), len(b))
    pairs = list(zip((1,) * (rank - len(a)) + a, (1,) * (rank - len(b)) + b, strict=True))
    require(all(m == n or 1 in (m, n) for m, n in pairs), NOT_BROADCASTABLE)
    return tuple(n if m == 1 else m for m, n in pairs)


def axis_of(dim: int, rank: int) -> int:
    """Counted from 0. A 0-d tensor takes dim 0 or -1."""
    limit = max(rank, 1)
    require(-limit <= dim < limit, AXIS_OUT_OF_RANGE)
    return dim % limit


def axes_of(dim: int | Sequence[int] | None, rank: int) -> list[int]:
    """`dim` as ascending axes. None or () is all; a 0-d tensor takes dim 0 or -1, and has none."""
    dims = [dim] if isinstance(dim, int) else dim or range(rank)
    axes = sorted({axis_of(axis, rank) for axis in dims})
    require(len(axes) == len(dims), REPEATED_AXIS)
    return axes if rank else []
