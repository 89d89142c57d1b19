"""PyTorch, and any module that mirrors its API."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from functools import lru_cache
from importlib.machinery import PathFinder
from typing import Any

import numpy as np

from ..protocol.arrays import Layout, Shape
from ..protocol.calls import Call, Dialect, Form
from ..protocol.dtypes import DTYPES
from .adapter import Adapter, Inexpressible, Unavailable


class TorchLike(Adapter):
    def __init__(self, torch: Any, module_name: str, device: str) -> None:
        self._torch = torch
        self.namespace = {"torch": torch}
        self._dtypes = {name: getattr(torch, name) for name in DTYPES if hasattr(torch, name)}
        self._names = {dtype: name for name, dtype in self._dtypes.items()}
        if absent := [name for name in ("from_numpy", "float32") if not hasattr(torch, name)]:
            raise Unavailable(
                f"{module_name} does not mirror torch's API: it has no {' and no '.join(absent)}. "
                "If it replaces only some ops, forward the rest with\n"
                "    def __getattr__(name): return getattr(torch, name)"
            )
        self._on_cpu = device == "cpu"
        self.device = device
        try:
            sample = self.from_numpy(np.zeros(1, np.float32), "float32", False)
        except Exception as error:
            raise Unavailable(f"{module_name} cannot use device {device!r}: {error}") from error
        self._device, self.device = sample.device, str(sample.device)
        self._bfloat16 = self._dtypes.get("bfloat16")
        self.dialect = _dialect(module_name, self.device)
        if self._on_cpu and hasattr(torch, "autograd"):
            # The first backward pass imports a great deal. Do it before workers are forked.
            tracked = self.track(sample)
            self.gradients([self.intermediate(tracked)], [tracked], [sample])

    def describe(self) -> dict[str, str]:
        torch = self._torch
        facts = {"version": str(getattr(torch, "__version__", ""))}
        facts["commit"] = str(getattr(getattr(torch, "version", None), "git_version", ""))
        facts["path"] = str(getattr(torch, "__file__", ""))
        if self.device.startswith("cuda"):
            facts["gpu"] = torch.cuda.get_device_name(self.device)
        elif cpu := getattr(getattr(torch, "backends", None), "cpu", None):
            facts["instruction_set"] = cpu.get_cpu_capability()
        return facts

    def spell(self, call: Call) -> str:
        signature = call.signature
        return _spell(call.form, signature.positional, signature.variadic, tuple(call.arguments))

    def from_numpy(self, bits: np.ndarray, dtype: str, resizable: bool) -> Any:
        if dtype not in self._dtypes:
            raise Inexpressible(f"the backend has no dtype {dtype}")
        tensor = self._torch.from_numpy(bits)
        if dtype == "bfloat16":
            tensor = tensor.view(self._bfloat16)
        if not self._on_cpu:
            return tensor.to(self.device)
        return tensor.clone() if resizable else tensor

    def view(self, flat: Any, shape: Shape, layout: Layout) -> Any:
        return flat.as_strided(shape, layout.strides, layout.offset)

    def device_of(self, value: Any) -> str | None:
        # By shape and not by class, as a module may mix its own tensors with PyTorch's.
        if not hasattr(value, "data_ptr"):
            return None
        return self.device if value.device == self._device else str(value.device)

    def dtype_of(self, tensor: Any) -> str:
        return self._names.get(tensor.dtype) or str(tensor.dtype)

    def to_numpy(self, tensor: Any) -> np.ndarray:
        if tensor.dtype == self._bfloat16:
            tensor = tensor.detach().view(self._dtypes["int16"])
        return tensor.numpy(force=True)

    def address(self, tensor: Any) -> int:
        return tensor.data_ptr()

    def track(self, tensor: Any) -> Any:
        return tensor.detach().requires_grad_()

    def intermediate(self, tensor: Any) -> Any:
        return tensor.clone()

    def gradients(
        self, outputs: Sequence[Any], inputs: Sequence[Any], upstream: Sequence[Any]
    ) -> Sequence[Any | None]:
        if not hasattr(self._torch, "autograd"):
            return super().gradients(outputs, inputs, upstream)
        live = [position for position, y in enumerate(outputs) if y.requires_grad]
        if not live:
            return [None] * len(inputs)
        return self._torch.autograd.grad(
            [outputs[k] for k in live], inputs, [upstream[k] for k in live], allow_unused=True
        )


@lru_cache(maxsize=4096)
def _spell(form: Form, positional: tuple[str, ...], variadic: bool, given: tuple[str, ...]) -> str:
    def listed(parameters: Sequence[str], names: Sequence[str]) -> str:
        """By position up to the first parameter that is left out, and by keyword from there."""
        leading: list[str] = []
        for parameter in parameters:
            if parameter not in names or form.style == "keywords":
                break
            leading.append(parameter)
        return ", ".join([*leading, *(f"{n}={n}" for n in names if n not in leading)])

    if variadic:
        return f"torch.{form.path}(*{positional[0]})"
    if form.style in ("method", "in-place"):
        rest = [name for name in given if name != positional[0]]
        return f"{positional[0]}.{form.path}({listed(positional[1:], rest)})"
    if form.constructor:
        settings = listed(form.constructor, [name for name in given if name in form.constructor])
        inputs = [name for name in given if name not in form.constructor]
        return f"torch.{form.path}({settings})({listed(positional, inputs)})"
    return f"torch.{form.path}({listed(positional, given)})"


def _imports(module_name: str) -> str:
    if module_name == "torch":
        return "import torch"
    # A script's own folder is on its path, but not the one that the run found this module in.
    top = module_name.partition(".")[0]
    folders = [os.path.abspath(entry) for entry in sys.path if PathFinder.find_spec(top, [entry])]
    return f"\nsys.path += {['', *folders[:1]]!r}\nimport {module_name} as torch"


def _dialect(module_name: str, device: str) -> Dialect:
    return Dialect(
        imports=_imports(module_name),
        tensor=f"torch.tensor({{values}}, dtype=torch.{{dtype}}, device={device!r})",
        reshape="{flat}.reshape({shape})",
        view="{flat}.as_strided({shape}, {strides}, {offset})",
        to_numpy="np.array({tensor}.tolist()).reshape(tuple({tensor}.shape))",
        dtype_name='str({tensor}.dtype).rpartition(".")[2]',
        address="{tensor}.data_ptr()",
        is_on_device=f'str(getattr({{tensor}}, "device", None)) == {device!r}',
        track="{tensor}.detach().requires_grad_()",
        intermediate="{tensor}.clone()",
        gradients="torch.autograd.grad({outputs}, {inputs}, {upstream}, allow_unused=True)",
    )
