"""An adapter with its dialect's expressions made callable."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..protocol.arrays import Array
from ..protocol.calls import Call
from ..protocol.declarations import plain
from ..protocol.dialect import PRELUDE, Limits
from ..protocol.dtypes import DTYPES
from ..protocol.programs import with_dtypes
from .adapter import Adapter
from .errors import Inexpressible, Unavailable

_VIEW = "flat shape strides byte_strides offset byte_offset"


class Driver:
    def __init__(self, adapter: Adapter) -> None:
        self.adapter, dialect = adapter, adapter.dialect
        self.dialect = dialect
        if adapter.mode == "graph" and not dialect.compile:
            raise Unavailable("this backend has no graph mode")
        if "{tensor}" not in dialect.device and repr(adapter.device) != dialect.device:
            raise Unavailable(f"this backend runs on {dialect.device} only, not {adapter.device!r}")
        self.namespace: dict[str, Any] = {"__name__": "opparity_calls"}
        """The globals of a reproduction script."""
        exec("\n".join([PRELUDE, dialect.imports, *dialect.helpers.values()]), self.namespace)
        self.is_tensor = self.function("is_tensor")
        self.device_of = self.function("device")
        self.address = self.function("address")
        self.wait = self.function("wait")
        self.track = self.function("track")
        self.is_tracked = self.function("is_tracked")
        self.copy = self.function("copy")
        self.gradients = self.function("gradients", "function outputs inputs upstream")
        self.derivatives = {
            "second": self.function("second_gradients", "function inputs upstream directions"),
            "forward": self.function("tangents", "function inputs upstream directions"),
        }
        self.compile = self.function("compile", "function inputs shapes")
        self._view = self.function("view", _VIEW)
        self._proven: set[tuple[str, str | None]] = set()
        self._sound: Array | None = None
        """A small tensor that has been to the device and back."""

    @property
    def limits(self) -> Limits:
        adapter, layouts = self.adapter, bool(self.dialect.view)
        limits = Limits(adapter.shapes, layouts, checks_values=adapter.device.startswith("cpu"))
        if adapter.mode == "eager":
            return limits._replace(derivatives=tuple(self.dialect.derivatives))
        unknown_axes = "{shapes}" in self.dialect.compile
        return limits._replace(
            shapes=adapter.graph_shapes, compiled=True, unknown_axes=unknown_axes, derivatives=()
        )

    def spell(self, call: Call) -> str:
        """The adapter's expression, with the tensors that it updates as further outputs."""
        spelling = with_dtypes(self.adapter.spell(call), call, self.adapter.root)
        if "with_state(" in spelling and "with_state" not in self.dialect.helpers:
            raise Inexpressible("the adapter cannot give a module its weights")
        updated = [name for name in call.signature.updates if call.arguments.get(name)]
        return f"[{spelling}, {', '.join(updated)}]" if updated else spelling

    def description(self) -> tuple[Any, ...]:
        """What the harness must know of the backend, in types that need no framework."""
        adapter = self.adapter
        facts = {name: str(fact) for name, fact in adapter.describe().items()}
        declared = plain(adapter.supports), plain(adapter.accuracy)
        return facts, self.dialect, self.limits, adapter.device, list(adapter.names), *declared

    def function(self, field: str, parameters: str = "tensor") -> Callable[..., Any]:
        """Of one of the dialect's expressions. If that is empty, it returns 0."""
        names, where = parameters.split(), f"the dialect's `{field}`"
        try:
            body = getattr(self.dialect, field).format(**{name: name for name in names}) or "0"
            return eval(f"lambda {', '.join(names)}: ({body})", self.namespace)
        except KeyError as error:
            legal = ", ".join(f"{{{name}}}" for name in names)
            raise Unavailable(f"{where} has {{{error.args[0]}}}, and takes {legal}") from error
        except (SyntaxError, ValueError, IndexError) as error:
            raise Unavailable(f"{where} is not an expression: {error}") from error

    def build(self, array: Array, is_written: bool = False) -> tuple[Any, Any, int]:
        """The tensor, its storage as a tensor, and the size of that in bytes."""
        if array.layout and not self.dialect.view:
            raise Inexpressible("the backend has no strided tensors")
        if (sort := (array.dtype, array.layout and array.layout.name)) not in self._proven:
            self._proven.add(sort)
            # On a tensor of its own, as reading one can change it: PyTorch's can no longer grow.
            self.require_intact(self.build(array)[0], array)
            self._sound = Array(array.dtype, (1,), bytes(DTYPES[array.dtype].itemsize))
        storage = array.storage()
        base = self.adapter.from_numpy(storage, array.dtype)
        if is_written and self.adapter.device == "cpu":
            base = self.copy(base)  # Borrowed memory cannot be resized.
        tensor = self._view(base, **array.view_facts()) if array.layout else base
        return tensor, base, storage.nbytes

    def failure_of_device(self) -> Exception | None:
        """What a device other than the CPU raises now, at something that it has done before."""
        if self._sound is None or self.adapter.device.partition(":")[0] == "cpu":
            return None
        try:
            self.read(self.build(self._sound)[0])
        except Exception as error:
            return error
        return None

    def read(self, tensor: Any) -> Array:
        elements = self.adapter.to_numpy(tensor)
        return Array(self.adapter.dtype_of(tensor), elements.shape, elements.tobytes())

    def require_intact(self, tensor: Any, array: Array) -> None:
        """No op has had the tensor, so a difference must not be blamed on one."""
        if problem := self.difference(tensor, array):
            layout = f"{array.layout.name} " if array.layout else ""
            raise Unavailable(
                f"a {layout}{array.dtype} tensor does not get to the backend and back: {problem}. "
                "That is no op's fault; `opparity backends --check` tests the adapter."
            )

    def difference(self, tensor: Any, array: Array, bit_for_bit: bool = True) -> str | None:
        if not self.is_tensor(tensor):
            return f"it is a {type(tensor).__name__}, which is not taken for a tensor"
        if (device := self.device_of(tensor)) != self.adapter.device:
            return f"it is on {device}, not on {self.adapter.device}"
        now = self.read(tensor)
        for name in ("dtype", "shape"):
            if getattr(now, name) != getattr(array, name):
                return f"its {name} is {getattr(now, name)}, not {getattr(array, name)}"
        return "its bits have changed" if bit_for_bit and now.data != array.data else None
