"""Stands for a library of fused kernels."""

from __future__ import annotations

import torch
from torch import Tensor


def __getattr__(name: str) -> object:
    return getattr(torch, name)


def add_rms_norm(x: Tensor, residual: Tensor, weight: Tensor, eps: float = 1e-6) -> list[Tensor]:
    if x.shape != residual.shape or weight.shape != x.shape[-1:]:
        raise ValueError("the shapes do not match")
    wide = torch.promote_types(x.dtype, torch.float32)
    total = x.to(wide) + residual.to(wide)
    root = torch.sqrt(total.square().mean(-1, keepdim=True) + eps)
    return [(total / root * weight).to(x.dtype), total.to(x.dtype)]
