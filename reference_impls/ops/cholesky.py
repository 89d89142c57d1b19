"""Cholesky's factorisation, and solving with its factor."""

from __future__ import annotations

import numpy as np

from ...protocol.dtypes import int32
from ..primitives.arithmetic import add, negate
from ..primitives.cholesky import cholesky
from ..primitives.contraction import adjoint, matrix_product
from ..primitives.matrices import (
    hermitian,
    integers_between,
    stack_of,
    triangle,
    with_diagonal,
)
from ..primitives.solves import solve_triangle
from ..readings import allow_refusal, alternative, without_derivatives
from ..rules import Cause, Unspecified, require
from ..tensor import Tensor, full
from .registry import reference
from .solves import SINGULAR, check_matrices, check_system

NOT_DEFINITE = Cause("a matrix is not positive definite", r"positive|definite", in_values=True)


def read_as_hermitian(x: Tensor, upper: bool) -> Tensor:
    """Only one triangle is read, but gradients and tangents are those of Hermitian matrices."""
    check_matrices(x)
    without_derivatives("forward")
    return hermitian(x.detached(), upper).derived((x,), (lambda g, *_: g,))


@reference("linalg.cholesky_ex")
def cholesky_ex(input: Tensor, *, upper: bool = False, check_errors: bool = False) -> list[Tensor]:
    lower, sound, fails = cholesky(read_as_hermitian(input, upper))
    require(not (check_errors and fails.any()), NOT_DEFINITE)
    n = input.shape[-1]
    if check_errors and (sound < n).any():
        allow_refusal()
    least = fails * (sound + 1)
    info = integers_between(int32, least, np.where(fails | (sound == n), least, n))
    return [adjoint(lower) if upper else lower, info]


@reference("linalg.cholesky")
def linalg_cholesky(input: Tensor, *, upper: bool = False) -> Tensor:
    return cholesky_ex(input, upper=upper, check_errors=True)[0]


@reference("cholesky")
def older_cholesky(input: Tensor, upper: bool = False) -> Tensor:
    return linalg_cholesky(input, upper=upper)


def _lower_factor(x: Tensor, upper: bool) -> Tensor:
    """Outside its triangle, its gradient is that of a whole matrix L in L L^H, or else 0."""
    lower = adjoint(x) if upper else x
    if np.triu(stack_of(lower), 1).any() or stack_of(x).diagonal(0, -2, -1).imag.any():
        raise Unspecified("a Cholesky factor is triangular, with a real diagonal")
    return triangle(lower, False) if alternative() else lower


def _solved(lower: Tensor, b: Tensor) -> Tensor:
    def to_factor(g: Tensor, x: Tensor, *_: Tensor) -> Tensor:
        half = matrix_product(_solved(lower, g), adjoint(x))
        return negate(matrix_product(add(half, adjoint(half)), lower))

    t = lower.detached()
    x = solve_triangle(adjoint(t), solve_triangle(t, b.detached(), False), True)
    return x.derived((lower, b), (to_factor, lambda g, *_: _solved(lower, g)))


@reference("cholesky_solve")
def cholesky_solve(input: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    check_system(input2, input)
    return _solved(_lower_factor(input2, upper), input)


@reference("cholesky_inverse")
def cholesky_inverse(input: Tensor, upper: bool = False) -> Tensor:
    check_matrices(input)
    require(stack_of(input).diagonal(0, -2, -1).all(), SINGULAR)
    eye = with_diagonal(full(input.shape[-2:], 0, input.dtype), 1)
    return _solved(_lower_factor(input, upper), eye)
