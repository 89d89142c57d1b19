"""`opparity run` and `opparity sweep`. Imports are late, so that `--help` is quick."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..reports.errors import StoreError
from .backend_commands import (
    BackendArgument,
    ConfigOption,
    DefineOption,
    DeviceOption,
    DtypesOption,
    ImportOption,
    ModeOption,
    NoConfigOption,
    OpsOption,
    PythonOption,
    SeedOption,
    options_of,
)
from .settings import DEFAULT_OUT, DEFAULT_TIMEOUT, GRAPH_TIMEOUT, MAX_CASES, MAX_JOBS, SWEEP_OUT
from .stops import ignore_stops

if TYPE_CHECKING:
    from .options import Chosen


def _finite(number: float | None) -> float | None:
    if number is not None and not math.isfinite(number):
        raise typer.BadParameter(f"{number} is not a finite number.")
    return number


ReferenceOption = Annotated[
    str | None,
    typer.Option(
        metavar="cpu|cuda", help="Where the reference runs. [default: where it is cheaper]"
    ),
]
JobsOption = Annotated[
    int | None, typer.Option(min=1, max=MAX_JOBS, help="Processes. [default: up to the cores]")
]
TimeoutOption = Annotated[
    float | None,
    typer.Option(
        min=0.1,
        callback=_finite,
        help=f"Seconds that one call may take. [default: {DEFAULT_TIMEOUT:.0f}, "
        f"or {GRAPH_TIMEOUT:.0f} in graph mode]",
    ),
]
MemoryOption = Annotated[
    float | None,
    typer.Option(
        min=0.1,
        callback=_finite,
        metavar="GB",
        help="What a worker may grow by. [default: from what is free]",
    ),
]
KnownOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Findings that pass; `accept` writes it.")
]
FailOnOption = Annotated[
    list[str] | None, typer.Option(help="What else exits 1, besides errors.", metavar="gap,warning")
]
ShardOption = Annotated[
    str | None, typer.Option(metavar="I/N", help="Run one part of N; `merge` joins them.")
]
ResumeOption = Annotated[
    bool, typer.Option("--resume", help="Keep the finished cells in --out, and run the rest.")
]


def run(
    backend: BackendArgument = None,
    ops: OpsOption = None,
    dtypes: DtypesOption = None,
    device: DeviceOption = None,
    reference_device: ReferenceOption = None,
    mode: ModeOption = None,
    imports: ImportOption = None,
    define: DefineOption = None,
    cases: Annotated[
        int | None,
        typer.Option(min=1, max=MAX_CASES, help="For each op and dtype. [default: 100 to 800]"),
    ] = None,
    large: Annotated[
        bool, typer.Option("--large", help="Add cases past 2^31 elements, and 65,535 on each axis.")
    ] = False,
    seed: SeedOption = None,
    jobs: JobsOption = None,
    python: PythonOption = None,
    timeout: TimeoutOption = None,
    memory: MemoryOption = None,
    known: KnownOption = None,
    fail_on: FailOnOption = None,
    shard: ShardOption = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help=f"The folder for the report. [default: {DEFAULT_OUT}]")
    ] = None,
    resume: ResumeOption = False,
    config: ConfigOption = None,
    no_config: NoConfigOption = False,
) -> None:
    """Check a backend. Exits 0 with no error, 1 with one, and 2 if it could not check."""
    given = {"backend": backend, "ops": ops, "dtypes": dtypes, "device": device, "mode": mode}
    given |= {"imports": imports, "cases": cases, "seed": seed, "jobs": jobs, "python": python}
    given |= {"timeout": timeout, "memory": memory, "known": known, "fail_on": fail_on}
    given |= {"scheduler": scheduler, "out": out, "reference_device": reference_device}
    _check(options_of(config, no_config, large=large, define=define, **given), shard, resume)


def sweep(
    backend: BackendArgument = None,
    ops: OpsOption = None,
    dtypes: DtypesOption = None,
    device: DeviceOption = None,
    reference_device: ReferenceOption = None,
    mode: ModeOption = None,
    imports: ImportOption = None,
    define: DefineOption = None,
    jobs: JobsOption = None,
    python: PythonOption = None,
    timeout: TimeoutOption = None,
    memory: MemoryOption = None,
    known: KnownOption = None,
    fail_on: FailOnOption = None,
    shard: ShardOption = None,
    out: Annotated[Path, typer.Option(help="The folder for the report.")] = Path(SWEEP_OUT),
    resume: ResumeOption = False,
    config: ConfigOption = None,
    no_config: NoConfigOption = False,
) -> None:
    """Put every 16- or 32-bit float through a unary op, or 16-bit pair through a binary one."""
    from .sweeping.sweep import sweepable

    given = {"backend": backend, "ops": ops, "dtypes": dtypes, "device": device, "mode": mode}
    given |= {"imports": imports, "jobs": jobs, "python": python, "timeout": timeout, "out": out}
    given |= {"memory": memory, "known": known, "fail_on": fail_on, "define": define}
    chosen = options_of(config, no_config, sweep=True, reference_device=reference_device, **given)
    _check(chosen._replace(cells=sweepable(chosen.cells, ops or [], dtypes or [])), shard, resume)


def _check(chosen: Chosen, shard: str | None, resume: bool) -> None:
    from functools import partial

    from ..reports.render import write_reports
    from ..reports.store import RunFolder
    from . import terminal
    from .known.entries import read_known
    from .merge import as_shard
    from .resume import resumed
    from .run import execute, new_run
    from .sampling import sampled_cells
    from .sweeping.sweep import swept_cells

    settings, cells, gates, options = chosen
    accepted = read_known(Path(options["known"]), cells) if "known" in options else None
    folder = RunFolder(out := Path(options.get("out", DEFAULT_OUT)))
    result = new_run(settings, cells, gates, accepted)
    result = result if shard is None else as_shard(result, shard)
    shared = {"settings": settings, "jobs": options.get("jobs"), "known": accepted}
    if settings.config:
        terminal.print_text(f"Settings from {settings.config}")
    with folder.locked():
        if resume:
            result = resumed(result, settings, folder)
        try:
            with terminal.progress(result) as progress:
                if settings.sweep:
                    source = partial(swept_cells, on_part=progress.on_part, **shared)
                else:
                    source = partial(sampled_cells, scheduler=options.get("scheduler"), **shared)
                execute(result, settings, folder, source, progress.on_cell)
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
