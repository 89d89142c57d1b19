"""The matrix product."""

from __future__ import annotations

import math

import numpy as np

from ...protocol.arrays import Shape
from ...protocol.dtypes import DType, float64
from ..kernels.devices import INTEGER, empty
from ..kernels.launch import Integers, Reals, device_function, kernel, treated
from ..kernels.sums import bounded
from ..readings import INNER, SLACK, STEP, WORST, Rounding, current
from ..rules import broadcast_shapes
from ..tensor import EXACT, Tensor
from .allowances import matrix_operand
from .arithmetic import conjugate
from .casts import complex_operand, from_pairs, wrapped
from .indexing import gather
from .movement import broadcast_to, concatenate, permute, reshape
from .pairs import products

_SWAP = np.array([1, 0])
_WORTH_TILES = 2**12
"""Terms. Fewer are done sooner than the test of whether tiles will do."""
_TILE = 4
"""Rows of each operand whose sixteen sums one index keeps in registers."""
_PANEL = 16
"""Tiles of the second operand that stay in the CPU's cache while the first one's go by."""

Four = tuple[float, float, float, float]


def matrix_product(a: Tensor, b: Tensor) -> Tensor:
    """Of the shapes (..., m, k) and (..., k, n), whose leading axes broadcast. Not for bools."""
    batch = broadcast_shapes(a.shape[:-2], b.shape[:-2])
    rows, columns = _stacked(a.detached(), batch), _stacked(transposed(b.detached()), batch)
    dots = _complex_dots if a.dtype.is_complex else _real_dots if a.dtype.inexact else _integer_dots
    y = dots(rows, columns)
    y.shape = (*batch, a.shape[-2], b.shape[-1])
    return y.derived((a, b), _RULES)


def transposed(x: Tensor) -> Tensor:
    """With its last two axes swapped."""
    *batch, rows, columns = x.shape
    if rows == 1 or columns == 1:
        return reshape(x, (*batch, columns, rows))
    return permute(x, (*range(len(batch)), x.ndim - 1, x.ndim - 2))


def adjoint(x: Tensor) -> Tensor:
    return conjugate(transposed(x))


def roundoff_of_sum(dtype: DType, terms: int) -> float:
    """The relative error of a number that is rounded once for each of so many terms."""
    r = current.get().roundings[dtype]
    return r[INNER] * max(math.sqrt(terms), r[WORST] * terms / SLACK)


_RULES = (
    lambda g, y, a, b: matrix_product(g, adjoint(b)),
    lambda g, y, a, b: matrix_product(adjoint(a), g),
)


def _stacked(x: Tensor, batch: Shape) -> Tensor:
    core = x.shape[-2:]
    return reshape(broadcast_to(x, batch + core), (math.prod(batch), *core))


def _real_dots(a: Tensor, b: Tensor) -> Tensor:
    """Of each row of a with each row of b. Both have the shape (batch, rows, k)."""
    a, b = matrix_operand(a), matrix_operand(b)
    is_large = a.size * b.shape[1] > _WORTH_TILES
    return (is_large and _by_tiles(a, b)) or products(a, b)


def _complex_dots(a: Tensor, b: Tensor) -> Tensor:
    """A row of pairs (p, q) meets the pairs (c, -d) for a real part, and (d, c) for the other."""
    (batch, a_rows, length), b_rows = a.shape, b.shape[1]
    for_real, for_imaginary = complex_operand(conjugate(b)), gather(complex_operand(b), 3, _SWAP)
    both = reshape(concatenate([for_real, for_imaginary], 2), (batch, 2 * b_rows, 2 * length))
    parts = _real_dots(reshape(complex_operand(a), (batch, a_rows, 2 * length)), both)
    return from_pairs(reshape(parts, (batch, a_rows, b_rows, 2)))


def _integer_dots(a: Tensor, b: Tensor) -> Tensor:
    (batch, a_rows, length), b_rows = a.shape, b.shape[1]
    y, times = empty(batch * a_rows * b_rows, INTEGER), current.get().times(length)
    _whole_dots(len(y), y, a.values, b.values, a_rows, b_rows, length, times, cost=length)
    return wrapped(Tensor(a.dtype, (batch, a_rows, b_rows), y), a.dtype)


