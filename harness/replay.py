"""Trying a stored run's findings again."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ..cases.catalogue import OPS
from ..reports.model import SEVERITIES, Cell, Finding, Run
from .causes.symptoms import Failure, printable, symptom_of
from .cell import Tally, batches_of
from .errors import RunError, unknown
from .example import make_example
from .execution import Executor
from .jobs import Task
from .known.entries import KnownOfOp
from .known.stored_calls import StoredCall, restored
from .sampling import tasks_of
from .sweeping.parts import route_for
from .sweeping.sweep import swept_cell
from .trial import verdict_of

Stored = tuple[Cell, Finding]


class Replay(NamedTuple):
    finding: Finding
    problem: str
    """What is wrong now; nothing if the finding is gone."""


def select_findings(run: Run, names: Sequence[str]) -> list[Stored]:
    """By their ids, or their causes'. All if there is no name."""
    stored = [(cell, finding) for cell in run.cells for finding in cell.findings]
    legal = {name for _, finding in stored for name in (finding.id, finding.cause)}
    for name in names:
        if name not in legal:
            raise unknown("finding", name, sorted(legal), "The run's findings.csv lists them.")
    return [(cell, f) for cell, f in stored if not names or f.id in names or f.cause in names]


def replay(run: Run, stored: Sequence[Stored], executor: Executor) -> Iterator[Replay]:
    cells: dict[tuple[str, str], Cell] = {}
    for cell, finding in stored:
        if cell.op not in OPS:
            raise RunError(f"this version of opparity has no op {cell.op!r}")
        if finding.example:
            with np.errstate(all="ignore"):
                yield Replay(finding, _by_example(cell, finding, executor))
            continue
        # With no single call to show it, only its cell can.
        if (key := (cell.op, cell.dtype)) not in cells:
            cells[key] = _checked_again(run, cell, executor).finished()
        now = cells[key]
        alike = [
            f for f in now.findings if f.kind == finding.kind and finding.symptom in ("", f.symptom)
        ]
        unchecked = "".join(f"not checked: {x}" for x in now.skipped if x not in cell.skipped)
        yield Replay(finding, alike[0].message if alike else unchecked)


def _checked_again(run: Run, cell: Cell, executor: Executor) -> Tally:
    def results(tasks: Iterable[Task]) -> Iterator[Any]:
        for task in tasks:
            with np.errstate(all="ignore"):
                yield task(executor)

    if run.sweep:
        route = route_for(None, executor)
        return swept_cell(cell.op, cell.dtype, results, route, KnownOfOp())
    tally = Tally(Cell(cell.op, cell.dtype))
    cases = run.cases_per_cell or OPS[cell.op].default_cases
    for _, part in results(tasks_of(batches_of(cell.op, cell.dtype, run.seed, cases), run.large)):
        tally.absorb(part)
    return tally


def _by_example(cell: Cell, finding: Finding, executor: Executor) -> str:
    try:
        record = msgspec.convert(finding.example, StoredCall)
        trial = restored(OPS[cell.op], record, executor.profile)
    except ValueError as error:
        raise RunError(f"the stored example of {finding.id} is damaged: {error}") from error
    if executor.backend.restarts_cheaply:
        executor.backend.refresh()
    verdict = verdict_of(trial, executor, executor.timeout)
    same = [f for f in verdict.faults if symptom_of(f).pattern == finding.symptom]
    # Another fault can hide this one. A gap elsewhere, such as no gradients, cannot.
    hiding = [f for f in verdict.faults if SEVERITIES[f.kind] == "error" or not verdict.judged]
    if same or hiding:
        example = make_example(Failure(trial, (same or hiding)[0]), "", executor.backend)
        return ("" if same else "fails in another way: ") + printable(example.message)
    return "" if verdict.judged else "the call can no longer be judged"
