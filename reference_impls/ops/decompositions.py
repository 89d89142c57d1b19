"""Decompositions. They are not unique, so any answer with the defining properties is right."""

from __future__ import annotations

from typing import Literal

import numpy as np

from ...protocol.dtypes import int32
from ..primitives import spectra
from ..primitives.contraction import adjoint as adjoint_of
from ..primitives.factors import diagonal_of
from ..primitives.indexing import index_tensor, indices_in
from ..primitives.lu import lu, permutation_of, solve_factored, swaps_of, unpacked
from ..primitives.matrices import (
    mask_of,
    result,
    stack_of,
    triangle,
    triangle_mask,
    with_diagonal,
)
from ..primitives.movement import extend, narrow
from ..primitives.qr import qr, r_of_qr
from ..primitives.selection import unknown_where, where
from ..primitives.solves import elimination, has_zero_line
from ..readings import allow_refusal, proposal, without_derivatives
from ..rules import TYPES, WRONG_SHAPE, Cause, Unspecified, require
from ..tensor import Tensor, bounds_of, full
from .cholesky import read_as_hermitian
from .registry import reference
from .solves import SINGULAR, check_matrices, check_system

BAD_MODE = Cause("the mode is unknown", r"mode")
BAD_TRIANGLE = Cause("UPLO is neither L nor U", r"UPLO")
BAD_PIVOT = Cause("a pivot is not a row's number", r"pivot", in_values=True)
PIVOTS_DTYPE = Cause("the pivots are not int32", TYPES)


@reference("linalg.qr")
def linalg_qr(A: Tensor, mode: Literal["reduced", "complete", "r"] = "reduced") -> list[Tensor]:
    check_matrices(A, square=False)
    require(mode in ("reduced", "complete", "r"), BAD_MODE)
    (m, n), offered = A.shape[-2:], proposal()
    if mode == "r" or (mode == "complete" and m > n):
        without_derivatives()
    if mode == "r":
        return [full((0,), 0, A.dtype), r_of_qr(A, offered[1] if offered else None)]
    return qr(A, offered, m if mode == "complete" else min(m, n))


def _shown_vectors(x: Tensor) -> list[Tensor] | None:
    """A loss must not depend on the phases of complex vectors, but a random one does."""
    if x.dtype.is_complex:
        without_derivatives()
    return proposal()


def _hermitian(x: Tensor, triangle: str) -> Tensor:
    require(triangle.upper() in ("L", "U"), BAD_TRIANGLE)
    return read_as_hermitian(x, triangle.upper() == "U")


@reference("linalg.eigh")
def eigh(input: Tensor, UPLO: Literal["L", "U"] = "L") -> list[Tensor]:
    return spectra.eigh(_hermitian(input, UPLO), _shown_vectors(input))


@reference("linalg.eigvalsh")
def eigvalsh(input: Tensor, UPLO: Literal["L", "U"] = "L") -> Tensor:
    return spectra.eigh(_hermitian(input, UPLO))[0]


@reference("linalg.svd")
def linalg_svd(A: Tensor, full_matrices: bool = True) -> list[Tensor]:
    check_matrices(A, square=False)
    return spectra.svd(A, _shown_vectors(A), full_matrices)


@reference("linalg.svdvals")
def svdvals(A: Tensor) -> Tensor:
    check_matrices(A, square=False)
    return spectra.svd(A)[1]


@reference("svd")
def svd(input: Tensor, some: bool = True, compute_uv: bool = True) -> list[Tensor]:
    check_matrices(input, square=False)
    if not compute_uv:
        u, v = (full((*input.shape[:-2], n, n), 0, input.dtype) for n in input.shape[-2:])
        u.bounds, v.bounds = bounds_of(u), bounds_of(v)  # Either zero will do.
        return [u, svdvals(input), v]
    offered = _shown_vectors(input)
    u, values, vh = spectra.svd(input, offered and [*offered[:2], adjoint_of(offered[2])], not some)
    return [u, values, adjoint_of(vh)]


def _check_lu(a: Tensor, pivot: bool) -> None:
    check_matrices(a, square=False)
    if not pivot:
        raise Unspecified("PyTorch has that on CUDA alone, and the factors may not exist")


@reference("linalg.lu")
def linalg_lu(A: Tensor, *, pivot: Literal[True] = True) -> list[Tensor]:
    _check_lu(A, pivot)
    return lu(A, list(map(stack_of, proposal() or ())))


@reference("linalg.lu_factor_ex")
def lu_factor_ex(
    A: Tensor, *, pivot: Literal[True] = True, check_errors: bool = False
) -> list[Tensor]:
    """Rows count from 1, and `info` is the first at which U's diagonal is 0."""
    _check_lu(A, pivot)
    require(not (check_errors and has_zero_line(A).any()), SINGULAR)
    (m, n), k, offered, factors = A.shape[-2:], min(A.shape[-2:]), proposal(), []
    if offered:
        swaps = np.clip(indices_in(offered[1]) - 1, np.arange(k), m - 1)
        factors = [permutation_of(swaps, m), *unpacked(stack_of(offered[0]))]
    p, lower, upper = lu(A, factors)
    if check_errors and not elimination(narrow(upper, A.ndim - 1, 0, k)).is_regular.all():
        allow_refusal()
    both = extend(upper, A.ndim - 2, 0, m - k, 0), extend(lower, A.ndim - 1, 0, n - k, 0)
    sound = (diagonal_of(stack_of(upper)) != 0).cumprod(-1).sum((-2, -1))
    info = Tensor(int32, sound.shape, ((sound < k) * (sound + 1)).ravel())
    is_lost = np.asarray(np.isinf(p.bounds).reshape(p.shape).any((-2, -1)))
    pivots = index_tensor(swaps_of(stack_of(p), k) + 1, int32)
    return [
        where(triangle_mask(A, True), *both),
        unknown_where(mask_of(is_lost[..., None]), pivots),
        unknown_where(mask_of(is_lost), info),
    ]


@reference("linalg.lu_factor")
def lu_factor(A: Tensor, *, pivot: Literal[True] = True) -> list[Tensor]:
    return lu_factor_ex(A, pivot=pivot, check_errors=True)[:2]


@reference("linalg.lu_solve")
def lu_solve(
    LU: Tensor, pivots: Tensor, B: Tensor, *, left: bool = True, adjoint: bool = False
) -> Tensor:
    check_system(LU, B, left)
    require(pivots.dtype is int32, PIVOTS_DTYPE)
    require(pivots.shape == LU.shape[:-1], WRONG_SHAPE)
    if not left:
        return adjoint_of(lu_solve(LU, pivots, adjoint_of(B), adjoint=not adjoint))
    swaps, n = indices_in(pivots) - 1, LU.shape[-1]
    require(((swaps >= 0) & (swaps < n)).all(), BAD_PIVOT)
    p = result(LU.dtype, permutation_of(swaps, n), 0.0)
    lower, upper = with_diagonal(triangle(LU, False), 1.0), triangle(LU, True)
    return solve_factored(p, lower, upper, B, adjoint)


@reference("lu_solve")
def older_lu_solve(input: Tensor, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
    return lu_solve(LU_data, LU_pivots, input)
