"""Determinants. A change E of A multiplies det(A) by det(I + inv(A) E)."""

from __future__ import annotations

import math

import numpy as np

from ..kernels.devices import COMPLEX, empty, library
from ..kernels.launch import Integers, Reals, Values, kernel
from ..readings import INPUT, current, without_derivatives
from ..tensor import EXACT, Tensor, full
from .arithmetic import conjugate, multiply, negate
from .casts import cast
from .complexes import complex_of, imaginary_part
from .contraction import adjoint, roundoff_of_sum
from .indexing import gather
from .matrices import ROWS, Stack, mask_of, norms, result, stack_of, tiny, within_range
from .movement import permute, reshape
from .selection import where
from .solves import Elimination, elimination, has_zero_line, inverse

_MOST_FOR_MINORS = 5


@kernel(COMPLEX)
def _multiply_out(
    i: int, y: Values, signs: Values, logs: Reals, diagonal: Values, pivots: Integers, n: int
) -> None:
    value, sign, log = complex(1.0, 0.0), complex(1.0, 0.0), 0.0
    for j in range(n):
        z, swap = diagonal[i * n + j], 1.0 if pivots[i * n + j] == j else -1.0
        value *= complex(z.real * swap, z.imag * swap)
        sign *= complex(z.real * swap / abs(z), z.imag * swap / abs(z))
        log += math.log(abs(z))
    y[i], signs[i], logs[i] = value, sign, log


def _multiplied_out(e: Elimination) -> list[Stack]:
    """The determinants, their signs and the logarithms of their sizes."""
    (*batch, n), count = e.pivots.shape, e.reach.size
    outputs = empty(count, COMPLEX), empty(count, COMPLEX), empty(count)
    _multiply_out(count, *outputs, e.diagonal.flatten(), e.pivots.ravel(), n, cost=n)
    return [y.reshape(batch) for y in outputs]


def _is_zero(a: Tensor) -> Stack:
    return has_zero_line(a) & (a.bounds is EXACT or not a.bounds[np.isfinite(a.values)].any())


def _per_matrix(x: Tensor) -> Tensor:
    return reshape(x, (*x.shape, 1, 1))


def determinant(a: Tensor) -> Tensor:
    e = elimination(a)
    value, is_regular = _multiplied_out(e)[0], e.is_regular[..., 0, 0]
    # Near a singular matrix, Hadamard's inequality bounds what moving each row does.
    rows = (norms(stack_of(a), ROWS) + e.noise)[..., 0]
    absolute = rows.prod(-1) * (e.noise[..., 0] / rows).sum(-1)
    # NumPy takes the exponential of a sum of logarithms, which a lenient reading allows for.
    logs = current.get().roundings[a.dtype][INPUT] * np.abs(np.log(np.abs(e.diagonal))).sum(-1)
    bounds = np.where(is_regular, np.abs(value) * np.expm1(e.reach[..., 0, 0] + logs), absolute)
    growth = np.maximum(np.where(e.is_regular[..., 0], np.abs(e.diagonal), rows), 1.0).prod(-1)
    bounds = np.where(_is_zero(a), 0.0, bounds + tiny(a.dtype) * a.shape[-1] * growth)
    is_small = 0 < a.shape[-1] <= _MOST_FOR_MINORS and a.size < 256

    def rule(g: Tensor, y: Tensor, _: Tensor) -> Tensor:
        if is_small and not is_regular.all():
            return multiply(_per_matrix(g), conjugate(_cofactors(a, e.noise)))
        return multiply(_per_matrix(multiply(g, conjugate(y))), inverse(adjoint(a)))

    return result(a.dtype, value, bounds, within_range(a.dtype, growth)).derived((a,), (rule,))


def _cofactors(a: Tensor, noise: Stack) -> Tensor:
    """A singular matrix has them too. Each minor takes on the noise of the whole."""
    (*batch, n, _), rank = a.shape, a.ndim
    noisy = result(a.dtype, stack_of(a), noise).derived((a,), (lambda g, *_: g,))
    others = np.array([k for j in range(n) for k in range(n) if k != j], np.int64)
    blocks = reshape(
        gather(gather(noisy, rank - 2, others), rank - 1, others), (*batch, n, n - 1, n, n - 1)
    )
    minors = determinant(permute(blocks, (*range(rank - 1), rank, rank - 1, rank + 1)))
    places = library().arange(n)
    return where(mask_of((places[:, None] + places) % 2), negate(minors), minors)


def signed_logarithm(a: Tensor) -> list[Tensor]:
    """The determinant's sign, and the logarithm of its size."""
    e, dtype = elimination(a), a.dtype
    (_, signs, logs), is_zero = _multiplied_out(e), _is_zero(a)
    relative, is_regular = (e.reach / (1 - e.reach))[..., 0, 0], e.is_regular[..., 0, 0]
    if not is_regular.all():
        without_derivatives("second")
    is_regular = is_regular & within_range(dtype, norms(e.inverse)[..., 0, 0])
    summing = roundoff_of_sum(dtype, a.shape[-1] + 1) * np.abs(np.log(np.abs(e.diagonal))).sum(-1)
    sign = where(
        mask_of(is_zero), 0.0, result(dtype, signs, relative * dtype.is_complex, is_regular)
    )
    log = where(
        mask_of(is_zero), -math.inf, result(dtype.real, logs, relative + summing, is_regular)
    )

    def of_log(g: Tensor, *_: Tensor) -> Tensor:
        return multiply(_per_matrix(cast(g, dtype)), inverse(adjoint(a)))

    def of_sign(g: Tensor, *_: Tensor) -> Tensor:
        turn = imaginary_part(multiply(g, conjugate(sign)))
        return of_log(complex_of(full((), 0.0, dtype.real), turn))

    return [
        sign.derived((a,), (of_sign if dtype.is_complex else None,)),
        log.derived((a,), (of_log,)),
    ]
