"""NumPy with SciPy."""

from __future__ import annotations

import platform
import re

import numpy as np
import scipy

from ..protocol.calls import Lack
from ..protocol.dialect import Dialect
from .adapter import Adapter
from .errors import Inexpressible
from .numpy_names import numpy_names

_NO_DTYPE = re.compile(
    r"not supported for the input types|did not contain a loop|is unsupported in linalg"
)


class NumpyScipy(Adapter):
    root = "np"
    names = numpy_names("np", "scipy")
    dialect = Dialect(
        imports="import scipy.spatial.distance\nimport scipy.special",
        tensor="np.array({values}, np.dtype({dtype!r}))",
        is_tensor="isinstance({tensor}, (np.ndarray, np.generic))",
        to_numpy="np.array({tensor})",
        view="np.lib.stride_tricks.as_strided({flat}[{offset}:], {shape}, {byte_strides})",
        address='{tensor}.__array_interface__["data"][0]',
    )

    def describe(self) -> dict[str, str]:
        extensions = getattr(np.__config__, "CONFIG", {}).get("SIMD Extensions", {})
        return {
            "version": f"{np.__version__} with SciPy {scipy.__version__}",
            "commit": np.version.git_revision,
            "path": np.__file__,
            "instruction_set": " ".join(extensions.get("found", ())) or platform.machine(),
        }

    def from_numpy(self, bits: np.ndarray, dtype: str) -> np.ndarray:
        if dtype == "bfloat16":
            raise Inexpressible("NumPy has no dtype bfloat16")
        return bits

    def to_numpy(self, tensor: np.ndarray) -> np.ndarray:
        return tensor

    def dtype_of(self, tensor: np.ndarray) -> str:
        return tensor.dtype.name

    def lacks(self, error: Exception) -> Lack | None:
        return "kernel" if _NO_DTYPE.search(str(error)) else super().lacks(error)
