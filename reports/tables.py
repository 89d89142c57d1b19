"""The CSV files."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from .model import Run
from .scoreboard import Scoreboard
from .summary import described, status_of
from .text import legible

_RESULTS = (
    "backend device op dtype status cases checks failed warned decisive decisive_gradients seconds"
)
_FINDINGS = (
    "id backend device op dtype form kind severity known message repro "
    "checks forms call passes_assert_close trigger cause cases elements reason"
)


def results_csv(run: Run) -> str:
    rows = (
        [
            *(run.backend, run.device, cell.op, cell.dtype, cell.status),
            *(cell.cases, cell.checks, cell.failed, cell.warned),
            *(cell.decisive, cell.decisive_gradients, cell.seconds),
        ]
        for cell in run.cells
    )
    return _csv(_RESULTS.split(), rows)


def findings_csv(run: Run, way_to_run: str = ".") -> str:
    rows = (
        [
            *(f.id, run.backend, run.device, cell.op, cell.dtype, f.form, f.kind, f.severity),
            *(f.known, described(f), PurePath(way_to_run, f.repro).as_posix()),
            *(f.checks, "; ".join(f.forms), f.call),
            f.evidence.passes_assert_close if f.evidence else None,
            *("; ".join(f.trigger), f.cause, f.cases, f.elements, f.reason),
        ]
        for cell in run.cells
        for f in cell.findings
    )
    return _csv(_FINDINGS.split(), rows)


def scoreboard_csv(board: Scoreboard) -> str:
    rows = (
        [*key, statuses.count("pass"), *statuses]
        for key in board.keys
        for statuses in [[status_of(entrant.cells[key]) for entrant in board.entrants]]
    )
    return _csv(["op", "dtype", "runs_passing", *(e.label for e in board.entrants)], rows)


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([_field(value) for value in row] for row in (header, *rows))
    return legible(text.getvalue())


def _field(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.3f}"
    # A spreadsheet would run text that starts like a formula.
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
