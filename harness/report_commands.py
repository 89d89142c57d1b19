"""The commands that read stored runs. Imports are late, so that `--help` is quick."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from .errors import RunError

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
