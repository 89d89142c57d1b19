"""The CUDA launcher, over the same bodies as the CPU's. Needs the `cuda` extra."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba_cuda_mlir import cuda, extending, types  # pyright: ignore[reportMissingImports]

from .launch import DEVICE_FUNCTIONS, Kernel


def compile_ptx(kernel: Kernel, element: np.dtype, capability: tuple[int, int]) -> str:
    for function in DEVICE_FUNCTIONS:
        _register(function)
    extending.refresh_registries()
    body = kernel.body
    device: Any = cuda

    def launch(count: int, arguments: tuple[Any, ...]) -> None:
        index = device.grid(1)
        if index < count:
            body(index, *arguments)

    count, *rest = kernel.argument_types(types, element)
    ptx, _ = device.compile_ptx(launch, (count, types.Tuple(rest)), cc=capability)
    return ptx


@cache
def _register(function: Callable[..., Any]) -> None:
    register: Any = extending.register_jitable(typing_registry=extending.typing_registry)
    register(function)
