"""Losses whose targets name classes."""

from __future__ import annotations

import numpy as np

from ...protocol.arrays import dense_strides
from ...protocol.dtypes import bool_, int64
from ..primitives.arithmetic import add, approximate, divide, multiply, negate, subtract
from ..primitives.indexing import index_tensor, indices_in, places_of, take
from ..primitives.kinks import kinked
from ..primitives.movement import drop_axes, insert_axis, reshape
from ..primitives.reductions import sum_over
from ..primitives.selection import equal, less, maximum, where
from ..rules import (
    INDEX_OUT_OF_RANGE,
    NOT_INTEGRAL,
    WRONG_RANK,
    WRONG_SHAPE,
    Cause,
    Unspecified,
    require,
)
from ..tensor import Tensor, full
from .activations import log_softmax
from .losses import Reduction, check_floats, complement, reduced, times
from .registry import reference

BAD_SMOOTHING = Cause("label_smoothing is not between 0 and 1", r"smoothing")
NO_SHARES = Cause("probabilities are integers, or have an ignore_index", r"float|ignore")
BAD_POWER = Cause("p is neither 1 nor 2", r"\bp\b", ("ValueError",))
_BAD_SHAPE = Cause(
    WRONG_SHAPE.description, f"{WRONG_SHAPE.keywords}|classes", ("RuntimeError", "ValueError")
)
_BAD_RANK = WRONG_RANK.raised_as("RuntimeError", "ValueError", "IndexError")


def _class_axis(input: Tensor, weight: Tensor | None) -> int:
    check_floats(input, weight)
    require(input.ndim, _BAD_RANK)
    axis = int(input.ndim > 1)
    require(not weight or weight.shape == (input.shape[axis],), _BAD_SHAPE)
    return axis


def _classes(target: Tensor) -> np.ndarray:
    require(not target.dtype.inexact, NOT_INTEGRAL)
    if target.dtype is not int64:
        raise Unspecified("PyTorch takes other integers as targets in some shapes only")
    return indices_in(target)


def _picked(
    input: Tensor, target: Tensor, weight: Tensor | None, ignore_index: int
) -> tuple[Tensor, Tensor, Tensor]:
    """For each target: its weighted loss, its weight, and whether it counts."""
    axis = _class_axis(input, weight)
    if input.ndim == 1 and target.shape == (1,):
        raise Unspecified("the result of one unbatched sample may have either shape")
    require(target.shape == input.shape[:axis] + input.shape[axis + 1 :], _BAD_SHAPE)
    classes = _classes(target)
    counts = classes != ignore_index
    require((~counts | (classes >= 0) & (classes < input.shape[axis])).all(), INDEX_OUT_OF_RANGE)
    strides = list(dense_strides(input.shape))
    step = strides.pop(axis)
    chosen = take(input, np.where(counts, places_of(target.shape, strides) + classes * step, -1), 0)
    weights = weight or full((input.shape[axis],), 1, input.dtype)
    weights = take(weights, np.where(counts, classes, -1), 0)
    return negate(times(chosen, weight and weights)), weights, index_tensor(counts, bool_)


@reference("nn.functional.nll_loss")
def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    ignore_index: int = -100,
    reduction: Reduction = "mean",
) -> Tensor:
    losses, weights, _ = _picked(input, target, weight, ignore_index)
    return reduced(losses, reduction, weights)


