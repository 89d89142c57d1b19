"""PyTorch with a `digamma` that is wrong for very few inputs, as `bug_switch` says."""

import os

import torch
from bug_switch import BUG

ONE_INPUT = 3.140625


class _Digamma(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        y = torch.digamma(x.double()).to(x.dtype)
        if "one input" in BUG:
            y[x == ONE_INPUT] *= 1.25
        if "neighbour" in BUG:
            y[x == ONE_INPUT + 2**-6] *= 1.25
        if "negative zero" in BUG:
            y[x == 0] = -torch.inf
        if "far in a long tensor" in BUG and len(x) > 1000:
            y[16000] = 7.0
        if "crash" in BUG and (x == ONE_INPUT).any():
            os.abort()
        return y

    @staticmethod
    def backward(context, upstream):
        [x] = context.saved_tensors
        slope = torch.polygamma(1, x.double())
        if "gradient range" in BUG:
            slope[(x >= 100) & (x <= 300)] *= 1.5
        return (upstream.double() * slope).to(x.dtype)


def digamma(input):
    return _Digamma.apply(input)


def clamp_min(input, min):
    y = torch.clamp_min(input, min)
    return torch.where((input == 1.0) & (min == -2.0), min, y) if "one pair" in BUG else y


def __getattr__(name):
    return getattr(torch, name)
