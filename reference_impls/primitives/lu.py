"""The LU decomposition with partial pivoting, and solving with its factors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from ..kernels.devices import library, on_host, placed
from ..kernels.errors import UNKNOWN
from ..readings import current, without_derivatives
from ..tensor import Tensor, full
from .arithmetic import add, negate, subtract
from .contraction import adjoint, matrix_product, roundoff_of_sum
from .factors import (
    Answer,
    diagonal_of,
    everywhere,
    settled,
    tensors_of,
)
from .matrices import (
    Stack,
    identity,
    largest,
    mirrored,
    noise,
    product,
    roundoff,
    stack_of,
    tiny,
    triangle,
    triangle_mask,
    workspace,
)
from .movement import concatenate, extend, narrow
from .selection import where
from .solves import eliminated, elimination, over_adjoint, solve_triangle


def permutation_of(swaps: Stack, rows: int) -> Stack:
    """P, of A = P L U, from the row that each step swaps with its own. No swap may be beyond."""
    steps = on_host(swaps).reshape(math.prod(swaps.shape[:-1]), swaps.shape[-1])
    order, each = np.tile(np.arange(rows), (len(steps), 1)), np.arange(len(steps))
    for j, other in enumerate(steps.T):
        order[each, j], order[each, other] = order[each, other], order[each, j].copy()
    return (
        placed(order[:, None, :] == np.arange(rows)[:, None]).reshape(*swaps.shape[:-1], rows, rows)
        * 1.0
    )


def swaps_of(p: Stack, steps: int) -> np.ndarray:
    """Undoes `permutation_of`."""
    count, rows = math.prod(p.shape[:-2]), p.shape[-1]
    wanted = on_host((p.real * library().arange(rows)[:, None]).sum(-2)).reshape(count, rows)
    order, each = np.tile(np.arange(rows), (count, 1)), np.arange(count)
    swaps = np.empty((count, steps), np.int64)
    for j in range(steps):
        other = swaps[:, j] = (order == wanted[:, j, None]).argmax(1)
        order[each, other] = order[each, j]
        order[:, j] = -1
    return swaps.reshape(*p.shape[:-2], steps)


def unpacked(packed: Stack) -> list[Stack]:
    m, k = packed.shape[-2], min(packed.shape[-2:])
    return [np.where(identity(m, k), 1.0, np.tril(packed[..., :k])), np.triu(packed[..., :k, :])]


def _examined_lu(a: Tensor, p: Stack, lower: Stack, upper: Stack) -> Answer:
    """Partial pivoting keeps L's elements small. Complex pivots may be ranked by |re| + |im|."""
    (m, n), k = a.shape[-2:], min(a.shape[-2:])
    share = roundoff_of_sum(a.dtype, k + 3)
    most = (1 + roundoff(a.dtype)) * (math.sqrt(2) if a.dtype.is_complex else 1)
    # A multiplier, or a pivot's reciprocal, may underflow.
    size = largest(np.abs(stack_of(a)))
    moved = (share + tiny(a.dtype) * size) * (np.abs(lower) @ np.abs(upper))
    moved += noise(a, tiny(a.dtype) * k * size)
    is_legal = everywhere(
        np.abs(product(lower, upper) - product(mirrored(p), stack_of(a))) <= moved
    )
    is_legal &= everywhere(np.isfinite(upper)) & everywhere(np.triu(upper) == upper)
    is_legal &= everywhere(np.abs(lower) <= most) & everywhere(np.triu(lower) == identity(m, k))
    is_legal &= everywhere((p == 0) | (p == 1)) & everywhere(product(mirrored(p), p) == identity(m))
    bounds = np.tril(share * np.abs(lower) + tiny(a.dtype), -1), np.triu(moved[..., :k, :n])
    pivots = np.abs(diagonal_of(upper))
    lost = np.where(everywhere((pivots == 0) | (pivots >= a.dtype.smallest_normal)), 0.0, UNKNOWN)
    return Answer([p, lower, upper], [lost, *(x + lost for x in bounds)], is_legal)


