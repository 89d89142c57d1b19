"""Variance and standard deviation."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from ...protocol.dtypes import bool_
from ..primitives.arithmetic import approximate, divide, multiply, subtract
from ..primitives.casts import complex_operand
from ..primitives.contraction import roundoff_of_sum
from ..primitives.movement import drop_axes, reshape
from ..primitives.reductions import count_over, mean_over, sum_over
from ..primitives.rows import with_bounds
from ..primitives.selection import unknown_where
from ..readings import alternative
from ..rules import NOT_INEXACT, axes_of, require
from ..tensor import Tensor, bounds_of
from .norms import euclidean_norm
from .reductions import Dims, reduced
from .registry import Reference, reference


def _spread(measure: Callable[[Tensor, list[int], float], Tensor]) -> Reference:
    """An op from `measure(deviations from the mean, axes, degrees of freedom)`."""

    def op(
        input: Tensor,
        dim: Dims = None,
        unbiased: bool | None = None,
        keepdim: bool = False,
        *,
        correction: float | None = 1,
    ) -> Tensor:
        require(input.dtype.inexact, NOT_INEXACT)
        axes = axes_of(dim, input.ndim)
        if unbiased is not None:
            correction = int(unbiased)
        count = count_over(input, axes)
        freedom = max(0, count - (1 if correction is None else correction))
        x = complex_operand(input) if input.dtype.is_complex else input
        components = [input.ndim] if input.dtype.is_complex else []
        deviations = subtract(x, mean_over(x, axes))
        if components and freedom == 0 and alternative():
            # Dividing each component by 0 before adding them gives NaN if either is constant.
            result = sum_over(measure(deviations, axes, freedom), components)
        else:
            result = measure(deviations, axes + components, freedom)
        result = reshape(result, result.shape[: input.ndim])
        return result if keepdim else drop_axes(result, axes)

    return op


@reference("var")
@_spread
def var(deviations: Tensor, axes: list[int], freedom: float) -> Tensor:
    squares = sum_over(multiply(deviations, deviations), axes)
    return divide(squares, approximate(freedom, squares.dtype))


@reference("std")
@_spread
def std(deviations: Tensor, axes: list[int], freedom: float) -> Tensor:
    norm = euclidean_norm(deviations, axes)
    return divide(norm, approximate(math.sqrt(freedom), norm.dtype))


def streamed_mean(x: Tensor, axes: Sequence[int]) -> Tensor:
    """As Welford's update gives it beside the variance. Even a zero term rounds it."""
    mean, share = mean_over(x, axes), roundoff_of_sum(x.dtype, count_over(x, axes))
    sizes = np.where(np.isfinite(mean.values), np.abs(mean.values), 0.0)
    return with_bounds(mean, bounds_of(mean) + share * sizes)


def unknown_if_infinite(x: Tensor) -> Tensor:
    """For what a kernel may subtract from itself, as Welford's update does with a mean."""
    is_lost = np.isinf(x.values) | (np.isnan(x.values) & x.dtype.is_complex)
    return unknown_where(Tensor(bool_, x.shape, is_lost), x)


def _with_mean(spread: Reference) -> Reference:
    def op(
        input: Tensor,
        dim: Dims = None,
        unbiased: bool | None = None,
        keepdim: bool = False,
        *,
        correction: float | None = 1,
    ) -> list[Tensor]:
        measure = spread(input, dim, unbiased, keepdim, correction=correction)
        assert isinstance(measure, Tensor)
        return [measure, unknown_if_infinite(reduced(streamed_mean, input, dim, keepdim, None))]

    return op


reference("var_mean")(_with_mean(var))
reference("std_mean")(_with_mean(std))
