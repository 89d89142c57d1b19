"""PyTorch with faults that only large tensors show, as `bug_switch` says.

LIMIT stands for 2^31, so that most tests need little memory.
"""

import os

import torch
from bug_switch import BUG

LIMIT = int(os.environ.get("LIMIT", 2**31))


def _wrapped(y):
    """As if the index of each element had lost its highest bit."""
    flat = y.detach().view(-1)
    flat[LIMIT:] = flat[: max(y.numel() - LIMIT, 0)].clone()
    return y


def clamp_min(input, min, *, out=None):
    y = torch.clamp_min(input, min, out=out)
    return _wrapped(y) if "wraps" in BUG and y.numel() > LIMIT else y


def softmax(input, dim):
    if "runs out" in BUG and input.numel() > LIMIT:
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 8.00 GiB")
    if "size" in BUG and input.numel() > LIMIT:
        torch.empty(2**60, dtype=torch.int8)
    if "grid" in BUG and input.ndim == 3 and input.shape[1] > 65535:
        raise RuntimeError("CUDA error: invalid configuration argument")
    if "gradient" in BUG and input.requires_grad and input.numel() > LIMIT:
        input = input.view_as(input)
        input.register_hook(lambda g: _wrapped(g.clone()))
    return torch.softmax(input, dim)


def dist(input, other, p=2):
    if "stops" in BUG and input.numel() > LIMIT and input.shape == other.shape:
        input, other = (x.flatten()[: LIMIT // 2] for x in (input, other))
    return torch.dist(input, other, p)


def __getattr__(name):
    return getattr(torch, name)
