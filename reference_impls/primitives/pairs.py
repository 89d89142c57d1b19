"""Sums over each row of one matrix with each row of another, which hold no term in memory.

Both operands have the shape (batch, rows, columns).
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..kernels.errors import Number, element
from ..kernels.launch import Kernel, Reals, device_function, named_after
from ..kernels.sums import deliver, segment_of, summariser, summed
from ..readings import Rounding
from ..tensor import Tensor
from .arithmetic import add_numbers, multiply_numbers
from .maps import unary

PairSums = Callable[[Tensor, Tensor], Tensor]
"""To the shape (batch, the first's rows, the second's rows). No gradient flows through it."""


@unary(None)
def _as_read(x: float, error: float, r: Rounding) -> Number:
    """Once for each element, and not for each of its terms."""
    return x, error


def pair_sums(function: Callable[..., Number]) -> PairSums:
    """From the term `function(a, a's error, b, b's error, rounding)`."""

    def term(source: Any, k: int, r: Rounding) -> Number:
        a, ea, first, b, eb, second = source
        (x, ex), (y, ey) = element(a, ea, first + k), element(b, eb, second + k)
        return function(x, ex, y, ey, r)

    summarise = summariser(named_after(device_function(function), term, "_term"))

    def body(
        i: int,
        y: Reals,
        ey: Reals,
        parts: Reals,
        n: int,
        span: int,
        times: int,
        r: Rounding,
        a: Reals,
        ea: Reals,
        b: Reals,
        eb: Reals,
        a_rows: int,
        b_rows: int,
    ) -> None:
        output, start, stop = segment_of(i, len(y), n, span)
        first = output // b_rows
        second = first // a_rows * b_rows + output % b_rows
        summary = summarise((a, ea, first * n, b, eb, second * n), start, stop, r)
        deliver(i, y, ey, parts, summary, times, r)

    kernel = Kernel(named_after(function, body))

    def apply(a: Tensor, b: Tensor) -> Tensor:
        (batch, a_rows, columns), b_rows = a.shape, b.shape[1]
        a, b = _as_read(a), _as_read(b)
        source = a.values, a.bounds, b.values, b.bounds, a_rows, b_rows
        sums = summed(kernel, batch * a_rows * b_rows, columns, a.dtype, *source)
        return Tensor(a.dtype, (batch, a_rows, b_rows), *sums)

    return apply


@pair_sums
def products(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    return multiply_numbers(a, ea, b, eb, r)


@pair_sums
def absolute_differences(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    difference, error = add_numbers(a, ea, -b, eb, r)
    return abs(difference), error


@pair_sums
def squared_differences(a: float, ea: float, b: float, eb: float, r: Rounding) -> Number:
    difference, error = add_numbers(a, ea, -b, eb, r)
    return multiply_numbers(difference, error, difference, error, r)
