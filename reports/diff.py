"""What changed between two runs."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from .model import BEYOND, LONG_AXIS, Cell, Finding, Run
from .summary import Cause, by_cause, is_checked, planned_cells, status_of

_THRESHOLD = re.compile(r"^(from \D*)[\d,]+")
"""Such as "from length 32" or "from 17 elements": the number depends on which cases were drawn."""


class Change(NamedTuple):
    op: str
    dtypes: list[str]
    how: str


class Diff(NamedTuple):
    new: list[Cause]
    fixed: list[Cause]
    newly_passing: list[Change]
    no_longer_checked: list[Change]
    caveats: list[str]

    @property
    def is_worse(self) -> bool:
        is_serious = (cause.finding.severity != "warning" for cause in self.new)
        return bool(self.no_longer_checked) or any(is_serious)

    @property
    def headline(self) -> str:
        passing, lost = (
            len({(change.op, dtype) for change in changes for dtype in change.dtypes})
            for changes in (self.newly_passing, self.no_longer_checked)
        )
        return (
            f"{'WORSE' if self.is_worse else 'NO WORSE'}. "
            f"Findings: {len(self.new)} new, {len(self.fixed)} fixed. "
            f"Cells: {passing} newly passing, {lost} no longer checked."
        )


def compare(old: Run, new: Run) -> Diff:
    olds, news = planned_cells(old), planned_cells(new)
    appeared: list[tuple[Cell, Finding]] = []
    fixed: list[tuple[Cell, Finding]] = []
    passing: list[tuple[Cell, str]] = []
    lost: list[tuple[Cell, str]] = []
    for key in olds | news:
        before, after = olds.get(key), news.get(key)
        if after:
            appeared += [(after, finding) for finding in _only_in(after, before)]
            if after.status == "pass" and status_of(before) != "pass":
                passing.append((after, f"was {status_of(before)}"))
        if before and after and is_checked(after):
            for finding in _only_in(before, after):
                if not (untried := _untried(finding, before, after)):
                    fixed.append((before, finding))
                elif finding.severity != "gap":
                    lost.append((before, f"{untried}, where the old run has a finding"))
        elif before and is_checked(before):
            lost.append((before, f"was {before.status}, now {status_of(after)}"))
    return Diff(
        by_cause(appeared), by_cause(fixed), _changes(passing), _changes(lost), _caveats(old, new)
    )


def _only_in(cell: Cell, other: Cell | None) -> list[Finding]:
    theirs = other.findings if other else []
    shared = {finding.id for finding in cell.findings} & {finding.id for finding in theirs}
    left_over = [finding for finding in theirs if finding.id not in shared]
    return [
        finding
        for finding in cell.findings
        if finding.id not in shared and not any(_is_same(finding, f) for f in left_over)
    ]


def _is_same(one: Finding, other: Finding) -> bool:
    """Other cases can narrow or widen a trigger, and with it change the id."""
    if one.kind != other.kind:
        return False
    if not (one.symptom and other.symptom):  # A version 1 run has none.
        return True
    ours, theirs = ({_THRESHOLD.sub(r"\1N", need) for need in f.trigger} for f in (one, other))
    return one.symptom == other.symptom and (ours <= theirs or theirs <= ours)


def _untried(finding: Finding, was: Cell, cell: Cell) -> str:
    """What the cell lacks for the finding to have shown again, if anything."""
    if bool(was.sweep) != bool(cell.sweep):
        return "a sweep" if was.sweep else "generated cases"
    if f"with {BEYOND}" in finding.trigger and BEYOND not in cell.triggers:
        return BEYOND
    if finding.elements >= 2**16 and LONG_AXIS in was.triggers.keys() - cell.triggers.keys():
        return LONG_AXIS
    if set(cell.skipped) - set(was.skipped) and (cell.sweep or finding.elements >= 2**16):
        return "all that was asked for"
    if finding.form not in cell.forms:
        return f"the {finding.form} form"
    decisive = {"value": cell.decisive, "gradient": cell.decisive_gradients}
    return "" if decisive.get(finding.kind, True) else f"{finding.kind}s"


def _changes(cells: Iterable[tuple[Cell, str]]) -> list[Change]:
    dtypes: dict[tuple[str, str], dict[str, None]] = {}
    for cell, how in cells:
        dtypes.setdefault((cell.op, how), {})[cell.dtype] = None
    return [Change(op, list(names), how) for (op, how), names in dtypes.items()]


def _caveats(old: Run, new: Run) -> list[str]:
    settings = {"seeds": (old.seed, new.seed), "case counts": (_cases(old), _cases(new))}
    differing = [f"{name} ({a} and {b})" for name, (a, b) in settings.items() if a != b]
    caveats = [
        f"The {age} run is incomplete: {len(run.cells)} of {len(run.planned)} cells were run."
        for age, run in (("old", old), ("new", new))
        if not run.complete
    ]
    if differing:
        caveats.append(
            f"The runs have different {' and '.join(differing)}, so a finding that is absent "
            "from one may only not have been drawn."
        )
    if (old.supports, old.accuracy) != (new.supports, new.accuracy):
        caveats.append(
            "The runs have different `supports` or accuracy profiles, so a finding that is absent "
            "from one may only have been left out or allowed."
        )
    if (old.backend, old.place) != (new.backend, new.place):
        caveats.append("The runs are of different backends, devices or modes.")
    return caveats


def _cases(run: Run) -> int | str:
    return run.cases_per_cell or "the default"
