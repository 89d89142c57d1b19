"""The methods that change a tensor's dtype."""

from __future__ import annotations

from ...protocol import dtypes
from ...protocol.dtypes import DType
from ..primitives.casts import cast, unrounded
from ..tensor import Tensor
from .registry import reference

METHODS = {
    "bool": dtypes.bool_,
    "byte": dtypes.uint8,
    "char": dtypes.int8,
    "short": dtypes.int16,
    "int": dtypes.int32,
    "long": dtypes.int64,
    "half": dtypes.float16,
    "bfloat16": dtypes.bfloat16,
    "float": dtypes.float32,
    "double": dtypes.float64,
    "cfloat": dtypes.complex64,
    "cdouble": dtypes.complex128,
}


@reference("to")
def to(
    input: Tensor, dtype: DType | Tensor, non_blocking: bool = False, copy: bool = False
) -> Tensor:
    """To a dtype, or to that of another tensor."""
    return unrounded(cast(input, dtype if isinstance(dtype, DType) else dtype.dtype), input)


def _declare(name: str, dtype: DType) -> None:
    @reference(name)
    def op(input: Tensor) -> Tensor:
        return to(input, dtype)


for _name, _dtype in METHODS.items():
    _declare(_name, _dtype)
