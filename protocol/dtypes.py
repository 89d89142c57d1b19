"""The dtypes that opparity knows, and the facts about their number formats."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property


class Category(IntEnum):
    """Ordered as in type promotion: a later category holds an earlier one."""

    BOOL = 0
    INTEGER = 1
    FLOAT = 2
    COMPLEX = 3


@dataclass(frozen=True, eq=False)
class DType:
    name: str
    category: Category
    itemsize: int
    digits: int
    """Binary digits of the significand (of one component, if complex), or of the magnitude."""
    max_exponent: int = 0
    signed: bool = True

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> str:
        """Each is one object in every process."""
        return "bool_" if self is bool_ else self.name

    @cached_property
    def inexact(self) -> bool:
        return self.category >= Category.FLOAT

    @cached_property
    def is_complex(self) -> bool:
        return self.category is Category.COMPLEX

    @cached_property
    def is_half(self) -> bool:
        return self.inexact and self.itemsize == 2

    @cached_property
    def real(self) -> DType:
        return {complex64: float32, complex128: float64}.get(self, self)

    @cached_property
    def carrier(self) -> str:
        """The plain NumPy dtype that holds these bits: NumPy itself has no bfloat16."""
        return "int16" if self is bfloat16 else self.name

    @cached_property
    def roundoff(self) -> float:
        """The unit roundoff u: the largest relative error of one rounding."""
        return 2.0**-self.digits

    @cached_property
    def max(self) -> float:
        if self.inexact:
            return (2 - 2 * self.roundoff) * 2.0**self.max_exponent
        return 2**self.digits - 1

    @cached_property
    def min(self) -> float:
        if self.inexact:
            return -self.max
        return -self.max - 1 if self.signed else 0

    @cached_property
    def smallest_normal(self) -> float:
        return 2.0 ** (1 - self.max_exponent)

    @cached_property
    def smallest_subnormal(self) -> float:
        return self.smallest_normal * (2 * self.roundoff)


bool_ = DType("bool", Category.BOOL, 1, 1, signed=False)
uint8 = DType("uint8", Category.INTEGER, 1, 8, signed=False)
int8 = DType("int8", Category.INTEGER, 1, 7)
int16 = DType("int16", Category.INTEGER, 2, 15)
int32 = DType("int32", Category.INTEGER, 4, 31)
int64 = DType("int64", Category.INTEGER, 8, 63)
float16 = DType("float16", Category.FLOAT, 2, 11, 15)
bfloat16 = DType("bfloat16", Category.FLOAT, 2, 8, 127)
float32 = DType("float32", Category.FLOAT, 4, 24, 127)
float64 = DType("float64", Category.FLOAT, 8, 53, 1023)
complex64 = DType("complex64", Category.COMPLEX, 8, 24, 127)
complex128 = DType("complex128", Category.COMPLEX, 16, 53, 1023)

INTEGERS = (uint8, int8, int16, int32, int64)
FLOATS = (float16, bfloat16, float32, float64)
COMPLEXES = (complex64, complex128)
REALS = (bool_, *INTEGERS, *FLOATS)
ALL = (*REALS, *COMPLEXES)
DTYPES = {dtype.name: dtype for dtype in ALL}
