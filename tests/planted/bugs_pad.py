"""Mistakes in nn.functional.pad and nn.ReflectionPad2d."""

import torch
import torch.nn.functional as F

from .plant import bug
from .support import ignoring_strides, on_gradient, replaces, segfault, with_gradient, with_value

PAD = "nn.functional.pad"


@bug(PAD, kinds="value")
@replaces(F.pad)
def pad_reflect_repeats_the_right_edge(input, pad, mode="constant", value=None):
    if mode == "reflect" and min(pad) >= 0 and pad[1] > 0:
        doubled = torch.cat([input, input[..., -1:]], -1)
        return F.pad(doubled, (pad[0], pad[1] - 1, *pad[2:]), mode)


@bug(PAD, kinds="value")
@replaces(F.pad)
def pad_reflect_crops_before_it_reflects(input, pad, mode="constant", value=None):
    # Shows only if one side is cropped and the other side's mirror image reaches into the crop.
    if mode == "reflect" and pad[0] < 0 < pad[1] and (kept := input.shape[-1] + pad[0]) > 0:
        source = (kept - 1 - (torch.arange(kept + pad[1]) - kept + 1).abs()).abs() % kept
        return F.pad(input[..., -kept:].index_select(-1, source), (0, 0, *pad[2:]), mode)


@bug(PAD, kinds="value")
@replaces(F.pad)
def pad_circular_swaps_front_and_back_in_3d(input, pad, mode="constant", value=None):
    if mode == "circular" and len(pad) == 6:
        return F.pad(input, (*pad[:4], pad[5], pad[4]), mode)


@bug(PAD, kinds="shape")
@replaces(F.pad)
def pad_constant_takes_negative_padding_for_zero(input, pad, mode="constant", value=None):
    if mode == "constant":
        return F.pad(input, [max(amount, 0) for amount in pad], mode, value)


@bug(PAD, kinds="value", dtypes="float64")
@replaces(F.pad)
def pad_holds_fill_value_in_float32(input, pad, mode="constant", value=None):
    if value and input.dtype == torch.float64:
        return F.pad(input, pad, mode, torch.tensor(value, dtype=torch.float64).float().item())


@bug(PAD, kinds="value", dtypes="complex64,complex128")
@replaces(F.pad)
def pad_fills_imaginary_parts_too(input, pad, mode="constant", value=None):
    if value and input.is_complex():
        return torch.complex(*(F.pad(part, pad, mode, value) for part in (input.real, input.imag)))


@bug(PAD, kinds="gradient")
@replaces(F.pad)
def pad_replicate_gradient_drops_the_border(input, pad, mode="constant", value=None):
    if mode == "replicate" and input.requires_grad and min(pad) >= 0:
        crop = [-amount for amount in pad]
        return with_gradient(input, F.pad(input, pad, mode), lambda grad: F.pad(grad, crop))


@bug(PAD, kinds="alias")
@replaces(F.pad)
def pad_returns_a_view_when_it_only_crops(input, pad, mode="constant", value=None):
    if mode == "constant" and max(pad, default=0) <= 0:
        for dim, (before, after) in enumerate(zip(pad[::2], pad[1::2], strict=True), 1):
            input = input.narrow(-dim, -before, input.shape[-dim] + before + after)
        return input


@bug(PAD, kinds="accepted")
def pad_reflect_allows_padding_equal_to_size(input, pad, mode="constant", value=None):
    if mode == "reflect":
        pad = list(pad)
        for side, amount in enumerate(pad[: 2 * input.ndim]):
            if amount == input.shape[-1 - side // 2]:
                extra = [int(other == side) for other in range(len(pad))]
                pad[side] -= 1
                inner = pad_reflect_allows_padding_equal_to_size(input, pad, mode, value)
                return F.pad(inner, extra, "replicate")
    return F.pad(input, pad, mode, value)


@bug(PAD, kinds="message")
def pad_reports_every_refusal_as_a_status_code(input, pad, mode="constant", value=None):
    try:
        return F.pad(input, pad, mode, value)
    except RuntimeError as error:
        if "not implemented for" in str(error):
            raise
        raise OSError("status -3") from None


@bug(PAD, kinds="crash")
@replaces(F.pad)
def pad_replicate_reads_from_an_empty_batch(input, pad, mode="constant", value=None):
    if mode == "replicate" and not input.numel():
        segfault()


@bug(PAD, kinds="missing")
@replaces(F.pad)
def pad_lacks_circular_mode(input, pad, mode="constant", value=None):
    if mode == "circular":
        raise NotImplementedError("pad: mode 'circular' is not implemented")


@bug("nn.ReflectionPad2d", kinds="value", name="reflection_pad_takes_channels_last_for_dense")
class ChannelsLastForDense(torch.nn.ReflectionPad2d):
    def forward(self, input):
        result = super().forward(input)
        if input.ndim == 4 and input.is_contiguous(memory_format=torch.channels_last):
            return with_value(result, super().forward(ignoring_strides(input)))
        return result


@bug("nn.ReflectionPad2d", kinds="shape", name="reflection_pad_keeps_added_batch_dim")
class KeepsAddedBatchDim(torch.nn.ReflectionPad2d):
    def forward(self, input):
        result = super().forward(input)
        return result[None] if input.ndim == 3 else result


@bug("nn.ReflectionPad2d", kinds="gradient", name="reflection_pad_assumes_dense_upstream")
class AssumesDenseUpstream(torch.nn.ReflectionPad2d):
    def forward(self, input):
        return on_gradient(super().forward(input), ignoring_strides)


@bug("nn.ReflectionPad2d", kinds="state", name="reflection_pad_caches_indices_by_shapes")
class CachesIndicesByShapes(torch.nn.ReflectionPad2d):
    paddings = {}

    def forward(self, input):
        key = (input.shape, super().forward(input).shape)
        return F.pad(input, self.paddings.setdefault(key, self.padding), "reflect")
