"""The decorators that declare kernel code, and the CPU launcher."""

from __future__ import annotations

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ..readings import STORE_TINY

# A body's annotations are its compiled signature. Every array is flat and contiguous.
Values = np.ndarray  # In the element type that the kernel is compiled for.
Reals = np.ndarray
Integers = np.ndarray
Flags = np.ndarray

REAL, INTEGER, COMPLEX = np.dtype("float64"), np.dtype("int64"), np.dtype("complex128")

Function = TypeVar("Function", bound=Callable[..., Any])

# Dividing by zero gives an infinity. Kernels never allocate, so they need no reference counts.
_CPU_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}

DEVICE_FUNCTIONS: list[Callable[..., Any]] = []
KERNELS: list[Kernel] = []


def device_function(function: Function) -> Function:
    """Lets kernels on either device call `function`. No compiler is imported until one runs."""
    DEVICE_FUNCTIONS.append(function)
    return function


class Kernel(dict[np.dtype, Callable[..., None]]):
    """A function of one output index. `kernel[element_type](n, *args)` runs it for range(n)."""

    def __init__(self, body: Callable[..., None], elements: tuple[np.dtype, ...]) -> None:
        self.body = device_function(body)
        self.name = f"{body.__module__.rpartition('.')[2]}_{body.__name__}"
        self.elements = elements
        KERNELS.append(self)

    def argument_types(self, types: Any, element: np.dtype) -> tuple[Any, ...]:
        """The body's parameter types, taken from a compiler's `types` module."""
        if element not in self.elements:
            raise TypeError(f"kernel {self.name} is not declared for {element}")
        by_annotation = {
            "int": types.int64,
            "float": types.float64,
            "Values": getattr(types, element.name)[::1],
            "Reals": types.float64[::1],
            "Integers": types.int64[::1],
            "Flags": types.uint8[::1],
            "Rounding": types.UniTuple(types.float64, STORE_TINY + 1),
        }
        parameters = inspect.signature(self.body).parameters.values()
        return tuple(by_annotation[parameter.annotation] for parameter in parameters)

    def __missing__(self, element: np.dtype) -> Callable[..., None]:
        self[element] = _compile_for_cpu(self, element)
        return self[element]


def kernel(*elements: np.dtype) -> Callable[[Callable[..., None]], Kernel]:
    """Declares a kernel body, and the element types that its `Values` arrays may have."""
    return lambda body: Kernel(body, elements or (REAL,))


def load_compiler() -> None:
    """Most of what the first kernel would take, even from the cache."""
    from numba.core.registry import cpu_target

    cpu_target.target_context.refresh()  # pyright: ignore[reportAttributeAccessIssue]


def _compile_for_cpu(kernel: Kernel, element: np.dtype) -> Callable[..., None]:
    import numba

    for function in DEVICE_FUNCTIONS:
        _register_for_cpu(function)
    body = kernel.body

    def launch(count: int, *arguments: Any) -> None:
        for index in range(count):
            body(index, *arguments)

    # numba names its cache files after this. Its own check misses edits to callees in other files,
    # and two processes that store different signatures under one name can swap them.
    launch.__qualname__ = f"{kernel.name}_{element.name}_{_source_digest()}"
    index, *rest = kernel.argument_types(numba.types, element)
    signature = (index, numba.types.Tuple(rest))
    return numba.njit([signature], cache=True, **_CPU_OPTIONS)(launch)


@cache
def _register_for_cpu(function: Callable[..., Any]) -> None:
    from numba.extending import register_jitable

    register_jitable(forceinline=True, **_CPU_OPTIONS)(function)


@cache
def _source_digest() -> str:
    root = Path(__file__).parents[1]
    sources = [root / "readings.py", *root.glob("kernels/*.py"), *root.glob("primitives/*.py")]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()[:16]
