"""A run's options, from `[tool.opparity]` and from a command line or a test's mark."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import nullcontext
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypedDict

import tomllib
from msgspec import Meta

from ..candidate_backends.registry import BUILTINS, is_file
from ..protocol.dialect import Mode
from . import selection
from .declarations import checked_accuracy, checked_supports
from .definitions import load_definitions
from .errors import RunError, naming
from .settings import DEFAULT_TIMEOUT, GRAPH_TIMEOUT, MAX_CASES, MAX_JOBS, Settings
from .tables import checked_table

_Amount = Annotated[float, Meta(ge=0.1, le=1e9)]
_LARGEST_FILE = 2**20
_OF_ONE_BACKEND = ("device", "imports", "python", "known", "supports", "accuracy")
_PATHS = {"backend": is_file, "python": os.path.dirname, "known": bool, "out": bool}
_HINTS = {"import": "imports", "profile": "accuracy", "output": "out", "workers": "jobs"}


class Options(TypedDict, total=False):
    backend: str
    ops: Sequence[str]
    dtypes: Sequence[str]
    device: str
    mode: Mode
    imports: Sequence[str]
    define: Sequence[str]
    cases: Annotated[int, Meta(ge=1, le=MAX_CASES)]
    seed: int
    jobs: Annotated[int, Meta(ge=1, le=MAX_JOBS)]
    python: str
    timeout: _Amount
    memory: _Amount
    known: str
    fail_on: Sequence[str]
    out: str
    scheduler: str
    supports: Any
    accuracy: Any


class Config(NamedTuple):
    path: Path | None = None
    options: dict[str, Any] = {}

    def relative(self) -> Config:
        """With paths as they would be typed here, so that runs in other checkouts agree."""
        paths = [key for key in _paths_in(self.options) if key != "python"]
        return Config(
            self.path, self.options | {k: os.path.relpath(self.options[k]) for k in paths}
        )


class Chosen(NamedTuple):
    """Options with their names looked up."""

    settings: Settings
    cells: list[tuple[str, str]]
    gates: list[str]
    options: dict[str, Any]


def nearest_config(folder: Path) -> Config:
    paths = (parent / "pyproject.toml" for parent in (folder, *folder.parents))
    path = next(filter(os.path.isfile, paths), None)
    return read_config(path, is_required=False) if path else Config()


def read_config(path: Path, is_required: bool = True) -> Config:
    """Paths in the file count from its folder."""
    with naming(path):
        table = _our_table(path, is_required)
    if table is None:
        return Config()
    with naming(f"{path}, [tool.opparity]"):
        return Config(path, with_paths_from(path.parent, checked_options(table, path.parent)))


def with_paths_from(folder: Path, options: dict[str, Any]) -> dict[str, Any]:
    paths = _paths_in(options)
    return options | {
        key: os.path.abspath(folder / os.path.expanduser(options[key])) for key in paths
    }


def _paths_in(options: dict[str, Any]) -> list[str]:
    return [key for key, is_path in _PATHS.items() if is_path(options.get(key, ""))]


def _our_table(path: Path, is_required: bool) -> Any:
    if not path.is_file():
        raise RunError("there is no such file")
    if path.stat().st_size > _LARGEST_FILE:
        raise RunError("a settings file has at most 1 MiB")
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise RunError(f"this is not TOML in UTF-8: {error}") from error
    tools = tables["tool"] if isinstance(tables.get("tool"), dict) else {}
    if "opparity" in tools:
        return tools["opparity"]
    headings = [f"tool.{name}" for name in tools] + [name for name in tables if name != "tool"]
    headings += [f"tools.{name}" for name in tables.get("tools", ())]
    for heading in headings:
        if get_close_matches(heading.rpartition(".")[2].lower(), ["opparity"], cutoff=0.86):
            raise RunError(f"unknown table [{heading}]. Did you mean [tool.opparity]?")
    if is_required:
        raise RunError("it has no table [tool.opparity]")


def checked_options(table: object, folder: Path = Path()) -> dict[str, Any]:
    """Loads the definitions that it names, from `folder`, as its other names may be theirs."""
    if isinstance(table, dict) and "import" in table:  # As on the command line.
        table = {"imports" if key == "import" else key: value for key, value in table.items()}
    options = checked_table(table, Options, _HINTS)
    if "define" in options:
        options["define"] = [os.path.abspath(folder / path) for path in options["define"]]
        with naming("define"):
            load_definitions(options["define"])
    checks = {
        "ops": lambda names: selection.select_ops(",".join(names)),
        "dtypes": lambda names: selection.select_dtypes(",".join(names)),
        "fail_on": lambda names: selection.select_gates(",".join(names)),
    }
    for key in options.keys() & checks.keys():
        with naming(key):
            checks[key](options[key])
    for key, check in (("supports", checked_supports), ("accuracy", checked_accuracy)):
        if key in options:
            options[key] = check(options[key], key)
    return options


def chosen(config: Config, given: dict[str, Any], folders: Sequence[Path] = ()) -> Chosen:
    """`given` overrides the file, key by key. Modules are looked for in `folders` too."""
    given, stored = {key: x for key, x in given.items() if x is not None}, config.options
    if "define" in given:  # The file's ops are loaded too, so scripts and clusters need both.
        given["define"] = [*stored.get("define", ()), *given["define"]]
    if not _is_same_backend(given.get("backend"), stored.get("backend")):
        stored = {key: value for key, value in stored.items() if key not in _OF_ONE_BACKEND}
    options = stored | given
    if "backend" not in options:
        raise RunError(
            "no backend is named. Give one, such as torch, or set `backend` in [tool.opparity]."
        )
    mode = options.get("mode", "eager")
    options.setdefault("timeout", GRAPH_TIMEOUT if mode == "graph" else DEFAULT_TIMEOUT)
    if builtin := BUILTINS.get(options["backend"]):
        options.setdefault("device", builtin.device)
    if options.get("large") and mode == "graph":
        raise RunError("--large checks eager mode only")
    if not re.fullmatch(r"cpu|cuda(:\d{1,4})?", device := options.get("reference_device", "cpu")):
        raise RunError(f"the reference runs on cpu, cuda or cuda:N, and not on {device!r}")
    options["imports"] = tuple(selection.split_list(",".join(options.get("imports", ()))))
    options["define"] = tuple(map(os.path.abspath, options.get("define", ())))
    near = [*folders, config.path.parent] if config.path else folders
    settings = Settings(
        **{key: options[key] for key in options.keys() & Settings.__dataclass_fields__.keys()},
        folders=tuple(map(os.path.abspath, near)),
        config=config.path and str(config.path),
    )
    with naming(config.path) if "backend" not in given else nullcontext():
        selection.check_backend(settings)
    ops, dtypes = (",".join(options[key]) if key in options else None for key in ("ops", "dtypes"))
    gates = selection.select_gates(",".join(options.get("fail_on", ())))
    return Chosen(settings, selection.select_cells(ops, dtypes, mode), gates, options)


def _is_same_backend(given: str | None, stored: str | None) -> bool:
    return not (given and stored) or os.path.abspath(given) == os.path.abspath(stored)
