"""What all reports say of a run: its causes, its cells and its verdict."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ..protocol.dtypes import DTYPES
from .model import NOT_CHECKED, STATUSES, Cell, Finding, KnownEntry, Run
from .text import counted, one_line

NOT_RUN = "not run"
MEANINGS = {**STATUSES, NOT_RUN: "the run holds no result for it"}
RESUME_ADVICE = "Repeat the command with --resume to finish the run."
_BY_WEIGHT = ("error", "warning", "gap")
_ELEMENTS = 4


class Cause(NamedTuple):
    """Findings of one op that differ only in dtype."""

    op: str
    dtypes: list[str]
    findings: list[Finding]

    @property
    def finding(self) -> Finding:
        """The one that stands for all."""
        pairs = zip(self.findings, self.dtypes, strict=True)
        return max(pairs, key=lambda pair: (bool(pair[0].grown), pair[1] == "float32"))[0]


def by_cause(findings: Iterable[tuple[Cell, Finding]]) -> list[Cause]:
    """Errors first, then warnings, then gaps."""
    found: dict[tuple[str, bool], Cause] = {}
    for cell, finding in findings:
        cause = found.setdefault((finding.cause, finding.known), Cause(cell.op, [], []))
        cause.dtypes.append(cell.dtype)
        cause.findings.append(finding)
    return sorted(found.values(), key=lambda cause: _BY_WEIGHT.index(cause.finding.severity))


def causes(run: Run) -> list[Cause]:
    return by_cause((cell, finding) for cell in run.cells for finding in cell.findings)


class Triage(NamedTuple):
    failing: list[Cause]
    tolerated: list[Cause]
    """New, but of a severity that does not fail this run."""
    known: list[Cause]


def triage(run: Run) -> Triage:
    groups = Triage([], [], [])
    for cause in causes(run):
        if cause.finding.known:
            groups.known.append(cause)
        else:
            (groups.failing if run.fails(cause.finding) else groups.tolerated).append(cause)
    return groups


def described(finding: Finding) -> str:
    """The message, then the trigger and how the finding has grown."""
    return "; ".join(filter(None, (one_line(finding.message), finding.only, finding.grown)))


def details(finding: Finding) -> list[str]:
    """As lines of plain text: what is wrong, the smallest call, and its worst elements."""
    bad = (
        [element for element in finding.evidence.elements if element.bad]
        if finding.evidence
        else []
    )
    elements = [
        f"at {e.index}: {e.actual}, expected {e.expected} within {e.bound}" for e in bad[:_ELEMENTS]
    ]
    reason = [f"reason: {finding.reason}"] if finding.reason else []
    return [described(finding), finding.call, *finding.inputs, *elements, *reason]


class Fixed(NamedTuple):
    entry: KnownEntry
    dtypes: list[str]
    """Where it is gone."""

    @property
    def can_go(self) -> bool:
        return set(self.dtypes) == set(self.entry.dtypes)

    @property
    def news(self) -> str:
        """Reads on after the entry's id."""
        return "can be removed" if self.can_go else f"is gone in {', '.join(self.dtypes)}"


def fixed(run: Run) -> list[Fixed]:
    """The known entries that are gone in some or all of their dtypes."""
    gone: dict[str, list[str]] = {}
    for cell in run.cells:
        for identifier in cell.gone:
            gone.setdefault(identifier, []).append(cell.dtype)
    entries = run.known.entries if run.known else []
    return [Fixed(entry, gone[entry.id]) for entry in entries if entry.id in gone]


def what_accept_does(run: Run) -> str:
    """To fixed entries. That it also excuses new findings must not come as a surprise."""
    return "removes them" + (", and also accepts what fails the run" if triage(run).failing else "")


def planned_cells(run: Run) -> dict[tuple[str, str], Cell | None]:
    """By op and dtype; None for a cell that was not run."""
    not_run = dict.fromkeys((op, dtype) for op, dtype in run.planned)
    return {**not_run, **{(cell.op, cell.dtype): cell for cell in run.cells}}


def status_of(cell: Cell | None) -> str:
    return cell.status if cell else NOT_RUN


def is_checked(cell: Cell | None) -> bool:
    return status_of(cell) not in (*NOT_CHECKED, NOT_RUN)


def count_statuses(cells: Iterable[Cell | None]) -> dict[str, int]:
    """Of those that occur, worst first."""
    counts = Counter(map(status_of, cells))
    return {status: counts[status] for status in MEANINGS if counts[status]}


def statuses_in_words(cells: Iterable[Cell | None]) -> str:
    return ", ".join(f"{count:,} {status}" for status, count in count_statuses(cells).items())


def in_dtype_order(dtypes: Iterable[str]) -> list[str]:
    present = dict.fromkeys(dtypes)
    return [dtype for dtype in {**DTYPES, **present} if dtype in present]


def skipped(run: Run) -> list[str]:
    """Of the cells that were checked at all."""
    return [f"{c.op} in {c.dtype}: {x}" for c in run.cells if is_checked(c) for x in c.skipped]


def effort(run: Run) -> str:
    if run.sweep:
        return f"{counted(run.cases, 'input')} in {run.seconds:.1f} s"
    return f"{counted(run.cases, 'case')} and {counted(run.checks, 'check')} in {run.seconds:.1f} s"


def headline(run: Run) -> str:
    groups = triage(run)
    severities = Counter(cause.finding.severity for cause in groups.failing + groups.tolerated)
    new = "new " if run.known else ""
    counts = ", ".join(counted(severities[severity], new + severity) for severity in _BY_WEIGHT)
    if run.known:
        counts += f"; {counted(len(groups.known), 'known finding')}"
    if not run.complete:
        return f"INCOMPLETE: {len(run.cells)} of {len(run.planned)} cells were run; {counts}."
    if run.exit_code == 2:
        return f"NOTHING CHECKED: no cell had a decisive check; {counts}."
    statuses = [cell.status for cell in run.cells]
    left_out = statuses.count("left out")
    unchecked = sum(status in NOT_CHECKED for status in statuses) - left_out
    in_part = sum(bool(cell.skipped) and is_checked(cell) for cell in run.cells)
    shortfalls = {"not checked": unchecked, "left out": left_out, "checked only in part": in_part}
    rest = "".join(
        f" {count} of {len(statuses)} cells {'was' if count == 1 else 'were'} {words}."
        for words, count in shortfalls.items()
        if count
    )
    return f"{'FAILED' if run.exit_code else 'PASSED'}: {counts}.{rest}"
