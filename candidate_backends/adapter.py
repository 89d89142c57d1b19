"""What opparity needs from a framework."""

from __future__ import annotations

import re
import traceback
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..protocol.arrays import Layout, Shape
from ..protocol.calls import Call, Dialect, Lack

MAX_MESSAGE = 2000

_BINDING = re.compile(
    r"invalid combination of arguments|positional argument|multiple values|missing \d+ required"
)
_KEYWORD = re.compile(r"unexpected keyword|keywords were incorrect|takes no keyword")
_KERNEL = re.compile(
    r"not (currently |yet )?implemented|Could not run '|no kernel"
    r"|doesn't support (b?float|complex)",
    re.IGNORECASE,
)


class Inexpressible(Exception):
    """The framework has no way to say this call, dtype or layout. It is reported as a gap."""


class Unavailable(Exception):
    """The backend cannot be used as asked. The message tells the user what to do."""


def located(error: Exception) -> str:
    """An exception and the line that raised it, without a traceback."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = "" if frame.filename.startswith("<") else f" ({frame.filename}, line {frame.lineno})"
    return f"{type(error).__name__}: {str(error)[:500]}{place}"


class Adapter(ABC):
    """Translates spelling. It never computes, casts or repairs a result."""

    device: str
    dialect: Dialect
    namespace: dict[str, Any]
    """The globals that spellings are evaluated in."""

    @abstractmethod
    def describe(self) -> dict[str, str]:
        """The framework's version, commit and import path, and what it computes on."""

    @abstractmethod
    def spell(self, call: Call) -> str:
        """A Python expression that makes the call, in which each argument goes by its torch name.

        The worker evaluates it and reproduction scripts quote it, so they cannot disagree.
        """

    @abstractmethod
    def from_numpy(self, bits: np.ndarray, dtype: str, resizable: bool) -> Any:
        """A tensor of `bits`, which is in the dtype's carrier. It may borrow that memory."""

    @abstractmethod
    def view(self, flat: Any, shape: Shape, layout: Layout) -> Any: ...

    @abstractmethod
    def device_of(self, value: Any) -> str | None:
        """None if the value is not a tensor."""

    @abstractmethod
    def dtype_of(self, tensor: Any) -> str: ...

    @abstractmethod
    def to_numpy(self, tensor: Any) -> np.ndarray:
        """The tensor's bits in its dtype's carrier."""

    @abstractmethod
    def address(self, tensor: Any) -> int:
        """Where the tensor's first element is."""

    def track(self, tensor: Any) -> Any:
        """The same memory, as a tensor that needs a gradient."""
        return tensor

    def intermediate(self, tensor: Any) -> Any:
        """A tracked tensor in a state that an in-place op may overwrite."""
        return tensor

    def gradients(
        self, outputs: Sequence[Any], inputs: Sequence[Any], upstream: Sequence[Any]
    ) -> Sequence[Any | None]:
        raise Inexpressible("the backend has no gradients")

    def lacks(self, error: Exception) -> Lack | None:
        """Reads from a refusal whether the backend has no such keyword, overload or kernel."""
        message = str(error)[:MAX_MESSAGE]
        if isinstance(error, TypeError) and _KEYWORD.search(message):
            return "keyword"
        if isinstance(error, TypeError) and _BINDING.search(message):
            return "overload"
        return "kernel" if _KERNEL.search(message) else None
