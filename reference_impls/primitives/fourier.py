"""The discrete Fourier transform, whose bound is stated and not composed."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ..kernels.devices import COMPLEX, empty, library
from ..kernels.errors import UNKNOWN
from ..kernels.launch import Values, device_function, kernel
from ..readings import FLUSH, HUGE, INNER, INPUT, TINY, current
from ..tensor import Tensor, bounds_of
from .movement import around

_SHORT = 24
"""Up to this length, the plain sum is faster than a convolution."""


@kernel(COMPLEX)
def _roots_of_unity(i: int, y: Values, n: int, sign: int, is_chirp: int) -> None:
    """exp(sign 2 pi k / n), for k = i or i^2. Integers reduce the angle, so that it stays exact."""
    k = (i * i if is_chirp else i) % n
    near = min(k, n - k)
    sine = math.sin(math.pi * (min(2 * near, n - 2 * near) / n))
    cosine = math.sin(math.pi * ((n - 4 * near) / (2 * n)))
    y[i] = complex(cosine, sine * (sign if k == near else -sign))


@device_function
def _product(a: Any, b: Any) -> Any:
    return complex(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


@kernel(COMPLEX)
def _plain_sum(i: int, y: Values, x: Values, roots: Values, inner: int, scale: float) -> None:
    n = len(roots)
    frequency = i // inner % n
    total, turn, base = 0j, 0, i - frequency * inner
    for k in range(n):
        total += _product(x[base + k * inner], roots[turn])
        turn += frequency - (n if turn + frequency >= n else 0)
    y[i] = complex(total.real * scale, total.imag * scale)


@device_function
def _butterflies(z: Values, start: int, roots: Values, is_inverse: bool) -> None:
    """A transform of radix 2, in place. It leaves bit-reversed order, which the inverse takes."""
    count = len(roots)
    half = 1 if is_inverse else count
    while 1 <= half <= count:
        stride = count // half
        for block in range(stride):
            for k in range(half):
                low = np.uint64(start + 2 * half * block + k)
                high, root = low + np.uint64(half), roots[np.uint64(k * stride)]
                a, b = z[low], z[high]
                if is_inverse:
                    b = _product(b, complex(root.real, -root.imag))
                z[low], z[high] = a + b, a - b if is_inverse else _product(a - b, root)
        half = half * 2 if is_inverse else half // 2


@kernel(COMPLEX)
def _response(_: int, z: Values, chirp: Values, roots: Values) -> None:
    """The transform of the conjugate chirp, wrapped around in zeros, over their count."""
    for k in range(len(chirp)):
        z[k] = z[(len(z) - k) % len(z)] = complex(chirp[k].real / len(z), -chirp[k].imag / len(z))
    _butterflies(z, 0, roots, False)


@kernel(COMPLEX)
def _convolved(
    line: int,
    y: Values,
    x: Values,
    z: Values,
    chirp: Values,
    response: Values,
    roots: Values,
    inner: int,
    scale: float,
) -> None:
    """Bluestein's method: as 2jk = j^2 + k^2 - (k - j)^2, any length is a convolution."""
    n, start = len(chirp), line * len(response)
    base = line // inner * n * inner + line % inner
    for k in range(len(response)):
        z[start + k] = _product(x[base + k * inner], chirp[k]) if k < n else 0j
    _butterflies(z, start, roots, False)
    for k in range(len(response)):
        z[start + k] = _product(z[start + k], response[k])
    _butterflies(z, start, roots, True)
    for k in range(n):
        value = _product(z[start + k], chirp[k])
        y[base + k * inner] = complex(value.real * scale, value.imag * scale)


def _roots(count: int, n: int, sign: int, is_chirp: bool = False) -> np.ndarray:
    _roots_of_unity(count, roots := empty(count, COMPLEX), n, sign, int(is_chirp))
    return roots


@lru_cache(maxsize=16)
def _convolution(n: int, sign: int, arrays: Any) -> tuple[np.ndarray, ...]:
    half = 1 << (n - 2).bit_length()
    chirp, roots = _roots(n, 2 * n, sign, is_chirp=True), _roots(half, 2 * half, -1)
    _response(1, response := arrays.zeros(2 * half, COMPLEX), chirp, roots)
    return chirp, response, roots


def _along(x: np.ndarray, n: int, inner: int, sign: int, scale: float) -> np.ndarray:
    y, lines = empty(len(x), COMPLEX), len(x) // n
    if n <= _SHORT:
        _plain_sum(len(x), y, x, _roots(n, n, sign), inner, scale, cost=n)
    else:
        tables = _convolution(n, sign, library())
        scratch = empty(lines * len(tables[1]), COMPLEX)
        _convolved(lines, y, x, scratch, *tables, inner, scale, cost=n)
    return y


def _bounds(x: Tensor, axes: Sequence[int], scale: float) -> np.ndarray:
    """u log2(n) sum(|x|) over all the axes at once, as an implementation may take any order."""
    r, count = current.get().roundings[x.dtype], math.prod(x.shape[axis] for axis in axes)
    sizes, errors = np.abs(x.values).reshape(x.shape), bounds_of(x).reshape(x.shape)
    errors = np.where(errors > 0, errors, np.where(sizes < 2 * r[FLUSH], sizes, sizes * r[INPUT]))
    total, error = (part.sum(tuple(axes), keepdims=True) for part in (sizes, errors))
    roundings = math.log2(count) + (scale != 1)
    own = total * (roundings * r[INNER]) + (total > 0) * (count * r[TINY] * 2)
    bounds = (error + own) * scale + (total > 0) * r[TINY]
    # What is not finite spreads as the algorithm has it.
    known = np.where(total + error <= r[HUGE] / 4, bounds, UNKNOWN)
    return library().broadcast_to(known, x.shape).flatten()


def fourier(x: Tensor, axes: Sequence[int], sign: int, scale: float) -> Tensor:
    """`scale` times the sum of x[j] exp(sign 2 pi i j k / n), along each axis of a complex x."""
    values = x.values
    for axis in axes:
        _, n, inner = around(x.shape, axis)
        values = _along(values, n, inner, sign, scale if axis == axes[-1] else 1.0)
    with np.errstate(all="ignore"):
        y = Tensor(x.dtype, x.shape, values, _bounds(x, axes, scale))
    return y.derived((x,), (lambda g, *_: fourier(g, axes, -sign, scale),))
