"""OneFlow."""

from __future__ import annotations

import re
import traceback
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from ..protocol.calls import Lack
from ..protocol.dialect import Dialect, Mode
from .adapter import Adapter, quoted
from .errors import Inexpressible
from .module_state import key_of, reloaded

flow: Any = import_module("oneflow")

_NO_KERNEL = re.compile(r"Cannot find the kernel|op_kernel_not_found|not support .* yet")
_PREAMBLE = re.compile(r"^\s*(\x1b\[[\d;]*m)*Error(\x1b\[0m)?: ")


def address(tensor: Any) -> int:
    """Only NumPy can tell, and only where it gets the tensor's own memory."""
    is_shared = not tensor.is_cuda and tensor.dtype != flow.bfloat16
    return tensor.numpy().ctypes.data if is_shared else 0


def gradients(outputs: list[Any], inputs: list[Any], upstream: list[Any]) -> list[Any]:
    """`autograd.grad` cannot leave an input unused."""
    flow.autograd.backward(outputs, upstream)
    return [x.grad for x in inputs]


def as_graph(function: Callable[..., Any]) -> Any:
    class Graph(flow.nn.Graph):
        def build(self, *inputs: Any) -> Any:
            return function(*inputs)

    return Graph()


def make_module(inputs: int, outputs: int, like: Any) -> Any:
    module = flow.nn.Sequential()
    module.add_module("linear", flow.nn.Linear(inputs, outputs))
    module.add_module("norm", flow.nn.BatchNorm1d(outputs))
    module._apply(lambda x: x.to(like.dtype) if x.is_floating_point() else x)
    return module.to(like.device)


def distributed_tensor(tensor: Any) -> Any:
    return tensor.to_global(flow.placement(tensor.device.type, [0]), flow.sbp.broadcast)


def distributed_module(module: Any, like: Any) -> Any:
    return module.to_global(flow.placement(like.device.type, [0]), flow.sbp.broadcast)


class OneFlow(Adapter):
    root = "flow"

    def __init__(self, device: str, mode: Mode) -> None:
        # It aborts on a device that it cannot use, which must not pass for an op's crash.
        super().__init__(str(flow.zeros(1, device=device).device), mode)
        self.names_device = device != "cpu"
        state = make_module, distributed_tensor, distributed_module, key_of, reloaded
        self.dialect = Dialect(
            imports="import oneflow as flow",
            tensor=f"flow.tensor({{values}}, dtype=flow.{{dtype}}, device={device!r})",
            is_tensor="isinstance({tensor}, flow.Tensor)",
            device="str({tensor}.device)",
            to_numpy="{tensor}.numpy()",
            view="{flat}.as_strided({shape}, {strides}, {offset})",
            address="address({tensor})",
            # A graph has a backward pass only as a part of an optimizer's step.
            gradients="gradients({outputs}, {inputs}, {upstream})" if mode == "eager" else "",
            # Ops misread what `detach` makes of a view, as it forgets the offset.
            track="{tensor}.requires_grad_()" if mode == "eager" else "{tensor}",
            wait="flow._oneflow_internal.eager.Sync()",
            copy="{tensor}.clone()",
            compile="as_graph({function})",
            is_tracing="{tensor}.is_lazy",
            helpers=quoted(address, gradients, as_graph, *state),
        )

    def describe(self) -> dict[str, str]:
        return {"version": flow.__version__, "commit": flow.__git_commit__, "path": flow.__file__}

    def from_numpy(self, bits: np.ndarray, dtype: str) -> Any:
        if dtype == "bfloat16":  # Widening and narrowing again changes no value.
            wide = np.array(np.left_shift(bits, 16, dtype=np.int32)).view(np.float32)
            return flow.tensor(wide, device=self.device).to(flow.bfloat16)
        if not hasattr(flow, dtype):
            raise Inexpressible(f"OneFlow has no dtype {dtype}")
        return flow.tensor(bits, device=self.device)

    def to_numpy(self, tensor: Any) -> np.ndarray:
        values = tensor.numpy()
        if tensor.dtype == flow.bfloat16:
            return np.array(values.view(np.int32) >> 16, np.int16)
        return values

    def message(self, error: Exception) -> str:
        return _PREAMBLE.sub("", str(error))

    def lacks(self, error: Exception) -> Lack | None:
        if "missing required argument" in str(error):
            return "keyword"  # It says so before it looks at the keywords that it does not know.
        return "kernel" if _NO_KERNEL.search(str(error)) else super().lacks(error)

    def spoils_worker(self, error: Exception) -> bool:
        """After a graph's plan has failed, the next graph aborts."""
        frames = traceback.walk_tb(error.__traceback__)
        return any(frame.f_code.co_name == "finish_complie_and_init_runtime" for frame, _ in frames)
