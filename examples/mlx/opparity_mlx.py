"""MLX as a backend of opparity: `pip install examples/mlx`, then `opparity run mlx`."""

import re

import mlx.core as mx
import numpy as np
from opparity.candidate_backends.api import (
    Adapter,
    Dialect,
    Inexpressible,
    Lack,
    Spelling,
    numpy_names,
    quoted,
)

NAMES = numpy_names("mx", scipy="mx") | {
    "softmax": Spelling("mx.softmax", "input, axis=dim"),
    "log_softmax": Spelling("mlx.nn.log_softmax", "input, axis=dim"),
    "nn.functional.cosine_similarity": Spelling(
        "mlx.nn.losses.cosine_similarity_loss", "x1, x2, axis=dim, eps=eps, reduction='none'"
    ),
}


def array(values: list[complex], dtype: str) -> mx.array:
    """Without `dtype=`, MLX narrows float64 to float32."""
    wide = np.array(values, "float32" if dtype == "bfloat16" else dtype)
    return mx.array(wide, dtype=getattr(mx, "bool_" if dtype == "bool" else dtype))


class Mlx(Adapter):
    root = "mx"
    names = NAMES
    dialect = Dialect(
        imports="import mlx.core as mx\nimport mlx.nn\n\nmx.set_default_device(mx.cpu)",
        tensor="array({values}, {dtype!r})",
        is_tensor="isinstance({tensor}, mx.array)",
        view="mx.as_strided({flat}, {shape}, {strides}, {offset})",
        wait="mx.eval({tensor})",
        gradients="mx.vjp({function}, {inputs}, {upstream})[1]",
        compile="mx.compile({function})",
        helpers=quoted(array),
    )

    def describe(self) -> dict[str, str]:
        return {"version": mx.__version__, "path": mx.__file__}

    def from_numpy(self, bits: np.ndarray, dtype: str) -> mx.array:
        if dtype == "complex128":
            raise Inexpressible("MLX has no dtype complex128")
        if dtype == "bfloat16":
            return mx.array(bits).view(mx.bfloat16)
        return mx.array(bits, dtype=mx.float64 if dtype == "float64" else None)

    def to_numpy(self, tensor: mx.array) -> np.ndarray:
        return np.array(tensor.view(mx.uint16) if tensor.dtype == mx.bfloat16 else tensor)

    def lacks(self, error: Exception) -> Lack | None:
        is_absent = re.search(r"Invalid padding mode \(wrap|not supported", str(error))
        return "kernel" if is_absent else super().lacks(error)
