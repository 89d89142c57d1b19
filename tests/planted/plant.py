"""A plant replaces part of torch, with a bug or with another correct implementation."""

from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from types import ModuleType
from unittest import mock

import torch

# As a replacement, this removes the attribute from the mirror.
ABSENT = object()


@dataclass(frozen=True)
class Plant:
    name: str
    op: str  # the catalogue name
    patches: dict[str, object]  # torch path -> replacement
    kinds: tuple[str, ...] = ()  # at least one of these must be reported
    dtypes: tuple[str, ...] = ()  # where it shows; empty if that is not a matter of dtype


BUGS: dict[str, Plant] = {}
CORRECT: dict[str, Plant] = {}
STAGES: dict[str, Plant] = {}


def bug(op, *, kinds, dtypes="", at=None, name=None):
    """Register the decorated function or class as a faulty `op`, at the torch path `at`."""
    return _registrar(BUGS, op, at, name, _split(kinds), _split(dtypes))


def correct(op, *, at=None, name=None):
    """Register the decorated function or class as a drop-in for `op`."""
    return _registrar(CORRECT, op, at, name, (), ())


def _split(names):
    return tuple(names.split(",")) if names else ()


def _registrar(registry, op, at, name, kinds, dtypes):
    def register(replacement):
        key = name or replacement.__name__
        if key in BUGS or key in CORRECT:
            raise ValueError(f"two plants are named {key}")
        registry[key] = Plant(key, op, {at or op: replacement}, kinds, dtypes)
        return replacement

    return register


def _overlay(real, patches):
    """A module that answers from `patches`, whose paths start at `real`, and else from `real`."""
    own, nested = {}, {}
    for path, replacement in patches.items():
        head, _, rest = path.partition(".")
        if rest:
            nested.setdefault(head, {})[rest] = replacement
        else:
            own[head] = replacement
    own |= {head: _overlay(getattr(real, head), inner) for head, inner in nested.items()}

    def lookup(name):
        # With a __path__, importing a submodule would load a second copy of torch's files.
        if name == "__path__" or own.get(name) is ABSENT:
            raise AttributeError(f"module {real.__name__!r} has no attribute {name!r}")
        return own[name] if name in own else getattr(real, name)

    module = ModuleType(real.__name__)
    module.__getattr__ = lookup
    module.__dir__ = lambda: [name for name in dir(real) if own.get(name) is not ABSENT]
    return module


@contextmanager
def mirror(plant):
    """Yield torch as seen with `plant` applied. Only methods change the real torch, until exit."""
    patches = {}
    with ExitStack() as undo:
        for path, replacement in plant.patches.items():
            if path.startswith("Tensor."):
                method = path.removeprefix("Tensor.")
                undo.enter_context(mock.patch.object(torch.Tensor, method, replacement))
            else:
                patches[path] = replacement
        yield _overlay(torch, patches)
