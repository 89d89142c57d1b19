"""Covariance and correlation of the rows of a matrix."""

from __future__ import annotations

import numpy as np

from ...protocol.dtypes import Category, DType, bool_
from ..kernels.errors import UNKNOWN
from ..primitives.arithmetic import divide, multiply, subtract
from ..primitives.casts import cast
from ..primitives.contraction import adjoint, matrix_product
from ..primitives.movement import reshape
from ..primitives.reductions import mean_over, sum_over
from ..promotion import result_type, to_inexact
from ..readings import without_derivatives
from ..rules import NOT_FLOATING, NOT_INTEGRAL, WRONG_RANK, WRONG_SHAPE, Cause, require
from ..tensor import Tensor, full
from .clamps import clamp_min
from .distances import BOOL_OPERAND
from .norms import row_norm
from .registry import reference

NEGATIVE_WEIGHT = Cause("a weight is negative", r"negative", in_values=True)
NO_WEIGHT = Cause("the weights sum to zero", r"zero", in_values=True)


def _require_weights(weights: Tensor, count: int) -> None:
    require(weights.ndim <= 1, WRONG_RANK)
    require(weights.size == count, WRONG_SHAPE._replace(keywords=rf"{WRONG_SHAPE.keywords}|numel"))
    require((weights.values >= 0).all(), NEGATIVE_WEIGHT)


def _products_about(mean: Tensor, x: Tensor, weights: Tensor) -> Tensor:
    """Weighted deviations add up to 0, so the error of their means counts only in second order."""

    def products(deviations: Tensor) -> Tensor:
        return matrix_product(multiply(deviations, weights), adjoint(deviations))

    y = products(subtract(x, Tensor(mean.dtype, mean.shape, mean.values)))
    shift = np.outer(mean.bounds, mean.bounds).ravel() * np.abs(weights.values).sum()
    y = Tensor(y.dtype, y.shape, y.values, np.where(shift == shift, y.bounds + shift, UNKNOWN))
    return (
        y.derived((products(subtract(x, mean)),), (lambda g, *_: g,))
        if x.serial or weights.serial
        else y
    )


def _variables(input: Tensor, dtype: DType) -> Tensor:
    require(input.ndim <= 2, WRONG_RANK)
    require(input.dtype is not bool_, BOOL_OPERAND)
    return reshape(cast(input, dtype, may_stay_wide=True), (1, 1, *input.shape)[-2:])


def _squeezed(matrix: Tensor) -> Tensor:
    return reshape(matrix, ()) if matrix.size == 1 else matrix


@reference("cov")
def cov(
    input: Tensor,
    *,
    correction: int = 1,
    fweights: Tensor | None = None,
    aweights: Tensor | None = None,
) -> Tensor:
    require(not fweights or fweights.dtype.category is Category.INTEGER, NOT_INTEGRAL)
    require(not aweights or aweights.dtype.category is Category.FLOAT, NOT_FLOATING)
    dtype = to_inexact(result_type(input, aweights))
    x = _variables(input, dtype)
    real = aweights.dtype if aweights else dtype.real  # Weights may be summed in their own dtype.
    weights = analytic = full((1, x.shape[1]), 1, real)
    for given in filter(None, (fweights, aweights)):
        _require_weights(given, x.shape[1])
        factor = reshape(cast(given, real, may_stay_wide=True), weights.shape)
        weights, analytic = multiply(weights, factor), factor if given is aweights else analytic
    total, share = sum_over(weights, [1]), full((), 1, real)
    require(not (fweights or aweights) or total.values.item(), NO_WEIGHT)
    if aweights and correction:
        share = divide(sum_over(multiply(weights, analytic), [1]), total)
    freedom = subtract(total, multiply(share, correction))
    weights, total = cast(weights, dtype), cast(total, dtype)
    mean = divide(sum_over(multiply(x, weights), [1]), total)
    return _squeezed(divide(_products_about(mean, x, weights), cast(clamp_min(freedom, 0), dtype)))


@reference("corrcoef")
def corrcoef(input: Tensor) -> Tensor:
    """The cosines between the rows' deviations. Clipping to [-1, 1] only removes rounding."""
    x = _variables(input, to_inexact(input.dtype))
    if not x.shape[1]:
        return cov(input)
    deviations = subtract(x, mean_over(x, [1]))
    directions = divide(deviations, cast(row_norm(deviations, 2), x.dtype))
    y = matrix_product(directions, adjoint(directions))
    if np.count_nonzero(np.abs(y.values) + y.bounds >= 1) > x.shape[0]:
        without_derivatives("second")  # Off the diagonal, clipping has a kink there.
    return _squeezed(y)
