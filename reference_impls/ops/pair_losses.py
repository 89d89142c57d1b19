"""Losses that pull pairs together or push them apart. A target is 1 or -1."""

from __future__ import annotations

import numpy as np

from ..primitives.arithmetic import (
    add,
    approximate,
    divide,
    multiply,
    negate,
    square_root,
    subtract,
)
from ..primitives.indexing import gather
from ..primitives.movement import reshape
from ..primitives.reductions import sum_over
from ..primitives.selection import any_part_of, equal, less, maximum, unknown_where, where
from ..readings import HEADROOM, alternative, current
from ..rules import WRONG_RANK, Cause, Unspecified, require
from ..tensor import Tensor
from .clamps import clamp_min
from .distances import pairwise_distance
from .losses import Reduction, check_floats, complement, reduced
from .norms import row_norm
from .registry import REFERENCES, reference

BAD_MARGIN = Cause("the margin is not positive", r"margin", ("ValueError",))
NEGATIVE_P = Cause("p is negative", r"\bp\b|negative")


def _is_alike(target: Tensor) -> Tensor:
    if not (abs(target.values) == 1).all():
        raise Unspecified("a target is neither 1 nor -1")
    return equal(target, 1)


@reference("nn.functional.hinge_embedding_loss")
def hinge_embedding_loss(
    input: Tensor, target: Tensor, margin: float = 1.0, *, reduction: Reduction = "mean"
) -> Tensor:
    check_floats(input)
    apart = clamp_min(subtract(approximate(margin, input.dtype), input), 0.0)
    return reduced(where(_is_alike(target), input, apart), reduction)


@reference("nn.functional.margin_ranking_loss")
def margin_ranking_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    *,
    reduction: Reduction = "mean",
) -> Tensor:
    check_floats(input1, input2, target)
    require(input1.ndim == input2.ndim == target.ndim, WRONG_RANK)
    lead = multiply(target, subtract(input1, input2))
    return reduced(clamp_min(subtract(approximate(margin, lead.dtype), lead), 0.0), reduction)


@reference("nn.functional.cosine_embedding_loss")
def cosine_embedding_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    *,
    reduction: Reduction = "mean",
) -> Tensor:
    """PyTorch adds 1e-12 to each squared norm, which its documentation does not. Both pass."""
    check_floats(input1, input2)
    require(target.ndim <= 1 and input1.ndim == input2.ndim == target.ndim + 1, WRONG_RANK)
    guard = any_part_of(approximate(1e-12, input1.dtype))

    def dot(a: Tensor, b: Tensor) -> Tensor:
        products = sum_over(multiply(a, b), [target.ndim])
        return reshape(products, products.shape[:-1])

    first, second = (add(dot(x, x), guard) for x in (input1, input2))
    squares = multiply(first, second)
    cosine = divide(dot(input1, input2), square_root(squares))
    if current.get().reading.underflow:  # Overflow makes the cosine 0, which is a loss like any.
        largest = maximum(squares, maximum(first, second))
        cosine = unknown_where(less(negate(largest), -input1.dtype.max / HEADROOM), cosine)
    apart = clamp_min(subtract(cosine, approximate(margin, cosine.dtype)), 0.0)
    return reduced(where(_is_alike(target), complement(cosine), apart), reduction)


@reference("nn.functional.triplet_margin_loss")
def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    eps: float = 1e-6,
    swap: bool = False,
    *,
    reduction: Reduction = "mean",
) -> Tensor:
    """With `swap`, the negative's distance is to the nearer of the other two."""
    check_floats(anchor, positive, negative)
    require(margin > 0, BAD_MARGIN)
    require(anchor.ndim == positive.ndim == negative.ndim, WRONG_RANK)
    near, far = (pairwise_distance(anchor, x, p, eps) for x in (positive, negative))
    if swap:
        far = REFERENCES["minimum"](far, pairwise_distance(positive, negative, p, eps))
    return reduced(
        clamp_min(subtract(add(near, approximate(margin, near.dtype)), far), 0.0), reduction
    )


@reference("nn.functional.pdist")
def pdist(input: Tensor, p: float = 2) -> Tensor:
    """The distance of each row to each later one."""
    require(input.ndim == 2, WRONG_RANK)
    check_floats(input)
    require(p >= 0, NEGATIVE_P)
    if not input.shape[1] and p == np.inf:
        raise Unspecified("rows of nothing have no largest difference")
    rows = np.arange(input.shape[0])
    first, second = (np.array(places) for places in np.nonzero(rows[:, None] < rows))
    differences = subtract(gather(input, 0, first), gather(input, 0, second))
    return reshape(
        row_norm(differences, p, ties_share_whole=p == np.inf and alternative()), first.shape
    )
