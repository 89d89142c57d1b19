"""The decorators that declare kernel code for both devices."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..readings import STORE_TINY
from .devices import REAL

# A body's annotations are its compiled signature. Every array is flat and contiguous.
Values = np.ndarray  # In the element type that the kernel is compiled for.
Given = np.ndarray  # Likewise, and on the host it may be read-only, as a view of bytes is.
Reals = np.ndarray
Integers = np.ndarray
Flags = np.ndarray

Function = TypeVar("Function", bound=Callable[..., Any])


class Treatment(NamedTuple):
    on_cuda: str = ""
    """The function of CUDA's libdevice that stands for it on a GPU."""
    reorders: bool = False
    """Whether the CPU's compiler may regroup its arithmetic, and so vectorise a loop's sum."""


DEVICE_FUNCTIONS: dict[Callable[..., Any], Treatment] = {}
KERNELS: list[Kernel] = []


def device_function(function: Function) -> Function:
    """Lets kernels on either device call `function`. No compiler is imported until one runs."""
    return treated()(function)


def treated(**treatment: Any) -> Callable[[Function], Function]:
    def declare(function: Function) -> Function:
        DEVICE_FUNCTIONS[function] = Treatment(**treatment)
        return function

    return declare


def named_after(model: Callable[..., Any], function: Function, suffix: str = "") -> Function:
    """Compiled code goes by name, so each closure of a family needs its own."""
    function.__module__, function.__name__ = model.__module__, model.__name__ + suffix
    function.__qualname__ = f"{function.__name__}_{function.__code__.co_name}"
    return function


class Kernel:
    """A function of one output index. `kernel(n, output, *rest)` runs it for range(n).

    It runs where `output` is. `cost` is the number of elements that one index works on.
    """

    def __init__(self, body: Callable[..., None], elements: tuple[np.dtype, ...] = (REAL,)) -> None:
        self.body, self.elements = device_function(body), elements
        self.name = f"{body.__module__.rpartition('.')[2]}_{body.__name__}"
        self.annotations: list[str] = list(body.__annotations__.values())[1:-1]
        typed = [k for k, name in enumerate(self.annotations) if name in ("Values", "Given")]
        self._typed = typed[0] if len(elements) > 1 else None
        self._launchers: dict[tuple[type, np.dtype], Callable[..., None]] = {}
        KERNELS.append(self)

    @cached_property
    def callees(self) -> list[Callable[..., Any]]:
        """The body, and every device function that it reaches."""
        found: list[Callable[..., Any]] = [self.body]
        for function in found:
            used = (x for x in _free_values(function) if callable(x) and x in DEVICE_FUNCTIONS)
            found += [x for x in dict.fromkeys(used) if x not in found]
        return found

    @cached_property
    def digest(self) -> str:
        """Of all that decides its compiled code. numba's cache misses edits to callees."""
        facts: list[object] = [_launchers(), self.annotations]
        for function in self.callees:
            code, values = function.__code__, _free_values(function)
            facts += code.co_code, code.co_consts, code.co_names, DEVICE_FUNCTIONS[function]
            facts += map(_constant, values)
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]

    def __call__(self, count: int, *arguments: Any, cost: int = 1) -> None:
        element = self.elements[0] if self._typed is None else arguments[self._typed].dtype
        key = type(arguments[0]), element
        launcher = self._launchers.get(key)
        if launcher is None:
            if key[0] is np.ndarray:
                from .cpu import launcher_of
            else:
                from .cuda import launcher_of
            launcher = self._launchers[key] = launcher_of(self, element)
        launcher(count, cost, arguments)

    def argument_types(self, types: Any, element: np.dtype, on_host: bool = False) -> Any:
        """The types of the arguments after the index, taken from a compiler's `types` module."""
        if element not in self.elements:
            raise TypeError(f"kernel {self.name} is not declared for {element}")
        by_annotation = {
            "int": types.int64,
            "float": types.float64,
            "Values": getattr(types, element.name)[::1],
            "Given": types.Array(getattr(types, element.name), 1, "C", readonly=on_host),
            "Reals": types.float64[::1],
            "Integers": types.int64[::1],
            "Flags": types.uint8[::1],
            "Rounding": types.UniTuple(types.float64, STORE_TINY + 1),
        }
        return types.Tuple([by_annotation[annotation] for annotation in self.annotations])


def _free_values(function: Callable[..., Any]) -> list[Any]:
    scope, cells = function.__globals__, function.__closure__ or ()
    named = [scope[name] for name in function.__code__.co_names if name in scope]
    return named + [cell.cell_contents for cell in cells]


def _constant(value: Any) -> object:
    return value.tolist() if isinstance(value, np.ndarray) else getattr(value, "__name__", value)


@cache
def _launchers() -> str:
    names = "launch.py", "cpu.py", "cuda.py"
    sources = b"".join(Path(__file__).with_name(name).read_bytes() for name in names)
    return hashlib.sha256(sources).hexdigest()


def kernel(*elements: np.dtype) -> Callable[[Callable[..., None]], Kernel]:
    """Declares a kernel body, and the element types that its `Values` arrays may have."""
    return lambda body: Kernel(body, elements or (REAL,))
