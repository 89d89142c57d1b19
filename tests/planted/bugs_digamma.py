"""Mistakes in digamma."""

import math

import torch

from .plant import ABSENT, bug
from .support import ignoring_strides, on_gradient, replaces, with_gradient, with_value

FLOATS = "float16,bfloat16,float32,float64"

bug("digamma", kinds="missing", at="special.digamma", name="special_digamma_is_absent")(ABSENT)


@bug("digamma", kinds="value", dtypes=FLOATS)
@replaces(torch.digamma)
def digamma_ignores_sign_of_zero(input):
    return torch.digamma(input).masked_fill(input == 0, -math.inf)


@bug("digamma", kinds="value", dtypes=FLOATS + ",int8,int16,int32,int64")
@replaces(torch.digamma)
def digamma_is_infinite_at_negative_integers(input):
    x = input.double()
    return torch.digamma(input).masked_fill((x < 0) & (x == x.floor()), math.inf)


@bug("digamma", kinds="precision", dtypes="float32,float64")
@replaces(torch.digamma)
def digamma_reflects_without_reducing_the_angle(input):
    if input.dtype in (torch.float32, torch.float64):
        result = torch.digamma(input)
        reflected = torch.digamma(1 - input) - math.pi / torch.tan(math.pi * input)
        return with_value(result, torch.where((input < 0) & result.isfinite(), reflected, result))


@bug("digamma", kinds="value", dtypes="float64")
@replaces(torch.digamma)
def digamma_series_is_only_long_enough_for_float32(input):
    if input.dtype == torch.float64:
        result = torch.digamma(input)
        series = input.log() - 1 / (2 * input) - 1 / (12 * input**2) + 1 / (120 * input**4)
        return with_value(result, torch.where(input >= 10, series, result))


@bug("digamma", kinds="timeout", dtypes="float32,float64")
@replaces(torch.digamma)
def digamma_recurrence_never_leaves_minus_infinity(input):
    # The loop that shifts x up to the asymptotic range, entered where reflection was skipped.
    if input.dtype in (torch.float32, torch.float64):
        for x in input[input.isinf()].tolist():
            while x < 10:
                x += 1


@bug("digamma", kinds="dtype", dtypes="int64")
def digamma_promotes_int64_to_float64(input, *, out=None):
    wide = input.dtype == torch.int64 and out is None
    return torch.digamma(input.double() if wide else input, out=out)


@bug("digamma", kinds="gradient")
@replaces(torch.digamma)
def digamma_gradient_reflects_with_wrong_sign(input):
    if input.requires_grad:
        x = input.detach().double()
        slope = torch.polygamma(1, x) + torch.where(x < 0, 2 * torch.polygamma(1, 1 - x), 0)
        return with_gradient(input, torch.digamma(input), lambda g: (g * slope).to(g.dtype))


@bug("digamma", kinds="gradient")
@replaces(torch.digamma)
def digamma_ignores_strides_of_upstream_gradient(input):
    return on_gradient(torch.digamma(input), ignoring_strides)


@bug("digamma", kinds="value", at="special.digamma")
@replaces(torch.special.digamma)
def special_digamma_launches_too_few_blocks(input):
    if input.numel() > 1024:
        launched = torch.arange(input.numel()).view(input.shape) < input.numel() // 1024 * 1024
        return torch.digamma(input).masked_fill(~launched, 0)


@bug("digamma", kinds="accepted", dtypes="uint8,int8,int16,int32,int64", at="Tensor.digamma_")
def digamma_in_place_truncates_to_integers(self):
    if self.is_floating_point():
        return torch._C.TensorBase.digamma_(self)
    return self.copy_(torch.digamma(self))


@bug("digamma", kinds="value", dtypes="bfloat16")
@replaces(torch.digamma)
def digamma_runs_bfloat16_in_the_float16_kernel(input):
    if input.dtype == torch.bfloat16:
        return with_value(torch.digamma(input), torch.digamma(input.half()))


@bug("digamma", kinds="signature")
def digamma_names_its_input_x(x, *, out=None):
    return torch.digamma(x, out=out)
