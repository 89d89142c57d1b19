"""Distances and similarities."""

from __future__ import annotations

import math
from typing import Literal, get_args

import numpy as np

from ...protocol.arrays import Shape
from ...protocol.dtypes import Category, DType, bool_, float32
from ..primitives.allowances import matrix_operand
from ..primitives.arithmetic import (
    add,
    approximate,
    divide,
    fraction,
    multiply,
    square_root,
    subtract,
)
from ..primitives.casts import as_pairs, cast, complex_operand, from_pairs
from ..primitives.movement import broadcast_to, drop_axes, extend, insert_axis, reshape
from ..primitives.pairs import absolute_differences, squared_differences
from ..primitives.reductions import sum_over
from ..promotion import promoted, result_type, to_inexact
from ..readings import alternative, current
from ..rules import (
    NOT_FLOATING,
    NOT_INEXACT,
    SIZES,
    TYPES,
    Cause,
    axes_of,
    broadcast_shapes,
    require,
)
from ..tensor import Tensor, full
from .clamps import clamp_min
from .norms import euclidean_norm, row_norm
from .registry import reference
from .row_pairs import RowPairs

ComputeMode = Literal[
    "use_mm_for_euclid_dist_if_necessary", "use_mm_for_euclid_dist", "donot_use_mm_for_euclid_dist"
]

BOOL_OPERAND = Cause("bools cannot be subtracted", TYPES)
NOT_MATRICES = Cause("an operand has fewer than 2 dims", r"dim|\dD|rank|shape")
UNEQUAL_COLUMNS = Cause("the rows differ in length", rf"{SIZES}|column")
UNEQUAL_DTYPES = Cause("the operands differ in dtype", TYPES)
NEGATIVE_P = Cause("p is negative", r"\bp\b|negative")
UNKNOWN_MODE = Cause("the compute_mode is unknown", r"mode", ("ValueError",))
NEGATIVE_EPS = Cause("eps is negative", r"eps")


@reference("dist")
def dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    """The p-norm of all of input - other."""
    dtype = result_type(input, other)
    require(dtype.inexact, NOT_INEXACT)
    difference = _difference(input, other, dtype)
    return reshape(row_norm(reshape(difference, (difference.size,)), p), ())


@reference("nn.functional.pairwise_distance")
def pairwise_distance(
    x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False
) -> Tensor:
    """The p-norm of x1 - x2 + eps along the last axis."""
    common = result_type(x1, x2)
    dtype = to_inexact(common)
    require(bool_ not in (x1.dtype, x2.dtype), BOOL_OPERAND)
    if common.inexact or alternative():
        difference = _difference(x1, x2, dtype)
    else:
        # Integer subtraction wraps in PyTorch. The true difference passes too.
        wrapping = subtract(*promoted(x1, x2, dtype=common))
        difference = cast(wrapping, dtype, may_stay_wide=True)
    if dtype.is_complex:
        shift = approximate(eps, dtype.real)
        pair = extend(reshape(shift, (1,)), 0, 0, 1, 0)
        shifted = from_pairs(add(as_pairs(difference), pair))
    else:
        shifted = add(difference, approximate(eps, dtype))
    if not shifted.shape:
        return reshape(row_norm(reshape(shifted, (1,)), p), ())
    norm = row_norm(shifted, p)
    return norm if keepdim else reshape(norm, norm.shape[:-1])


@reference("cdist")
def cdist(
    x1: Tensor,
    x2: Tensor,
    p: float = 2.0,
    compute_mode: ComputeMode = "use_mm_for_euclid_dist_if_necessary",
) -> Tensor:
    """The p-norm of each row of x1 minus each row of x2."""
    require(compute_mode in get_args(ComputeMode), UNKNOWN_MODE)
    require(x1.ndim >= 2 and x2.ndim >= 2, NOT_MATRICES)
    require(x1.shape[-1] == x2.shape[-1], UNEQUAL_COLUMNS)
    require(x1.dtype.category is x2.dtype.category is Category.FLOAT, NOT_FLOATING)
    require(x1.dtype is x2.dtype, UNEQUAL_DTYPES)
    require(p >= 0, NEGATIVE_P)
    batch = broadcast_shapes(x1.shape[:-2], x2.shape[:-2])
    # Asked for, the product's errors pass. Chosen by the default, they are a warning.
    by_default = compute_mode.endswith("necessary") and max(x1.shape[-2], x2.shape[-2]) > 25
    asked_for = compute_mode == "use_mm_for_euclid_dist"
    by_product = p == 2 and (asked_for or (by_default and current.get().reading.lenient))

    def composed(a: Tensor, b: Tensor) -> Tensor:
        a, b = insert_axis(a, a.ndim - 1), insert_axis(b, b.ndim - 2)
        difference = subtract(a, b)
        if by_product:
            norm = _norm_by_product(difference, matrix_operand(a), matrix_operand(b))
        elif a.shape[-1] == 0:
            norm = sum_over(difference, [difference.ndim - 1])
        else:
            # PyTorch gives each tied column the whole gradient here, and splits it in other norms.
            norm = row_norm(difference, p, ties_share_whole=p == math.inf and not alternative())
        return reshape(norm, norm.shape[:-1])

    pairs = RowPairs(composed, x1, x2)
    if pairs.fit_at_once:
        return composed(x1, x2)
    if p not in (1, 2) or by_product:
        return pairs.in_blocks()
    a, b = (_as_batch(x.detached(), batch) for x in (x1, x2))
    fused = square_root(squared_differences(a, b)) if p == 2 else absolute_differences(a, b)
    return pairs.differentiable(reshape(fused, (*batch, *fused.shape[1:])))


