"""Loading the files that define a user's own ops."""

from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Iterable
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location

from ..cases.catalogue import OPS
from .errors import RunError


def load_definitions(paths: Iterable[str]) -> None:
    for path in paths:
        _load(os.path.abspath(path))


@cache
def _load(path: str) -> None:
    spec = spec_from_file_location(f"opparity_definitions_{len(sys.modules)}", path)
    if not (os.path.isfile(path) and spec and spec.loader):
        raise RunError(f"there is no Python file {os.path.relpath(path)} to define ops")
    module = sys.modules[spec.name] = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise RunError(f"{place_of(error, path)}: {type(error).__name__}: {error}") from error
    if not any(op.source == path for op in OPS.values()):
        raise RunError(f"{os.path.relpath(path)} defines no op; see opparity.own.define")


def place_of(error: Exception, path: str) -> str:
    """The file, with the last of its lines that the error came through."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f", line {frame.lineno}" for frame in frames if frame.filename == path]
    return os.path.relpath(path) + "".join(lines[-1:])
