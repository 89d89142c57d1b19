"""Cholesky's factor. A change E of A changes L by L tril(inv(L) E inv(L)^H), at most."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from ..kernels.devices import library
from ..readings import alternative
from ..tensor import Tensor
from .arithmetic import multiply
from .contraction import adjoint, matrix_product, roundoff_of_sum
from .matrices import (
    errors_of,
    hermitian,
    identity,
    mirrored,
    result,
    stack_of,
    tiny,
    triangle,
    with_diagonal,
    workspace,
)
from .solves import eliminated, solve_triangle


class Cholesky(NamedTuple):
    lower: Tensor
    sound: np.ndarray
    """For each matrix, how many leading pivots are positive beyond rounding."""
    fails: np.ndarray
    """Whether the next one is surely not."""


def cholesky(a: Tensor) -> Cholesky:
    """Of Hermitian matrices."""
    n, matrices = a.shape[-1], stack_of(a)
    work = workspace(a.shape[:-2], matrices, identity(n))
    eliminated(work, n, roots=True)
    lower, inverted = mirrored(np.triu(work[..., :n])), np.abs(work[..., n:])
    sizes, pivots = np.abs(lower), lower.diagonal(0, -2, -1).real
    moved = sizes @ mirrored(sizes) * roundoff_of_sum(a.dtype, n + 3) + errors_of(a)
    moved += (sizes @ mirrored(sizes) > 0) * n * tiny(a.dtype)
    relative = np.tril(inverted @ moved @ mirrored(inverted))
    is_sure = (relative.sum(-1) < 0.25) & (pivots != 0)
    sound = (is_sure & (pivots > 0)).cumprod(-1).sum(-1)
    is_negative = is_sure & (pivots < 0) | (matrices.diagonal(0, -2, -1).real <= 0)
    fails = (is_negative & (library().arange(n) == sound[..., None])).any(-1)
    bounds = sizes @ relative
    y = result(a.dtype, lower, bounds + (bounds > 0) * tiny(a.dtype), (sound == n)[..., None, None])
    rule = partial(_rule, a.dtype.is_complex and not alternative())
    return Cholesky(y.derived((a,), (rule,)), sound, fails)


def _rule(keeps_imaginary: bool, g: Tensor, lower: Tensor, _: Tensor) -> Tensor:
    upper = adjoint(lower)
    inner = matrix_product(upper, triangle(g, False))
    middle = hermitian(inner, False)
    # No Hermitian change feels the imaginary part of this diagonal, which PyTorch keeps.
    if keeps_imaginary:
        middle = with_diagonal(middle, inner)
    middle = multiply(middle, 0.5)
    return adjoint(solve_triangle(upper, adjoint(solve_triangle(upper, middle, True)), True))
