"""JAX, through `jax.numpy`, `jax.scipy`, `jax.nn` and `jax.lax`."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from ..protocol.calls import Lack
from ..protocol.dialect import Dialect, Mode
from .adapter import SECOND_GRADIENTS, Adapter, quoted
from .errors import Unavailable
from .jax_names import NAMES

jax: Any = import_module("jax")

_ABSENT = re.compile(
    r"does not accept dtype|unsupported (input )?dtype|does not support complex"
    r"|(differentiation|transpose) rule|differentiation does not work for|JVP only implemented",
    re.IGNORECASE,
)


def vjp(function: Callable[..., Any], inputs: list[Any], upstream: list[Any]) -> list[Any]:
    """PyTorch's complex gradients are the conjugates of JAX's."""

    def conjugated(tensors: list[Any]) -> list[Any]:
        return [x.conj() if x.dtype.kind == "c" else x for x in tensors]

    return conjugated(jax.vjp(function, *inputs)[1](conjugated(upstream)))


def second_gradients(
    function: Callable[..., Any], inputs: list[Any], upstream: list[Any], directions: list[Any]
) -> list[Any]:
    def gradients(*tensors: Any) -> list[Any]:
        return vjp(function, list(tensors[: len(inputs)]), list(tensors[len(inputs) :]))

    return vjp(gradients, inputs + upstream, directions)


class Jax(Adapter):
    root = "jnp"
    names = NAMES
    shapes = graph_shapes = 10

    def __init__(self, device: str, mode: Mode) -> None:
        # Nothing here may start JAX's runtime, whose threads would rule out forking.
        platform, _, index = device.replace("cuda", "gpu").partition(":")
        super().__init__(f"{platform}:{index or 0}", mode)
        self._place = platform, int(index or 0)
        setup = ["import jax", "import jax.numpy as jnp", "import jax.scipy", ""]
        setup.append('jax.config.update("jax_enable_x64", True)')
        if platform == "cpu":
            setup.append('jax.config.update("jax_platforms", "cpu")')
        self.shares_dlpack = platform == "gpu"
        self._precision = str(jax.config.jax_default_matmul_precision or "default")
        is_tf32_off = os.environ.get("NVIDIA_TF32_OVERRIDE") == "0"
        if platform == "gpu" and self._precision not in ("highest", "float32") and not is_tf32_off:
            self.accuracy = {"matrix_precision": "tf32"}
        place = f"jax.devices({platform!r})[{int(index or 0)}]"
        self.dialect = Dialect(
            imports="\n".join(setup),
            tensor=f"jax.device_put(np.array({{values}}, jnp.dtype({{dtype!r}})), {place})",
            is_tensor="isinstance({tensor}, jax.Array)",
            device="{tensor}.device.platform + ':' + str({tensor}.device.id)",
            wait="jax.block_until_ready({tensor})",
            gradients="vjp({function}, {inputs}, {upstream})",
            compile="jax.jit({function})",
            is_tracing="isinstance({tensor}, jax.core.Tracer)",
            helpers=quoted(vjp, second_gradients),
            second_gradients=SECOND_GRADIENTS,
            tangents="jax.jvp({function}, {inputs}, {directions})[1]",
        )

    def describe(self) -> dict[str, str]:
        commit = getattr(import_module("jaxlib.version"), "_git_hash", None)
        facts = {"version": jax.__version__, "commit": commit or "", "path": jax.__file__}
        if self._place[0] != "cpu":
            facts["gpu"] = self._device().device_kind
            facts["float32_matmul"] = self._precision
        return facts

    def from_numpy(self, bits: np.ndarray, dtype: str) -> Any:
        return jax.device_put(bits.view(jax.numpy.dtype(dtype)), self._device())

    def to_numpy(self, tensor: Any) -> np.ndarray:
        return np.asarray(tensor)

    def from_dlpack(self, bits: Any, dtype: str) -> Any:
        return jax.dlpack.from_dlpack(bits).view(jax.numpy.dtype(dtype))

    def to_dlpack(self, tensor: Any) -> Any:
        return tensor.view(np.int16) if tensor.dtype.name == "bfloat16" else tensor

    def lacks(self, error: Exception) -> Lack | None:
        return "kernel" if _ABSENT.search(str(error)) else super().lacks(error)

    def _device(self) -> Any:
        try:
            return jax.devices(self._place[0])[self._place[1]]
        except (RuntimeError, IndexError) as error:
            raise Unavailable(f"jax cannot use device {self.device!r}: {error}") from error
