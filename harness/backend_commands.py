"""`opparity backends` and `new-backend`, and the options that name a backend.

Imports are late, so that `--help` is quick.
"""

from __future__ import annotations

import re
import sys
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from .errors import RunError
from .settings import DEFAULT_TIMEOUT, GRAPH_TIMEOUT, Settings

BACKEND_HELP = "torch, paddle, oneflow, jax, numpy, like-torch:MODULE, a plug-in, or FILE.py."


class Modes(Enum):
    eager = "eager"
    graph = "graph"


DeviceOption = Annotated[str, typer.Option(help="The device that the backend runs on.")]
ModeOption = Annotated[Modes, typer.Option(help="Whether calls are compiled.")]
ImportOption = Annotated[
    list[str] | None,
    typer.Option("--import", metavar="MODULE", help="Import this too, such as a device's plug-in."),
]
PythonOption = Annotated[
    str | None, typer.Option(help="The backend's interpreter. [default: this one]")
]


def settings_for(
    backend: str, device: str, mode: Modes, imports: list[str] | None, python: str | None
) -> Settings:
    from .selection import check_backend, split_list

    settings = Settings(
        backend,
        device,
        timeout=GRAPH_TIMEOUT if mode is Modes.graph else DEFAULT_TIMEOUT,
        python=python or sys.executable,
        mode=mode.value,
        imports=tuple(split_list(",".join(imports or ()))),
    )
    check_backend(settings)
    return settings


def backends(
    check: Annotated[
        str | None, typer.Option(metavar="BACKEND", help="Test this backend's adapter, and no op.")
    ] = None,
    device: DeviceOption = "cpu",
    mode: ModeOption = Modes.eager,
    imports: ImportOption = None,
    python: PythonOption = None,
) -> None:
    """List the backends, or test an adapter. That exits 1 if the adapter is at fault."""
    if check is None:
        from .listings import print_backends

        if python or imports or device != "cpu" or mode is Modes.graph:
            raise RunError("--device, --mode, --import and --python go with --check BACKEND")
        print_backends()
        return
    from .adapter_check import check_adapter
    from .listings import print_adapter_check

    results = check_adapter(settings_for(check, device, mode, imports, python))
    print_adapter_check(results)
    statuses = {result.status for result in results}
    raise typer.Exit(1 if "failed" in statuses else 0 if "ok" in statuses else 2)


def new_backend(
    name: Annotated[str, typer.Argument(help="The framework's name, such as mychip.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="[default: NAME_backend.py]")
    ] = None,
) -> None:
    """Write an adapter that works as it is, on NumPy, to be changed for your framework."""
    from .scripts import template

    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", name):
        raise RunError(f"{name!r} is not a name of letters, digits, - and _; for a path, use --out")
    path = out or Path(f"{name.replace('-', '_')}_backend.py")
    if path.suffix != ".py":
        raise RunError(f"an adapter's file ends in .py, and {path} does not")
    kind = "".join(word[:1].upper() + word[1:] for word in re.split("[-_]", name)) + "Backend"
    text = template("starter.py.jinja").render(name=name, kind=kind)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError as error:
        raise RunError(f"{path} exists, and is left as it was") from error
    print(f"Wrote {path}. Next:\n  opparity backends --check {path}\n  opparity run {path}")
