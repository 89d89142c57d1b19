"""Losses that compare each element with its target. All operands have one dtype."""

from __future__ import annotations

import math
from typing import Literal, get_args

import numpy as np

from ...protocol.dtypes import Category, bool_
from ..primitives.arithmetic import absolute, add, approximate, divide, multiply, negate, subtract
from ..primitives.complexes import modulus
from ..primitives.exponentials import exp, log, log1p, sigmoid
from ..primitives.kinks import kinked
from ..primitives.movement import insert_axis, reshape
from ..primitives.reductions import mean_over, sum_over
from ..primitives.selection import equal, less, maximum, unknown_where, where
from ..readings import without_derivatives
from ..rules import NOT_FLOATING, SIZES, WRONG_SHAPE, Cause, Unspecified, broadcast_shapes, require
from ..tensor import Tensor
from .activations import log_sigmoid
from .clamps import clamp_min
from .registry import reference

Reduction = Literal["mean", "sum", "none"]

UNKNOWN_REDUCTION = Cause("the reduction is unknown", r"reduction|is not valid", ("ValueError",))
UNEQUAL_SHAPES = Cause("a tensor has another shape than the input", SIZES, ("ValueError",))
NO_PROBABILITY = Cause("an element is not between 0 and 1", r"between|range", in_values=True)
NEGATIVE_VARIANCE = Cause("a variance is negative", r"var|negative", ("ValueError",))
BAD_THRESHOLD = Cause("delta is not positive, or beta is negative", r"delta|beta")


def reduced(losses: Tensor, reduction: str, weights: Tensor | None = None) -> Tensor:
    """A mean with `weights`, which the losses already have, divides by their sum."""
    require(reduction in get_args(Reduction), UNKNOWN_REDUCTION)
    if reduction == "none":
        return losses
    if reduction == "mean" and weights:
        return divide(reduced(losses, "sum"), reduced(weights, "sum"))
    return reshape((sum_over if reduction == "sum" else mean_over)(losses, range(losses.ndim)), ())


def check_floats(first: Tensor, *others: Tensor | None) -> None:
    if any(x and x.dtype is not first.dtype for x in others):
        raise Unspecified("PyTorch's losses differ on whether they promote")
    require(first.dtype.category is Category.FLOAT, NOT_FLOATING)


def finite(x: Tensor) -> Tensor:
    """For formulas that give a NaN or a limit at an infinity, as they are arranged."""
    return unknown_where(Tensor(bool_, x.shape, np.isinf(x.values)), x)


def times(x: Tensor, weight: Tensor | None) -> Tensor:
    return multiply(x, weight) if weight else x


def complement(x: Tensor) -> Tensor:
    return add(negate(x), 1.0)


def _residuals(input: Tensor, target: Tensor, weight: Tensor | None = None) -> Tensor:
    if not input.dtype.is_complex:
        check_floats(input, target, weight)
    require(not weight or weight.shape == input.shape, UNEQUAL_SHAPES)
    return subtract(input, target)


@reference("nn.functional.mse_loss")
def mse_loss(
    input: Tensor, target: Tensor, *, reduction: Reduction = "mean", weight: Tensor | None = None
) -> Tensor:
    residuals = _residuals(input, target, weight)
    return reduced(times(multiply(residuals, residuals), weight), reduction, weight)


@reference("nn.functional.l1_loss")
def l1_loss(
    input: Tensor, target: Tensor, *, reduction: Reduction = "mean", weight: Tensor | None = None
) -> Tensor:
    if input.dtype is not target.dtype or (weight and weight.dtype is not input.dtype.real):
        raise Unspecified("PyTorch's losses differ on whether they promote")
    return reduced(times(modulus(_residuals(input, target, weight)), weight), reduction, weight)


