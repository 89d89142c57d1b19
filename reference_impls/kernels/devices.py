"""Where the reference's arrays live: in NumPy on the CPU, or in CuPy on a GPU.

NumPy's functions hand CuPy's arrays over to CuPy, so only making and moving arrays differs.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from ..rules import Unspecified

CPU = "cpu"
REAL, INTEGER, COMPLEX = np.dtype("float64"), np.dtype("int64"), np.dtype("complex128")

_library: ContextVar[Any] = ContextVar("array library", default=np)
library = _library.get
"""NumPy or CuPy, whichever makes arrays now."""


_LARGEST = 2**22
_is_limited = ContextVar("whether arrays must be small", default=False)


class NoDevice(Exception):
    """The reference cannot run there, and the message says why."""


@contextmanager
def on(device: str) -> Iterator[None]:
    """`device` is cpu, cuda or cuda:N. Raises NoDevice."""
    token = _library.set(np if device == CPU else _cupy(device))
    try:
        yield
    finally:
        _library.reset(token)


@contextmanager
def small_arrays_only() -> Iterator[None]:
    """For calls that are made up by chance, whose lengths may multiply to fill all memory."""
    token = _is_limited.set(True)
    try:
        yield
    finally:
        _is_limited.reset(token)


def require_room(size: int) -> None:
    """Before NumPy makes a table of that size by broadcasting."""
    if size > _LARGEST and _is_limited.get():
        raise Unspecified("it takes larger arrays than any case may")


def empty(size: int, element: np.dtype = REAL) -> np.ndarray:
    if size > _LARGEST:
        require_room(size)
    return library().empty(size, element)


def placed(array: np.ndarray) -> np.ndarray:
    """On the current device."""
    return on_host(array) if library() is np else library().asarray(array)


def on_host(array: Any) -> np.ndarray:
    return array if type(array) is np.ndarray else array.get()


@cache
def _cupy(device: str) -> Any:
    """A process uses one GPU, so that one stays selected."""
    try:
        cupy, _ = import_module("cupy"), import_module("numba_cuda_mlir")
    except ImportError as error:
        raise NoDevice(f"{error}. Install opparity's `cuda` extra.") from error
    try:
        cupy.cuda.Device(int(device.partition(":")[2] or 0)).use()
        cupy.zeros(1).get()
    except RuntimeError as error:
        raise NoDevice(str(error)) from error
    return cupy
