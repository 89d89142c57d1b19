"""log(sum(exp(x))) along the last axis.

The shift by the maximum is an exact constant, so each input's error counts by its softmax weight.
"""

from __future__ import annotations

import math

import numpy as np

from ...protocol.dtypes import float64
from ..kernels.devices import library
from ..readings import INNER, current
from ..tensor import Tensor
from .arithmetic import add, conjugate, multiply, subtract
from .casts import as_saved, cast
from .complexes import real_part
from .exponentials import exp, log
from .extremes import extreme_of_rows
from .ordering import leaders, ordered_bits, picked
from .reductions import sum_over
from .rows import exact_where, with_bounds
from .scans import recurrence, shifted


def _constant(x: Tensor) -> Tensor:
    return Tensor(x.dtype, x.shape, x.values)


def log_sum_exp(x: Tensor) -> Tensor:
    """The last axis is kept."""
    x = exact_where(x.values == -math.inf, x)
    top = extreme_of_rows(real_part(x.detached()), 1.0)
    top = cast(
        Tensor(top.dtype, top.shape, np.where(np.isinf(top.values), 0.0, top.values)), x.dtype
    )
    y = add(log(sum_over(exp(subtract(x.detached(), top)), [x.ndim - 1])), top)
    return y.derived((x,), (lambda g, y, x: multiply(g, conjugate(exp(subtract(x, as_saved(y))))),))


def _finite(x: Tensor) -> Tensor:
    return Tensor(x.dtype, x.shape, np.clip(x.values, -float64.max, float64.max))


def _rescaling(shift: Tensor, direction: int) -> Tensor:
    """What takes a running sum from one shift to the next, as the shifts ascend along a row."""
    earlier, later = shifted(shift, 1, -math.inf), shift
    factors = _constant(exp(subtract(earlier, later)))
    return factors if direction > 0 else shifted(factors, -1, 0)


def _to_running_terms(g: Tensor, y: Tensor, x: Tensor) -> Tensor:
    """The sum of g * exp(x - y) over later results, each y being split into a constant and 0."""
    shift = _finite(y)
    terms = multiply(g, exp(subtract(shift, as_saved(y))))
    return multiply(exp(subtract(x, shift)), recurrence(_rescaling(shift, -1), terms, -1))


def running_log_sum_exp(x: Tensor) -> Tensor:
    """Of reals."""
    x = exact_where(x.values == -math.inf, x)
    top = _finite(picked(x, leaders(ordered_bits(x))))
    y = add(log(recurrence(_rescaling(top, 1), exp(subtract(x.detached(), top)))), top)
    # A chain of logaddexp rounds the logarithm itself at each step.
    steps = np.sqrt(library().arange(x.shape[-1], dtype=float))
    sizes = np.where(np.isfinite(y.values), np.abs(y.values), 0.0).reshape(x.shape)
    chain = current.get().roundings[x.dtype][INNER] * steps * sizes
    return with_bounds(y, y.bounds + chain.ravel()).derived((x,), (_to_running_terms,))
