"""CuPy with `cupyx.scipy`, which share NumPy's and SciPy's spellings."""

from __future__ import annotations

import os
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from ..protocol.calls import Lack
from ..protocol.dialect import Dialect, Mode
from .adapter import Adapter
from .errors import Inexpressible, Unavailable
from .numpy_names import numpy_names

cupy: Any = import_module("cupy")


class CuPy(Adapter):
    root = "cp"
    names = numpy_names("cp", "cupyx.scipy")
    shares_dlpack = True

    def __init__(self, device: str, mode: Mode) -> None:
        kind, _, index = device.partition(":")
        if kind != "cuda" or not (index or "0").isdecimal():
            raise Unavailable(f"CuPy runs on cuda or cuda:N, and not on {device!r}")
        self._index = int(index or 0)
        super().__init__(f"cuda:{self._index}", mode)
        try:
            cupy.cuda.Device(self._index).use()
            cupy.zeros(1).get()
        except RuntimeError as error:
            raise Unavailable(f"CuPy cannot use device {device!r}: {error}") from error
        self._has_bfloat16 = int(cupy.__version__.split(".")[0]) >= 14 and find_spec("ml_dtypes")
        modules = ["cupy as cp", "cupyx.scipy.spatial.distance", "cupyx.scipy.special"]
        setup = [f"import {name}" for name in modules + ["ml_dtypes"] * bool(self._has_bfloat16)]
        self.dialect = Dialect(
            imports="\n".join([*setup, "", f"cp.cuda.Device({self._index}).use()"]),
            tensor="cp.array(np.array({values}, np.dtype({dtype!r})))",
            is_tensor="isinstance({tensor}, cp.ndarray)",
            device="'cuda:' + str({tensor}.device.id)",
            view="cp.lib.stride_tricks.as_strided({flat}[{offset}:], {shape}, {byte_strides})",
            address="{tensor}.data.ptr",
            wait="cp.cuda.Device().synchronize()",
        )
        # It compiles all its kernels with -ftz=true.
        self.accuracy = {"flush_subnormals": ["float32"]}
        if (
            os.environ.get("CUPY_TF32", "0") != "0"
            and os.environ.get("NVIDIA_TF32_OVERRIDE") != "0"
        ):
            self.accuracy["matrix_precision"] = "tf32"

    def describe(self) -> dict[str, str]:
        return {
            "version": cupy.__version__,
            "commit": "",
            "path": cupy.__file__,
            "gpu": cupy.cuda.runtime.getDeviceProperties(self._index)["name"].decode(),
            "float32_matmul": self.accuracy.get("matrix_precision", "ieee"),
        }

    def from_numpy(self, bits: np.ndarray, dtype: str) -> Any:
        return self.from_dlpack(cupy.asarray(bits), dtype)

    def to_numpy(self, tensor: Any) -> np.ndarray:
        return self.to_dlpack(tensor).get()

    def from_dlpack(self, bits: Any, dtype: str) -> Any:
        if dtype == "bfloat16" and not self._has_bfloat16:
            raise Inexpressible("bfloat16 needs CuPy 14 and ml_dtypes")
        return bits.view(np.dtype(dtype))

    def to_dlpack(self, tensor: Any) -> Any:
        return tensor.view(np.int16) if tensor.dtype.name == "bfloat16" else tensor

    def dtype_of(self, tensor: Any) -> str:
        return tensor.dtype.name

    def lacks(self, error: Exception) -> Lack | None:
        return "kernel" if "cuVS" in str(error) else super().lacks(error)
