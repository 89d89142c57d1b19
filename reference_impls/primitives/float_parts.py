"""The sign, mantissa and exponent of a float, and whether it is a number at all."""

from __future__ import annotations

import math

from ..kernels.errors import UNKNOWN, Number, certain, is_finite, straddles_zero
from ..readings import Rounding
from ..tensor import Tensor
from .arithmetic import divide
from .exponentials import exp2
from .maps import unary
from .selection import equal, negation


def is_nan(x: Tensor) -> Tensor:
    """A mask, of reals or integers."""
    return negation(equal(x, x))


@unary(None, exact=True)
def sign_bit(x: float, error: float, r: Rounding) -> Number:
    """A mask."""
    value = 1.0 if math.copysign(1.0, x) < 0.0 else 0.0
    return value, 1.0 if straddles_zero(x, error) else 0.0


@unary(None, exact=True)
def exponent(x: float, error: float, r: Rounding) -> Number:
    """The e for which |x| / 2^e is in [1/2, 1), or 0 at 0. C leaves that of others unspecified."""
    return float(math.frexp(x)[1]), 0.0 if error == 0.0 and is_finite(x) else UNKNOWN


@unary(lambda g, y, x: divide(g, exp2(exponent(x))), exact=True)
def mantissa(x: float, error: float, r: Rounding) -> Number:
    return certain(math.frexp(x)[0] if is_finite(x) else x, 0.0 if error == 0.0 else UNKNOWN)
