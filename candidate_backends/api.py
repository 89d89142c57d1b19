"""All that an adapter outside opparity may import."""

from ..protocol.calls import Call, Lack
from ..protocol.declarations import Accuracy, Supports
from ..protocol.dialect import Dialect, Mode
from .adapter import SECOND_GRADIENTS, TANGENTS, Adapter, quoted
from .errors import Inexpressible, Unavailable
from .module_state import key_of, reloaded
from .numpy_names import numpy_names
from .spelling import AllNames, Spelling
from .torch_like import TorchLike

__all__ = [
    "SECOND_GRADIENTS",
    "TANGENTS",
    "Accuracy",
    "Adapter",
    "AllNames",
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
