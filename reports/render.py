"""Writing all reports of a run."""

from __future__ import annotations

import shlex
from collections import Counter
from pathlib import Path

import jinja2

from ..protocol.dtypes import DTYPES
from .model import STATUSES, Cell, Finding, Run
from .store import RunFolder
from .summary import causes, headline
from .tables import findings_csv, results_csv

_LARGEST_EMBEDDED_SCRIPT = 12_000


def write_reports(run: Run, folder: RunFolder) -> Path:
    """Returns the page's path."""
    folder.write("results.csv", results_csv(run))
    folder.write("findings.csv", findings_csv(run))
    return folder.write("report.html", _page(run, folder))


def _page(run: Run, folder: RunFolder) -> str:
    def embedded_script(finding: Finding) -> str | None:
        path = folder.script(finding)
        return path.read_text("utf-8") if path.stat().st_size <= _LARGEST_EMBEDDED_SCRIPT else None

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    ops: dict[str, dict[str, Cell | None]] = {}
    for op, dtype in run.planned:
        ops.setdefault(op, {})[dtype] = None
    for cell in run.cells:
        ops[cell.op][cell.dtype] = cell
    return environment.get_template("report.html.jinja").render(
        run=run,
        headline=headline(run),
        command=shlex.join(run.command),
        ops=ops,
        dtypes=[name for name in DTYPES if any(name in row for row in ops.values())],
        causes=causes(run),
        statuses=STATUSES,
        counts=Counter(cell.status for cell in run.cells),
        total=lambda cells, name: sum((Counter(getattr(c, name)) for c in cells), Counter()),
        embedded_script=embedded_script,
    )
