"""Changes of dtype."""

from __future__ import annotations

from typing import Any

from ...protocol.arrays import Array
from ...protocol.dtypes import ALL, DTYPES, DType
from ...reference_impls.ops.conversions import METHODS
from ..declaration import Op
from ..draw import Arguments, Draw
from ..forms import method
from .pointwise import pointwise


def _limits(dtype: DType) -> tuple[float, ...]:
    """Where a dtype's range ends, and where rounding to it is a tie."""
    if not dtype.inexact:
        return 0.0, 1.0, -1.0, 0.5, -2.5, float(dtype.min), float(dtype.max), dtype.max / 2
    u, tiny = dtype.roundoff, dtype.smallest_subnormal
    ends = dtype.max, dtype.max * (1 + u / 2), dtype.smallest_normal, tiny / 2, 1.5 * tiny
    ties = 1 + u, 1 + 3 * u, 2 - u, 1 / u + 1
    return tuple(sign * x for x in (*ends, *ties) for sign in (1, -1))


def _target(arguments: Arguments) -> DType:
    given = arguments["dtype"]
    return DTYPES[given.dtype] if isinstance(given, Array) else given


def _to_options(d: Draw) -> Arguments:
    dtype = d.option("dtype", [t for t in (*ALL, d.dtype) if d.scope.has_dtypes(d.dtype, t)])
    given = d.tensor((d.between(1, 3),), dtype, kind="ordinary") if d.chance(20) else dtype
    return {"dtype": given} | d.optional(30, non_blocking=d.chance(50), copy=d.chance(70))


def _conversion(name: str, **fields: Any) -> Op:
    return pointwise(name, styles=(), is_function=False, other_forms=[method(name)], **fields)


def _shorthand(name: str, dtype: DType) -> Op:
    return _conversion(
        name,
        landmarks=_limits(dtype),
        returns_views=lambda given: given["input"].dtype == dtype.name,
    )


OPS = [
    _conversion(
        "to",
        options=_to_options,
        landmarks=lambda given: _limits(_target(given)),
        returns_views=lambda given: (
            given["input"].dtype == _target(given).name and not given["copy"]
        ),
        constants=["dtype"],
    ),
    *(_shorthand(name, dtype) for name, dtype in METHODS.items()),
]
