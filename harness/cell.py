"""Checking one op in one dtype."""

from __future__ import annotations

import time
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..cases.case import seeded_case
from ..cases.catalogue import OPS
from ..protocol.calls import Call
from ..protocol.dtypes import DTYPES
from ..reports.model import SEVERITIES, Cell
from .bounds import decisive_shares
from .execution import Executor
from .failures import Failure, Groups, Key
from .findings import Draft, investigate
from .judge import Judge, Verdict
from .planning import Plan, plan_case

BATCH = 100
"""Cases are made, run and judged this many at a time, so memory stays flat."""
_SAMPLE_EVERY = 10
"""Measuring the decisive share takes lenient evaluations, so it is done on a sample of cases."""


class Batch(NamedTuple):
    op: str
    dtype: str
    seed: int
    indices: range


def batches_of(op: str, dtype: str, seed: int, cases: int) -> list[Batch]:
    return [Batch(op, dtype, seed, range(cases)[k : k + BATCH]) for k in range(0, cases, BATCH)]


@dataclass
class Tally:
    """What some batches of one cell have shown."""

    cell: Cell
    shares: dict[bool, list[float]] = field(default_factory=dict)
    """For outputs (False) and gradients (True): the sampled shares' sum and count."""
    drafts: dict[Key, Draft] = field(default_factory=dict)

    def absorb(self, other: Tally) -> None:
        for name in ("cases", "checks", "failed", "warned", "seconds"):
            setattr(self.cell, name, getattr(self.cell, name) + getattr(other.cell, name))
        self.cell.forms = dict(Counter(self.cell.forms) + Counter(other.cell.forms))
        self.cell.triggers = dict(Counter(self.cell.triggers) + Counter(other.cell.triggers))
        for backward, (total, count) in other.shares.items():
            self.add_shares(backward, total, count)
        for draft in other.drafts.values():
            self.add_draft(draft)

    def add_draft(self, draft: Draft) -> None:
        known = self.drafts.get(draft.key)
        self.drafts[draft.key] = known.merged(draft) if known else draft

    def add_shares(self, backward: bool, total: float, count: float) -> None:
        sums = self.shares.setdefault(backward, [0.0, 0])
        sums[0] += total
        sums[1] += count

    def decisive(self, backward: bool) -> float | None:
        total, count = self.shares.get(backward, (0.0, 0))
        return total / count if count else None


def check_batch(batch: Batch, executor: Executor) -> Tally:
    # Generators and the reference make infinities and NaNs on purpose.
    with np.errstate(all="ignore"):
        started = time.perf_counter()
        op, dtype = OPS[batch.op], DTYPES[batch.dtype]
        executor.turn_to(batch.op)
        plans = [plan_case(seeded_case(op, dtype, batch.seed, index)) for index in batch.indices]
        tally, groups = Tally(Cell(batch.op, batch.dtype)), Groups()
        history: list[list[Call]] = []
        for plan, outcomes in executor.outcomes(plans):
            judge = Judge(plan)
            verdicts = [judge.verdict(*pair) for pair in zip(plan.checks, outcomes, strict=False)]
            _count(tally, plan, verdicts, sample=len(history) % _SAMPLE_EVERY == 0)
            groups.add_case(
                Failure(fault, plan, check, history, len(history))
                for check, verdict in zip(plan.checks, verdicts, strict=False)
                for fault in verdict.faults
            )
            history.append(plan.calls)
        _settle(tally, groups, executor)
        tally.cell.seconds = time.perf_counter() - started
        return tally


def _settle(tally: Tally, groups: Groups, executor: Executor) -> None:
    """Failed checks are counted only now, as investigating a group can change its severity."""
    checks: dict[str, set[int]] = {severity: set() for severity in SEVERITIES.values()}
    for key, group in groups.items():
        draft = investigate(key, group, executor)
        tally.add_draft(draft)
        checks[SEVERITIES[draft.kind]] |= group.checks
        if group.failures[0].fault.kind == "missing" and draft.kind != "missing":
            # These looked like gaps, and so were not yet counted as judged.
            tally.cell.checks += len(group.checks)
    tally.cell.failed = len(checks["error"])
    tally.cell.warned = len(checks["warning"] - checks["error"])


def _count(tally: Tally, plan: Plan, verdicts: list[Verdict], sample: bool) -> None:
    cell, compared = tally.cell, set()
    checks_before = cell.checks
    for check, verdict in zip(plan.checks, verdicts, strict=False):
        if not verdict.judged:
            continue
        cell.checks += 1
        style = check.call.form.style
        cell.forms[style] = cell.forms.get(style, 0) + 1
        compared.update(verdict.compared)
    if cell.checks == checks_before:
        return
    cell.cases += 1
    triggers = plan.case.draw.triggers if plan.oracle else {"invalid"}
    for trigger in (*triggers, *("gradients" for subject in compared if subject.gradients)):
        cell.triggers[trigger] = cell.triggers.get(trigger, 0) + 1
    for subject in compared:
        if plan.oracle and (sample or not tally.decisive(subject.gradients)):
            shares = decisive_shares(plan.oracle, subject)
            tally.add_shares(subject.gradients, sum(shares), len(shares))
