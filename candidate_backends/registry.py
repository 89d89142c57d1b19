"""The built-in backends, and loading one by name."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .adapter import Adapter

LIKE_TORCH = "like-torch:"


class Builtin(NamedTuple):
    description: str
    requires: str
    """The module whose presence makes it usable."""
    install: str


BUILTINS = {
    "torch": Builtin("PyTorch: outputs, gradients and errors", "torch", "pip install torch"),
    "numpy": Builtin("NumPy with SciPy: outputs and errors", "scipy", "pip install numpy scipy"),
}


def load_adapter(backend: str, device: str) -> Adapter:
    from .adapter import Unavailable, located
    from .torch_like import TorchLike

    builtin = BUILTINS.get(backend)
    name = builtin.requires if builtin else backend.removeprefix(LIKE_TORCH)
    try:
        module = import_module(name)
    except Exception as error:
        absent = getattr(error, "name", None) if isinstance(error, ModuleNotFoundError) else None
        if not f"{name}.".startswith(f"{absent}."):
            raise Unavailable(f"importing {name} failed: {located(error)}") from error
        advice = (
            f"Install it with: {builtin.install}"
            if builtin
            else "Install it, run from its folder, or add its folder to PYTHONPATH."
        )
        raise Unavailable(f"{name} is not installed. {advice}") from error
    if backend == "numpy":
        from .numpy_scipy import NumpyScipy

        return NumpyScipy(device)
    return TorchLike(module, name, device)
