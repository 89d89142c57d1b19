"""What a run prints."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from ..reports.model import STATUSES, Cell, Run
from ..reports.summary import causes, headline

_STYLES = {"error": "bold red", "warning": "yellow", "gap": "cyan"}
_LISTED = {"error": 20, "warning": 6, "gap": 4}

console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def progress(run: Run) -> Iterator[Callable[[Cell], None]]:
    """A bar on a terminal; elsewhere, a plain line for each op."""
    if console.is_terminal:
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        # With no refresh thread, as the jobs are forked while the bar is up.
        with Progress(*columns, console=console, transient=True, auto_refresh=False) as bar:
            task = bar.add_task(f"loading {run.backend}", total=len(run.planned))
            yield lambda cell: bar.update(task, advance=1, description=cell.op, refresh=True)
        return

    def line_per_op(cell: Cell) -> None:
        done = len(run.cells)
        if done == len(run.planned) or run.planned[done][0] != cell.op:
            statuses = Counter(other.status for other in run.cells if other.op == cell.op)
            console.print(f"[{done}/{len(run.planned)}] {cell.op}: {_counted(statuses)}")

    yield line_per_op


def print_summary(run: Run, report: Path) -> None:
    for severity, limit in _LISTED.items():
        found = [cause for cause in causes(run) if cause.finding.severity == severity]
        if found:
            console.print(f"\n{severity.capitalize()}s", style=_STYLES[severity])
        for cause in found[:limit]:
            finding = cause.finding
            console.print(
                f"  {cause.op} [{finding.kind}] in {', '.join(cause.dtypes)}", style="bold"
            )
            console.print(f"    {finding.call}\n    {finding.message[:200]}")
        if len(found) > limit:
            console.print(f"  and {len(found) - limit} more in the report")
    statuses = Counter(cell.status for cell in run.cells)
    console.print(
        f"\n{run.cases:,} cases and {run.checks:,} checks in {run.seconds:.1f} s. "
        f"Cells: {_counted(statuses)}."
    )
    console.print(headline(run), style="bold green" if run.exit_code == 0 else "bold red")
    console.print(f"Report: {report}")


def _counted(statuses: Counter[str]) -> str:
    return ", ".join(f"{statuses[status]} {status}" for status in STATUSES if statuses[status])
