"""Check that a tensor operator behaves as PyTorch specifies.

Names are imported on first use, as pytest imports this package in every run.
"""

# This folder is the package's root only once it is installed.
# pyright: reportMissingImports=false

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from opparity.harness.checking import Checked, ParityError, ParityWarning, check
    from opparity.harness.errors import RunError
    from opparity.harness.strategies import Sample, strategy
    from opparity.protocol.declarations import Accuracy, Supports

__all__ = [
    "Accuracy",
    "Checked",
    "ParityError",
    "ParityWarning",
    "RunError",
    "Sample",
    "Supports",
    "check",
    "strategy",
]
_HOMES = {
    **dict.fromkeys(("Checked", "ParityError", "ParityWarning", "check"), ".harness.checking"),
    **dict.fromkeys(("Sample", "strategy"), ".harness.strategies"),
    **dict.fromkeys(("Accuracy", "Supports"), ".protocol.declarations"),
    "RunError": ".harness.errors",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'opparity' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
