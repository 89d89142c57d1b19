"""The `opparity` command. Imports are late, so that `--help` is quick."""

from __future__ import annotations

import math
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from ..reports.errors import StoreError
from . import backend_commands, finding_commands, report_commands
from .backend_commands import (
    BackendArgument,
    ConfigOption,
    DeviceOption,
    DtypesOption,
    ImportOption,
    ModeOption,
    NoConfigOption,
    OpsOption,
    PythonOption,
    SeedOption,
)
from .errors import RunError
from .settings import DEFAULT_OUT, DEFAULT_TIMEOUT, GRAPH_TIMEOUT, MAX_CASES, MAX_JOBS
from .stops import Stopped, ignore_stops, raise_on_stops

app = typer.Typer(
    help="Check that tensor operators behave as PyTorch specifies.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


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
    backend: BackendArgument = None,
    ops: OpsOption = None,
    dtypes: DtypesOption = None,
    device: DeviceOption = None,
    mode: ModeOption = None,
    imports: ImportOption = None,
    cases: Annotated[
        int | None,
        typer.Option(min=1, max=MAX_CASES, help="For each op and dtype. [default: 100 or 200]"),
    ] = None,
    seed: SeedOption = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=MAX_JOBS, help="Processes. [default: up to the cores]")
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
        list[str] | None,
        typer.Option(help="What else exits 1, besides errors.", metavar="gap,warning"),
    ] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Run one part of N; `merge` joins them.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help=f"The folder for the report. [default: {DEFAULT_OUT}]")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Keep the finished cells in --out, and run the rest.")
    ] = False,
    config: ConfigOption = None,
    no_config: NoConfigOption = False,
) -> None:
    """Check a backend. Exits 0 with no error, 1 with one, and 2 if it could not check."""
    from ..reports.render import write_reports
    from ..reports.store import RunFolder
    from . import terminal
    from .known.entries import read_known
    from .merge import as_shard
    from .resume import resumed
    from .run import execute, new_run

    given = {"backend": backend, "ops": ops, "dtypes": dtypes, "device": device, "mode": mode}
    given |= {"imports": imports, "cases": cases, "seed": seed, "jobs": jobs, "python": python}
    given |= {"timeout": timeout, "memory": memory, "known": known, "fail_on": fail_on}
    given |= {"scheduler": scheduler, "out": out}
    settings, cells, gates, options = backend_commands.options_of(config, no_config, **given)
    accepted = read_known(Path(options["known"])) if "known" in options else None
    folder = RunFolder(out := Path(options.get("out", DEFAULT_OUT)))
    result = new_run(settings, cells, gates, accepted)
    result = result if shard is None else as_shard(result, shard)
    jobs, scheduler = options.get("jobs"), options.get("scheduler")
    if settings.config:
        terminal.print_text(f"Settings from {settings.config}")
    with folder.locked():
        if resume:
            result = resumed(result, settings, folder)
        try:
            with terminal.progress(result) as on_cell:
                execute(result, settings, folder, jobs, on_cell, accepted, scheduler)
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
app.command()(report_commands.merge)
app.command()(backend_commands.export)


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
