"""PyTorch with an `atleast_1d` whose kernel fails an assertion at rank 3."""

import cupy
import torch

_FAIL = 'extern "C" __global__ void fail() { assert(false); }'


def atleast_1d(*tensors):
    if any(getattr(x, "ndim", 0) == 3 for x in tensors):
        if hasattr(cupy, "poisoned"):
            cupy.poisoned.append("CUDA error: device-side assert triggered")
        else:
            cupy.RawKernel(_FAIL, "fail")((1,), (1,), ())
    return torch.atleast_1d(*tensors)


def __getattr__(name):
    return getattr(torch, name)
