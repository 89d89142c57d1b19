"""Ways to sum along the last dim. Each rounds every partial sum to the dtype of its terms."""

import ml_dtypes
import numpy as np
import torch
import torch.nn.functional as F

from .support import widest, with_value


def builtin(terms):
    return terms.sum(-1)


def sequential(terms):
    # Not torch.cumsum, which keeps a wider accumulator.
    name = str(terms.dtype).removeprefix("torch.")
    dtype = ml_dtypes.bfloat16 if name == "bfloat16" else np.dtype(name)
    with np.errstate(all="ignore"):
        running = np.add.accumulate(widest(terms.detach()).numpy().astype(dtype), axis=-1)
        total = running[..., -1].astype(np.float64)
    return with_value(terms.sum(-1), torch.as_tensor(total))


def backwards(terms):
    return sequential(terms.flip(-1))


def ascending(terms):
    return sequential(terms.gather(-1, terms.abs().argsort(-1)))


def pairwise(terms):
    while terms.shape[-1] > 1:
        terms = _blocks(terms, 2).sum(-1)
    return terms.sum(-1)


def blocked(terms):
    return sequential(sequential(_blocks(terms, 64)))


def kahan(terms):
    # 256 independent lanes, as a vector kernel has, keep the Python loop short.
    total = lost = 0
    for lanes in _blocks(terms.detach(), min(256, max(1, terms.shape[-1] // 16))).unbind(-2):
        corrected = lanes - lost
        advanced = total + corrected
        lost = (advanced - total) - corrected
        total = advanced
    return with_value(terms.sum(-1), total.sum(-1))


def _blocks(terms, size):
    return F.pad(terms, (0, -terms.shape[-1] % size)).unflatten(-1, (-1, size))
