"""What the commands print about runs."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from ..reports import summary, sweeps
from ..reports.declared import terms
from ..reports.diff import Change, Diff
from ..reports.model import Cell, Run
from ..reports.scoreboard import Scoreboard
from ..reports.summary import Cause, Fixed
from ..reports.text import one_line

T = TypeVar("T")


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Falls silent and goes on, so that `| head` changes no exit code and loses no report."""
        with suppress(SystemExit):
            super().on_broken_pipe()


console = _Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


class Watcher(NamedTuple):
    on_cell: Callable[[Cell], None]
    on_part: Callable[[str, float], None]
    """Gets the name of a cell that takes long, and the share of it that is done."""


@contextmanager
def progress(run: Run) -> Iterator[Watcher]:
    """A bar on a terminal; elsewhere, a plain line for each op and each tenth of a long cell."""
    if console.is_terminal:
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        # With no refresh thread, as the jobs are forked while the bar is up.
        with Progress(*columns, console=console, transient=True, auto_refresh=False) as bar:
            loading = f"loading {run.backend}"
            task = bar.add_task(loading, total=len(run.planned), completed=len(run.cells))

            def advance(name: str, share: float) -> None:
                bar.update(task, completed=len(run.cells) + share, description=name, refresh=True)

            yield Watcher(lambda cell: advance(cell.op, 0), advance)
        return

    def line_per_op(cell: Cell) -> None:
        done = len(run.cells)
        if done == len(run.planned) or run.planned[done][0] != cell.op:
            statuses = summary.statuses_in_words(c for c in run.cells if c.op == cell.op)
            console.print(f"[{done}/{len(run.planned)}] {cell.op}: {statuses}")

    @cache
    def line_per_tenth(name: str, tenths: int) -> None:
        if 0 < tenths < 10:
            console.print(f"{name}: {tenths}0%")

    yield Watcher(line_per_op, lambda name, share: line_per_tenth(name, int(10 * share)))


def print_summary(run: Run, report: Path, folder: Path | None = None) -> None:
    """`folder` is the run's, if the report lies elsewhere."""
    groups, gone, folder = summary.triage(run), summary.fixed(run), folder or report.parent

    def with_script(cause: Cause) -> list[str]:
        return [*_in_full(cause), f"script: {folder / cause.finding.repro}"]

    swept = [cell for cell in run.cells if cell.sweep and cell.cases]
    _section("Swept", "bold", swept, lambda cell: list(sweeps.lines_of(cell)))
    _section("Fails the run", "bold red", groups.failing, with_script, 20)
    _section("Does not fail the run", "yellow", groups.tolerated, _in_brief, 8)
    _section("Known", "cyan", groups.known, lambda cause: [_title(cause)], 5)
    _section("Not checked", "yellow", summary.skipped(run), lambda line: [line], 8)
    _section("Fixed known entries", "green", gone, _fixed_entry, 20)
    if gone and run.known:
        command = shlex.join(["opparity", "accept", str(folder), "--known", run.known.path])
        _say(f"`{command}` {summary.what_accept_does(run)}.", indent=2)
    statuses = summary.statuses_in_words(summary.planned_cells(run).values())
    console.print(f"\n{summary.effort(run).capitalize()}. Cells: {statuses}.")
    console.print(summary.headline(run), style="bold red" if run.exit_code else "bold green")
    for title, line in terms(run).items():
        _say(f"{title}: {line}.")
    if not run.complete:
        console.print(summary.RESUME_ADVICE)
    _say(f"Report: {report}")


def print_diff(diff: Diff) -> None:
    console.print(diff.headline, style="bold red" if diff.is_worse else "bold green")
    for caveat in diff.caveats:
        _say(caveat)
    _section("New", "bold red", diff.new, _in_full)
    _section("No longer checked", "bold red", diff.no_longer_checked, _change)
    _section("Fixed", "green", diff.fixed, _in_brief)
    _section("Newly passing", "green", diff.newly_passing, _change)


def print_scoreboard(board: Scoreboard, page: Path) -> None:
    rows = [[one_line(label), *counts] for label, *counts in board.table]
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    for label, *counts in rows:
        print_text("  ".join([label.ljust(first), *map(str.rjust, counts, others)]))
    console.print(f"\n{board.rule}")
    _say(f"Scoreboard: {page}")


def print_text(text: str, style: str | None = None) -> None:
    """Whatever the encoding of the output."""
    console.print(text.encode(console.encoding, "replace").decode(console.encoding), style=style)


def _section(
    title: str,
    style: str,
    items: Sequence[T],
    lines: Callable[[T], list[str]],
    limit: int | None = None,
) -> None:
    if items:
        console.print(f"\n{title} ({len(items):,})", style=style)
    for item in items[:limit]:
        first, *rest = lines(item)
        _say(first, indent=2, style="bold" if rest else None)
        for line in rest:
            _say(line, indent=4)
    if limit and len(items) > limit:
        console.print(f"  and {len(items) - limit:,} more in the report")


def _title(cause: Cause) -> str:
    finding = cause.finding
    where = ", ".join(filter(None, (*cause.dtypes, finding.only)))
    return f"{cause.op} [{finding.severity}: {finding.kind}] in {where}"


def _in_brief(cause: Cause) -> list[str]:
    return [_title(cause), one_line(cause.finding.message, 200)]


def _in_full(cause: Cause) -> list[str]:
    finding = cause.finding
    grown = [f"worse than its known entry: {finding.grown}"] if finding.grown else []
    known = " (known)" if finding.known else ""
    return [*_in_brief(cause), *grown, f"call: {finding.call}", f"id: {finding.id}{known}"]


def _fixed_entry(gone: Fixed) -> list[str]:
    return [f"{gone.entry.id} {gone.news}"]


def _change(change: Change) -> list[str]:
    return [f"{change.op} in {', '.join(change.dtypes)}: {change.how}"]


def _say(text: str, indent: int = 0, style: str | None = None) -> None:
    print_text(" " * indent + one_line(text), style)
