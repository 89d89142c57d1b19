"""Linear systems, with stated bounds. Composed, they would decide nothing."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..kernels.devices import INTEGER, empty
from ..kernels.matrices import eliminate, substitute
from ..rules import broadcast_shapes
from ..tensor import Tensor
from .arithmetic import negate
from .contraction import adjoint, matrix_product, roundoff_of_sum
from .matrices import (
    COLUMNS,
    ROWS,
    WHOLE,
    Stack,
    errors_of,
    identity,
    largest,
    noise,
    norms,
    result,
    roundoff,
    stack_of,
    tiny,
    within_range,
    workspace,
)


def eliminated(work: Stack, steps: int, roots: bool = False) -> np.ndarray:
    """Overwrites the matrices, and gives the row that each step took its pivot from."""
    (*batch, m, n), count = work.shape, math.prod(work.shape[:-2])
    pivots = empty(count * steps, INTEGER)
    eliminate(count, work.ravel(), pivots, m, n, steps, int(roots), cost=m * n * steps)
    return pivots.reshape(*batch, steps)


def _substituted(work: Stack) -> tuple[Stack, Stack]:
    """From [U, I, B], the inverse and the solution."""
    *batch, m, n = work.shape
    substitute(math.prod(batch), work.ravel(), m, n, cost=m * m * n)
    return work[..., m : 2 * m], work[..., 2 * m :]


class Elimination(NamedTuple):
    """Of square matrices. The numbers for each matrix have two axes of length 1."""

    pivots: np.ndarray
    diagonal: Stack
    inverse: Stack
    solution: Stack
    noise: Stack
    reach: Stack
    """The noise times the inverse's norm: below 1, the noise makes no matrix singular."""

    @property
    def is_regular(self) -> Stack:
        return self.reach < 0.5


def elimination(a: Tensor, b: Tensor | None = None) -> Elimination:
    n, matrices = a.shape[-1], stack_of(a)
    batch = broadcast_shapes(a.shape[:-2], b.shape[:-2] if b else ())
    work = workspace(batch, matrices, identity(n), *([stack_of(b)] if b else []))
    pivots, (inverse, solution) = eliminated(work, n), _substituted(work)
    moved, diagonal = noise(a, roundoff(a.dtype) * norms(matrices)), work.diagonal(0, -2, -1)
    return Elimination(pivots, diagonal, inverse, solution, moved, moved * norms(inverse))


def has_zero_line(a: Tensor) -> np.ndarray:
    """Only a row or column of zeros gives a zero pivot however an elimination rounds.

    That is, unless an overflow turns the zeros into NaNs.
    """
    (m, n), sizes, limit = a.shape[-2:], np.abs(stack_of(a)), math.sqrt(a.dtype.max)
    is_zero = sizes == 0
    is_moderate = (is_zero | (sizes < limit) & (sizes > 1 / limit)).all(WHOLE)
    return (is_zero.all(-1).any(-1) & (m <= n) | is_zero[..., :m].all(-2).any(-1)) & is_moderate


def _underflow(b: Tensor) -> Stack:
    """Of each column of a solution. One of zeros is solved exactly."""
    return (stack_of(b) != 0).any(COLUMNS, keepdims=True) * tiny(b.dtype)


def _solution(a: Tensor, e: Elimination, x: Stack, inherited: Stack, underflow: Stack) -> Tensor:
    """|dx| <= |row of inv(A)| |dA| |column of x|, with a factor for the higher orders."""
    size, rows = norms(stack_of(a)), norms(e.inverse, ROWS)
    columns = norms(np.abs(x) + inherited, COLUMNS) + underflow / roundoff(a.dtype)
    bounds = rows * e.noise / (1 - e.reach) * columns + inherited + underflow
    return result(
        a.dtype, x, bounds, e.is_regular & within_range(a.dtype, size * columns, columns, rows)
    )


def _derived(x: Tensor, a: Tensor, b: Tensor, solve_adjoint: Callable[[Tensor], Tensor]) -> Tensor:
    def to_matrix(g: Tensor, *_: Tensor) -> Tensor:
        return negate(matrix_product(solve_adjoint(g), adjoint(x)))

    return x.derived((a, b), (to_matrix, lambda g, *_: solve_adjoint(g)))


def solve(a: Tensor, b: Tensor) -> Tensor:
    """Of the shapes (..., n, n) and (..., n, k). It is unknown where a may be singular."""
    e = elimination(a, b)
    x = _solution(a, e, e.solution, np.abs(e.inverse) @ errors_of(b), _underflow(b))
    return _derived(x, a, b, lambda g: solve(adjoint(a), g))


_INVERSE_RULES = (
    lambda g, y, a: negate(matrix_product(adjoint(y), matrix_product(g, adjoint(y)))),
)


def inverse(a: Tensor) -> Tensor:
    e = elimination(a)
    return _solution(a, e, e.inverse, 0.0, tiny(a.dtype)).derived((a,), _INVERSE_RULES)


def solve_triangle(t: Tensor, b: Tensor, upper: bool) -> Tensor:
    """t has zeros outside its triangle. With no pivots to choose, the bound is componentwise."""
    n, dtype, flip = t.shape[-1], t.dtype, slice(None, None, 1 if upper else -1)
    batch = broadcast_shapes(t.shape[:-2], b.shape[:-2])
    work = workspace(batch, stack_of(t)[..., flip, flip], identity(n), stack_of(b)[..., flip, :])
    inverted, x = _substituted(work)
    inverted, x, sizes = np.abs(inverted[..., flip, flip]), x[..., flip, :], np.abs(stack_of(t))
    # A kernel may multiply by the diagonal's reciprocals, which underflow where it is huge.
    moved = sizes * (roundoff_of_sum(dtype, n + 3) + tiny(dtype) * sizes) + errors_of(t)
    gain, underflow = inverted @ moved, _underflow(b)
    lost = errors_of(b) + underflow * (n + sizes.sum(ROWS, keepdims=True))
    first = gain @ np.abs(x) + inverted @ lost
    second = gain @ first
    converges = (2 * (gain @ second) <= second + underflow).all(COLUMNS, keepdims=True)
    is_in_range = within_range(
        dtype, largest(sizes @ np.abs(x) + np.abs(x), COLUMNS), largest(inverted)
    )
    y = result(dtype, x, first + 2 * second + underflow, converges & is_in_range)
    return _derived(y, t, b, lambda g: solve_triangle(adjoint(t), g, not upper))


def over_adjoint(x: Tensor, upper: Tensor) -> Tensor:
    """x inv(upper)^H."""
    return adjoint(solve_triangle(upper, adjoint(x), True))
