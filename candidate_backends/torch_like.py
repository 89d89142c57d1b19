"""PyTorch on any device, and any module that mirrors its API."""

from __future__ import annotations

import os
import re
import sys
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np

from ..protocol.calls import Lack
from ..protocol.declarations import Accuracy
from ..protocol.dialect import Dialect, Mode
from ..protocol.dtypes import DTYPES
from . import torch_helpers as helpers
from .adapter import SECOND_GRADIENTS, TANGENTS, Adapter, quoted
from .errors import Inexpressible, Unavailable
from .module_state import key_of, reloaded
from .torch_arithmetic import cuda_settings, matrix_precision
from .torch_fallbacks import FallbackWatch

_RAISED_WHILE_TRACING = re.compile(
    r"""(?:: got|raised exception) (\w+)\(\[?['"]?(.*?)['"\])]*$""", re.M
)


class TorchLike(Adapter):
    root = "torch"
    module = "torch"
    """The name of the module with torch's API."""
    graph_shapes = 6

    def __init__(self, device: str, mode: Mode) -> None:
        super().__init__(device, mode)
        torch = self._torch = import_module(self.module)
        if absent := [name for name in ("from_numpy", "float32") if not hasattr(torch, name)]:
            raise Unavailable(
                f"{self.module} does not mirror torch's API: it has no {' and no '.join(absent)}. "
                "If it replaces only some ops, forward the rest with\n"
                "    def __getattr__(name): return getattr(torch, name)"
            )
        self._dtypes = {name: getattr(torch, name) for name in DTYPES if hasattr(torch, name)}
        self._names = {dtype: name for name, dtype in self._dtypes.items()}
        self._bfloat16, self._on_cpu = self._dtypes.get("bfloat16"), device == "cpu"
        try:
            sample = self.from_numpy(np.zeros(1, np.float32), "float32")
            self.to_numpy(sample)
        except Exception as error:
            advice = "\nFor a plug-in's device, add --import MODULE." * ("cuda" not in device)
            raise Unavailable(
                f"{self.module} cannot use device {device!r}: {error}{advice}"
            ) from error
        self.device = str(sample.device)
        self._kind = self.device.partition(":")[0]
        self.names_device = not self._on_cpu
        self.shares_dlpack = self._kind == "cuda" and hasattr(torch, "from_dlpack")
        if precision := matrix_precision(torch, self._kind):
            self.accuracy = Accuracy(matrix_precision=precision) | self.accuracy
        self.dialect = self._dialect()
        if self._on_cpu and self.dialect.gradients:
            self._warm_up(sample)

    def describe(self) -> dict[str, str]:
        torch = self._torch
        facts = {"version": str(getattr(torch, "__version__", ""))}
        facts["commit"] = str(getattr(getattr(torch, "version", None), "git_version", ""))
        facts["path"] = str(getattr(torch, "__file__", ""))
        if not self._on_cpu:
            runtime = getattr(torch, self._kind, None)
            facts["gpu"] = str(getattr(runtime, "get_device_name", str)(self.device))
        elif cpu := getattr(getattr(torch, "backends", None), "cpu", None):
            facts["instruction_set"] = cpu.get_cpu_capability()
        precision = matrix_precision(torch, self._kind)
        if precision or self._kind == "cuda":
            facts["float32_matmul"] = precision or "ieee"
        return facts | (cuda_settings(torch) if self._kind == "cuda" else {})

    def from_numpy(self, bits: np.ndarray, dtype: str) -> Any:
        if dtype not in self._dtypes:
            raise Inexpressible(f"the backend has no dtype {dtype}")
        tensor = self._torch.from_numpy(bits)
        if dtype == "bfloat16":
            tensor = tensor.view(self._bfloat16)
        if self._on_cpu:
            return tensor
        try:
            moved = tensor.to(self.device)
        except (TypeError, RuntimeError) as error:
            if "out of memory" in str(error):
                raise
            raise Inexpressible(f"the device does not take {dtype}: {error}") from error
        if moved.dtype != tensor.dtype:
            raise Inexpressible(f"the device turns {dtype} into {self.dtype_of(moved)}")
        return moved

    def to_numpy(self, tensor: Any) -> np.ndarray:
        if self._bfloat16 is not None and tensor.dtype == self._bfloat16:
            tensor = tensor.detach() if self._on_cpu else tensor.detach().cpu()
            tensor = tensor.view(self._dtypes["int16"])
        return tensor.numpy(force=True)

    def from_dlpack(self, bits: Any, dtype: str) -> Any:
        return self._torch.from_dlpack(bits).view(self._dtypes[dtype])

    def to_dlpack(self, tensor: Any) -> Any:
        tensor = tensor.detach().resolve_conj().resolve_neg()
        return tensor.view(self._dtypes["int16"]) if tensor.dtype == self._bfloat16 else tensor

    def dtype_of(self, tensor: Any) -> str:
        return self._names.get(tensor.dtype) or str(tensor.dtype)

    def message(self, error: Exception) -> str:
        text = str(error).replace("' raised:\n", "' raised: ")
        cause = _RAISED_WHILE_TRACING.search(text) if self.is_from_compiling(error) else None
        return f"{cause[1]}: {cause[2]}".replace("\\'", "'") if cause else text

    def lacks(self, error: Exception) -> Lack | None:
        is_graph_break = type(error).__name__ == "Unsupported" and self.is_from_compiling(error)
        if is_graph_break and not _RAISED_WHILE_TRACING.search(str(error)):
            return "native"
        return super().lacks(error)

    def is_from_compiling(self, error: Exception) -> bool:
        return type(error).__module__.startswith(("torch._dynamo", "torch._inductor"))

    def fell_back(self) -> str | None:
        return self._fallbacks and self._fallbacks.take()

    @cached_property
    def _fallbacks(self) -> FallbackWatch | None:
        """It changes the whole process, so it is made only if it is asked."""
        is_needed = not self._on_cpu and hasattr(self._torch, "library")
        return FallbackWatch(self._torch, self._kind) if is_needed else None

    def _dialect(self) -> Dialect:
        torch, functions = self._torch, [helpers.compiled, key_of, reloaded]
        if hasattr(torch, "nn"):
            functions += [helpers.make_module, helpers.with_state]
        autograd = getattr(torch, "autograd", None)
        functions += [helpers.pulled_back, helpers.second_gradients, helpers.tangents]
        if self._on_cpu and hasattr(torch, "distributed") and torch.distributed.is_available():
            functions += [helpers.one_rank, helpers.distributed_tensor, helpers.distributed_module]
        gradients = "torch.autograd.grad({outputs}, {inputs}, {upstream}, allow_unused=True)"
        kind = self._kind
        can_wait = not self._on_cpu and hasattr(getattr(torch, kind, None), "synchronize")
        return Dialect(
            imports="import torch" if self.module == "torch" else f"import {self.module} as torch",
            tensor=f"torch.tensor({{values}}, dtype=torch.{{dtype}}, device={self.device!r})",
            # By shape and not by class, as a module may mix its own tensors with PyTorch's.
            is_tensor='hasattr({tensor}, "data_ptr")',
            device="str({tensor}.device)",
            view="{flat}.as_strided({shape}, {strides}, {offset})",
            address="{tensor}.data_ptr()",
            wait=f"torch.{kind}.synchronize()" if can_wait else "",
            gradients=gradients if autograd else "",
            second_gradients=SECOND_GRADIENTS if autograd else "",
            tangents=TANGENTS if hasattr(autograd, "forward_ad") else "",
            track="{tensor}.detach().requires_grad_()" if autograd else "{tensor}",
            copy="{tensor}.clone()",
            compile="compiled({function}, {shapes})" if hasattr(torch, "compile") else "",
            is_tracing="torch.compiler.is_compiling()",
            helpers=quoted(*functions),
        )

    def _warm_up(self, sample: Any) -> None:
        """The first backward pass and compilation import a great deal. Do so before any fork."""
        tracked = sample.detach().requires_grad_()
        self._torch.autograd.grad([tracked.clone()], [tracked], [sample], allow_unused=True)
        if self.mode == "graph" and "torch" in sys.modules:
            # Each job has one core, so a pool of compilers would only take memory.
            os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
            import_module("torch._inductor.compile_fx")
            import_module("torch._inductor.cpu_vec_isa").pick_vec_isa()