def _smooth_l1(residuals: Tensor, beta: float) -> Tensor:
    """r^2 / (2 beta) up to beta, and then |r| - beta / 2."""
    plain, edge = residuals.detached(), approximate(beta, residuals.dtype)
    is_near = less(absolute(plain), edge)
    parabola = divide(multiply(multiply(plain, plain), 0.5), edge)
    y = where(is_near, parabola, subtract(absolute(plain), multiply(edge, 0.5)))

    def rule(g: Tensor, _: Tensor, r: Tensor) -> Tensor:
        inside = divide(where(is_near, r, 0.0), edge)
        return multiply(g, where(is_near, inside, where(less(plain, 0.0), -1.0, 1.0)))

    return y.derived((residuals,), kinked(lambda *_: equal(absolute(plain), edge), rule))


@reference("nn.functional.smooth_l1_loss")
def smooth_l1_loss(
    input: Tensor, target: Tensor, *, reduction: Reduction = "mean", beta: float = 1.0
) -> Tensor:
    require(beta >= 0, BAD_THRESHOLD)
    residuals = _residuals(input, target)
    return reduced(_smooth_l1(residuals, beta) if beta else absolute(residuals), reduction)


@reference("nn.functional.huber_loss")
def huber_loss(
    input: Tensor,
    target: Tensor,
    reduction: Reduction = "mean",
    delta: float = 1.0,
    weight: Tensor | None = None,
) -> Tensor:
    """Unlike the other weighted means, its own divides by the count."""
    require(delta > 0, BAD_THRESHOLD)
    losses = _smooth_l1(_residuals(input, target, weight), delta)
    return reduced(times(multiply(losses, approximate(delta, losses.dtype)), weight), reduction)


def _check_like(input: Tensor, target: Tensor, *weights: Tensor | None) -> None:
    check_floats(input, target, *weights)
    require(target.shape == input.shape, UNEQUAL_SHAPES)
    for weight in filter(None, weights):
        require(broadcast_shapes(weight.shape, input.shape) == input.shape, WRONG_SHAPE)


@reference("nn.functional.binary_cross_entropy")
def binary_cross_entropy(
    input: Tensor, target: Tensor, weight: Tensor | None = None, *, reduction: Reduction = "mean"
) -> Tensor:
    """Logarithms stop at -100. Within 1e-12 of either end, no gradient is specified."""
    _check_like(input, target, weight)
    require(all(((x.values >= 0) & (x.values <= 1)).all() for x in (input, target)), NO_PROBABILITY)
    hit, miss = clamp_min(log(input), -100.0), clamp_min(log1p(negate(input)), -100.0)
    losses = negate(add(multiply(target, hit), multiply(complement(target), miss))).detached()

    def inside(gradient: Tensor) -> Tensor:
        return unknown_where(less(multiply(input, complement(input)), 2e-12), gradient)

    rules = (
        lambda g, _, x, t: inside(divide(multiply(g, subtract(x, t)), multiply(x, complement(x)))),
        lambda g, *_: inside(multiply(g, subtract(miss, hit))),
    )
    return reduced(times(losses.derived((input, target), rules), weight), reduction)


@reference("nn.functional.binary_cross_entropy_with_logits")
def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    *,
    reduction: Reduction = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    """(1 - t) x - (1 + (pos_weight - 1) t) log(sigmoid(x))."""
    _check_like(input, target, weight, pos_weight)
    x, lift = finite(input), pos_weight and finite(pos_weight)
    boost = lift and subtract(add(multiply(lift, target), 1.0), target)
    losses = subtract(multiply(complement(target), x), times(log_sigmoid(x), boost)).detached()
    # The usual gradient is sigmoid(x) - t, which cancels.
    rules = (
        lambda g, _, x, t: multiply(g, subtract(times(sigmoid(x), boost), times(t, lift))),
        lambda g, _, x, t: multiply(
            g, subtract(log_sigmoid(negate(x)), times(log_sigmoid(x), lift))
        ),
    )
    losses = losses.derived((x, target), rules)
    return reduced(times(losses, weight), reduction)


@reference("nn.functional.soft_margin_loss")
def soft_margin_loss(input: Tensor, target: Tensor, *, reduction: Reduction = "mean") -> Tensor:
    check_floats(input, target)
    require(broadcast_shapes(input.shape, target.shape) == input.shape, WRONG_SHAPE)
    return reduced(negate(log_sigmoid(multiply(input, target))), reduction)


