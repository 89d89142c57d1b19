"""Singular values and Hermitian eigenvalues, with their vectors.

The rules divide by the gaps between values, so they are unknown where two may be equal.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..kernels.errors import UNKNOWN
from ..readings import without_derivatives
from ..tensor import Tensor
from .arithmetic import add, divide, multiply, subtract
from .contraction import adjoint, matrix_product, transposed
from .factors import (
    Answer,
    as_diagonal,
    eigenpairs,
    everywhere,
    is_near,
    is_orthonormal,
    jacobi,
    settled,
    tensors_of,
    tolerance,
)
from .matrices import (
    COLUMNS,
    Stack,
    as_row,
    identity,
    largest,
    mirrored,
    noise,
    norms,
    product,
    stack_of,
    with_diagonal,
)
from .movement import drop_axes, narrow


def _noise(a: Tensor, values: Stack) -> Stack:
    """Offered values cannot widen it, as none exceeds the matrix's Frobenius norm."""
    size = np.fmin(largest(np.abs(values)), norms(stack_of(a)))
    return noise(a, tolerance(a.dtype, stack_of(a), True) * size)


def _turn(values: Stack, moved: Stack, share: float, with_zero: bool) -> Stack:
    """How far a matrix's noise may move each unit vector, by the gap to the nearest other value."""
    gaps = np.abs(values - mirrored(values))
    gaps = np.where(identity(values.shape[-1]), values if with_zero else UNKNOWN, gaps)
    turn = share + moved * largest(1 / gaps, COLUMNS)
    # The elements of a vector share its turn.
    return np.where(turn < 0.5, turn / math.sqrt(max(1, values.shape[-1])), 2.0)


def _over_gaps(x: Tensor, gaps: Tensor) -> Tensor:
    """(x - x^H) / gaps, off the diagonal."""
    return with_diagonal(divide(subtract(x, adjoint(x)), with_diagonal(gaps, 1.0)), 0.0)


def eigh(a: Tensor, offered: Sequence[Tensor] | None = None) -> list[Tensor]:
    """Of Hermitian matrices. Unless vectors are offered, their gaps say how uncertain they are."""
    matrices, dtype = stack_of(a), a.dtype
    share = tolerance(dtype, matrices, True)

    def examined(values: Stack, vectors: Stack) -> Answer:
        moved = _noise(a, values)
        if not offered:
            return Answer([values, vectors], [moved, _turn(values, moved, share, False)])
        is_legal = is_near(product(matrices, vectors), product(vectors, as_diagonal(values)), moved)
        is_legal &= is_orthonormal(vectors, share) & everywhere(values[..., :-1] <= values[..., 1:])
        return Answer([values, vectors], [moved, share], is_legal)

    stacks = [stack_of(offered[0])[..., None, :], stack_of(offered[1])] if offered else []
    answer = settled(stacks, lambda: eigenpairs(matrices), examined)
    row, v = tensors_of(answer, a, dtype.real, dtype)
    values = drop_axes(row, [a.ndim - 2])

    def of_values(g: Tensor, *_: Tensor) -> Tensor:
        return matrix_product(multiply(v, as_row(g, dtype)), adjoint(v))

    def of_vectors(g: Tensor, *_: Tensor) -> Tensor:
        row = as_row(values, dtype)
        inner = _over_gaps(
            matrix_product(adjoint(v), g), multiply(subtract(row, transposed(row)), 2.0)
        )
        return matrix_product(v, matrix_product(inner, adjoint(v)))

    return [values.derived((a,), (of_values,)), v.derived((a,), (of_vectors,))]


def svd(a: Tensor, offered: Sequence[Tensor] | None = None, is_full: bool = False) -> list[Tensor]:
    """U, S and V^H. No gradient flows through the vectors that only a full one has."""
    matrices, dtype, k = stack_of(a), a.dtype, min(a.shape[-2:])
    share = tolerance(dtype, matrices, True)
    if is_full and a.shape[-2] != a.shape[-1]:
        without_derivatives("second", "forward")

    def examined(u: Stack, values: Stack, vh: Stack) -> Answer:
        moved = _noise(a, values)
        if not offered:
            turn = _turn(values, moved, share, True)
            bounds = [share, moved, share] if is_full else [turn, moved, mirrored(turn)]
            return Answer([u, values, vh], bounds)
        rebuilt = product(product(u[..., :k], as_diagonal(values)), vh[..., :k, :])
        is_legal = is_near(rebuilt, matrices, moved) & everywhere(values >= 0)
        is_legal &= is_orthonormal(u, share) & is_orthonormal(mirrored(vh), share)
        is_legal &= everywhere(values[..., :-1] >= values[..., 1:])
        return Answer([u, values, vh], [share, moved, share], is_legal)

    stacks = (
        [stack_of(offered[0]), stack_of(offered[1])[..., None, :], stack_of(offered[2])]
        if offered
        else []
    )
    answer = settled(stacks, lambda: jacobi(matrices, is_full), examined)
    u, row, vh = tensors_of(answer, a, dtype, dtype.real, dtype)
    values = drop_axes(row, [a.ndim - 2])

    def thin(x: Tensor) -> Tensor:
        return narrow(x, a.ndim - 1, 0, k)

    def of_values(g: Tensor, *_: Tensor) -> Tensor:
        return matrix_product(multiply(thin(u), as_row(g, dtype)), adjoint(thin(adjoint(vh))))

    def of_u(g: Tensor, *_: Tensor) -> Tensor:
        return _of_left_vectors(thin(g), thin(u), as_row(values, dtype), thin(adjoint(vh)))

    def of_vh(g: Tensor, *_: Tensor) -> Tensor:
        return adjoint(
            _of_left_vectors(thin(adjoint(g)), thin(adjoint(vh)), as_row(values, dtype), thin(u))
        )

    return [x.derived((a,), (rule,)) for x, rule in ((u, of_u), (values, of_values), (vh, of_vh))]


def _of_left_vectors(g: Tensor, u: Tensor, row: Tensor, v: Tensor) -> Tensor:
    """For a loss that does not depend on the phases of complex vectors."""
    inner, squares = matrix_product(adjoint(u), g), multiply(row, row)
    middle = multiply(_over_gaps(inner, subtract(squares, transposed(squares))), row)
    if u.dtype.is_complex:  # The two sides share the turn of their phases.
        middle = with_diagonal(middle, divide(subtract(inner, adjoint(inner)), multiply(row, 4.0)))
    total = matrix_product(u, middle)
    if u.shape[-2] > u.shape[-1]:
        total = add(total, divide(subtract(g, matrix_product(u, inner)), row))
    return matrix_product(total, adjoint(v))
