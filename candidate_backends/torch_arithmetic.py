"""PyTorch's settings that change its arithmetic."""

from __future__ import annotations

import os
from contextlib import suppress
from operator import attrgetter
from typing import Any, Literal

_OF_CUDA = {
    "float32_convolution": "backends.cudnn.conv.fp32_precision",
    "float16_partial_sums": "backends.cuda.matmul.allow_fp16_reduced_precision_reduction",
    "bfloat16_partial_sums": "backends.cuda.matmul.allow_bf16_reduced_precision_reduction",
    "float16_accumulation": "backends.cuda.matmul.allow_fp16_accumulation",
    "cudnn": "backends.cudnn.enabled",
}


def cuda_settings(torch: Any) -> dict[str, str]:
    """Those that this version has."""
    settings = {"cuda": str(torch.version.cuda)}
    for name, path in _OF_CUDA.items():
        with suppress(AttributeError):
            settings[name] = str(attrgetter(path)(torch))
    return settings | {"deterministic": str(torch.are_deterministic_algorithms_enabled())}


def matrix_precision(torch: Any, device_type: str) -> Literal["tf32", "bfloat16"] | None:
    """What float32 products may be computed in, if that is narrower."""
    library = {"cuda": "cuda", "cpu": "mkldnn"}.get(device_type, "")
    matmul = getattr(getattr(getattr(torch, "backends", None), library, None), "matmul", None)
    if device_type == "cuda" and os.environ.get("NVIDIA_TF32_OVERRIDE") == "0":
        return None
    # Before 2.9 there is only the flag, and since then reading it can raise.
    precision = getattr(matmul, "fp32_precision", None) or getattr(matmul, "allow_tf32", None)
    return "tf32" if precision in ("tf32", True) else "bfloat16" if precision == "bf16" else None
