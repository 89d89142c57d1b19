"""clamp, clamp_min and clamp_max by selection."""

import torch

from .plant import correct
from .support import replaces, with_value


def promoted(real, *operands):
    """The operands as tensors of the dtype that `real` computes in; absent ones stay None."""
    dtype = real(*operands).dtype

    def convert(operand):
        if isinstance(operand, float):
            return torch.tensor(operand, dtype=torch.float64).to(dtype)
        return None if operand is None else torch.as_tensor(operand).to(dtype)

    return map(convert, operands)


def raised_to(input, min):
    return torch.where((input < min) | min.isnan(), min, input)


def lowered_to(input, max):
    return torch.where((input > max) | max.isnan(), max, input)


def nan_stops_gradient(result):
    return torch.where(result.isnan(), result.detach(), result)


@correct("clamp")
@replaces(torch.clamp)
def clamp_by_where(input, min=None, max=None):
    result, min, max = promoted(torch.clamp, input, min, max)
    if min is not None:
        # Below two equal bounds torch gives neither of them a gradient.
        result = raised_to(
            result, min if max is None else torch.where(min == max, min.detach(), min)
        )
    if max is not None:
        result = lowered_to(result, max)
    return nan_stops_gradient(result)


@correct("clamp")
@replaces(torch.clamp)
def clamp_by_maximum_and_minimum(input, min=None, max=None):
    value, low, high = promoted(torch.clamp, input, min, max)
    value = value if low is None else torch.maximum(value, low)
    value = value if high is None else torch.minimum(value, high)
    # maximum and minimum would split the gradient at a tie.
    return with_value(torch.clamp(input, min, max), value)


@correct("clamp_min")
@replaces(torch.clamp_min)
def clamp_min_by_where(input, min):
    return nan_stops_gradient(raised_to(*promoted(torch.clamp_min, input, min)))


@correct("clamp_max")
@replaces(torch.clamp_max)
def clamp_max_by_where(input, max):
    return nan_stops_gradient(lowered_to(*promoted(torch.clamp_max, input, max)))
