"""Drawing matrices of a kind: well or badly conditioned, singular, Hermitian or triangular.

Values come from elementwise arithmetic only, as a BLAS would round differently on each machine.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from ..protocol.arrays import Array, Shape
from ..protocol.dtypes import COMPLEXES, INTEGERS, float32, float64
from ..reference_impls.elements import widened
from .declaration import Generator
from .draw import Draw
from .mistakes import in_dtype, misshapen, of_rank

SINGLE_AND_DOUBLE = (float32, float64, *COMPLEXES)
Shaper = Callable[[Draw, np.ndarray], np.ndarray]

_LONGEST = {"medium": 9, "wide": 17, "long": 5, "large": 33, "huge": 65}


def order(d: Draw) -> int:
    """The work is its cube, so only the rare size classes reach blocked algorithms."""
    if d.size == "empty":
        return d.pick((0, 0, 2, 3))
    most = _LONGEST.get(d.size, 5)
    return d.between(1, 5) if most == 5 else d.length(most if d.chance(85) else 2 * most - 1)


def side(d: Draw, n: int) -> int:
    """A length beside a matrix's order: of its other side, or of the right-hand sides."""
    if d.size == "empty":
        return d.pick((0, 0, 1, 2))
    if d.size == "long" and d.chance(50):
        return d.length(d.pick((33, 65, 129)))
    return d.pick((d.between(1, 5), max(1, n + d.between(-2, 2))))


def batch(d: Draw, elements: int) -> Shape:
    """For matrices of so many elements."""
    if d.size == "long" and elements <= 25 and d.chance(40):
        return (d.length(33),)
    lengths = (0, 2, 1) if d.size == "empty" else (2, 1, 3) if elements < 150 else (2, 1)
    ranks = (0, 0, 1, 1, 2, 3) if elements < 30 else (0, 0, 1)
    return tuple(d.pick(lengths) for _ in range(d.pick(ranks)))


def _size(x: np.ndarray) -> np.ndarray:
    """About the largest singular value of each matrix, if its elements are random."""
    sizes = np.where(np.isfinite(x), np.abs(x), 0.0)
    peak = sizes.max((-2, -1), keepdims=True)
    typical = np.maximum(
        sizes.mean((-2, -1), keepdims=True) * 2.5 * math.sqrt(max(x.shape[-2:])), peak
    )
    return np.where(peak > 0, typical, 1.0)


def as_drawn(d: Draw, x: np.ndarray) -> np.ndarray:
    return x


def small(d: Draw, x: np.ndarray) -> np.ndarray:
    """Of a norm near 1."""
    return x / _size(x)


def without_zero_lines(d: Draw, x: np.ndarray) -> np.ndarray:
    return np.where((x == 0) & (np.eye(*x.shape[-2:]) == 1), _size(x), x)


def dominant(d: Draw, x: np.ndarray) -> np.ndarray:
    """Its diagonal outweighs the rest, with sizes that keep its singular values apart."""
    weights = 1.0 + np.abs(d.content.normals(x.shape[-1]))
    signs = np.where(d.content.normals(x.shape[-1]) > 0, 1.0, -1.0)
    return x / 2 + _size(x) * (np.eye(*x.shape[-2:]) * weights * signs)


def shuffled(d: Draw, x: np.ndarray) -> np.ndarray:
    """Well conditioned, but only with pivoting."""
    return dominant(d, x)[..., d.content.normals(x.shape[-2]).argsort(), :]


def _nearly_rank_one(d: Draw, x: np.ndarray, rest: np.ndarray) -> np.ndarray:
    column, row = (d.content.normals(n) for n in x.shape[-2:])
    line = column[:, None] * (column if len(column) == len(row) else row)
    return line * _size(x) + rest * d.dtype.roundoff ** d.content.pick((0.2, 0.3, 0.5, 0.8, 1.1))


def ill_conditioned(d: Draw, x: np.ndarray) -> np.ndarray:
    return _nearly_rank_one(d, x, shuffled(d, x))


def zero_line(d: Draw, x: np.ndarray) -> np.ndarray:
    """One matrix has a row or column of zeros."""
    y = shuffled(d, x)
    last = y[(-1,) * (y.ndim - 2)]
    lines = last if d.content.chance(50) else last.T
    lines[d.content.below(len(lines))] = 0
    return y


def equal_rows(d: Draw, x: np.ndarray) -> np.ndarray:
    y = shuffled(d, x)
    y[..., d.content.below(y.shape[-2]), :] = y[..., -1, :]
    return y


def hermitian(shaper: Shaper) -> Shaper:
    def shaped(d: Draw, x: np.ndarray) -> np.ndarray:
        y = shaper(d, x)
        strict = np.tril(y, -1)
        return np.where(np.eye(y.shape[-1]), np.real(y), strict + strict.swapaxes(-1, -2).conj())

    return shaped


@hermitian
def definite(d: Draw, x: np.ndarray) -> np.ndarray:
    """Each diagonal element exceeds the sum of the others in its row."""
    sizes = np.tril(np.where(np.isfinite(x), np.abs(x), 0.0), -1)
    diagonal = sizes.sum(-1, keepdims=True) + sizes.sum(-2)[..., None]
    margin = _size(x) * d.content.pick((0.5, 0.1, 1e-3)) + d.dtype.smallest_normal
    return np.where(np.eye(x.shape[-1]), diagonal + margin, x)


def barely_definite(d: Draw, x: np.ndarray) -> np.ndarray:
    return _nearly_rank_one(d, x, definite(d, x))


def indefinite(d: Draw, x: np.ndarray) -> np.ndarray:
    """One pivot of one matrix is not positive, though the diagonal may be."""
    y, c = definite(d, x), d.content
    last, j = y[(-1,) * (y.ndim - 2)], c.below(y.shape[-1])
    if j and c.chance(60):
        last[j, 0] = last[0, j] = abs(last[0, 0]) + abs(last[j, j])
    else:
        last[j, j] *= c.pick((-1, 0))
    return y


REGULAR = (shuffled, shuffled, shuffled, dominant, dominant, as_drawn, as_drawn, ill_conditioned)
ANY = (*REGULAR, zero_line, equal_rows)


def matrices(d: Draw, shape: Shape, shapers: Sequence[Shaper]) -> Array:
    """From the theme's values."""
    drawn, shaper = d.tensor(shape), d.deal("matrices", shapers)
    if shaper is as_drawn or not (drawn.data and d.dtype.inexact):
        return drawn
    return d.array(shaper(d, widened(drawn).reshape(drawn.shape)), drawn.shape, d.dtype)


def square(d: Draw, shapers: Sequence[Shaper] = ANY, most: int = 129) -> Array:
    n = min(order(d), most)
    return matrices(d, (*batch(d, n * n), n, n), shapers)


def rectangular(d: Draw, shapers: Sequence[Shaper] = ANY) -> Array:
    n = min(order(d), 65)
    m, n = d.shuffled([n, n if d.chance(30) else side(d, n)])
    return matrices(d, (*batch(d, m * n), m, n), shapers)


def not_matrices(name: str, is_square: bool = True) -> list[Generator]:
    return [of_rank(name, 0, 1), in_dtype(INTEGERS), *[misshapen(name)] * is_square]
