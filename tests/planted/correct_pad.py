"""Padding by gathering, and by joining slices."""

import torch
import torch.nn.functional as F

from .plant import correct
from .support import opmath, replaces

PAD = "nn.functional.pad"


def sides(pad):
    """Each padded dim, with its padding before and after."""
    return [(-1 - i, pad[2 * i], pad[2 * i + 1]) for i in range(len(pad) // 2)]


def cropped(input, dim, before, after):
    start = max(-before, 0)
    return input.narrow(dim, start, input.shape[dim] - start - max(-after, 0))


@correct(PAD)
@replaces(F.pad)
def pad_by_index_select(input, pad, mode="constant", value=None):
    if mode == "constant" or not input.numel():
        return None
    result = opmath(input)  # so that the gradient is summed in float32
    for dim, before, after in sides(pad):
        size = input.shape[dim]
        source = torch.arange(-before, size + after)
        if mode == "reflect":
            source = size - 1 - (size - 1 - source.abs()).abs()
        elif mode == "replicate":
            source = source.clamp(0, size - 1)
        else:
            # torch wraps around what is left after cropping, and only once.
            start = max(-before, 0)
            kept = size - start - max(-after, 0)
            if kept < max(before, after, 1):
                return None
            source = start + (source - start) % kept
        result = result.index_select(dim, source)
    return result


@correct(PAD)
@replaces(F.pad)
def pad_by_joining_slices(input, pad, mode="constant", value=None):
    if not len(pad) or (mode != "constant" and min(pad) < 0):
        return None
    fill = F.pad(input.new_empty(0), (1, 0), value=value)[0].detach()  # converted as torch does

    def border(source, dim, width, leading):
        size, shape = source.shape[dim], list(source.shape)
        shape[dim] = width = max(width, 0)
        if mode == "constant" or not width:
            return fill.to(source.dtype).expand(shape)
        if mode == "replicate":
            return source.narrow(dim, 0 if leading else size - 1, 1).expand(shape)
        if mode == "reflect":
            return source.narrow(dim, 1 if leading else size - 1 - width, width).flip(dim)
        return source.narrow(dim, size - width if leading else 0, width)

    for dim, before, after in sides(pad):
        input = cropped(input, dim, before, after)
        borders = border(input, dim, before, True), border(input, dim, after, False)
        input = torch.cat([borders[0], input, borders[1]], dim)
    return input


@correct("nn.ReflectionPad2d", name="reflection_pad_by_flip_and_cat")
class ByFlipAndCat(torch.nn.ReflectionPad2d):
    def forward(self, input):
        return pad_by_joining_slices(input, self.padding, "reflect")


@correct("nn.ReflectionPad2d", name="reflection_pad_by_index_select")
class ByIndexSelect(torch.nn.ReflectionPad2d):
    def forward(self, input):
        return pad_by_index_select(input, self.padding, "reflect")
