"""PaddlePaddle."""

from __future__ import annotations

import re
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from ..protocol.calls import Lack
from ..protocol.dialect import Dialect, Mode
from .adapter import SECOND_GRADIENTS, Adapter, quoted
from .errors import Unavailable
from .module_state import reloaded
from .paddle_names import NAMES

paddle: Any = import_module("paddle")

_NO_KERNEL = re.compile(
    r"The kernel with key .* is not registered|The data type of '\S+' in \w+ must be"
    r"|\(NotFound\) .*[Kk]ernel|Check data type error for op|kernel output args \(0\)"
    r"|doesn't have any grad op"
)
_CAUSE = re.compile(r"^ {0,4}\w*Error: (.*)", re.MULTILINE | re.DOTALL)
_ORIGIN = re.compile(r" ?\(at /[^()]*\)")


def tracked(tensor: Any) -> Any:
    tensor = tensor.detach()
    tensor.stop_gradient = False
    return tensor


def gradients(outputs: list[Any], inputs: list[Any], upstream: list[Any]) -> list[Any]:
    """`paddle.grad` loses the gradient of an input that is itself one of several outputs."""
    paddle.autograd.backward(outputs, upstream)
    return [x.grad for x in inputs]


def pulled_back(outputs: Any, inputs: list[Any], upstream: list[Any]) -> list[Any]:
    live = [k for k, y in enumerate(outputs) if y is not None and not y.stop_gradient]
    if not live:
        return [None] * len(inputs)
    outputs, upstream = [outputs[k].clone() for k in live], [upstream[k] for k in live]
    return paddle.grad(outputs, inputs, upstream, create_graph=True, allow_unused=True)


def second_gradients(
    function: Callable[..., Any], inputs: list[Any], upstream: list[Any], directions: list[Any]
) -> list[Any]:
    upstream = list(map(tracked, upstream))
    found = pulled_back(function(*inputs), inputs, upstream)
    return pulled_back(found, inputs + upstream, directions)


def to_values(tensor: Any) -> np.ndarray:
    """NumPy gets bfloat16 as uint16, which holds the upper half of a float32."""
    values = tensor.numpy()
    return np.left_shift(values, 16, dtype="u4").view("f4") if values.dtype == "u2" else values


def to_static(function: Callable[..., Any], inputs: list[Any], shapes: list[Any]) -> Any:
    specs = [
        paddle.static.InputSpec(list(shape), x.dtype, stop_gradient=x.stop_gradient)
        for x, shape in zip(inputs, shapes, strict=True)
    ]
    return paddle.jit.to_static(function, input_spec=specs, full_graph=True)


def make_module(inputs: int, outputs: int, like: Any) -> Any:
    linear = paddle.compat.nn.Linear(inputs, outputs)
    module = paddle.nn.Sequential(("linear", linear), ("norm", paddle.nn.BatchNorm1D(outputs)))
    return module.to(dtype=like.dtype)


def key_of(key: str) -> str:
    return key.replace("running_mean", "_mean").replace("running_var", "_variance")


class Paddle(Adapter):
    root = "paddle"
    names = NAMES

    def __init__(self, device: str, mode: Mode) -> None:
        place = device.replace("cuda", "gpu")
        try:
            paddle.set_device(place)
        except Exception as error:
            raise Unavailable(f"paddle cannot use device {device!r}: {error}") from error
        super().__init__(str(paddle.to_tensor([0.0]).device), mode)
        # Its handler takes longer to print a stack than a new worker does to start.
        paddle.disable_signal_handler()
        self.dialect = Dialect(
            imports=f"import paddle\n\npaddle.set_device({place!r})",
            tensor="paddle.to_tensor({values}, dtype={dtype!r})",
            is_tensor="isinstance({tensor}, paddle.Tensor)",
            device="str({tensor}.device)",
            to_numpy="to_values({tensor})",
            view="{flat}.as_strided({shape}, {strides}, {byte_offset})",
            address="{tensor}.data_ptr()",
            wait="" if place == "cpu" else "paddle.device.synchronize()",
            gradients="gradients({outputs}, {inputs}, {upstream})",
            track="tracked({tensor})",
            is_tracked="not {tensor}.stop_gradient",
            copy="{tensor}.clone()",
            compile="to_static({function}, {inputs}, {shapes})",
            is_tracing="not paddle.in_dynamic_mode()",
            helpers=quoted(tracked, gradients, pulled_back, second_gradients, to_values, to_static)
            | quoted(make_module, key_of, reloaded),
            second_gradients=SECOND_GRADIENTS,
        )

    def describe(self) -> dict[str, str]:
        facts = {"version": paddle.__version__, "commit": paddle.version.commit}
        if self.device.startswith(("cuda", "gpu")):
            facts["gpu"] = paddle.device.cuda.get_device_name()
        return facts | {"path": paddle.__file__}

    def from_numpy(self, bits: np.ndarray, dtype: str) -> Any:
        return paddle.to_tensor(bits.view(np.uint16) if dtype == "bfloat16" else bits)

    def to_numpy(self, tensor: Any) -> np.ndarray:
        return tensor.numpy()

    def message(self, error: Exception) -> str:
        text = str(error)
        if text.startswith(("In transformed code", "In user code")) and (
            cause := _CAUSE.search(text)
        ):
            text = cause[1]
        return _ORIGIN.sub("", text)

    def lacks(self, error: Exception) -> Lack | None:
        return "kernel" if _NO_KERNEL.search(self.message(error)) else super().lacks(error)
