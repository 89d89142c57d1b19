"""torch with the plant that $PLANT names: `PLANT=name opparity run like-torch:planted.module`."""

import os

from . import BUGS, CORRECT, mirror

_name = os.environ.get("PLANT")
_plant = BUGS.get(_name) or CORRECT.get(_name)
if _plant is None:
    raise ImportError(f"PLANT must name a plant in planted.BUGS or planted.CORRECT, not {_name!r}")

# Held in a global: collecting the context would undo the patches to Tensor.
_context = mirror(_plant)
_torch = _context.__enter__()

__getattr__ = _torch.__getattr__
__dir__ = _torch.__dir__
