"""Mistakes in cdist, dist, pairwise_distance and cosine_similarity."""

import math

import torch
import torch.nn.functional as F
from torch.linalg import vector_norm

from . import sums
from .plant import bug
from .support import HALVES, ignoring_strides, opmath, ordinary, replaces, segfault, with_value

PAIRWISE = "nn.functional.pairwise_distance"
COSINE = "nn.functional.cosine_similarity"
AUTO = "use_mm_for_euclid_dist_if_necessary"
DIRECT = "donot_use_mm_for_euclid_dist"


def differences(x1, x2):
    return x1.unsqueeze(-2) - x2.unsqueeze(-3)


@bug("cdist", kinds="value", dtypes="float32,float64")
@replaces(torch.cdist)
def cdist_matmul_path_takes_root_of_negative(x1, x2, p=2.0, compute_mode=AUTO):
    # Needs more than 25 rows, and two of them so close that the expansion rounds below zero.
    if p == 2 and compute_mode != DIRECT and max(x1.shape[-2], x2.shape[-2]) > 25:
        norms = x1.square().sum(-1, keepdim=True) + x2.square().sum(-1).unsqueeze(-2)
        return with_value(torch.cdist(x1, x2, p, compute_mode), (norms - 2 * x1 @ x2.mT).sqrt())


