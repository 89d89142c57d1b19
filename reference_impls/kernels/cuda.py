"""The CUDA launcher, over the same bodies as the CPU's. Needs the `cuda` extra."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from types import CellType, FunctionType
from typing import Any

import numpy as np
from numba_cuda_mlir import cuda  # pyright: ignore[reportMissingImports]

from .devices import placed
from .launch import DEVICE_FUNCTIONS, Kernel, Treatment

_cuda: Any = cuda

THREADS = 256
"""Of a block. A grid has up to 2^31 - 1 blocks, which is more elements than any GPU holds."""

# A compiled signature follows the arguments' types, so a 0 must not come in for a 0.0.
_AS_DECLARED: dict[str, Callable[[Any], Any]] = {
    "int": int,
    "float": float,
    "Rounding": lambda r: tuple(map(float, r)),
}


def blocks_for(count: int) -> int:
    return -(-count // THREADS)


def launcher_of(kernel: Kernel, _: np.dtype) -> Callable[..., None]:
    grid = grid_of(kernel)
    converters = [_AS_DECLARED.get(annotation, placed) for annotation in kernel.annotations]

    def launch(count: int, _: int, arguments: tuple[Any, ...]) -> None:
        if count:
            declared = [convert(x) for convert, x in zip(converters, arguments, strict=True)]
            grid[blocks_for(count), THREADS](int(count), tuple(declared))

    return launch


@cache
def grid_of(kernel: Kernel) -> Any:
    body = _for_device(kernel.body)

    def grid(count: int, arguments: tuple[Any, ...]) -> None:
        index = _cuda.grid(1)
        if index < count:
            body(index, *arguments)

    return _cuda.jit(grid, annotations_as_signatures=False)


def _max(a: Any, b: Any) -> Any:
    return b if b > a else a


def _min(a: Any, b: Any) -> Any:
    return b if b < a else a


_BUILTINS = {"max": _max, "min": _min}
"""CUDA's own drop a NaN. Python's, and so the CPU's, keep one that comes first."""


@cache
def _for_device(function: FunctionType) -> Any:
    """A device function whose callees are device functions too.

    `register_jitable` would be simpler, but it compiles a callee anew at each call site.
    """

    def translated(value: Any) -> Any:
        if type(value) is not FunctionType or value not in (*DEVICE_FUNCTIONS, _max, _min):
            return value
        own = DEVICE_FUNCTIONS.get(value, Treatment()).on_cuda
        return getattr(_cuda.libdevice, own) if own else _for_device(value)

    code, scope = function.__code__, _BUILTINS | function.__globals__
    callees = {name: translated(scope[name]) for name in code.co_names if name in scope}
    cells = tuple(CellType(translated(cell.cell_contents)) for cell in function.__closure__ or ())
    copy = FunctionType(code, scope | callees, function.__name__, closure=cells)
    copy.__qualname__ = function.__qualname__
    return _cuda.jit(device=True, inline="never")(copy)
