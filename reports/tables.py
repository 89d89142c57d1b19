"""results.csv and findings.csv."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Sequence

from .model import Run

_RESULTS = (
    "backend device op dtype status cases checks failed warned decisive decisive_gradients seconds"
)
_FINDINGS = (
    "id backend device op dtype form kind severity known message repro "
    "checks forms call passes_assert_close"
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


def findings_csv(run: Run) -> str:
    rows = (
        [
            *(f.id, run.backend, run.device, cell.op, cell.dtype, f.form, f.kind, f.severity),
            *(False, f.message, f.repro, f.checks, "; ".join(f.forms), f.call),
            f.evidence.passes_assert_close if f.evidence else None,
        ]
        for cell in run.cells
        for f in cell.findings
    )
    return _csv(_FINDINGS.split(), rows)


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows([_field(value) for value in row] for row in rows)
    return text.getvalue()


def _field(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.3f}"
    # A spreadsheet would run text that starts like a formula.
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
