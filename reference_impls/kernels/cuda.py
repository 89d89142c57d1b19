"""The CUDA launcher, over the same bodies as the CPU's. Needs the `cuda` extra."""

from __future__ import annotations

from functools import cache
from types import CellType, FunctionType
from typing import Any

import numpy as np
from numba_cuda_mlir import cuda, types  # pyright: ignore[reportMissingImports]

from .launch import DEVICE_FUNCTIONS, Kernel

_cuda: Any = cuda
_types: Any = types


def compile_ptx(kernel: Kernel, element: np.dtype, capability: tuple[int, int]) -> str:
    body = _for_device(kernel.body)

    def launch(count: int, arguments: tuple[Any, ...]) -> None:
        index = _cuda.grid(1)
        if index < count:
            body(index, *arguments)

    count, *rest = kernel.argument_types(types, element)
    return _cuda.compile_ptx(launch, (count, _types.Tuple(rest)), cc=capability)[0]


@cache
def _for_device(function: FunctionType) -> Any:
    """A device function whose callees are device functions too.

    `register_jitable` would be simpler, but it compiles a callee anew at each call site.
    """

    def translated(value: Any) -> Any:
        return _for_device(value) if any(value is known for known in DEVICE_FUNCTIONS) else value

    code, scope = function.__code__, function.__globals__
    callees = {name: translated(scope[name]) for name in code.co_names if name in scope}
    cells = tuple(CellType(translated(cell.cell_contents)) for cell in function.__closure__ or ())
    return _cuda.jit(device=True, inline="never")(
        FunctionType(code, scope | callees, closure=cells)
    )
