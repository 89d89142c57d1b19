"""All that an adapter outside opparity may import."""

from ..protocol.calls import Call, Lack
from ..protocol.dialect import Dialect, Mode
from .adapter import Adapter, quoted
from .errors import Inexpressible, Unavailable
from .numpy_names import numpy_names
from .spelling import Spelling
from .torch_like import TorchLike

__all__ = [
    "Adapter",
    "Call",
    "Dialect",
    "Inexpressible",
    "Lack",
    "Mode",
    "Spelling",
    "TorchLike",
    "Unavailable",
    "numpy_names",
    "quoted",
]
