"""std and var by other formulas, orders of summation and precisions."""

import torch
import torch.nn.functional as F

from . import sums
from .plant import correct
from .rows import centred, over_rows, squares
from .support import binary_scale, has_room, opmath, power, widest


def roomy(rows):
    """The rows as they are, or widened if their squared deviations would leave the range."""
    wide = widest(rows)
    fits = has_room(centred(wide.detach()), 2, rows.dtype) and has_room(wide, 1, rows.dtype)
    return rows if fits else wide


def two_pass(rows, dof, total):
    return total(squares(centred(roomy(rows)))) / dof


def scaled_root(rows, dof, total):
    deviations = centred(roomy(rows))
    if has_room(deviations, 2, deviations.dtype):
        return power(total(squares(deviations)) / dof, 0.5)
    scale = binary_scale(deviations)
    return power(total(squares(deviations / scale)) / dof, 0.5) * scale.squeeze(-1)


def welford(rows):
    """The sum of squared deviations, by merging neighbours' counts, means and sums."""
    mean, spread = rows, torch.zeros_like(rows.real)
    count = spread.new_ones(rows.shape[-1])
    while len(count) > 1:
        (n1, n2), (mean1, mean2), (spread1, spread2) = (
            F.pad(part, (0, len(count) % 2)).unflatten(-1, (-1, 2)).unbind(-1)
            for part in (count, mean, spread)
        )
        count, step = n1 + n2, torch.where(n2 > 0, mean2 - mean1, 0)
        mean = mean1 + step * (n2 / count)
        spread = spread1 + spread2 + squares(step) * (n1 * n2 / count)
    # One element has no spread, yet it must still get a gradient, and NaN must still show.
    return spread.squeeze(-1) + squares(rows - rows).sum(-1)


@correct("var")
@over_rows(torch.var)
def var_by_two_passes_in_float64(rows, dof):
    return two_pass(widest(rows), dof, sums.builtin)


@correct("var")
@over_rows(torch.var)
def var_by_sequential_sum(rows, dof):
    return two_pass(opmath(rows), dof, sums.sequential)


@correct("var")
@over_rows(torch.var)
def var_by_kahan_sum(rows, dof):
    variance = two_pass(opmath(rows), dof, sums.kahan)
    # Compensation turns an overflow into inf - inf.
    return variance if variance.isfinite().all() else None


@correct("var")
@over_rows(torch.var)
def var_by_welford(rows, dof):
    return welford(roomy(opmath(rows))) / dof


@correct("var")
@over_rows(torch.var)
def var_composed_in_half(rows, dof):
    return two_pass(rows, dof, sums.builtin)


@correct("std")
@over_rows(torch.std)
def std_by_pairwise_sum(rows, dof):
    return scaled_root(opmath(rows), dof, sums.pairwise)


@correct("std")
@over_rows(torch.std)
def std_by_sorted_sum(rows, dof):
    return scaled_root(opmath(rows), dof, sums.ascending)


@correct("std")
@over_rows(torch.std)
def std_composed_in_half(rows, dof):
    return scaled_root(rows, dof, sums.builtin)


@correct("std", at="Tensor.std")
@over_rows(torch.std)
def std_method_by_welford_in_float64(rows, dof):
    scale = binary_scale(widest(rows))
    return power(welford(widest(rows) / scale) / dof, 0.5) * scale.squeeze(-1)
