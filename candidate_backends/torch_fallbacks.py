"""Noticing that a PyTorch device has handed an op to the CPU."""

from __future__ import annotations

import re
import warnings
from typing import Any

_ADMISSION = re.compile(r"fall(s|ing)? ?back\b.*\bCPU", re.IGNORECASE | re.DOTALL)
_ANY_DEVICE = (
    "CompositeImplicitAutograd",
    "CompositeExplicitAutograd",
    "CompositeExplicitAutogradNonFunctional",
)


class FallbackWatch:
    """Devices fall back in three ways: for all ops that have no kernel, for listed ops with
    `at::native::cpu_fallback`, which calls `_to_cpu`, or by their own code, which may warn."""

    def __init__(self, torch: Any, device_type: str) -> None:
        self._seen: list[str] = []
        self._torch, self._key = torch, torch._C._dispatch_key_for_device(device_type)
        self._library = torch.library.Library("aten", "IMPL")
        has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
        # Before 2.9 there is no way to hand a call on to the catch-all kernel.
        if hasattr(torch.library, "get_kernel") and torch._C._dispatch_has_backend_fallback(
            torch._C._parse_dispatch_key(self._key)
        ):
            for op in torch._C._dispatch_get_all_op_names():
                keys = (self._key, *_ANY_DEVICE)
                if op.startswith("aten::") and not any(has_kernel(op, key) for key in keys):
                    self._watch(op, f"{op} has no kernel for {device_type}, and fell back")
        if not has_kernel("aten::_to_cpu", self._key):
            self._library.impl("_to_cpu", self._to_cpu, self._key)
        torch.set_warn_always(True)
        warnings.filterwarnings("always", f"(?s).*{_ADMISSION.pattern}")
        warnings.showwarning = lambda message, *_, **__: self._hear(str(message))

    def take(self) -> str | None:
        first = next(iter(self._seen), None)
        self._seen.clear()
        return first

    def _to_cpu(self, tensors: list[Any]) -> list[Any]:
        self._seen.append("it fell back to the CPU")
        return [tensor.cpu() for tensor in tensors]

    def _hear(self, warning: str) -> None:
        if _ADMISSION.search(warning):
            self._seen.append("it warned that it fell back to the CPU")

    def _watch(self, op: str, description: str) -> None:
        kernel = self._torch.library.get_kernel(op, self._key)

        def noting(keys: Any, *arguments: Any, **keywords: Any) -> Any:
            self._seen.append(description)
            return kernel.call_boxed(keys, *arguments, **keywords)

        self._library.impl(op.removeprefix("aten::"), noting, self._key, with_keyset=True)
