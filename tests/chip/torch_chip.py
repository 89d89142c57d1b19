"""The plug-in of a device `chip`, which has kernels for digamma and little else."""

import os
import types
import warnings

import torch

torch.ops.load_library(os.environ["CHIP_LIBRARY"])
torch.utils.rename_privateuse1_backend("chip")
torch._register_device_module("chip", types.ModuleType("chip"))
kernels = torch.library.Library("aten", "IMPL")


def digamma(x):
    return torch.digamma(x.cpu()).to(x.device)


def clamp_min_with_a_warning(x, min):
    warnings.warn("clamp_min is not supported, and will fall back to the CPU", stacklevel=1)
    return torch.clamp_min(x.cpu(), min).to(x.device)


def clamp_max_that_stays_on_the_cpu(x, max):
    return torch.clamp_max(x.cpu(), max)


kernels.impl("digamma", digamma, "PrivateUse1")
kernels.impl("clamp_min", clamp_min_with_a_warning, "PrivateUse1")
kernels.impl("clamp_max", clamp_max_that_stays_on_the_cpu, "PrivateUse1")
