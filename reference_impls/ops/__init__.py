"""The reference of each op, under PyTorch's parameter names and defaults."""

from importlib import import_module
from pkgutil import iter_modules

from .registry import REFERENCES

__all__ = ["REFERENCES"]

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