def lu(a: Tensor, offered: Sequence[Stack]) -> list[Tensor]:
    """P, L and U."""
    (m, n), k, rows, columns = a.shape[-2:], min(a.shape[-2:]), a.ndim - 2, a.ndim - 1

    def own() -> list[Stack]:
        work = workspace(a.shape[:-2], stack_of(a))
        return [permutation_of(eliminated(work, k), m), *unpacked(work)]

    answer = settled(offered, own, partial(_examined_lu, a))
    p, lower, upper = tensors_of(answer, a, a.dtype, a.dtype, a.dtype)
    if not elimination(narrow(upper, columns, 0, k)).is_regular.all():
        without_derivatives("second", "forward")

    def gradient(of_lower: Tensor, of_upper: Tensor) -> Tensor:
        """Only the leading square of a longer factor is solved with."""
        of_lower, of_upper = triangle(of_lower, False, strict=True), triangle(of_upper, True)
        low, high = (
            matrix_product(adjoint(lower), of_lower),
            matrix_product(of_upper, adjoint(upper)),
        )
        top, left = adjoint(narrow(lower, rows, 0, k)), narrow(upper, columns, 0, k)
        if m == n:
            inner = where(triangle_mask(a, True), high, low)
            return matrix_product(p, over_adjoint(solve_triangle(top, inner, True), upper))
        inner, is_first = subtract(low, high), current.get().derivative == "first"
        if m < n and not is_first:  # A tangent is divided by the square, and multiplied again.
            again = over_adjoint(
                matrix_product(narrow(of_upper, columns, 0, k), adjoint(left)), left
            )
            of_upper = concatenate([again, narrow(of_upper, columns, k, n)], columns)
        elif not is_first:
            again = solve_triangle(top, matrix_product(top, narrow(of_lower, rows, 0, k)), True)
            of_lower = concatenate([again, narrow(of_lower, rows, k, m)], rows)
        if m < n:
            part = extend(over_adjoint(triangle(inner, False, True), left), columns, 0, n - k, 0)
            return matrix_product(p, solve_triangle(top, add(of_upper, part), True))
        part = extend(solve_triangle(top, triangle(inner, True), True), rows, 0, m - k, 0)
        return matrix_product(p, over_adjoint(subtract(of_lower, part), left))

    return [
        p,
        lower.derived((a,), (lambda g, *_: gradient(g, full(upper.shape, 0, a.dtype)),)),
        upper.derived((a,), (lambda g, *_: gradient(full(lower.shape, 0, a.dtype), g),)),
    ]


def solve_factored(p: Tensor, lower: Tensor, upper: Tensor, b: Tensor, is_adjoint: bool) -> Tensor:
    """With P L U or its adjoint. The rules have only the solution, not the step to it."""
    first, second, x = lower.detached(), upper.detached(), b.detached()
    if is_adjoint:
        x = solve_triangle(adjoint(first), solve_triangle(adjoint(second), x, False), True)
        x = matrix_product(p, x)
    else:
        x = solve_triangle(
            second, solve_triangle(first, matrix_product(adjoint(p), x), False), True
        )

    def to_nearer(g: Tensor, *_: Tensor) -> Tensor:
        """The factor that is solved with last."""
        if is_adjoint:
            outer = matrix_product(
                matrix_product(adjoint(p), g), adjoint(matrix_product(adjoint(p), x))
            )
            return negate(adjoint(solve_triangle(lower, outer, False)))
        return negate(solve_triangle(adjoint(upper), matrix_product(g, adjoint(x)), False))

    def to_farther(g: Tensor, *_: Tensor) -> Tensor:
        if is_adjoint:
            return over_adjoint(matrix_product(adjoint(lower), to_nearer(g)), upper)
        return solve_triangle(adjoint(lower), matrix_product(to_nearer(g), adjoint(upper)), True)

    rules = (to_nearer, to_farther) if is_adjoint else (to_farther, to_nearer)
    return x.derived(
        (b, lower, upper),
        (lambda g, *_: solve_factored(p, lower, upper, g, not is_adjoint), *rules),
    )
