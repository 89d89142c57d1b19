"""Variance and standard deviation."""

from __future__ import annotations

import math
from collections.abc import Callable

from ..primitives.arithmetic import approximate, divide, multiply, subtract
from ..primitives.casts import complex_operand
from ..primitives.complexes import modulus
from ..primitives.movement import drop_axes, reshape
from ..primitives.reductions import count_over, mean_over, sum_over
from ..primitives.selection import equal, unknown_where
from ..readings import alternative
from ..rules import NOT_INEXACT, axes_of, require
from ..tensor import Tensor
from .norms import euclidean_norm
from .reductions import Dims, mean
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
        centre = mean(input, dim, keepdim)
        # Welford's update, which gives both in one pass, turns an infinite mean into NaN.
        return [measure, unknown_where(equal(modulus(centre.detached()), math.inf), centre)]

    return op


reference("var_mean")(_with_mean(var))
reference("std_mean")(_with_mean(std))