@kernel(INTEGER)
def _whole_dots(
    i: int, y: Integers, a: Integers, b: Integers, a_rows: int, b_rows: int, n: int, times: int
) -> None:
    total, first = 0, i // b_rows
    second = first // a_rows * b_rows + i % b_rows
    for k in range(n):
        total += a[first * n + k] * b[second * n + k]
    y[i] = total * times


def _by_tiles(a: Tensor, b: Tensor) -> Tensor | None:
    """The same bounds from plain products, if each term's error is a fixed share of it.

    So every term must be a normal number or 0. Plain float64 sums cannot vouch for float64.
    """
    context, length = current.get(), a.shape[2]
    r, exact = context.roundings[a.dtype], a.bounds is EXACT and b.bounds is EXACT
    if a.dtype is float64 or r[WORST] or context.profile.flushed or not exact:
        return None
    sizes = np.abs(a.values), np.abs(b.values)
    if not math.isfinite(float(sizes[0].max()) * float(sizes[1].max())):
        return None

    def dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        y = empty(a.shape[0] * a.shape[1] * b.shape[1])
        tiles = _count(a.shape[1], _TILE) * _count(b.shape[1], _TILE * _PANEL) * _PANEL
        _dots(a.shape[0] * tiles, y, left, right, a.shape[1], b.shape[1], length, cost=length)
        return y

    has_zeros = not (sizes[0].min() and sizes[1].min())
    terms = dots(*map(np.sign, sizes)) if has_zeros else EXACT
    values, bounds = dots(a.values, b.values), dots(*sizes)
    _bound(len(values), values, bounds, terms, length, context.times(length), r)
    return Tensor(a.dtype, (a.shape[0], a.shape[1], b.shape[1]), values, bounds)


@device_function
def _count(length: int, step: int) -> int:
    return (length + step - 1) // step


@treated(reorders=True)
def _with_products(sums: Four, a: float, b: Four) -> Four:
    return sums[0] + a * b[0], sums[1] + a * b[1], sums[2] + a * b[2], sums[3] + a * b[3]


@device_function
def _column(x: Reals, row: int, last: int, n: int, k: int) -> Four:
    """Of four rows. The last stands in for those past it."""
    return (
        x[np.uint64(row * n + k)],
        x[np.uint64(min(row + 1, last) * n + k)],
        x[np.uint64(min(row + 2, last) * n + k)],
        x[np.uint64(min(row + 3, last) * n + k)],
    )


@kernel()
def _dots(i: int, y: Reals, a: Reals, b: Reals, a_rows: int, b_rows: int, n: int) -> None:
    a_tiles, panels = _count(a_rows, _TILE), _count(b_rows, _TILE * _PANEL)
    batch, panel = i // _PANEL // a_tiles // panels, i // _PANEL // a_tiles % panels
    row, column = i // _PANEL % a_tiles * _TILE, (panel * _PANEL + i % _PANEL) * _TILE
    if column >= b_rows:
        return
    first = second = third = fourth = 0.0, 0.0, 0.0, 0.0
    for k in range(n):
        left = _column(a, batch * a_rows + row, (batch + 1) * a_rows - 1, n, k)
        right = _column(b, batch * b_rows + column, (batch + 1) * b_rows - 1, n, k)
        first = _with_products(first, left[0], right)
        second = _with_products(second, left[1], right)
        third = _with_products(third, left[2], right)
        fourth = _with_products(fourth, left[3], right)
    tile = first, second, third, fourth
    for down in range(min(_TILE, a_rows - row)):
        for across in range(min(_TILE, b_rows - column)):
            y[(batch * a_rows + row + down) * b_rows + column + across] = tile[down][across]


@kernel()
def _bound(i: int, y: Reals, sizes: Reals, counts: Reals, n: int, times: int, r: Rounding) -> None:
    """Puts the bounds in the place of the sums of the terms' sizes."""
    terms = counts[i] if len(counts) > 0 else float(n)
    summary = y[i], 0.0, sizes[i], terms, sizes[i] * r[STEP], 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    y[i], sizes[i] = bounded(summary, float(times), False, r)
