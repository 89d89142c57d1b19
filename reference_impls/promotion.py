"""PyTorch's type promotion, as its documentation of tensor attributes gives it."""

from __future__ import annotations

from functools import cache, reduce

import numpy as np

from ..protocol.dtypes import (
    ALL,
    Category,
    DType,
    bool_,
    complex64,
    complex128,
    float32,
    float64,
    int64,
)
from .kernels.devices import library
from .primitives.casts import cast, holds, wrapped
from .primitives.movement import broadcast_to
from .rules import Unspecified, broadcast_shapes
from .tensor import ELEMENTS, Tensor

Scalar = bool | int | float
AnyScalar = Scalar | complex
DEFAULT_FLOAT = float32
_SCALAR_DTYPES = {bool: bool_, int: int64, float: DEFAULT_FLOAT, complex: complex64}


@cache
def promote_types(a: DType, b: DType) -> DType:
    if a.inexact != b.inexact:
        return a if a.inexact else b
    return next(dtype for dtype in ALL if holds(dtype, a) and holds(dtype, b))


def result_type(*operands: Tensor | AnyScalar | None) -> DType:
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


def fits(scalar: AnyScalar, dtype: DType) -> bool:
    if dtype.category is Category.BOOL:
        return True
    if isinstance(scalar, complex):
        is_kept = fits(scalar.imag, dtype) if dtype.is_complex else not scalar.imag
        return is_kept and fits(scalar.real, dtype)
    return dtype.min <= scalar <= dtype.max or (dtype.inexact and not abs(scalar) < np.inf)


def scalar_tensor(scalar: AnyScalar, dtype: DType, *, may_stay_wide: bool = False) -> Tensor:
    """A Python number as a dtype stores it. An integer wraps; a fraction is cut off."""
    if dtype.inexact:
        wide = complex128 if isinstance(scalar, complex) else float64
        number = Tensor(wide, (), library().array([scalar], ELEMENTS[wide]))
        return cast(number, dtype, may_stay_wide=may_stay_wide)
    whole = bool(scalar) if dtype is bool_ else int(scalar.real)
    number = Tensor(dtype, (), library().array([whole], np.int64))
    return number if fits(whole, dtype) else wrapped(number, dtype)


def operands_in(
    dtype: DType, *operands: Tensor | AnyScalar, may_stay_wide: bool = True
) -> list[Tensor]:
    """Tensors and numbers in one dtype. A comparison's may not stay wide: it rounds them first."""
    tensors = [
        x if isinstance(x, Tensor) else scalar_tensor(x, dtype, may_stay_wide=may_stay_wide)
        for x in operands
    ]
    return promoted(*tensors, dtype=dtype, may_stay_wide=may_stay_wide)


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
