"""Elimination, reflections and rotations. One index works on one row-major matrix, in place.

Real matrices take these kernels too: with no imaginary part, the arithmetic is the same.
"""

from __future__ import annotations

import math
from typing import Any

from .devices import COMPLEX
from .launch import Integers, Reals, Values, device_function, kernel

_SWEEPS = 60
_ORTHOGONAL = 2.0**-52
_NEGLIGIBLE = 1e-40
"""A row's squared length, where the largest element is about 1."""


@device_function
def _conjugate(z: Any) -> Any:
    return complex(z.real, -z.imag)


@device_function
def _over(z: Any, x: float) -> Any:
    return complex(z.real / x, z.imag / x)


@device_function
def _quotient(a: Any, b: Any) -> Any:
    return _over(a * _over(_conjugate(b), abs(b)), abs(b))


@kernel(COMPLEX)
def accumulate(i: int, y: Values, a: Values, b: Values, m: int, n: int, p: int, by: float) -> None:
    """Adds a @ b / by, of the shapes (m, n) and (n, p)."""
    for row in range(i * m, (i + 1) * m):
        for column in range(p):
            total = complex(0.0, 0.0)
            for k in range(n):
                total += a[row * n + k] * b[(i * n + k) * p + column]
            y[row * p + column] += _over(total, by)


@kernel(COMPLEX)
def eliminate(i: int, w: Values, pivots: Integers, m: int, n: int, steps: int, roots: int) -> None:
    """Gaussian elimination with partial pivoting, which leaves its multipliers below the diagonal.

    With `roots` it is Cholesky's: no row moves, and each is divided by its pivot's root.
    """
    for j in range(steps):
        top, best = (i * m + j) * n, j
        for row in range(j + 1, j if roots else m):
            if abs(w[(i * m + row) * n + j]) > abs(w[(i * m + best) * n + j]):
                best = row
        pivots[i * steps + j], other = best, (i * m + best) * n
        for k in range(n):
            kept = w[top + k]
            w[top + k] = w[other + k]
            w[other + k] = kept
        pivot = complex(w[top + j].real, 0.0 if roots else w[top + j].imag)
        if abs(pivot) > 0.0:
            for start in range(top + n, (i + 1) * m * n, n):
                multiplier = _quotient(w[start + j], pivot)
                w[start + j] = multiplier
                for k in range(j + 1, n):
                    w[start + k] -= multiplier * w[top + k]
            w[top + j] = pivot
            for k in range(j, n if roots else j):
                w[top + k] = _over(w[top + k], math.sqrt(abs(pivot)))


@kernel(COMPLEX)
def substitute(i: int, w: Values, m: int, n: int) -> None:
    """Solves the upper triangle of the first m columns for each of the others."""
    for j in range(m - 1, -1, -1):
        top = (i * m + j) * n
        for k in range(m, n):
            w[top + k] = _quotient(w[top + k], w[top + j])
        for start in range(i * m * n, top, n):
            for k in range(m, n):
                w[start + k] -= w[start + j] * w[top + k]


@device_function
def _reflected(
    x: Values, start: int, step: int, v: Values, at: int, gap: int, n: int, tau: Any
) -> None:
    """x less tau v (v^H x), for n strided elements. The first of v stands for 1."""
    total = x[start]
    for k in range(1, n):
        total += _conjugate(v[at + k * gap]) * x[start + k * step]
    total *= tau
    x[start] -= total
    for k in range(1, n):
        x[start + k * step] -= total * v[at + k * gap]


@kernel(COMPLEX)
def reflect(i: int, r: Values, q: Values, taus: Values, m: int, n: int, width: int) -> None:
    """Householder's QR. `q` starts as the first columns of the identity. R's diagonal is real."""
    steps = min(m, n)
    for j in range(steps):
        at, size = (i * m + j) * n + j, 0.0
        for k in range(m - j):
            size = math.hypot(size, abs(r[at + k * n]))
        if size > 0.0:
            beta = -math.copysign(size, r[at].real)
            head = complex(r[at].real - beta, r[at].imag)
            taus[i * steps + j] = _over(head, -beta)
            for k in range(1, m - j):
                r[at + k * n] = _quotient(r[at + k * n], head)
            for k in range(1, n - j):
                _reflected(r, at + k, n, r, at, n, m - j, _conjugate(taus[i * steps + j]))
            r[at] = complex(beta, 0.0)
    for j in range(steps - 1, -1, -1):
        at, tau = (i * m + j) * n + j, taus[i * steps + j]
        for k in range(j, width):
            _reflected(q, (i * m + j) * width + k, width, r, at, n, m - j, tau)


@device_function
def _turned(x: Values, p: int, q: int, n: int, cosine: float, sine: Any) -> None:
    for k in range(n):
        a, b = x[p + k], x[q + k]
        x[p + k] = complex(cosine * a.real, cosine * a.imag) - _conjugate(sine) * b
        x[q + k] = complex(cosine * b.real, cosine * b.imag) + sine * a


@device_function
def _dot(x: Values, p: int, q: int, n: int) -> Any:
    total = complex(0.0, 0.0)
    for k in range(n):
        total += _conjugate(x[p + k]) * x[q + k]
    return total


@kernel(COMPLEX)
def rotate(i: int, w: Values, v: Values, lengths: Reals, m: int, n: int) -> None:
    """Jacobi's rotations make w's rows orthogonal, up to a scale. `v` starts as the identity."""
    scale = 0.0
    for k in range(i * m * n, (i + 1) * m * n):
        scale = max(scale, abs(w[k]))
    for k in range(i * m * n, (i + 1) * m * n):
        w[k] = _over(w[k], scale if scale > 0.0 else 1.0)
    sweeps = 1
    for sweep in range(_SWEEPS):
        for p in range(i * m, (i + 1) * m if sweep < sweeps else 0):
            for q in range(p + 1, (i + 1) * m):
                a, b = _dot(w, p * n, p * n, n).real, _dot(w, q * n, q * n, n).real
                overlap = _dot(w, p * n, q * n, n)
                if min(a, b) > _NEGLIGIBLE and abs(overlap) > _ORTHOGONAL * math.sqrt(a * b):
                    zeta = (b - a) / (2.0 * abs(overlap))
                    tangent = math.copysign(1.0, zeta) / (abs(zeta) + math.hypot(1.0, zeta))
                    secant = math.hypot(1.0, tangent)
                    sine = _over(overlap, abs(overlap) * secant / tangent)
                    _turned(w, p * n, q * n, n, 1.0 / secant, sine)
                    _turned(v, p * m, q * m, m, 1.0 / secant, sine)
                    sweeps = sweep + 2
    for p in range(i * m, (i + 1) * m):
        # The rotations' roundings stretch a row of v as much as they do that of w.
        lengths[p] = (
            math.sqrt(_dot(w, p * n, p * n, n).real / _dot(v, p * m, p * m, m).real) * scale
        )