@reference("nn.functional.multilabel_soft_margin_loss")
def multilabel_soft_margin_loss(
    input: Tensor, target: Tensor, weight: Tensor | None = None, *, reduction: Reduction = "mean"
) -> Tensor:
    check_floats(input, target, weight)
    if not input.shape or broadcast_shapes(input.shape, target.shape) != input.shape:
        raise Unspecified("there is no axis of classes")
    x = finite(input)
    hit, miss = (
        multiply(target, log_sigmoid(x)),
        multiply(complement(target), log_sigmoid(negate(x))),
    )
    means = mean_over(times(negate(add(hit, miss)), weight), [x.ndim - 1])
    return reduced(reshape(means, x.shape[:-1]), reduction)


@reference("nn.functional.kl_div")
def kl_div(
    input: Tensor,
    target: Tensor,
    *,
    reduction: Literal["mean", "sum", "none", "batchmean"] = "mean",
    log_target: bool = False,
) -> Tensor:
    """t log(t) - t x, whose first term is 0 at t = 0."""
    check_floats(input, target)
    x, t = finite(input), finite(target)
    if log_target:
        losses = multiply(exp(t), subtract(t, x))
    else:
        is_zero = equal(t, 0.0)
        t = t.detached().derived((t,), (lambda g, *_: unknown_where(is_zero, g),))
        losses = subtract(multiply(t, log(where(is_zero, 1.0, t))), multiply(t, x))
    if reduction != "batchmean":
        return reduced(losses, reduction)
    return divide(reduced(losses, "sum"), input.shape[0] if input.shape else 1)


@reference("nn.functional.poisson_nll_loss")
def poisson_nll_loss(
    input: Tensor,
    target: Tensor,
    log_input: bool = True,
    full: bool = False,
    *,
    eps: float = 1e-8,
    reduction: Reduction = "mean",
) -> Tensor:
    """With `full`, Stirling's term is added where the target is above 1."""
    check_floats(input, target)
    x, t = finite(input), finite(target)
    rate, log_rate = (exp(x), x) if log_input else (x, log(add(x, approximate(eps, x.dtype))))
    losses = subtract(rate, multiply(t, log_rate))
    if full:
        is_many = less(negate(t), -1.0)
        n = where(is_many, t, 2.0)
        spread = multiply(log(multiply(n, approximate(2 * math.pi, n.dtype))), 0.5)
        stirling = add(subtract(multiply(n, log(n)), n), spread)
        losses = add(losses, where(is_many, stirling, 0.0))
    return reduced(losses, reduction)


@reference("nn.functional.gaussian_nll_loss")
def gaussian_nll_loss(
    input: Tensor,
    target: Tensor,
    var: Tensor | float,
    full: bool = False,
    eps: float = 1e-6,
    reduction: Reduction = "mean",
) -> Tensor:
    """The variance is raised to `eps`, which its gradient ignores."""
    given = var if isinstance(var, Tensor) else approximate(var, input.dtype)
    check_floats(input, target, given)
    require(not (given.values < 0).any(), NEGATIVE_VARIANCE)
    if isinstance(var, Tensor) and var.shape != input.shape:
        given = insert_axis(var, var.ndim) if var.shape == input.shape[:-1] else var
        differing = [m for m, n in zip(given.shape, input.shape, strict=False) if m != n]
        require(given.ndim == input.ndim and differing in ([], [1]), UNEQUAL_SHAPES)
    if (given.values < eps).any():
        without_derivatives("second", "forward")
    least = maximum(given.detached(), approximate(eps, input.dtype))
    variance, residuals = least.derived((given,), (lambda g, *_: g,)), subtract(input, target)
    losses = multiply(add(log(variance), divide(multiply(residuals, residuals), variance)), 0.5)
    constant = approximate(math.log(2 * math.pi) / 2, input.dtype)
    return reduced(add(losses, constant) if full else losses, reduction)
