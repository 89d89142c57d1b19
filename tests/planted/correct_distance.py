"""The distances by other formulas, orders of summation and precisions.

Empty and non-finite inputs stay with torch, as do the orders p that are no sum of powers.
"""

import math

import torch
import torch.nn.functional as F

from . import sums
from .plant import correct
from .support import binary_scale, has_room, opmath, ordinary, power, replaces, widest

PAIRWISE = "nn.functional.pairwise_distance"
COSINE = "nn.functional.cosine_similarity"
AUTO = "use_mm_for_euclid_dist_if_necessary"


def unchanged(tensor):
    return tensor


def sized(rows, p):
    """Through `abs`, a square would have no curvature at 0."""
    return rows * rows if p == 2 and not rows.is_complex() else power(rows.abs(), p)


def norm(rows, p, total, scaled=False):
    if not (0 < p < math.inf and ordinary(rows)):
        return None
    # For p < 1 it is the root, and the gradient near zero, that can leave the range.
    roomy = p >= 1 and has_room(rows, p, rows.dtype)
    rows = rows if roomy else widest(rows)
    if p > 1 and (scaled or not roomy):
        scale = binary_scale(rows)
        return power(total(sized(rows / scale, p)), 1 / p) * scale.squeeze(-1)
    return power(total(sized(rows, p)), 1 / p)


def operands(x1, x2, convert):
    dtype = torch.result_type(x1, x2)
    if dtype.is_floating_point or dtype.is_complex:
        return convert(x1.to(dtype)), convert(x2.to(dtype))
    return x1, x2


def all_pairs(x1, x2, convert):
    return convert(x1).unsqueeze(-2) - convert(x2).unsqueeze(-3)


def flat_gaps(input, other, convert):
    return torch.sub(*operands(input, other, convert)).flatten()


def row_distances(x1, x2, p, eps, keepdim, convert, total):
    gaps = torch.sub(*operands(x1, x2, convert)) + float(eps)
    result = norm(torch.atleast_1d(gaps), p, total)
    return result.unsqueeze(-1) if result is not None and keepdim and gaps.ndim else result


def cosine(x1, x2, dim, eps, convert, formula):
    if not ordinary(x1, x2) or not (x1.is_floating_point() and x2.is_floating_point()):
        return None
    dtype = F.cosine_similarity(x1, x2, dim, eps).dtype
    pair = torch.broadcast_tensors(convert(x1.to(dtype)), convert(x2.to(dtype)))
    a, b = (torch.atleast_1d(x).movedim(dim, -1) for x in pair)
    # A zero row divides by eps, which a narrow type may not hold.
    if not all(has_room(x, 2, x.dtype) and x.any(-1).all() for x in (a, b)):
        a, b, formula = a.double(), b.double(), unit_vectors_first
    return formula(a, b, eps)


def length(rows, eps, total=sums.builtin):
    return norm(rows, 2, total).clamp_min(eps)


def unit_vectors_first(a, b, eps):
    return (a / length(a, eps)[..., None] * (b / length(b, eps)[..., None])).sum(-1)


def dot_product_first(a, b, eps):
    return sums.pairwise(a * b) / (length(a, eps, sums.pairwise) * length(b, eps, sums.pairwise))


@correct("cdist")
@replaces(torch.cdist)
def cdist_by_broadcasting_in_float64(x1, x2, p=2.0, compute_mode=AUTO):
    return norm(all_pairs(x1, x2, widest), p, sums.builtin)


@correct("cdist")
@replaces(torch.cdist)
def cdist_by_reversed_sum(x1, x2, p=2.0, compute_mode=AUTO):
    return norm(all_pairs(x1, x2, opmath), p, sums.backwards)


@correct("dist")
@replaces(torch.dist)
def dist_by_scaled_norm(input, other, p=2):
    return norm(flat_gaps(input, other, opmath), p, sums.builtin, scaled=True)


@correct("dist")
@replaces(torch.dist)
def dist_by_blocked_sum(input, other, p=2):
    return norm(flat_gaps(input, other, opmath), p, sums.blocked)


@correct("dist")
@replaces(torch.dist)
def dist_composed_in_half(input, other, p=2):
    return norm(flat_gaps(input, other, unchanged), p, sums.builtin)


@correct(PAIRWISE)
@replaces(F.pairwise_distance)
def pairwise_distance_by_kahan_sum(x1, x2, p=2.0, eps=1e-6, keepdim=False):
    return row_distances(x1, x2, p, eps, keepdim, opmath, sums.kahan)


@correct(PAIRWISE)
@replaces(F.pairwise_distance)
def pairwise_distance_composed_in_half(x1, x2, p=2.0, eps=1e-6, keepdim=False):
    return row_distances(x1, x2, p, eps, keepdim, unchanged, sums.builtin)


@correct(COSINE)
@replaces(F.cosine_similarity)
def cosine_similarity_by_dot_product_over_norms(x1, x2, dim=1, eps=1e-8):
    return cosine(x1, x2, dim, eps, opmath, dot_product_first)


@correct(COSINE)
@replaces(F.cosine_similarity)
def cosine_similarity_in_float64(x1, x2, dim=1, eps=1e-8):
    return cosine(x1, x2, dim, eps, widest, unit_vectors_first)


@correct(COSINE)
@replaces(F.cosine_similarity)
def cosine_similarity_composed_in_half(x1, x2, dim=1, eps=1e-8):
    return cosine(x1, x2, dim, eps, unchanged, unit_vectors_first)
