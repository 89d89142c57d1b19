"""Linear systems, inverses, determinants and powers of matrices."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

from ...protocol.dtypes import int32
from ..primitives.arithmetic import add
from ..primitives.casts import cast
from ..primitives.contraction import matrix_product, transposed
from ..primitives.determinants import determinant, signed_logarithm
from ..primitives.exponentials import log
from ..primitives.matrices import integers_between, triangle, with_diagonal
from ..primitives.movement import broadcast_to, drop_axes, insert_axis, permute, reshape
from ..primitives.selection import less, where
from ..primitives.solves import elimination, has_zero_line, inverse, solve, solve_triangle
from ..readings import allow_refusal, alternative, without_derivatives
from ..rules import (
    NOT_INEXACT,
    SIZES,
    WRONG_RANK,
    WRONG_SHAPE,
    Cause,
    Unspecified,
    axes_of,
    require,
)
from ..tensor import Tensor, full
from .products import check_factors, regroupable
from .registry import reference

NOT_SQUARE = Cause("the matrices are not square", rf"{SIZES}|square|prod")
SINGULAR = Cause("a matrix is singular", r"singular|zero|invert", in_values=True)
BAD_SPLIT = Cause("ind is not positive", r"\bind\b|positive")


def check_matrices(a: Tensor, *others: Tensor, square: bool = True) -> None:
    require(a.ndim >= 2, WRONG_RANK)
    require(not square or a.shape[-2] == a.shape[-1], NOT_SQUARE)
    require(a.dtype.inexact, NOT_INEXACT)
    check_factors(a, *others)
    if a.dtype.is_half:
        raise Unspecified("the docs have only single and double precision")


def check_system(a: Tensor, b: Tensor, left: bool = True) -> None:
    check_matrices(a, b)
    require(b.ndim >= 2, WRONG_RANK)
    require(b.shape[-2 if left else -1] == a.shape[-1], WRONG_SHAPE)


def _status(a: Tensor, check_errors: bool) -> Tensor:
    """Whether a pivot is exactly 0 depends on rounding, and which one on the elimination."""
    is_singular, is_regular = has_zero_line(a), elimination(a).is_regular[..., 0, 0]
    require(not (check_errors and is_singular.any()), SINGULAR)
    if not is_regular.all():
        without_derivatives("second")
        if check_errors:
            allow_refusal()
    return integers_between(int32, is_singular * 1, ~is_regular * a.shape[-1])


@reference("linalg.solve_ex")
def solve_ex(
    A: Tensor, B: Tensor, *, left: bool = True, check_errors: bool = False
) -> list[Tensor]:
    has_vectors = B.ndim == 1 or B.shape == A.shape[:-1]
    b = insert_axis(B, B.ndim) if has_vectors else B
    check_system(A, b, left)
    if has_vectors and not left:
        raise Unspecified("the docs have vectors only on the right of A")
    x = solve(A, b) if left else transposed(solve(transposed(A), transposed(b)))
    return [drop_axes(x, [x.ndim - 1]) if has_vectors else x, _status(A, check_errors)]


@reference("linalg.solve")
def linalg_solve(A: Tensor, B: Tensor, *, left: bool = True) -> Tensor:
    return solve_ex(A, B, left=left, check_errors=True)[0]


@reference("linalg.inv_ex")
def inv_ex(A: Tensor, *, check_errors: bool = False) -> list[Tensor]:
    check_matrices(A)
    return [inverse(A), _status(A, check_errors)]


@reference("linalg.inv")
def inv(A: Tensor) -> Tensor:
    return inv_ex(A, check_errors=True)[0]


@reference("linalg.solve_triangular")
def solve_triangular(
    input: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Tensor:
    check_system(input, B, left)
    t = with_diagonal(triangle(input, upper), 1.0) if unitriangular else triangle(input, upper)
    if left:
        return solve_triangle(t, B, upper)
    return transposed(solve_triangle(transposed(t), transposed(B), not upper))


@reference("triangular_solve")
def triangular_solve(
    input: Tensor,
    A: Tensor,
    upper: bool = True,
    transpose: bool = False,
    unitriangular: bool = False,
) -> list[Tensor]:
    check_system(A, input)
    a = transposed(A) if transpose else A
    x = solve_triangular(a, input, upper=upper != transpose, unitriangular=unitriangular)
    return [x, broadcast_to(A, x.shape[:-2] + A.shape[-2:])]


def _as_square(x: Tensor, split: int) -> Tensor:
    return reshape(x, (math.prod(x.shape[:split]), math.prod(x.shape[split:])))


@reference("linalg.tensorinv")
def tensorinv(input: Tensor, ind: int = 2) -> Tensor:
    require(ind > 0, BAD_SPLIT)
    require(ind <= input.ndim, WRONG_RANK)
    return reshape(inv(_as_square(input, ind)), input.shape[ind:] + input.shape[:ind])


@reference("linalg.tensorsolve")
def tensorsolve(input: Tensor, other: Tensor, dims: Sequence[int] | None = None) -> Tensor:
    moved = [axis for dim in dims or () for axis in axes_of(dim, input.ndim)]
    a = permute(input, [axis for axis in range(input.ndim) if axis not in moved] + moved)
    require(other.ndim <= a.ndim, WRONG_RANK)
    x = linalg_solve(_as_square(a, other.ndim), reshape(other, (other.size,)))
    return reshape(x, a.shape[other.ndim :])


@reference("linalg.det")
def det(A: Tensor) -> Tensor:
    check_matrices(A)
    return determinant(A)


@reference("linalg.slogdet")
def slogdet(A: Tensor) -> list[Tensor]:
    check_matrices(A)
    return signed_logarithm(A)


@reference("logdet")
def logdet(input: Tensor) -> Tensor:
    sign, size = slogdet(input)
    if input.dtype.is_complex:
        return add(log(sign), cast(size, input.dtype))
    return where(less(sign, 0.0), math.nan, size)


@reference("linalg.matrix_power")
def matrix_power(input: Tensor, n: int) -> Tensor:
    """By repeated squaring."""
    require(input.ndim >= 2, WRONG_RANK)
    require(input.shape[-2] == input.shape[-1], NOT_SQUARE)
    check_factors(input)
    if n == 0:
        return with_diagonal(full(input.shape, 0, input.dtype), 1)
    square, factors = inv(input) if n < 0 else input, []
    square = regroupable([square])[0] if abs(n) > 2 else square
    for place, bit in enumerate(reversed(f"{abs(n):b}")):
        square = matrix_product(square, square) if place else square
        factors += [square] * int(bit)
    return reduce(matrix_product, factors[::-1] if len(factors) > 1 and alternative() else factors)
