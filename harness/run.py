"""A whole run: from the selected cells to a stored run."""

from __future__ import annotations

import platform
import sys
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from datetime import datetime, timezone
from importlib.metadata import version

from ..reports.model import Cell, Run
from ..reports.store import RunFolder
from .backend import Description
from .cell import Tally
from .known.entries import Known
from .scripts import script_for
from .settings import Settings

Source = Callable[[list[tuple[str, str]]], Generator[tuple[Description, Tally]]]
"""Checks these cells, in their order."""

_SAVE_EVERY = 1.0
"""Seconds by which the totals in run.json may lag after `kill -9`."""


def new_run(
    settings: Settings,
    cells: Sequence[tuple[str, str]],
    fail_on: list[str],
    known: Known | None = None,
) -> Run:
    return Run(
        backend=settings.backend,
        device=settings.device,
        command=["opparity", *sys.argv[1:]],
        seed=settings.seed,
        cases_per_cell=settings.cases,
        fail_on=fail_on,
        started=datetime.now(timezone.utc).isoformat(timespec="seconds"),
        opparity_version=version("opparity"),
        machine=platform.platform(),
        planned=[list(cell) for cell in cells],
        timeout=settings.timeout,
        python=None if settings.python == sys.executable else settings.python,
        mode=settings.mode,
        imports=list(settings.imports),
        define=list(settings.define),
        folders=list(settings.folders),
        sweep=settings.sweep,
        large=settings.large,
        reference_device=settings.reference_device,
        known=known and known.record({op for op, _ in cells}),
    )


def execute(
    run: Run, settings: Settings, folder: RunFolder, source: Source, on_cell: Callable[[Cell], None]
) -> None:
    """Adds the cells that `run` lacks, storing each as it finishes.

    If this raises, the run is incomplete.
    """
    done = {(cell.op, cell.dtype) for cell in run.cells}
    pending = [(op, dtype) for op, dtype in run.planned if (op, dtype) not in done]
    if not pending:
        return
    started, saved = time.perf_counter() - run.seconds, run.seconds
    try:
        with closing(source(pending)) as tallies:
            for description, tally in tallies:
                run.seconds = round(time.perf_counter() - started, 3)
                if not run.cells:
                    # An earlier run is replaced only now, so a backend that cannot load spares it.
                    run.framework = description.facts
                    run.supports, run.accuracy = description.supports, description.accuracy
                    folder.begin(run)
                run.cells.append(_finish(tally, settings, description, folder))
                if len(run.cells) == 1 or run.seconds > saved + _SAVE_EVERY:
                    folder.save(run)
                    saved = run.seconds
                on_cell(run.cells[-1])
    finally:
        run.seconds = round(time.perf_counter() - started, 3)
        order = {tuple(cell): position for position, cell in enumerate(run.planned)}
        run.cells.sort(key=lambda cell: order[cell.op, cell.dtype])


def _finish(tally: Tally, settings: Settings, backend: Description, folder: RunFolder) -> Cell:
    cell, drafts = tally.finished(), tally.drafts.values()
    folder.add(
        cell, {d.finding.repro: script_for(d, backend, settings, cell.dtype) for d in drafts}
    )
    return cell
