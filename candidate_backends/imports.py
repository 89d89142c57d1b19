"""Importing what the user names, and having a script do the same."""

from __future__ import annotations

import os
import re
import site
import sys
import sysconfig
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


def with_folders(statements: str) -> str:
    """A script's own folder is on its path, but not those that the run found its modules in."""
    names = re.findall(r"^(?:import|from) (\w+)", statements, re.MULTILINE)
    homes = (next((e for e in sys.path if PathFinder.find_spec(n, [e])), None) for n in names)
    installed = {*site.getsitepackages(), *sysconfig.get_paths().values(), None}
    folders = dict.fromkeys(os.path.abspath(str(home)) for home in homes if home not in installed)
    return f"\nsys.path += {['', *folders]!r}\n{statements}" if folders else statements
