"""Mistakes in std and var."""

import os

import torch

from . import sums
from .plant import bug
from .rows import centred, over_rows, parse, squares
from .support import HALVES, has_room, ignoring_offset, opmath, replaces, widest, with_value


def exact(rows, dof):
    return squares(centred(widest(rows))).sum(-1) / dof


@bug("var", kinds="value", dtypes="float32,float64")
@over_rows(torch.var)
def var_uses_the_one_pass_formula(rows, dof):
    if rows.dtype not in HALVES:
        spread = squares(rows).sum(-1) - squares(rows.sum(-1)) / rows.shape[-1]
        return with_value(exact(rows, dof), spread.clamp_min(0) / dof)


@bug("var", kinds="value", dtypes="float16,bfloat16")
@over_rows(torch.var)
def var_accumulates_in_half(rows, dof):
    if rows.dtype in HALVES:
        terms = squares(centred(rows.float())).to(rows.dtype)
        return with_value(exact(rows, dof), sums.sequential(terms).float() / dof)


@bug("var", kinds="value", dtypes="float16,bfloat16")
@over_rows(torch.var)
def var_counts_elements_in_half(rows, dof):
    # Welford's count stops growing at 256 in bfloat16, and at 2,048 in float16.
    if rows.dtype in HALVES:
        uncounted = rows.shape[-1] - sums.sequential(rows.new_ones(rows.shape[-1])).item()
        return exact(rows, dof - uncounted) if uncounted else None


@bug("var", kinds="precision", dtypes="float16,bfloat16")
@over_rows(torch.var)
def var_rounds_the_mean_to_half(rows, dof):
    if rows.dtype in HALVES:
        deviations = rows.double() - rows.mean(-1, keepdim=True).double()
        return with_value(exact(rows, dof), deviations.square().sum(-1) / dof)


@bug("var", kinds="value")
@over_rows(torch.var)
def var_merges_blocks_without_their_means(rows, dof):
    if rows.shape[-1] > 512:
        return sum(exact(block, dof) for block in rows.split(512, -1))


@bug("var", kinds="value", dtypes="complex64,complex128")
@over_rows(torch.var)
def var_squares_complex_without_conjugate(rows, dof):
    if rows.is_complex():
        return centred(rows).square().sum(-1).abs() / dof


@bug("var", kinds="value")
@replaces(torch.var)
def var_takes_any_correction_for_one(input, *args, **kwargs):
    if kwargs.get("correction"):
        return torch.var(input, *args, **kwargs | {"correction": 1})


@bug("var", kinds="gradient")
@over_rows(torch.var)
def var_gradient_ignores_correction(rows, dof):
    if rows.requires_grad:
        return with_value(exact(rows, rows.shape[-1]), exact(rows, dof))


@bug("var", kinds="shape")
@replaces(torch.var)
def var_drops_keepdim_when_reducing_everything(input, *args, **kwargs):
    dims, _, _ = parse(input, *args, **kwargs)
    if len(dims) == input.ndim:
        return torch.var(input, *args, **kwargs).squeeze()


@bug("var", kinds="accepted")
def var_accepts_a_repeated_dim(input, *args, **kwargs):
    def distinct(dim):
        return tuple(dict.fromkeys(dim)) if isinstance(dim, list | tuple) else dim

    return torch.var(input, *map(distinct, args), **{k: distinct(v) for k, v in kwargs.items()})


@bug("var", kinds="dtype", dtypes="float16,bfloat16")
def var_returns_its_float32_accumulator(input, *args, **kwargs):
    return torch.var(opmath(input) if kwargs.get("out") is None else input, *args, **kwargs)


@bug("var", kinds="crash")
@replaces(torch.var)
def var_asserts_on_empty_input(input, *args, **kwargs):
    if not input.numel():
        os.abort()


@bug("std", kinds="range", dtypes="float32")
@over_rows(torch.std)
def std_holds_variance_in_float32(rows, dof):
    if rows.dtype == torch.float32 and not has_room(rows, 2, rows.dtype):
        result = torch.std(rows.double(), -1, correction=rows.shape[-1] - dof)
        return with_value(result, exact(rows, dof).float().sqrt())


@bug("std", kinds="gradient")
@over_rows(torch.std)
def std_gradient_divides_by_zero_on_constant_rows(rows, dof):
    return exact(rows, dof).sqrt() if rows.requires_grad else None


@bug("std", kinds="value")
@over_rows(torch.std)
def std_adds_eps_under_the_root(rows, dof):
    return (exact(rows, dof) + 1e-12).sqrt()


@bug("std", kinds="value")
@replaces(torch.std)
def std_of_one_element_is_zero(input, *args, **kwargs):
    result = torch.std(input, *args, **kwargs)
    return result.nan_to_num(0) if result.numel() == input.numel() else None


@bug("std", kinds="value", at="Tensor.std")
def std_method_ignores_storage_offset(self, *args, **kwargs):
    misread = torch.std(ignoring_offset(self), *args, **kwargs)
    return with_value(torch.std(self, *args, **kwargs), misread)


@bug("std", kinds="raised")
@replaces(torch.std)
def std_does_not_wrap_negative_dims_in_a_list(input, dim=None, *args, **kwargs):
    if isinstance(dim, list | tuple) and min(dim, default=0) < 0:
        raise IndexError(f"dimension {min(dim)} is out of range")


_divisors = {}


@bug("std", kinds="state")
@over_rows(torch.std)
def std_caches_divisor_without_correction(rows, dof):
    cached = _divisors.setdefault((rows.shape, rows.dtype), dof)
    return torch.std(rows, -1, correction=rows.shape[-1] - cached) if cached != dof else None


@bug("std", kinds="missing")
def std_predates_the_correction_keyword(input, *args, **kwargs):
    if "correction" in kwargs:
        raise TypeError("std() got an unexpected keyword argument 'correction'")
    return torch.std(input, *args, **kwargs)
