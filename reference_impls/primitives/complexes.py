"""Between complex tensors and real ones. All of these take real tensors too."""

from __future__ import annotations

import math

from ..kernels.errors import UNKNOWN, Number, certain, is_finite, rounded
from ..readings import Rounding
from ..rules import broadcast_shapes
from ..tensor import Tensor, full
from .arithmetic import absolute, fraction, multiply
from .casts import as_pairs, from_pairs
from .maps import binary
from .movement import broadcast_to, concatenate, insert_axis, narrow, reshape


def _component(z: Tensor, which: int) -> Tensor:
    return reshape(narrow(as_pairs(z), z.ndim, which, which + 1), z.shape)


def real_part(x: Tensor) -> Tensor:
    return _component(x, 0) if x.dtype.is_complex else x


def imaginary_part(x: Tensor) -> Tensor:
    return _component(x, 1) if x.dtype.is_complex else full(x.shape, 0, x.dtype)


def complex_of(real: Tensor, imaginary: Tensor) -> Tensor:
    """Of two float32 or float64 tensors, which broadcast."""
    shape = broadcast_shapes(real.shape, imaginary.shape)
    parts = [insert_axis(broadcast_to(x, shape), len(shape)) for x in (real, imaginary)]
    return from_pairs(concatenate(parts, len(shape)))


@binary(
    lambda g, y, a, b: multiply(g, fraction(a, y)), lambda g, y, a, b: multiply(g, fraction(b, y))
)
def hypotenuse(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    """It has slope 0 at 0. An infinity wins over a NaN."""
    value = math.hypot(a, b)
    if not (is_finite(a) and is_finite(b)):
        return certain(value, ea + eb)
    return rounded(value, math.hypot(ea, eb) if ea + eb < math.inf else UNKNOWN, r)


def modulus(x: Tensor) -> Tensor:
    return hypotenuse(real_part(x), imaginary_part(x)) if x.dtype.is_complex else absolute(x)
