"""PyTorch with a `clamp_min` for int8 tensors on a GPU whose index has only 31 bits."""

import cupy
import torch

_KERNEL = cupy.RawKernel(
    """
    typedef signed char int8;
    extern "C" __global__ void clamp_min(int8* y, int8* x, int8* low, long long n) {
        long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
        int source = i & 0x7fffffff;
        if (i < n) y[i] = max(x[source], low[source]);
    }
    """,
    "clamp_min",
)


def clamp_min(input, min, *, out=None):
    is_plain = torch.is_tensor(min) and input.dtype == min.dtype == torch.int8 and out is None
    if not (is_plain and input.numel() and input.ndim):
        return torch.clamp_min(input, min, out=out)
    x, low = (tensor.contiguous() for tensor in torch.broadcast_tensors(input, min))
    y = torch.empty_like(x)
    arguments = *map(cupy.from_dlpack, (y, x, low)), cupy.int64(x.numel())
    _KERNEL((-(-x.numel() // 256),), (256,), arguments)
    return y


def __getattr__(name):
    return getattr(torch, name)
