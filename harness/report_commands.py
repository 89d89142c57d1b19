"""The commands that read stored runs. Imports are late, so that `--help` is quick."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from .errors import RunError
from .settings import DEFAULT_OUT

DEFAULT_SCOREBOARD = Path("opparity-scoreboard")


def report(
    runs: Annotated[list[Path], typer.Argument(help="Folders of runs.", metavar="DIR...")],
    out: Annotated[
        Path | None,
        typer.Option(help=f"Where to write. [default: the run's folder, or {DEFAULT_SCOREBOARD}]"),
    ] = None,
) -> None:
    """Rebuild a run's reports, or show several runs side by side. Exits 0 once written."""
    from ..reports.render import rebuild_reports, write_scoreboard
    from ..reports.scoreboard import scoreboard
    from ..reports.store import RunFolder
    from . import terminal

    folders = [RunFolder.open(path) for path in runs]
    places = [folder.path.resolve() for folder in folders]
    for folder, place in zip(folders, places, strict=True):
        if places.count(place) > 1:
            raise RunError(f"{folder.path} is given twice; a scoreboard takes different runs")
    if len(folders) == 1:
        [folder] = folders
        run = folder.load()
        terminal.print_summary(run, rebuild_reports(run, folder, out or folder.path), folder.path)
    else:
        board = scoreboard({str(folder.path): folder.load() for folder in folders})
        terminal.print_scoreboard(board, write_scoreboard(board, out or DEFAULT_SCOREBOARD))


def diff(
    old: Annotated[Path, typer.Argument(help="The folder of the earlier run.")],
    new: Annotated[Path, typer.Argument(help="The folder of the later run.")],
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print Markdown for a pull request.")
    ] = False,
) -> None:
    """List what changed. Exits 1 with a new error or gap, or if something is no longer checked."""
    from ..reports.diff import compare
    from ..reports.markdown import diff_markdown
    from ..reports.store import RunFolder
    from . import terminal

    changes = compare(RunFolder.open(old).load(), RunFolder.open(new).load())
    if markdown:
        terminal.print_text(diff_markdown(changes).rstrip())
    else:
        terminal.print_diff(changes)
    raise typer.Exit(int(changes.is_worse))


def merge(
    shards: Annotated[list[Path], typer.Argument(help="Folders of shards.", metavar="DIR...")],
    out: Annotated[Path, typer.Option(help="The folder for the whole run.")] = Path(DEFAULT_OUT),
) -> None:
    """Join all shards of a run. Exits as that run would have, or 2 if one is missing or differs."""
    from dataclasses import replace

    from ..reports.render import write_reports
    from ..reports.store import RunFolder
    from . import terminal
    from .merge import merged

    folders = [RunFolder.open(path) for path in shards]
    if out.resolve() in (folder.path.resolve() for folder in folders):
        raise RunError(f"{out} holds one of the shards; give --out another folder")
    run, scripts = merged([(folder, folder.load()) for folder in folders])
    whole = RunFolder(out)
    with whole.locked():
        whole.begin(replace(run, cells=[]))
        for cell in run.cells:
            whole.add(cell, scripts)
        whole.save(run)
        terminal.print_summary(run, write_reports(run, whole))
    raise typer.Exit(run.exit_code)
