"""All that an adapter outside opparity may import."""

from ..protocol.calls import Call, Lack
from ..protocol.declarations import Accuracy, Supports
from ..protocol.dialect import Dialect, Mode
from .adapter import Adapter, quoted
from .errors import Inexpressible, Unavailable
from .module_state import key_of, reloaded
from .numpy_names import numpy_names
from .spelling import Spelling
from .torch_like import TorchLike

__all__ = [
    "Accuracy",
    "Adapter",
    "Call",
    "Dialect",
    "Inexpressible",
    "Lack",
    "Mode",
    "Spelling",
    "Supports",
    "TorchLike",
    "Unavailable",
    "key_of",
    "numpy_names",
    "quoted",
    "reloaded",
]
