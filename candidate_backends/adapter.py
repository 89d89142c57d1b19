"""What opparity needs from a framework."""

from __future__ import annotations

import ast
import inspect
import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from ..protocol.arrays import named_arrays
from ..protocol.calls import MODULE_STATE, Call, Lack
from ..protocol.declarations import Accuracy, Supports
from ..protocol.dialect import Dialect, Mode
from .errors import MAX_MESSAGE, Inexpressible
from .spelling import Names, spell

SECOND_GRADIENTS = "second_gradients({function}, {inputs}, {upstream}, {directions})"
TANGENTS = "tangents({function}, {inputs}, {directions})"
"""For a dialect with helpers of these names."""

_BINDING = re.compile(
    r"invalid combination of arguments|positional argument|multiple values|missing (\d+ )?required"
    r"|incompatible function arguments"
)
_KEYWORD = re.compile(r"(unexpected|invalid) keyword|keywords were incorrect|takes no keyword")
_KERNEL = re.compile(
    r"not (currently |yet )?implemented|Could not run '|no kernel"
    r"|doesn't support (b?float|complex)|does not support it because it has not been implemented"
    r"|marked with @once_differentiable|does not support automatic differentiation"
    r"|must be either float or double|backward is unsupported",
    re.IGNORECASE,
)


class Adapter(ABC):
    """Translates spelling. It never computes, casts or repairs a result."""

    root: str
    """What stands for `torch` in the calls of an op that `names` leaves out."""
    dialect: Dialect
    names: Names = {}
    """The ops that are spelled otherwise than in PyTorch."""
    shapes: int | None = None
    """For a framework that compiles for each shape even in eager mode: how many sets of shapes
    and options 100 cases may have."""
    graph_shapes: int = 12
    """The same in graph mode."""
    supports: Supports = {}
    accuracy: Accuracy = {}
    names_device = False
    """Whether a call with no tensor must be told its `device=`."""
    shares_dlpack = False
    """Whether it has `from_dlpack` and `to_dlpack`, by which large tensors stay on a CUDA GPU."""

    def __init__(self, device: str, mode: Mode) -> None:
        """Raises Unavailable if it cannot use them. It may set `device` to the full name."""
        self.device, self.mode = device, mode

    @abstractmethod
    def describe(self) -> dict[str, str]:
        """The framework's `version`, `commit` and import `path`, and what it computes on."""

    @abstractmethod
    def from_numpy(self, bits: np.ndarray, dtype: str) -> Any:
        """A tensor with these very bits, whose memory it may borrow. bfloat16 comes as int16.

        Raises Inexpressible if the framework has no such dtype.
        """

    @abstractmethod
    def to_numpy(self, tensor: Any) -> np.ndarray:
        """The tensor's very bits, in any NumPy dtype of their width."""

    def from_dlpack(self, bits: Any, dtype: str) -> Any:
        """As `from_numpy`, from a CuPy array on the same GPU."""
        raise NotImplementedError

    def to_dlpack(self, tensor: Any) -> Any:
        """The tensor's very bits, for `cupy.from_dlpack`. bfloat16 goes as int16."""
        raise NotImplementedError

    def dtype_of(self, tensor: Any) -> str:
        return str(tensor.dtype).rpartition(".")[2]

    def spell(self, call: Call) -> str:
        """A Python expression for the call, in which each argument goes by its PyTorch name."""
        if call.signature.op != MODULE_STATE:
            text = spell(call, self.root, self.names)
            is_placed = self.names_device and not named_arrays(call.inputs)
            return f"{text[:-1]}, device={self.device!r})" if is_placed else text
        if "make_module" not in self.dialect.helpers:
            raise Inexpressible("the backend has no modules with PyTorch's state_dict")
        distributes = call.arguments.get("distributed") or call.arguments.get("other_sort")
        if distributes and "distributed_module" not in self.dialect.helpers:
            raise Inexpressible("the adapter has no distributed tensors")
        return f"reloaded({', '.join(f'{name}={name}' for name in call.arguments)})"

    def message(self, error: Exception) -> str:
        """What a refusal says. Its first line should name the cause."""
        return str(error)

    def lacks(self, error: Exception) -> Lack | None:
        """Reads from a refusal whether the backend has no such keyword, overload or kernel."""
        message = self.message(error)[:MAX_MESSAGE]
        if isinstance(error, TypeError) or self.mode == "graph":
            if _KEYWORD.search(message):
                return "keyword"
            if _BINDING.search(message):
                return "overload"
        return "kernel" if _KERNEL.search(message) else None

    def is_from_compiling(self, error: Exception) -> bool:
        """Whether a graph could not be made, so that it need not be tried with other values."""
        return False

    def spoils_worker(self, error: Exception) -> bool:
        """Whether later calls would fail because of this refusal, and so need a fresh process."""
        return False

    def fell_back(self) -> str | None:
        """What has run on another device since this was last asked, in a few words."""
        return None


def quoted(*functions: Callable[..., Any]) -> dict[str, str]:
    """For `Dialect.helpers`. They may use only each other, `np` and the dialect's imports."""
    sources = {}
    for function in functions:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
        # A script does not import what the annotations name.
        for node in ast.walk(tree):
            if isinstance(node, ast.arg):
                node.annotation = None
            elif isinstance(node, ast.FunctionDef):
                node.returns = None
        sources[function.__name__] = ast.unparse(tree)
    return sources
