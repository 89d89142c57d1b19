"""One answer for each decomposition, and the test of whether another answer is as good."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...protocol.dtypes import DType
from ..kernels.devices import COMPLEX, empty, library
from ..kernels.matrices import reflect, rotate
from ..readings import allow_refusal
from ..tensor import Tensor
from .matrices import (
    COLUMNS,
    WHOLE,
    Stack,
    identity,
    largest,
    mirrored,
    noise,
    norms,
    product,
    result,
    roundoff,
    workspace,
)


def householder(a: Stack, width: int) -> list[Stack]:
    """Q with so many columns, and R with as many rows."""
    (*batch, m, n), count = a.shape, math.prod(a.shape[:-2])
    r, q = workspace(tuple(batch), a), workspace(tuple(batch), identity(m, width))
    taus = library().zeros(count * min(m, n), COMPLEX)
    reflect(count, r.ravel(), q.ravel(), taus, m, n, width, cost=m * n * width)
    return [q, np.triu(r[..., :width, :])]


def jacobi(a: Stack, is_full: bool = False) -> list[Stack]:
    """U, the descending singular values as a row, and V^H."""
    (*batch, m, n), count = a.shape, math.prod(a.shape[:-2])
    if m < n:
        v, values, uh = jacobi(mirrored(a), is_full)
        return [mirrored(uh), values, mirrored(v)]
    w, vh = workspace(tuple(batch), mirrored(a)), workspace(tuple(batch), identity(n))
    rotate(count, w.ravel(), vh.ravel(), lengths := empty(count * n), n, m, cost=m * n * n)
    lengths = lengths.reshape(*batch, n, 1)
    order = (-lengths).argsort(-2)
    w, vh, lengths = (np.take_along_axis(x, order, -2) for x in (w, vh, lengths))
    # Reflections make unit vectors of w's rows, and find some for those that are 0.
    u, r = householder(mirrored(w), m if is_full else n)
    u[..., :n] = np.where(diagonal_of(r).real < 0, -u[..., :n], u[..., :n])
    return [u, mirrored(lengths), vh]


def eigenpairs(a: Stack) -> list[Stack]:
    """Ascending values as a row, and vectors. A shift makes the two decompositions one."""
    eye = workspace(a.shape[:-2], identity(a.shape[-1]))
    vectors = mirrored(jacobi(product(eye, eye * norms(a), plus=a))[2])[..., ::-1]
    return [diagonal_of(product(mirrored(vectors), product(a, vectors))).real, vectors]


def diagonal_of(x: Stack) -> Stack:
    """As a row."""
    return x.diagonal(0, -2, -1)[..., None, :]


def as_diagonal(row: Stack) -> Stack:
    return np.where(identity(row.shape[-1]), row, 0.0)


def tolerance(dtype: DType, a: Stack, is_iterated: bool = False) -> float:
    """The share of a norm that reflections lose. LAPACK's iterations also stop at u^(7/8)."""
    return (
        roundoff(dtype) * (1 + math.sqrt(max(a.shape[-2:])))
        + is_iterated * 2 * dtype.roundoff**0.875
    )


def everywhere(holds: Stack) -> Stack:
    """In each matrix."""
    return holds.all(WHOLE, keepdims=True)


def is_near(a: Stack, b: Stack, distance: Stack | float) -> Stack:
    """Column by column."""
    return everywhere(norms(a - b, COLUMNS) <= distance)


def is_orthonormal(q: Stack, distance: float) -> Stack:
    return is_near(product(mirrored(q), q), identity(q.shape[-1]), 2 * distance)


class Answer(NamedTuple):
    """A decomposition's outputs, each with two last axes."""

    factors: Sequence[Stack]
    bounds: Sequence[Stack | float]
    """How far each may be from an exact factor of a matrix near the given one."""
    is_legal: Stack | bool = True


def settled(
    offered: Sequence[Stack],
    own: Callable[[], Sequence[Stack]],
    examined: Callable[..., Answer],
) -> Answer:
    """The offered factors of each matrix if they have the defining properties, or else our own.

    Ours then get bounds that the offered ones miss, though the two may be as near as rounding.
    """
    if not offered:
        return examined(*own())
    theirs = examined(*offered)
    if np.all(theirs.is_legal):
        return theirs
    ours = examined(*own())
    excess = sum(
        largest(np.nan_to_num(np.abs(x - y) / bound, nan=0.0))
        for x, y, bound in zip(offered, ours.factors, ours.bounds, strict=True)
    )
    share = np.minimum(1.0, excess / (2 * len(offered)))
    factors = [np.where(theirs.is_legal, x, y) for x, y in zip(offered, ours.factors, strict=True)]
    bounds = [
        np.where(theirs.is_legal, x, y * share)
        for x, y in zip(theirs.bounds, ours.bounds, strict=True)
    ]
    return Answer(factors, bounds)


def tensors_of(answer: Answer, a: Tensor, *dtypes: DType) -> list[Tensor]:
    """Nothing is specified for a matrix that is not finite, or nearly so. It may be refused."""
    known = np.isfinite(noise(a, 0.0))
    if not known.all():
        allow_refusal()
    parts = zip(dtypes, answer.factors, answer.bounds, strict=True)
    return [result(dtype, values, bounds, known) for dtype, values, bounds in parts]
