"""PyTorch's own faults. Each test here shows one without opparity, and is its evidence."""

import re
from importlib import import_module
from pkgutil import iter_modules
from typing import NamedTuple

FAULTS = []


class Fault(NamedTuple):
    test: str
    reason: str
    ops: list[str]
    kinds: list[str]
    when: str


def fault(ops, kinds, when=""):
    """The test's docstring is the reason of each known finding of these ops and kinds.

    `when` is a regular expression for the finding's symptom, trigger, form and arguments.
    """

    def register(test):
        reason = " ".join(test.__doc__.split())
        FAULTS.append(Fault(test.__name__, reason, ops.split(), kinds.split(), when))
        return test

    return register


def all_faults():
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return FAULTS


def fault_behind(op, kind, text):
    fitting = (f for f in all_faults() if op in f.ops and kind in f.kinds)
    return next((f for f in fitting if re.search(f.when, text)), None)
