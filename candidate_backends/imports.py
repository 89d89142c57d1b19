"""Importing what the user names, and having a script do the same."""

from __future__ import annotations

import os
import site
import sys
from importlib import import_module
from importlib.machinery import PathFinder
from types import ModuleType

from .errors import Unavailable, located

_OWN_MODULE = "Install it, run from its folder, or add its folder to PYTHONPATH."


def imported(name: str, advice: str = _OWN_MODULE) -> ModuleType:
    try:
        return import_module(name)
    except Exception as error:
        absent = error.name if isinstance(error, ModuleNotFoundError) else None
        if not f"{name}.".startswith(f"{absent}."):
            raise Unavailable(f"importing {name} failed: {located(error)}") from error
        raise Unavailable(f"{name} is not installed for {sys.executable}. {advice}") from error


def import_statement(name: str, alias: str | None = None) -> str:
    """A script's own folder is on its path, but not the one that the run found this module in."""
    top = name.partition(".")[0]
    folders = [os.path.abspath(entry) for entry in sys.path if PathFinder.find_spec(top, [entry])]
    statement = f"import {name}" if alias in (None, name) else f"import {name} as {alias}"
    if not folders or folders[0] in site.getsitepackages():
        return statement
    return f"\nsys.path += {['', folders[0]]!r}\n{statement}"
