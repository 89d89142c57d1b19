"""The HTML pages."""

from __future__ import annotations

import math
import shlex
from os.path import commonprefix
from pathlib import Path, PurePath
from typing import Any

import jinja2

from . import summary, sweeps
from .coverage import coverage
from .declared import terms
from .model import SEVERITIES, Cell, Element, Finding, Run
from .scoreboard import Scoreboard
from .store import RunFolder
from .text import counted, legible, one_line, percent

_LARGEST_EMBEDDED_SCRIPT = 20_000


def report_page(run: Run, folder: RunFolder, way_to_run: str = ".") -> str:
    def by_urgency(cell: Cell) -> list[Finding]:
        return sorted(cell.findings, key=lambda f: (not run.fails(f), f.severity != "error"))

    cells = summary.planned_cells(run)
    return _render(
        "report.html.jinja",
        run=run,
        terms=terms(run),
        cells=cells,
        ops=coverage(run),
        dtypes=summary.in_dtype_order(dtype for _, dtype in cells),
        by_urgency=by_urgency,
        folder=str(folder.path.resolve()),
        way_to_run=way_to_run,
        script_path=lambda finding: PurePath(way_to_run, finding.repro).as_posix(),
        script_exists=lambda finding: folder.script(finding).is_file(),
        script_text=lambda finding: _embeddable(folder.script(finding)),
    )


def scoreboard_page(board: Scoreboard) -> str:
    return _render(
        "scoreboard.html.jinja",
        board=board,
        ops=list(dict.fromkeys(op for op, _ in board.keys)),
        dtypes=summary.in_dtype_order(dtype for _, dtype in board.keys),
    )


def _render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        counted=counted,
        one_line=one_line,
        percent=percent,
        shell_words=shlex.join,
        shell_word=shlex.quote,
        agreeing_digits=_agreeing_digits,
        times_bound=_times_bound,
    )
    environment.globals.update(summary=summary, sweeps=sweeps, severities=SEVERITIES)
    return legible(environment.get_template(template).render(values))


def _embeddable(script: Path) -> str:
    """Empty if the page cannot hold it exactly, or only at too high a cost."""
    try:
        with script.open(encoding="utf-8") as file:
            text = file.read(_LARGEST_EMBEDDED_SCRIPT + 1)
    except (OSError, UnicodeDecodeError):
        return ""
    return text if len(text) <= _LARGEST_EMBEDDED_SCRIPT and legible(text) == text else ""


def _agreeing_digits(element: Element) -> int:
    return len(commonprefix([element.expected, element.actual]))


def _times_bound(element: Element) -> str:
    try:
        ratio = float(element.error) / float(element.bound)
    except (ValueError, ZeroDivisionError):
        return ""
    if not 0 < ratio < math.inf:
        return ""
    return f"{float(f'{ratio:.2g}'):,g}\N{MULTIPLICATION SIGN}"
