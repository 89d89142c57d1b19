"""Bringing the operands of an elementwise op to one dtype."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...protocol.dtypes import Category, DType, bool_, int64
from ..primitives.casts import cast, holds, wrapped
from ..primitives.rows import with_bounds
from ..primitives.selection import exact_if_sure
from ..promotion import (
    AnyScalar,
    can_cast,
    fits,
    operands_in,
    result_type,
    scalar_tensor,
    to_inexact,
)
from ..readings import SLACK, allow_refusal, alternative, current
from ..rules import NOT_INTEGRAL, TYPES, WRONG_RANK, Cause, Unspecified, require
from ..tensor import Tensor, bounds_of
from .clamps import UNORDERED

Operand = Tensor | AnyScalar
Promotion = Callable[[DType], DType]
"""From the operands' common dtype to the one that an op computes in, if it takes that one."""

COMPLEX_FOR_REAL = Cause("a complex number is given for real tensors", TYPES)


def any_dtype(dtype: DType) -> DType:
    return dtype


def not_bool(dtype: DType) -> DType:
    return _from(Category.INTEGER, dtype)


def ordered(dtype: DType) -> DType:
    require(not dtype.is_complex, UNORDERED)
    return dtype


def real_number(dtype: DType) -> DType:
    return not_bool(ordered(dtype))


def to_float(dtype: DType) -> DType:
    return to_inexact(ordered(dtype))


def only_float(dtype: DType) -> DType:
    return _from(Category.FLOAT, ordered(dtype))


def integer_or_bool(dtype: DType) -> DType:
    require(not dtype.inexact, NOT_INTEGRAL)
    return dtype


def integer(dtype: DType) -> DType:
    return not_bool(integer_or_bool(dtype))


def _from(least: Category, dtype: DType) -> DType:
    if dtype.category < least:
        raise Unspecified(f"PyTorch has no kernel for {dtype}")
    return dtype


def combined(
    function: Callable[..., Tensor],
    promotion: Promotion,
    *operands: Operand,
    may_stay_wide: bool = True,
) -> Tensor:
    """Promotion wraps a lone integer into a narrower dtype. Going by its value is as right."""
    if not any(isinstance(x, Tensor) for x in operands):
        raise Unspecified("only some ops take numbers alone, and none is documented to")
    dtype = promotion(result_type(*operands))
    if not (dtype.inexact or all(_survives(x, dtype) for x in operands)):
        allow_refusal()
        if alternative():
            y = function(*operands_in(int64, *operands))
            return y if y.dtype is bool_ else wrapped(y, dtype)
    return function(*operands_in(dtype, *operands, may_stay_wide=may_stay_wide))


def loosely_combined(
    function: Callable[..., Tensor], promotion: Promotion, *operands: Operand
) -> Tensor:
    """For a smooth function whose backward formula may work on an operand before it is promoted.

    A lenient reading lets derivatives see each operand as if rounded in its own dtype.
    """
    y = combined(function, promotion, *operands)
    roundoffs = [to_inexact(x.dtype).roundoff if isinstance(x, Tensor) else 0.0 for x in operands]
    if not (y.serial and current.get().reading.lenient and max(roundoffs) > y.dtype.roundoff):
        return y

    def blurred(x: Tensor, roundoff: float) -> Tensor:
        own = np.where(np.isfinite(x.values), np.abs(x.values) * (SLACK * roundoff), 0.0)
        return with_bounds(x, bounds_of(x) + own)

    loose = function(*map(blurred, operands_in(y.dtype, *operands), roundoffs))
    return y.detached().derived((loose,), (lambda g, *_: g,))


def _number_in(x: Operand) -> AnyScalar:
    return x.values[0].item() if isinstance(x, Tensor) else x


def _survives(x: Operand, dtype: DType) -> bool:
    return (isinstance(x, Tensor) and holds(dtype, x.dtype)) or fits(_number_in(x), dtype)


def _may_be_refused(number: AnyScalar, dtype: DType) -> None:
    """A number that the dtype cannot hold is refused, or else wraps or overflows."""
    if not fits(number, dtype):
        require(dtype.is_complex or not isinstance(number, complex), COMPLEX_FOR_REAL)
        if not dtype.inexact and isinstance(number, float):
            raise Unspecified(f"{number} has no value in {dtype}")
        allow_refusal()


def coefficient(number: AnyScalar, dtype: DType) -> Tensor:
    """A factor such as `alpha`, which takes no part in promotion."""
    _may_be_refused(number, dtype)
    return scalar_tensor(number, dtype, may_stay_wide=True)


def fill_value(value: Operand, dtype: DType) -> Tensor:
    """A number or 0-d tensor, as it is written to a tensor of this dtype."""
    if isinstance(value, Tensor):
        require(not value.ndim, WRONG_RANK)
        if not can_cast(value.dtype, dtype):
            raise Unspecified(f"a {value.dtype} tensor is written to a {dtype} one")
    _may_be_refused(_number_in(value), dtype)
    stored = cast(value, dtype) if isinstance(value, Tensor) else scalar_tensor(value, dtype)
    return exact_if_sure(stored)
