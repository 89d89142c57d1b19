"""Calls on tensors that are too large to travel, and that stay on a GPU if they can."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np

from ..protocol.arrays import Array
from ..protocol.calls import Call
from ..protocol.dtypes import DTYPES
from .driver import Driver
from .errors import located
from .graphs import Functions
from .performer import Performer, Placed


def obstacle(modules: Sequence[str], driver: Driver, _: Functions) -> str:
    """What keeps this worker from sharing its GPU's memory with these modules, if anything."""
    if not driver.adapter.shares_dlpack:
        return "the adapter shares no tensors by DLPack"
    try:
        for name in modules:
            import_module(name)
    except (ImportError, SyntaxError) as error:
        return located(error)
    return ""


class BulkPerformer(Performer):
    """The data of its arrays are themselves arrays, of CuPy if it is `on_gpu` and else of NumPy."""

    def __init__(self, driver: Driver, functions: Functions, on_gpu: bool) -> None:
        super().__init__(driver, functions)
        self._on_gpu = on_gpu
        self.arrays: Any = import_module("cupy") if on_gpu else np
        if on_gpu:
            self.arrays.cuda.Device(int(driver.adapter.device.partition(":")[2] or 0)).use()

    def bits_of(self, array: Array) -> Any:
        return array.data

    def kept(self, bits: Any, dtype: str) -> Array:
        return Array(dtype, bits.shape, self.arrays.ascontiguousarray(bits).reshape(-1))

    def _build(self, array: Array, is_written: bool) -> Placed:
        adapter, one = self._adapter, Array(array.dtype, (1,), bytes(DTYPES[array.dtype].itemsize))
        self._driver.build(one)  # As for any tensor, a dtype must first show that it travels.
        bits = self.bits_of(array)
        tensor = (adapter.from_dlpack if self._on_gpu else adapter.from_numpy)(bits, array.dtype)
        start = self._driver.address(tensor)
        return Placed(array, tensor, tensor, range(start, start + bits.nbytes))

    def _elements(self, tensor: Any, dtype: str) -> Array:
        if self._on_gpu:
            return self.kept(self.arrays.from_dlpack(self._adapter.to_dlpack(tensor)), dtype)
        return self.kept(self._adapter.to_numpy(tensor), dtype)

    def _is_absurd(self, results: Sequence[Any]) -> bool:
        return False

    def _check_unchanged(self, placed: Placed, tensor: Any, call: Call) -> None:
        """A copy to compare with would double the memory."""
