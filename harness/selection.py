"""Turning the names that users type into backends, ops and dtypes."""

from __future__ import annotations

import fnmatch
import sys
from collections.abc import Iterable
from pathlib import Path

from ..candidate_backends.registry import BUILTINS, LIKE_TORCH, is_file, plug_ins
from ..cases.catalogue import OPS
from ..cases.declaration import Op
from ..protocol.calls import MODULE_STATE
from ..protocol.dialect import Mode
from ..protocol.dtypes import DTYPES
from .errors import RunError, unknown
from .settings import Settings

_STATE_NAMES = dict.fromkeys(
    ("nn.Module.state_dict", "state_dict", "load_state_dict"), MODULE_STATE
)
_BACKEND_HINTS = {"scipy": "numpy", "pytorch": "torch", "paddlepaddle": "paddle"}
_DTYPE_NAMES = {name: name for name in DTYPES} | {
    "half": "float16",
    "float": "float32",
    "double": "float64",
    "short": "int16",
    "int": "int32",
    "long": "int64",
    "cfloat": "complex64",
    "cdouble": "complex128",
}
_DTYPE_HINTS = {"fp16": "float16", "bf16": "bfloat16", "fp32": "float32", "fp64": "float64"}


def check_backend(settings: Settings) -> None:
    """As far as can be told without starting it."""
    name = settings.backend
    for module in settings.imports:
        _check_module("--import", module)
    if name.startswith(LIKE_TORCH):
        _check_module(LIKE_TORCH, name.removeprefix(LIKE_TORCH))
    elif is_file(name):
        if not Path(name).is_file():
            raise RunError(f"there is no adapter file {name}. `opparity new-backend` writes one.")
    # Only another interpreter knows its own plug-ins.
    elif name not in BUILTINS and settings.python == sys.executable and name not in plug_ins():
        hints = {known: known for known in (*BUILTINS, *plug_ins())} | _BACKEND_HINTS
        module = name.partition(":")[2] or "MODULE"
        hints[f"{LIKE_TORCH}{module}"] = f"{LIKE_TORCH}{module}"
        raise unknown("backend", name, hints, "`opparity backends` lists them.")


def _check_module(option: str, name: str) -> None:
    if not all(part.isidentifier() for part in name.split(".")) or name.endswith(".py"):
        raise RunError(f"{option} takes a module's name as in an import, not {name!r}")


def select_cells(
    ops: str | None, dtypes: str | None, mode: Mode = "eager"
) -> list[tuple[str, str]]:
    """The (op, dtype) pairs in which the selected ops are defined."""
    op_names = select_ops(ops)
    if mode == "graph":
        procedures = {name for name in op_names if OPS[name].is_procedure}
        if not (op_names := op_names - procedures):
            raise RunError(f"{', '.join(procedures)} has no graph; check it in eager mode")
    dtype_names = select_dtypes(dtypes)
    cells = [
        (op.name, dtype.name)
        for op in OPS.values()
        for dtype in op.dtypes
        if op.name in op_names and dtype.name in dtype_names
    ]
    if not cells:
        defined = "; ".join(
            f"{name} is defined in {', '.join(dtype.name for dtype in OPS[name].dtypes)}"
            for name in sorted(op_names)
        )
        raise RunError(f"nothing to check in {dtypes}: {defined}")
    return cells


def select_ops(text: str | None) -> set[str]:
    # An op's own name wins over another's form.
    names = {name: op.name for op in OPS.values() for name in op.names}
    names |= {name: name for name in OPS} | _STATE_NAMES
    short_names = {name.rpartition(".")[2]: op for name, op in names.items()}
    return _select("op", text, names, short_names, "`opparity ops` lists them.")


def op_named(name: str) -> Op:
    names = select_ops(name)
    if len(names) > 1:
        raise RunError(f"{name!r} must name one op, and names {len(names)}")
    return OPS[names.pop()]


def select_dtypes(text: str | None) -> set[str]:
    choices = f"The dtypes are {', '.join(DTYPES)}."
    return _select("dtype", text, _DTYPE_NAMES, _DTYPE_HINTS, choices)


def dtypes_among(names: Iterable[object]) -> list[str]:
    selected = select_dtypes(",".join(map(str, names)))
    return [name for name in DTYPES if name in selected]


def split_list(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _select(
    what: str, text: str | None, names: dict[str, str], hints: dict[str, str], advice: str
) -> set[str]:
    if text is None:
        return set(names.values())
    patterns = [pattern.removeprefix("torch.") for pattern in split_list(text)]
    if not patterns:
        raise RunError(f"--{what}s is empty. {advice}")
    selected: set[str] = set()
    for pattern in patterns:
        found = [pattern] if pattern in names else fnmatch.filter(names, pattern)
        matches: Iterable[str] = [names[name] for name in found]
        if not matches:
            raise unknown(what, pattern, hints | names, advice)
        selected.update(matches)
    return selected


def select_gates(text: str) -> list[str]:
    """The severities besides `error` that fail a run."""
    gates = {"gap": "gap", "warning": "warning", "error": "error"}
    for name in split_list(text):
        if name not in gates:
            raise unknown("--fail-on value", name, gates, "It takes gap and warning.")
    return sorted(set(split_list(text)) - {"error"})