def _as_batch(x: Tensor, batch: Shape) -> Tensor:
    return reshape(broadcast_to(x, batch + x.shape[-2:]), (math.prod(batch), *x.shape[-2:]))


def _norm_by_product(difference: Tensor, a: Tensor, b: Tensor) -> Tensor:
    """The same values, with the errors of sqrt(|a|^2 + |b|^2 - 2 a.b), the documented shortcut."""
    a, b = broadcast_to(a, difference.shape), broadcast_to(b, difference.shape)
    last = [difference.ndim - 1]
    squares = add(sum_over(multiply(a, a), last), sum_over(multiply(b, b), last))
    # The backward pass scales a and b before it subtracts them.
    scaled = add(_error_of(multiply(a, 1.0)), _error_of(multiply(b, 1.0)))
    noise = _error_of(multiply(squares, 2.0))
    noisy = add(difference, multiply(scaled, 2.0))

    def rule(g: Tensor, norm: Tensor, x: Tensor) -> Tensor:
        # A distance that is lost in rounding may come out as small as the accumulator's last place.
        # Dividing by that magnifies a half type's roundings far beyond a slope of 1.
        slope, accumulator = fraction(x, norm), float32 if x.dtype.is_half else x.dtype
        is_lost = (norm.bounds >= norm.values) & (squares.values > 0)
        least = np.where(is_lost, np.sqrt(accumulator.roundoff * squares.values), np.inf)
        magnified = x.bounds.reshape(x.shape) / least.reshape(norm.shape)
        slope.bounds = np.fmax(slope.bounds, magnified.ravel())
        return multiply(g, slope)

    return euclidean_norm(noisy, last, noise).derived((noisy,), (rule,))


def _error_of(x: Tensor) -> Tensor:
    """Zero, give or take x's error. Nothing is known where x is not finite."""
    bounds = np.where(np.isfinite(x.values), x.bounds, np.inf)
    return Tensor(x.dtype, x.shape, full(x.shape, 0, x.dtype).values, bounds)


@reference("nn.functional.cosine_similarity")
def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    """x1 . x2 / (max(|x1|, eps) * max(|x2|, eps)), along `dim` of the broadcast shape."""
    dtype = result_type(x1, x2)
    require(dtype.category is Category.FLOAT, NOT_FLOATING)
    require(eps >= 0, NEGATIVE_EPS)
    shape = broadcast_shapes(x1.shape, x2.shape)
    axes = axes_of(dim, len(shape))

    def with_norm(x: Tensor) -> tuple[Tensor, Tensor]:
        # A narrower operand's norm may be taken in its own dtype, as in PyTorch.
        narrower = x.dtype.inexact and x.dtype.itemsize < dtype.itemsize or x.dtype.is_half
        x = cast(broadcast_to(x, shape), x.dtype if narrower else dtype, may_stay_wide=True)
        return x, clamp_min(euclidean_norm(x, axes), approximate(eps, x.dtype))

    def product(a: Tensor, b: Tensor) -> Tensor:
        return multiply(cast(a, dtype, may_stay_wide=True), cast(b, dtype, may_stay_wide=True))

    (a, a_norm), (b, b_norm) = with_norm(x1), with_norm(x2)
    # Dividing first keeps more range. The documented order is legal too, and has its own 0 / 0.
    if alternative():
        cosine = divide(sum_over(product(a, b), axes), product(a_norm, b_norm))
    else:
        cosine = sum_over(product(divide(a, a_norm), divide(b, b_norm)), axes)
    return drop_axes(cosine, axes)


def _difference(a: Tensor, b: Tensor, dtype: DType) -> Tensor:
    require(bool_ not in (a.dtype, b.dtype), BOOL_OPERAND)
    a, b = promoted(a, b, dtype=dtype, may_stay_wide=True)
    if dtype.is_complex:
        return from_pairs(subtract(complex_operand(a), complex_operand(b)))
    return subtract(a, b)
