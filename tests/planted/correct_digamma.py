"""digamma by reflection, recurrence and the asymptotic series."""

import math

import torch

from .plant import correct
from .support import HALVES, opmath, replaces, with_gradient

# B2, B4, ..., B14. From x = 12 on, the next term is below float64's rounding.
BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6)
SERIES_FROM = 12


def shifted(x, order):
    """For x > 0: x moved up to where the series holds, and the sum of x**-order on the way."""
    passed, moved = torch.zeros_like(x), x
    for step in reversed(range(SERIES_FROM)):  # smallest terms first
        passed = passed + torch.where(x + step < SERIES_FROM, (x + step).reciprocal() ** order, 0)
        moved = torch.where(x + step + 1 >= SERIES_FROM, x + (step + 1), moved)
    return torch.where(x >= SERIES_FROM, x, moved), passed


def series(coefficients, x):
    total, step = 0, x.reciprocal().square()
    for coefficient in reversed(coefficients):
        total = (total + coefficient) * step
    return total


def digamma(x):
    y, passed = shifted(torch.where(x < 0, 1 - x, x), 1)
    tail = series([b / (2 * k) for k, b in enumerate(BERNOULLI, 1)], y)
    right = y.log() - 0.5 / y - tail - passed
    # The offset from the nearest pole is exact, where pi * x is not. Beyond a quarter the
    # cotangent is the tangent of the exact complement.
    offset = x - x.round()
    beyond = torch.tan(math.pi * (0.5 - offset.abs())).copysign(offset)
    pole = torch.where(offset.abs() > 0.25, math.pi * beyond, math.pi / torch.tan(math.pi * offset))
    pole = torch.where(offset.abs() < 1e-10, offset.reciprocal(), pole)
    result = torch.where(x < 0, (right - pole).masked_fill(offset == 0, math.nan), right)
    return torch.where(x == 0, -x.reciprocal(), result)


def trigamma(x):
    y, passed = shifted(torch.where(x < 0, 1 - x, x), 2)
    right = (1 + 0.5 / y + series(BERNOULLI, y)) / y + passed
    offset = torch.where(x < 0, x - x.round(), 0.5)
    return torch.where(x < 0, (math.pi / torch.sin(math.pi * offset)).square() - right, right)


def differentiable_digamma(x):
    return with_gradient(x, digamma(x.detach()), lambda grad: grad * trigamma(x))


@correct("digamma")
@replaces(torch.digamma)
def digamma_by_series_in_float64(input):
    return differentiable_digamma(input.double())


@correct("digamma", at="special.digamma")
@replaces(torch.special.digamma)
def digamma_by_series_in_working_precision(input):
    return differentiable_digamma(opmath(input) if input.is_floating_point() else input.float())


@correct("digamma")
@replaces(torch.digamma)
def digamma_steps_off_the_pole_in_half(input):
    wide = differentiable_digamma(input.double())
    if input.dtype not in HALVES:
        return wide
    # Here the two terms cannot cancel, and the square of 1/x in the gradient fits float16.
    near = (input > 1 / 64) & (input < 1 / 2)
    x = input.masked_fill(~near, 1)
    return torch.where(near, torch.digamma(x + 1) - x.reciprocal(), wide.to(input.dtype))
