"""torch with whichever plants the file $PLANT_FILE names when a worker first uses it.

Workers are forks of one process, so many plants can be tried for a single import of torch.
"""

import os
from functools import reduce
from pathlib import Path

import torch

from . import BUGS, CORRECT, STAGES, mirror
from .pairs import paired

_LOADER = os.getpid()
_active = {}


def __getattr__(name):
    if os.getpid() != _LOADER and not _active:
        names = Path(os.environ["PLANT_FILE"]).read_text().split()
        plants = [(BUGS | CORRECT | STAGES)[name] for name in names]
        plant = reduce(paired, plants) if plants else None
        # The context is kept: collecting it would undo the patches to Tensor.
        _active["context"] = context = mirror(plant) if plant else None
        _active["module"] = context.__enter__() if context else torch
    if name == "__path__":
        raise AttributeError(name)
    return getattr(_active.get("module", torch), name)
