"""All ops, by name. Each file in `families` with a list of `OPS` is one family."""

from __future__ import annotations

from importlib import import_module
from pkgutil import iter_modules

from . import families
from .declaration import Op

FAMILIES: dict[str, list[Op]] = {
    module.name: ops
    for module in iter_modules(families.__path__)
    if (ops := getattr(import_module(f"{families.__name__}.{module.name}"), "OPS", None))
}
OPS: dict[str, Op] = {op.name: op for family in FAMILIES.values() for op in family}