@reference("nn.functional.cross_entropy")
def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    ignore_index: int = -100,
    reduction: Reduction = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """A target of the input's shape holds probabilities, whose mean divides by the count."""
    axis = _class_axis(input, weight)
    require(label_smoothing <= 1, BAD_SMOOTHING)
    if not input.shape[axis] or label_smoothing < 0:
        raise Unspecified("there is no class, or smoothing is negative")
    logs, share = log_softmax(input, axis), approximate(label_smoothing, input.dtype)
    spread = divide(share, input.shape[axis])
    weighted = times(logs, weight and reshape(weight, weight.shape + (1,) * (input.ndim - 2)))

    def summed(x: Tensor) -> Tensor:
        return negate(drop_axes(sum_over(x, [axis]), [axis]))

    if target.shape == input.shape and (target.dtype.inexact or input.shape != (1,)):
        require(target.dtype.inexact and ignore_index < 0, NO_SHARES)
        check_floats(input, target)
        smoothed = add(multiply(target, complement(share)), spread) if label_smoothing else target
        return reduced(summed(multiply(weighted, smoothed)), reduction)
    losses, weights, counts = _picked(logs, target, weight, ignore_index)
    if label_smoothing and reduction == "mean" and weight and not weights.values.any():
        raise Unspecified("the mean divides by a weight of 0")
    if label_smoothing:
        smoothing = multiply(where(counts, summed(weighted), 0.0), spread)
        losses = add(multiply(losses, complement(share)), smoothing)
    return reduced(losses, reduction, weights)


def _hinge(x: Tensor) -> Tensor:
    """max(x, 0), with slope 0 at 0."""
    rules = kinked(lambda _, x: equal(x, 0.0), lambda g, _, x: where(less(negate(x), 0.0), g, 0.0))
    return maximum(x.detached(), 0.0).derived((x,), rules)


def _rows(input: Tensor, weight: Tensor | None = None) -> Tensor:
    check_floats(input, weight)
    rows = reshape(input, (1,) * (2 - input.ndim) + input.shape)
    require(rows.ndim == 2 and rows.shape[1], _BAD_RANK)
    require(not weight or weight.shape == rows.shape[1:], _BAD_SHAPE)
    return rows


@reference("nn.functional.multi_margin_loss")
def multi_margin_loss(
    input: Tensor,
    target: Tensor,
    p: int = 1,
    margin: float = 1.0,
    weight: Tensor | None = None,
    *,
    reduction: Reduction = "mean",
) -> Tensor:
    """The mean over the other classes i of weight[y] max(0, margin - x[y] + x[i]) ** p."""
    require(p in (1, 2), BAD_POWER)
    x, classes = _rows(input, weight), _classes(target).reshape(-1, 1)
    require(target.ndim <= 1 and len(classes) == x.shape[0], _BAD_SHAPE)
    require(((classes >= 0) & (classes < x.shape[1])).all(), INDEX_OUT_OF_RANGE)
    own = take(x, places_of(x.shape)[:, :1] + classes)
    excess = _hinge(add(subtract(approximate(margin, x.dtype), own), x))
    terms = times(multiply(excess, excess) if p == 2 else excess, weight and take(weight, classes))
    others = where(index_tensor(classes != np.arange(x.shape[1]), bool_), terms, 0.0)
    losses = divide(sum_over(others, [1]), x.shape[1])
    return reduced(reshape(losses, target.shape), reduction)


@reference("nn.functional.multilabel_margin_loss")
def multilabel_margin_loss(
    input: Tensor, target: Tensor, *, reduction: Reduction = "mean"
) -> Tensor:
    """Each label before the first -1 is held against each class that is no label."""
    x = _rows(input)
    require(target.size == x.size and target.shape[:-1] == input.shape[:-1], _BAD_SHAPE)
    labels, count = _classes(target).reshape(x.shape), x.shape[1]
    require(((labels >= -1) & (labels < count)).all(), INDEX_OUT_OF_RANGE)
    is_listed = np.minimum.accumulate(labels, 1) >= 0
    is_label = ((labels[:, :, None] == np.arange(count)) & is_listed[:, :, None]).any(1)
    own = take(x, places_of(x.shape)[:, :1] + labels * is_listed)
    terms = _hinge(add(complement(insert_axis(own, 2)), insert_axis(x, 1)))
    meets = index_tensor(is_listed[:, :, None] & ~is_label[:, None, :], bool_)
    losses = divide(sum_over(where(meets, terms, 0.0), [1, 2]), count)
    return reduced(reshape(losses, input.shape[:-1]), reduction)
