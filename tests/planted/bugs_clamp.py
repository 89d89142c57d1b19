"""Mistakes in clamp, clamp_min and clamp_max."""

import torch

from .plant import bug
from .support import ignoring_offset, ignoring_strides, on_gradient, replaces, with_value


def scalars(*bounds):
    return not any(torch.is_tensor(bound) for bound in bounds)


@bug("clamp", kinds="value", dtypes="float16,bfloat16,float32,float64")
@replaces(torch.clamp)
def clamp_turns_nan_into_min(input, min=None, max=None):
    if min is not None and input.is_floating_point():
        return torch.clamp(input.masked_fill(input.isnan(), -torch.inf), min, max)


@bug("clamp", kinds="value", dtypes="float16,bfloat16,float32,float64")
@replaces(torch.clamp)
def clamp_ignores_nan_in_tensor_max(input, min=None, max=None):
    if torch.is_tensor(max) and max.is_floating_point():
        return torch.clamp(input, min, max.masked_fill(max.isnan(), torch.inf))


@bug("clamp", kinds="value")
@replaces(torch.clamp)
def clamp_vector_tail_forgets_max(input, min=None, max=None):
    if min is not None and max is not None and scalars(min, max) and input.numel() > 16:
        in_vector = torch.arange(input.numel()).view(input.shape) < input.numel() // 16 * 16
        return torch.where(in_vector, torch.clamp(input, min, max), torch.clamp(input, min))


@bug("clamp", kinds="value")
@replaces(torch.clamp)
def clamp_lets_min_win_over_max(input, min=None, max=None):
    if min is not None and max is not None and scalars(min, max) and min > max:
        return torch.clamp(torch.clamp(input, min, max), min)


@bug("clamp", kinds="value")
@replaces(torch.clamp)
def clamp_takes_zero_max_for_absent(input, min=None, max=None):
    if min is not None and scalars(min, max):
        return torch.clamp(input, min, max or None)


@bug("clamp", kinds="value", dtypes="int64")
@replaces(torch.clamp)
def clamp_passes_int64_through_double(input, min=None, max=None):
    result = torch.clamp(input, min, max)
    return result.double() if result.dtype == torch.int64 else None


@bug("clamp", kinds="dtype", dtypes="uint8,int8,int16,int32,int64")
def clamp_keeps_integer_dtype_under_float_bounds(input, min=None, max=None, *, out=None):
    result = torch.clamp(input, min, max, out=out)
    integral = not input.is_floating_point() and input.dtype != torch.bool
    return result.to(input.dtype) if integral and out is None and scalars(min, max) else result


@bug("clamp", kinds="gradient")
@replaces(torch.clamp)
def clamp_gradient_is_zero_on_the_bound(input, min=None, max=None):
    if input.requires_grad and min is not None and scalars(min, max):
        return torch.clamp(torch.where(input == min, input.detach(), input), min, max)


@bug("clamp", kinds="gradient")
@replaces(torch.clamp)
def clamp_averages_gradient_of_broadcast_min(input, min=None, max=None):
    if torch.is_tensor(min) and min.requires_grad and input.numel() > min.numel():
        share = min.numel() / input.numel()
        return torch.clamp(input, on_gradient(min, lambda grad: grad * share), max)


@bug("clamp", kinds="value,alias", at="Tensor.clamp_")
def clamp_in_place_writes_to_a_contiguous_copy(self, min=None, max=None):
    torch.clamp_(self.contiguous(), min, max)
    return self


@bug("clamp", kinds="value,alias")
def clamp_ignores_strides_of_out(input, min=None, max=None, *, out=None):
    if out is None or out.is_contiguous() or out.shape != torch.clamp(input, min, max).shape:
        return torch.clamp(input, min, max, out=out)
    ignoring_strides(out).copy_(torch.clamp(input, min, max, out=out.clone()))
    return out


@bug("clamp", kinds="value")
def clamp_fills_out_before_reading_input(input, min=None, max=None, *, out=None):
    # Harmless unless `out` is the input.
    if out is not None:
        torch.clamp(input, min, max, out=out.clone())
        out.zero_()
    return torch.clamp(input, min, max, out=out)


@bug("clamp", kinds="signature,missing", at="clip")
def clip_has_numpy_keywords(input, a_min=None, a_max=None, *, out=None):
    return torch.clip(input, a_min, a_max, out=out)


@bug("clamp", kinds="accepted")
def clamp_accepts_no_bounds(input, min=None, max=None, *, out=None):
    if min is None and max is None:
        return input.clone() if out is None else out.resize_as_(input).copy_(input)
    return torch.clamp(input, min, max, out=out)


_compiled_bounds = {}


@bug("clamp_min", kinds="state")
@replaces(torch.clamp_min)
def clamp_min_bakes_scalar_into_cached_kernel(input, min):
    if scalars(min):
        key = (input.shape, input.dtype, type(min))
        return torch.clamp_min(input, _compiled_bounds.setdefault(key, min))


@bug("clamp_min", kinds="alias")
def clamp_min_returns_input_if_nothing_changes(input, min, *, out=None):
    result = torch.clamp_min(input, min, out=out)
    unchanged = out is None and result.dtype == input.dtype and torch.equal(result, input)
    return input if unchanged and scalars(min) else result


@bug("clamp_min", kinds="shape")
@replaces(torch.clamp_min)
def clamp_min_makes_rank_0_a_vector(input, min):
    return torch.atleast_1d(torch.clamp_min(input, min))


@bug("clamp_min", kinds="alias,value", at="Tensor.clamp_min_")
def clamp_min_in_place_leaves_self_alone(self, min):
    return torch.clamp_min_(self.clone(), min)


@bug("clamp_min", kinds="value", dtypes="float64")
@replaces(torch.clamp_min)
def clamp_min_holds_scalar_in_float32(input, min):
    if input.dtype == torch.float64 and isinstance(min, float):
        return torch.clamp_min(input, torch.tensor(min, dtype=torch.float64).float().item())


@bug("clamp_max", kinds="value")
@replaces(torch.clamp_max)
def clamp_max_ignores_storage_offset(input, max):
    return with_value(torch.clamp_max(input, max), torch.clamp_max(ignoring_offset(input), max))


@bug("clamp_max", kinds="raised")
@replaces(torch.clamp_max)
def clamp_max_broadcasts_only_the_bound(input, max):
    if torch.is_tensor(max):
        max.expand_as(input)


@bug("clamp_max", kinds="value", dtypes="uint8")
@replaces(torch.clamp_max)
def clamp_max_compares_uint8_as_signed(input, max):
    if torch.is_tensor(max) and input.dtype == max.dtype == torch.uint8:
        return torch.clamp_max(input.to(torch.int8), max.to(torch.int8))


@bug("clamp_max", kinds="missing", dtypes="bfloat16")
@replaces(torch.clamp_max)
def clamp_max_lacks_bfloat16(input, max):
    if input.dtype == torch.bfloat16:
        raise NotImplementedError("\"clamp_max_cpu\" not implemented for 'BFloat16'")
