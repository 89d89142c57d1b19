"""The QR decomposition."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..kernels.devices import library
from ..tensor import Tensor
from .arithmetic import add, subtract
from .contraction import adjoint, matrix_product
from .factors import (
    Answer,
    diagonal_of,
    everywhere,
    householder,
    is_near,
    is_orthonormal,
    settled,
    tensors_of,
    tolerance,
)
from .matrices import (
    COLUMNS,
    Stack,
    hermitian,
    mirrored,
    noise,
    norms,
    normwise,
    product,
    stack_of,
)
from .movement import extend, narrow
from .solves import over_adjoint


def qr(a: Tensor, offered: Sequence[Tensor] | None, width: int) -> list[Tensor]:
    """Q has so many columns. The rules are for a Q that has no more of them than a."""
    matrices, (m, n), last = stack_of(a), a.shape[-2:], a.ndim - 1
    share = tolerance(a.dtype, matrices)
    moved = noise(a, 0.0) + share * norms(matrices, COLUMNS)

    def examined(q: Stack, r: Stack) -> Answer:
        is_legal = is_orthonormal(q, share) & is_near(product(q, r), matrices, moved)
        is_legal &= everywhere(np.triu(r) == r) & everywhere(diagonal_of(r).imag == 0)
        return Answer([q, r], [share, moved * np.triu(library().ones((width, n)))], is_legal)

    answer = settled(
        list(map(stack_of, offered or ())), lambda: householder(matrices, width), examined
    )
    q, r = tensors_of(answer, a, a.dtype, a.dtype)

    def through_square(x: Tensor) -> Tensor:
        return extend(over_adjoint(x, narrow(r, last, 0, width)), last, 0, n - width, 0)

    def of_q(g: Tensor, *_: Tensor) -> Tensor:
        return through_square(
            subtract(g, matrix_product(q, hermitian(matrix_product(adjoint(q), g), True)))
        )

    def of_r(g: Tensor, *_: Tensor) -> Tensor:
        inner = matrix_product(g, adjoint(r))
        if m >= n:
            return through_square(matrix_product(q, hermitian(inner, True)))
        skew = subtract(hermitian(inner, True), inner)
        return add(matrix_product(q, g), through_square(matrix_product(q, skew)))

    source = a.detached().derived((a,), (lambda g, *_: normwise(g),))
    return [q.derived((source,), (of_q,)), r.derived((source,), (of_r,))]


def r_of_qr(a: Tensor, offered: Tensor | None) -> Tensor:
    """With no Q to show for it, R must have the inner products of a's columns."""
    matrices, width = stack_of(a), min(a.shape[-2:])
    sizes, share = norms(matrices, COLUMNS), tolerance(a.dtype, matrices)
    moved, scale = noise(a, 0.0) + share * sizes, np.where(sizes > 0, sizes, 1.0)

    def products(x: Stack) -> Stack:
        return product(mirrored(x / scale), x / scale)

    def examined(r: Stack) -> Answer:
        reach = moved / scale
        is_legal = everywhere(np.abs(products(r) - products(matrices)) <= reach + mirrored(reach))
        is_legal &= everywhere(np.triu(r) == r) & everywhere(diagonal_of(r).imag == 0)
        return Answer([r], [moved * np.triu(library().ones(r.shape[-2:]))], is_legal)

    answer = settled(
        [stack_of(offered)] if offered else [], lambda: householder(matrices, width)[1:], examined
    )
    return tensors_of(answer, a, a.dtype)[0]
