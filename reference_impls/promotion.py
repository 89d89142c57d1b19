"""PyTorch's type promotion, as its documentation of tensor attributes gives it."""

from __future__ import annotations

from functools import cache, reduce

import numpy as np

from ..protocol.dtypes import ALL, Category, DType, bool_, float32, float64, int64
from .kernels.devices import library
from .primitives.casts import cast, holds
from .primitives.movement import broadcast_to
from .rules import Unspecified, broadcast_shapes
from .tensor import Tensor

Scalar = bool | int | float
DEFAULT_FLOAT = float32
_SCALAR_DTYPES = {bool: bool_, int: int64, float: DEFAULT_FLOAT}


@cache
def promote_types(a: DType, b: DType) -> DType:
    if a.inexact != b.inexact:
        return a if a.inexact else b
    return next(dtype for dtype in ALL if holds(dtype, a) and holds(dtype, b))


def result_type(*operands: Tensor | Scalar | None) -> DType:
    """Tensors with axes outrank 0-d ones, which outrank scalars, except by a higher category."""
    tiers: list[list[DType]] = [[], [], []]
    for operand in operands:
        if isinstance(operand, Tensor):
            tiers[0 if operand.shape else 1].append(operand.dtype)
        elif operand is not None:
            tiers[2].append(_SCALAR_DTYPES[type(operand)])
    return reduce(_outrank, [reduce(promote_types, tier) for tier in tiers if tier])


def _outrank(higher: DType, lower: DType) -> DType:
    if lower.category <= higher.category:
        return higher
    if not (lower.is_complex and higher.inexact):
        return lower
    if higher.name == "float16":
        raise Unspecified("the result would be complex32, which opparity does not cover")
    return next(dtype for dtype in ALL if dtype.is_complex and holds(dtype, higher))


def to_inexact(dtype: DType) -> DType:
    return dtype if dtype.inexact else DEFAULT_FLOAT


def can_cast(source: DType, destination: DType) -> bool:
    """Whether a result may be written to a destination: never into a lower category."""
    return destination.category >= source.category


def fits(scalar: Scalar, dtype: DType) -> bool:
    if dtype.category is Category.BOOL:
        return True
    return dtype.min <= scalar <= dtype.max or (dtype.inexact and not abs(scalar) < np.inf)


def scalar_tensor(scalar: Scalar, dtype: DType) -> Tensor:
    """A Python number as a dtype stores it. An integer dtype must be able to hold it."""
    if not dtype.inexact:
        whole = bool(scalar) if dtype.category is Category.BOOL else int(scalar)
        return Tensor(dtype, (), library().array([whole], np.int64))
    return cast(Tensor(float64, (), library().array([scalar], np.float64)), dtype)


def promoted(*tensors: Tensor, dtype: DType, may_stay_wide: bool = False) -> list[Tensor]:
    """Operands in their common dtype.

    A gradient may be summed over broadcast axes in the narrower of the two dtypes, so an operand is
    broadcast before it is widened, and after it is narrowed.
    """
    shape = reduce(broadcast_shapes, [tensor.shape for tensor in tensors])

    def converted(x: Tensor) -> Tensor:
        widens = x.dtype.inexact and holds(dtype, x.dtype)
        return cast(broadcast_to(x, shape) if widens else x, dtype, may_stay_wide=may_stay_wide)

    return [x if x.dtype is dtype else converted(x) for x in tensors]
