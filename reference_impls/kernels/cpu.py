"""The CPU launcher."""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any

import numba
import numpy as np
from numba.core.registry import cpu_target
from numba.extending import intrinsic, register_jitable

from ...protocol.processes import cores
from .launch import DEVICE_FUNCTIONS, Kernel

# Dividing by zero gives an infinity. Kernels never allocate, so they need no reference counts.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
_WORTH_THREADS = 2**19
"""Elements. No ordinary case has as many, so a run's jobs keep to a core each."""


def load_compiler() -> None:
    """Most of what the first kernel would take, even from the cache."""
    cpu_target.target_context.refresh()  # pyright: ignore[reportAttributeAccessIssue]


def launcher_of(kernel: Kernel, element: np.dtype) -> Callable[..., None]:
    loop = compiled(kernel, element)

    def launch(count: int, cost: int, arguments: tuple[Any, ...]) -> None:
        if count * cost < _WORTH_THREADS:
            return loop(0, count, *arguments)
        own, *others = shares_of(count, cores())
        running = [_threads().submit(loop, *share, *arguments) for share in others]
        loop(*own, *arguments)
        for thread in running:
            thread.result()

    return launch


def shares_of(count: int, threads: int) -> list[tuple[int, int]]:
    return list(pairwise(count * thread // threads for thread in range(threads + 1)))


def compiled(kernel: Kernel, element: np.dtype) -> Any:
    for function in kernel.callees:
        _register(function)
    body = kernel.body

    def loop(start: int, stop: int, *arguments: Any) -> None:
        for index in range(start, stop):
            _natural(index)  # pyright: ignore[reportCallIssue]
            body(index, *arguments)

    # numba names its cache files after this. Two processes that store different signatures under
    # one name can swap them.
    loop.__qualname__ = f"{kernel.name}_{element.name}_{kernel.digest}"
    signature = (numba.int64, numba.int64, kernel.argument_types(numba.types, element, True))
    return numba.njit([signature], cache=True, nogil=True, **_OPTIONS)(loop)


@intrinsic
def _natural(_: Any, index: Any) -> Any:
    """Promises that an index is not negative: one that may count from the end rules out vectors."""

    def promise(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        builder.assume(builder.icmp_signed(">=", arguments[0], arguments[0].type(0)))
        return context.get_dummy_value()

    return numba.void(index), promise


@cache
def _register(function: Callable[..., Any]) -> None:
    fastmath = {"reassoc", "contract"} if DEVICE_FUNCTIONS[function].reorders else False
    register_jitable(forceinline=True, fastmath=fastmath, **_OPTIONS)(function)


@cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores())


os.register_at_fork(after_in_child=_threads.cache_clear)
