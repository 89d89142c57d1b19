"""Shorthand for showing a fault."""

import subprocess
import sys

import pytest
import torch

needs_vectors = pytest.mark.skipif(
    torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"), reason="of x86 vector code"
)


def double(values):
    return torch.tensor(values, dtype=torch.float64)


def leaf(values, dtype=torch.float64):
    return torch.tensor(values, dtype=dtype, requires_grad=True)


def gradient(function, x, dtype=None):
    x = x.detach().requires_grad_() if isinstance(x, torch.Tensor) else leaf(x, dtype)
    y = function(x)
    return torch.autograd.grad(y, x, torch.ones_like(y))[0]


def tangent(function, x):
    return torch.func.jvp(function, (x,), (torch.ones_like(x),))[1]


def is_derivative(function, *inputs):
    """Whether both modes agree with PyTorch's own finite differences."""
    return torch.autograd.gradcheck(function, inputs, check_forward_ad=True, raise_exception=False)


def has_second_derivative(function, *inputs):
    return torch.autograd.gradgradcheck(function, inputs, raise_exception=False)


def refuses(words):
    return pytest.raises((RuntimeError, IndexError), match=words)


def dies(code):
    imports = "import torch; from torch import *; from torch.nn import functional as F"
    return subprocess.run([sys.executable, "-c", f"{imports}; {code}"]).returncode < 0
