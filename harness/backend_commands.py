"""`opparity backends` and `new-backend`, and the options that name a backend.

Imports are late, so that `--help` is quick.
"""

from __future__ import annotations

import re
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .errors import RunError
from .settings import DEFAULT_SEED

if TYPE_CHECKING:
    from .options import Chosen

BACKEND_HELP = "torch, paddle, oneflow, jax, numpy, cupy, like-torch:MODULE, a plug-in, or FILE.py."


class Modes(Enum):
    eager = "eager"
    graph = "graph"


BackendArgument = Annotated[
    str | None, typer.Argument(help=f"{BACKEND_HELP} [default: as in [tool.opparity]]")
]
OpsOption = Annotated[
    list[str] | None,
    typer.Option(help="Names or patterns, such as clip,'nn.*'. [default: all]", metavar="A,B"),
]
DtypesOption = Annotated[
    list[str] | None, typer.Option(help="Such as float32,int64. [default: all]", metavar="A,B")
]
SeedOption = Annotated[
    int | None, typer.Option(help=f"The same seed gives the same cases. [default: {DEFAULT_SEED}]")
]
DeviceOption = Annotated[
    str | None, typer.Option(help="The backend's device, such as cuda. [default: cpu]")
]
ModeOption = Annotated[
    Modes | None, typer.Option(help="Whether calls are compiled. [default: eager]")
]
ImportOption = Annotated[
    list[str] | None,
    typer.Option("--import", metavar="MODULE", help="Import this too, such as a device's plug-in."),
]
DefineOption = Annotated[
    list[str] | None, typer.Option(metavar="FILE.py", help="A file that defines ops of your own.")
]
PythonOption = Annotated[
    str | None, typer.Option(help="The backend's interpreter. [default: this one]")
]
ConfigOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="It has [tool.opparity]. [default: the nearest pyproject.toml]"
    ),
]
NoConfigOption = Annotated[bool, typer.Option("--no-config", help="Read no settings file.")]


def options_of(config: Path | None, no_config: bool, **given: Any) -> Chosen:
    """Those on the command line, which are None if they are absent, over the settings file's."""
    from .definitions import load_definitions
    from .options import Config, chosen, nearest_config, read_config

    load_definitions(given.get("define") or ())
    if config and no_config:
        raise RunError("--config and --no-config contradict each other")
    stored = (
        Config() if no_config else read_config(config) if config else nearest_config(Path.cwd())
    )
    given = {key: x.value if isinstance(x, Modes) else x for key, x in given.items()}
    return chosen(stored.relative(), given)


def backends(
    check: Annotated[
        str | None, typer.Option(metavar="BACKEND", help="Test this backend's adapter, and no op.")
    ] = None,
    device: DeviceOption = None,
    mode: ModeOption = None,
    imports: ImportOption = None,
    python: PythonOption = None,
) -> None:
    """List the backends, or test an adapter. That exits 1 if the adapter is at fault."""
    if check is None:
        from .listings import print_backends

        if python or imports or device not in (None, "cpu") or mode is Modes.graph:
            raise RunError("--device, --mode, --import and --python go with --check BACKEND")
        print_backends()
        return
    from .adapter_check import check_adapter
    from .listings import print_adapter_check

    given = {"device": device, "mode": mode, "imports": imports, "python": python}
    results = check_adapter(options_of(None, True, backend=check, **given).settings)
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


def export(
    backend: BackendArgument = None,
    ops: OpsOption = None,
    dtypes: DtypesOption = None,
    device: DeviceOption = None,
    imports: ImportOption = None,
    define: DefineOption = None,
    seed: SeedOption = None,
    python: PythonOption = None,
    mark_failing: Annotated[
        bool, typer.Option("--mark-failing", help="Mark the tests that fail now as expected to.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Or a folder. [default: test_OP.py]")
    ] = None,
    config: ConfigOption = None,
    no_config: NoConfigOption = False,
) -> None:
    """Write standalone unit tests in a framework's spelling. Exits 1 if some of them fail now."""
    from .exporting.writing import export_tests

    given = {"backend": backend, "ops": ops, "dtypes": dtypes, "device": device}
    given |= {"imports": imports, "seed": seed, "python": python, "mode": Modes.eager}
    chosen = options_of(config, no_config, define=define, **given)
    if "ops" not in chosen.options:
        raise RunError("name the ops to export with --ops")
    raise typer.Exit(export_tests(chosen.settings, chosen.cells, out, mark_failing))