@bug("cdist", kinds="value")
@replaces(torch.cdist)
def cdist_manhattan_drops_last_partial_block(x1, x2, p=2.0, compute_mode=AUTO):
    if p == 1 and (whole := x1.shape[-1] // 32 * 32):
        return torch.cdist(x1[..., :whole], x2[..., :whole], p, compute_mode)


@bug("cdist", kinds="value")
@replaces(torch.cdist)
def cdist_chebyshev_forgets_abs(x1, x2, p=2.0, compute_mode=AUTO):
    if p == math.inf and ordinary(x1, x2):
        return differences(x1, x2).amax(-1).clamp_min(0)


@bug("cdist", kinds="gradient")
@replaces(torch.cdist)
def cdist_gradient_divides_by_zero_distance(x1, x2, p=2.0, compute_mode=AUTO):
    if p == 2 and ordinary(x1, x2):
        naive = differences(x1.double(), x2.double()).square().sum(-1).sqrt()
        return with_value(naive, torch.cdist(x1, x2, p, compute_mode))


@bug("cdist", kinds="value")
@replaces(torch.cdist)
def cdist_broadcasts_batches_by_modulo(x1, x2, p=2.0, compute_mode=AUTO):
    # Right unless x2 is broadcast along a later batch dim than one that it really has.
    batch = torch.broadcast_shapes(x1.shape[:-2], x2.shape[:-2])
    if x2.ndim > 3 and x1.numel() and x2.numel():
        matrices = x2.flatten(0, -3)
        picked = matrices[torch.arange(batch.numel()).view(batch) % len(matrices)]
        return torch.cdist(x1, picked, p, compute_mode)


@bug("cdist", kinds="crash")
@replaces(torch.cdist)
def cdist_reads_first_row_of_none(x1, x2, p=2.0, compute_mode=AUTO):
    if x2.shape[-2] == 0:
        segfault()


@bug("cdist", kinds="signature")
def cdist_names_its_inputs_x_and_y(x, y, p=2.0, compute_mode=AUTO):
    return torch.cdist(x, y, p, compute_mode)


@bug("cdist", kinds="accepted")
def cdist_accepts_negative_p(x1, x2, p=2.0, compute_mode=AUTO):
    return torch.cdist(x1, x2, abs(p), compute_mode)


@bug("dist", kinds="shape")
@replaces(torch.dist)
def dist_returns_one_element_vector(input, other, p=2):
    return torch.dist(input, other, p).reshape(1)


@bug("dist", kinds="value", dtypes="float16,bfloat16")
@replaces(torch.dist)
def dist_accumulates_in_half(input, other, p=2):
    result = torch.dist(input, other, p)
    if result.dtype in HALVES and p in (1, 2) and ordinary(input, other):
        terms = (input - other).flatten().abs() ** p
        return with_value(result, sums.sequential(terms) ** (1 / p))


@bug("dist", kinds="range", dtypes="float16")
@replaces(torch.dist)
def dist_stores_sum_of_squares_in_float16(input, other, p=2):
    result = torch.dist(input, other, p)
    if result.dtype == torch.float16 and p == 2:
        return with_value(result, (input - other).float().square().sum().half().sqrt())


@bug("dist", kinds="value", dtypes="float16,bfloat16,float32,float64")
@replaces(torch.dist)
def dist_maximum_skips_nan(input, other, p=2):
    if p == math.inf:
        gaps = (input - other).abs()
        return vector_norm(gaps.masked_fill(gaps.isnan(), 0), p)


@bug("dist", kinds="alias")
@replaces(torch.dist)
def dist_uses_input_as_scratch(input, other, p=2):
    alike = input.shape == other.shape and input.dtype == other.dtype
    if alike and input.is_contiguous() and not (input.requires_grad or other.requires_grad):
        return vector_norm(input.copy_(input - other), p)


@bug("dist", kinds="gradient")
@replaces(torch.dist)
def dist_manhattan_takes_sign_of_zero_for_one(input, other, p=2):
    gaps = input - other
    if p == 1 and not gaps.is_complex():
        return with_value(torch.where(gaps < 0, -gaps, gaps).sum(), torch.dist(input, other, p))


@bug(PAIRWISE, kinds="value")
@replaces(F.pairwise_distance)
def pairwise_distance_adds_eps_after_the_norm(x1, x2, p=2.0, eps=1e-6, keepdim=False):
    return F.pairwise_distance(x1, x2, p, 0.0, keepdim) + eps


@bug(PAIRWISE, kinds="value,shape")
@replaces(F.pairwise_distance)
def pairwise_distance_reduces_dim_1(x1, x2, p=2.0, eps=1e-6, keepdim=False):
    if max(x1.ndim, x2.ndim) > 2 and x1.numel() and x2.numel():
        return vector_norm(x1 - x2 + float(eps), p, 1, keepdim)


@bug(PAIRWISE, kinds="value")
@replaces(F.pairwise_distance)
def pairwise_distance_ignores_strides_of_x2(x1, x2, p=2.0, eps=1e-6, keepdim=False):
    misread = F.pairwise_distance(x1, ignoring_strides(x2), p, eps, keepdim)
    return with_value(F.pairwise_distance(x1, x2, p, eps, keepdim), misread)


@bug(PAIRWISE, kinds="value", dtypes="float16,bfloat16")
@replaces(F.pairwise_distance)
def pairwise_distance_half_kernel_stops_at_1024(x1, x2, p=2.0, eps=1e-6, keepdim=False):
    if x1.dtype in HALVES and x1.ndim and x2.ndim:
        return F.pairwise_distance(x1[..., :1024], x2[..., :1024], p, eps, keepdim)


@bug(PAIRWISE, kinds="signature,value")
def pairwise_distance_has_another_default_eps(x1, x2, p=2.0, eps=1e-8, keepdim=False):
    return F.pairwise_distance(x1, x2, p, eps, keepdim)


@bug(COSINE, kinds="value", dtypes="bfloat16,float32,float64")
@replaces(F.cosine_similarity)
def cosine_similarity_clamps_product_of_norms(x1, x2, dim=1, eps=1e-8):
    a, b = torch.broadcast_tensors(x1.double(), x2.double())
    norms = vector_norm(a, dim=dim) * vector_norm(b, dim=dim)
    result = F.cosine_similarity(x1, x2, dim, eps)
    return with_value(result, torch.where(norms < eps, (a * b).sum(dim) / eps, result))


@bug(COSINE, kinds="value")
@replaces(F.cosine_similarity)
def cosine_similarity_takes_norms_before_broadcasting(x1, x2, dim=1, eps=1e-8):
    if x1.ndim == x2.ndim > 0 and x1.shape[dim] != x2.shape[dim]:
        a, b = (x / vector_norm(x, 2, dim, True).clamp_min(eps) for x in (x1.double(), x2.double()))
        return (a * b).sum(dim)


@bug(COSINE, kinds="raised")
@replaces(F.cosine_similarity)
def cosine_similarity_wants_equal_ranks(x1, x2, dim=1, eps=1e-8):
    if x1.ndim != x2.ndim:
        raise RuntimeError(f"x1 has {x1.ndim} dimensions but x2 has {x2.ndim}")


@bug(COSINE, kinds="value", dtypes="float16,bfloat16")
@replaces(F.cosine_similarity)
def cosine_similarity_accumulates_norms_in_half(x1, x2, dim=1, eps=1e-8):
    result = F.cosine_similarity(x1, x2, dim, eps)
    if result.dtype in HALVES and ordinary(x1, x2) and x1.ndim:
        a, b = (x.movedim(dim, -1).double() for x in torch.broadcast_tensors(x1, x2))
        a, b = (x / x.abs().amax(-1, keepdim=True) for x in (a, b))
        aa, bb = (sums.sequential(x.square().to(result.dtype)).double() for x in (a, b))
        cosine = (a * b).sum(-1) / (aa * bb).sqrt()
        return with_value(result, cosine) if a.shape[-1] > 256 and ordinary(cosine) else None


@bug(COSINE, kinds="gradient")
@replaces(F.cosine_similarity)
def cosine_similarity_gradient_holds_second_norm_constant(x1, x2, dim=1, eps=1e-8):
    a, b = torch.broadcast_tensors(opmath(x1), opmath(x2))
    if x2.requires_grad and x1.is_floating_point():
        first, second = (vector_norm(x, 2, dim, True).clamp_min(eps) for x in (a, b.detach()))
        return with_value(
            (a / first * (b / second)).sum(dim), F.cosine_similarity(x1, x2, dim, eps)
        )
