"""`opparity accept` and `opparity replay`. Imports are late, so that `--help` is quick."""

from __future__ import annotations

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from .errors import RunError
from .settings import Settings

RunArgument = Annotated[Path, typer.Argument(metavar="DIR", help="A run's folder.")]


def accept(
    folder: RunArgument,
    known: Annotated[Path, typer.Option(metavar="FILE", help="The TOML file to write or update.")],
    reason: Annotated[str, typer.Option(help="The reason for entries that have none yet.")] = "",
) -> None:
    """Record a run's findings as known, so that `run --known FILE` fails only on new ones."""
    from ..reports.store import RunFolder
    from .causes.symptoms import printable
    from .known import accepting, entries, writing

    run, version = RunFolder.open(folder).load_with_version()
    if version == 1:
        raise RunError(f"{folder} is from an opparity that stored no triggers; run it again")
    empty = entries.Contents(format_version=entries.FORMAT_VERSION)
    cells = [(cell.op, cell.dtype) for cell in run.cells]
    old = entries.read_known(known, cells).contents if known.exists() else empty
    try:
        accepted = accepting.accept(run, old, printable(reason))
        entries.validate(accepted.contents, known, cells)
        writing.write_known(known, accepted.contents)
    except (ValueError, KeyError) as error:
        raise RunError(f"cannot update {known}, which is left as it was: {error}") from error
    for verb in ("added", "changed", "removed"):
        for entry in getattr(accepted, verb):
            why = f" (its reason was: {entry.reason})" if verb == "removed" and entry.reason else ""
            print(printable(f"{verb:8}{entry.id} in {', '.join(entry.dtypes)}{why}"))
    listed = accepted.contents.finding
    blank = sum(not entry.reason for entry in listed)
    advice = f" Give a reason for the {blank} without one." if blank else ""
    print(f"{known} has {len(listed)} {'entry' if len(listed) == 1 else 'entries'}.{advice}")
    if not run.complete:
        print(f"The run is incomplete: only {len(run.cells)} of its cells were accepted.")


def replay(
    folder: RunArgument,
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Findings. [default: all]")
    ] = None,
    backend: Annotated[str | None, typer.Option(help="[default: the run's]")] = None,
    device: Annotated[str | None, typer.Option(help="[default: the run's]")] = None,
    python: Annotated[
        str | None, typer.Option(help="The backend's interpreter. [default: the run's]")
    ] = None,
) -> None:
    """Try a run's findings again. Exits 1 if any is still there, and 0 if all are gone."""
    from ..reports.store import RunFolder
    from . import selection
    from .backend import WorkerBackend
    from .declarations import checked_accuracy, checked_supports
    from .definitions import load_definitions
    from .execution import Executor
    from .replay import replay, select_findings

    run = RunFolder.open(folder).load()
    load_definitions(run.define)
    stored = select_findings(run, ids or [])
    if not stored:
        print(f"{folder} has no findings.")
        return
    settings = Settings(
        backend or run.backend,
        device or run.device,
        timeout=run.timeout,
        python=python or run.python or sys.executable,
        mode=run.mode,
        large=run.large,
        imports=tuple(run.imports),
        folders=tuple(run.folders),
        supports=checked_supports(run.supports, f"{folder}, supports"),
        accuracy=checked_accuracy(run.accuracy, f"{folder}, accuracy"),
    )
    selection.check_backend(settings)
    left = 0
    with closing(WorkerBackend(settings)) as worker:
        for finding, problem in replay(run, stored, Executor(worker, run.timeout)):
            left += bool(problem)
            print(f"there {finding.id}: {problem[:200]}" if problem else f"gone  {finding.id}")
    print(f"{left} still there, {len(stored) - left} gone.")
    raise typer.Exit(int(left > 0))
