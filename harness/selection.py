"""Turning the names that users type into backends, ops and dtypes."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches
from fnmatch import fnmatchcase

from ..candidate_backends.registry import BUILTINS, LIKE_TORCH
from ..cases.catalogue import OPS
from ..protocol.dtypes import DTYPES
from .errors import RunError

_OP_NAMES = {
    alias: op.name for op in OPS.values() for alias in (op.name, *op.aliases, op.module) if alias
}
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


def check_backend(name: str) -> None:
    if name.startswith(LIKE_TORCH):
        module = name.removeprefix(LIKE_TORCH)
        if not all(part.isidentifier() for part in module.split(".")) or module.endswith(".py"):
            raise RunError(f"{LIKE_TORCH} takes a module's name as in an import, not {module!r}")
    elif name not in BUILTINS:
        hints = {known: known for known in BUILTINS} | {"scipy": "numpy"}
        module = name.partition(":")[2] or "MODULE"
        hints[f"{LIKE_TORCH}{module}"] = f"{LIKE_TORCH}{module}"
        raise unknown("backend", name, hints, "`opparity backends` lists them.")


def select_cells(ops: str | None, dtypes: str | None) -> list[tuple[str, str]]:
    """The (op, dtype) pairs in which the selected ops are defined."""
    short_names = {name.rpartition(".")[2]: op for name, op in _OP_NAMES.items()}
    op_names = _select("op", ops, _OP_NAMES, short_names, "`opparity ops` lists them.")
    choices = f"The dtypes are {', '.join(DTYPES)}."
    dtype_names = _select("dtype", dtypes, _DTYPE_NAMES, _DTYPE_HINTS, choices)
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


def split_list(text: str) -> list[str]:
    return text.replace(",", " ").split()


def unknown(what: str, name: str, hints: dict[str, str], advice: str) -> RunError:
    by_lowercase = {hint.lower(): meant for hint, meant in hints.items()}
    close = get_close_matches(name.lower(), by_lowercase, n=1)
    suggestion = f" Did you mean {by_lowercase[close[0]]!r}?" if close else ""
    return RunError(f"unknown {what} {name!r}.{suggestion} {advice}")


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
        matches: Iterable[str] = [names[name] for name in names if fnmatchcase(name, pattern)]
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
