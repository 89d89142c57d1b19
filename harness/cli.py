"""The `opparity` command. Imports are late, so that `--help` is quick."""

from __future__ import annotations

import math
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ..reports.errors import StoreError
from . import backend_commands, finding_commands, report_commands
from .backend_commands import BACKEND_HELP, DeviceOption, ImportOption, ModeOption, PythonOption
from .errors import RunError
from .settings import DEFAULT_SEED, DEFAULT_TIMEOUT, GRAPH_TIMEOUT
from .stops import Stopped, ignore_stops, raise_on_stops

app = typer.Typer(
    help="Check that tensor operators behave as PyTorch specifies.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

MAX_CASES = 1_000_000


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"opparity {version('opparity')}")
        raise typer.Exit


def _finite(number: float | None) -> float | None:
    if number is not None and not math.isfinite(number):
        raise typer.BadParameter(f"{number} is not a finite number.")
    return number


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None: ...


@app.command()
def run(
    backend: Annotated[str, typer.Argument(help=BACKEND_HELP)],
    ops: Annotated[
        list[str] | None,
        typer.Option(help="Names or patterns, such as clip,'nn.*'. [default: all]", metavar="A,B"),
    ] = None,
    dtypes: Annotated[
        list[str] | None, typer.Option(help="Such as float32,int64. [default: all]", metavar="A,B")
    ] = None,
    device: DeviceOption = "cpu",
    mode: ModeOption = backend_commands.Modes.eager,
    imports: ImportOption = None,
    cases: Annotated[
        int | None,
        typer.Option(min=1, max=MAX_CASES, help="For each op and dtype. [default: 100 or 200]"),
    ] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same cases.")] = DEFAULT_SEED,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=256, help="Processes. [default: up to the cores]")
    ] = None,
    python: PythonOption = None,
    timeout: Annotated[
        float | None,
        typer.Option(
            min=0.1,
            callback=_finite,
            help=f"Seconds that one call may take. [default: {DEFAULT_TIMEOUT:.0f}, "
            f"or {GRAPH_TIMEOUT:.0f} in graph mode]",
        ),
    ] = None,
    memory: Annotated[
        float | None,
        typer.Option(
            min=0.1,
            callback=_finite,
            metavar="GB",
            help="What a worker may grow by. [default: from what is free]",
        ),
    ] = None,
    known: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Findings that pass; `accept` writes it.")
    ] = None,
    fail_on: Annotated[
        str, typer.Option(help="What else exits 1, besides errors.", metavar="gap,warning")
    ] = "",
    out: Annotated[Path, typer.Option(help="The folder for the report.")] = Path("opparity-run"),
    resume: Annotated[
        bool, typer.Option("--resume", help="Keep the finished cells in --out, and run the rest.")
    ] = False,
) -> None:
    """Check a backend. Exits 0 with no error, 1 with one, and 2 if it could not check."""
    from ..reports.render import write_reports
    from ..reports.store import RunFolder
    from . import selection, terminal
    from .known.entries import read_known
    from .resume import resumed
    from .run import execute, new_run

    settings = backend_commands.settings_for(backend, device, mode, imports, python)
    timeout = timeout or settings.timeout
    settings = replace(settings, cases=cases, seed=seed, timeout=timeout, memory=memory)
    cells = selection.select_cells(_joined(ops), _joined(dtypes), settings.mode)
    gates = selection.select_gates(fail_on)
    accepted = read_known(known) if known else None
    folder = RunFolder(out)
    result = new_run(settings, cells, gates, accepted)
    with folder.locked():
        if resume:
            result = resumed(result, settings, folder)
        try:
            with terminal.progress(result) as on_cell:
                execute(result, settings, folder, jobs, on_cell, accepted)
        finally:
            ignore_stops()
            if result.cells:
                try:
                    folder.save(result)
                    page = write_reports(result, folder)
                except StoreError as error:
                    advice = f"What finished is kept in {out}; mend that, and add --resume."
                    raise StoreError(f"{error}. {advice}") from error
                terminal.print_summary(result, page)
    raise typer.Exit(result.exit_code)


app.command()(finding_commands.replay)
app.command()(finding_commands.accept)
app.command()(report_commands.report)
app.command()(report_commands.diff)


@app.command("ops")
def list_ops(
    names: Annotated[bool, typer.Option("--names", help="Print one name a line.")] = False,
) -> None:
    """List the ops that can be checked."""
    from ..cases.catalogue import OPS

    if names:
        print(*OPS, sep="\n")
    else:
        from .listings import print_ops

        print_ops()


app.command()(backend_commands.backends)
app.command()(backend_commands.new_backend)


def _joined(values: list[str] | None) -> str | None:
    return ",".join(values) if values else None


def main() -> None:
    # Nothing here uses BLAS, whose idle threads would only slow the start and the forks.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        raise_on_stops()
        app()
    except (RunError, StoreError, OSError, Stopped) as error:
        print(f"opparity: {error}", file=sys.stderr)
        sys.exit(2)
    except Exception as error:
        print(f"opparity: internal error, which is not the backend's: {error!r}", file=sys.stderr)
        sys.exit(2)
