"""Special functions."""

from __future__ import annotations

from ..primitives import special
from ..primitives.casts import cast
from ..promotion import to_inexact
from ..rules import COMPLEX_INPUT, require
from ..tensor import Tensor
from .registry import reference


def _real_float(x: Tensor) -> Tensor:
    require(not x.dtype.is_complex, COMPLEX_INPUT)
    return cast(x, to_inexact(x.dtype))


@reference("digamma")
def digamma(input: Tensor) -> Tensor:
    """The derivative of log(gamma(x)): -inf at +0, +inf at -0, NaN at the negative integers."""
    return special.digamma(_real_float(input))
