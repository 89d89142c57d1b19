"""Checking one op in one dtype."""

from __future__ import annotations

import gc
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..cases.case import seeded_choices, shape_span
from ..cases.catalogue import OPS
from ..cases.choices import ROUND, Choices
from ..cases.declaration import Op
from ..cases.draw import THEMES
from ..cases.scope import Outside
from ..protocol.calls import DERIVATIVES
from ..protocol.dtypes import DTYPES, DType
from ..reports.model import SEVERITIES, Cell, Sample
from .bounds import decisive_shares
from .causes.aftermath import may_corrupt
from .causes.cause import Cause
from .execution import Executor
from .findings import Draft, drafts_of
from .inquiry import Inquiry
from .judge import Judge, Verdict
from .known.entries import Known, KnownOfOp
from .known.samples import Baseline, failing_cases, generators_digest
from .planning import Plan, Terms, derivatives_of, draw_plan

BATCH = 4 * ROUND
"""Cases are checked and diagnosed this many at a time, so memory stays flat."""
_SAMPLE_EVERY = 10
"""Measuring the decisive share takes lenient evaluations, so it is done on a sample of cases."""
_ENOUGH_TO_TELL = 9


class Batch(NamedTuple):
    op: str
    dtype: str
    seed: int
    indices: range
    known: KnownOfOp


def batches_of(
    op: str, dtype: str, seed: int, cases: int, known: Known | None = None
) -> list[Batch]:
    own = known.of(op) if known else KnownOfOp()
    return [
        Batch(op, dtype, seed, range(cases)[k : k + BATCH], own) for k in range(0, cases, BATCH)
    ]


@dataclass
class Tally:
    """What some batches of one cell have shown."""

    cell: Cell
    shares: dict[bool, list[float]] = field(default_factory=dict)
    """For outputs (False) and gradients (True): the sampled shares' sum and count."""
    drafts: dict[str, Draft] = field(default_factory=dict)
    gone_when_large: list[str] = field(default_factory=list)

    def absorb(self, other: Tally) -> None:
        """Batches come in order."""
        cell, part = self.cell, other.cell
        if not (cell.seconds or cell.left_out):
            cell.sample, cell.gone, cell.left_out = part.sample, part.gone, part.left_out
        cell.gone += other.gone_when_large
        cell.skipped += part.skipped
        for name in ("cases", "checks", "failed", "warned", "seconds"):
            setattr(cell, name, getattr(cell, name) + getattr(part, name))
        cell.forms = dict(Counter(cell.forms) + Counter(part.forms))
        cell.triggers = dict(Counter(cell.triggers) + Counter(part.triggers))
        for backward, (total, count) in other.shares.items():
            self.add_shares(backward, total, count)
        for name, draft in other.drafts.items():
            self.drafts[name] = self.drafts[name].merged(draft) if name in self.drafts else draft
        cell.gone = [entry for entry in cell.gone if entry not in self.drafts]

    def finished(self) -> Cell:
        cell = self.cell
        cell.decisive, cell.decisive_gradients = self.decisive(False), self.decisive(True)
        cell.findings = [draft.finding for draft in self.drafts.values()]
        cell.unexercised = [] if cell.left_out or cell.sweep else _unexercised(cell)
        return cell

    def add_drafts(self, causes: list[Cause], executor: Executor) -> list[tuple[Cause, Draft]]:
        drafts = list(drafts_of(causes, DTYPES[self.cell.dtype], executor))
        self.drafts |= {draft.finding.cause: draft for _, draft in drafts}
        return drafts

    def add_shares(self, backward: bool, total: float, count: float) -> None:
        sums = self.shares.setdefault(backward, [0.0, 0])
        sums[0] += total
        sums[1] += count

    def decisive(self, backward: bool) -> float | None:
        total, count = self.shares.get(backward, (0.0, 0))
        return total / count if count else None


def check_cell(
    op: str,
    dtype: str,
    executor: Executor,
    seed: int,
    cases: int | None,
    known: Known | None = None,
) -> Tally:
    """All of its batches, in this process."""
    tally = Tally(Cell(op, dtype))
    for batch in batches_of(op, dtype, seed, cases or OPS[op].default_cases, known):
        tally.absorb(check_batch(batch, executor))
    tally.finished()
    return tally


def check_batch(batch: Batch, executor: Executor) -> Tally:
    terms, started = executor.terms(OPS[batch.op]), time.perf_counter()
    if batch.dtype not in terms.scope.dtypes:
        return Tally(Cell(batch.op, batch.dtype, left_out="its dtype is not supported"))
    # Generators and the reference make infinities and NaNs on purpose.
    with np.errstate(all="ignore"), _few_collections():
        executor.turn_to(batch.op)
        tally, inquiry = Tally(Cell(batch.op, batch.dtype)), Inquiry(DTYPES[batch.dtype], executor)
        try:
            _run_cases(batch, executor, tally, inquiry)
        except Outside:
            return Tally(Cell(batch.op, batch.dtype, left_out="no valid call is supported"))
        ran = batch.indices[: len(inquiry.survey.cases)]
        if ran == batch.indices:
            counts = failing_cases(inquiry.failures)
            tally.cell.sample = Sample(len(ran), generators_digest(terms), counts)
        span = shape_span(OPS[batch.op], terms.limits)
        baseline = Baseline(batch.known.sample, batch.dtype, batch.seed, ran, terms, span)
        causes, gone = inquiry.causes(batch.known.entries, baseline)
        tally.add_drafts(causes, executor)
        tally.cell.gone = [entry for entry in gone if entry not in tally.drafts]
        _count_failed(tally.cell, causes)
        if executor.backend.restarts_cheaply and any(map(may_corrupt, causes)):
            executor.backend.refresh()  # What it has corrupted must not reach the next cell.
        tally.cell.seconds = time.perf_counter() - started
        return tally


@contextmanager
def _few_collections() -> Iterator[None]:
    """A batch keeps many small objects alive, none in a cycle. Collections only walk them."""
    thresholds = gc.get_threshold()
    gc.set_threshold(50_000, 20, 20)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _run_cases(batch: Batch, executor: Executor, tally: Tally, inquiry: Inquiry) -> None:
    op, dtype = OPS[batch.op], DTYPES[batch.dtype]
    limits = (terms := executor.terms(op)).limits
    groups: dict[object, int] = {}
    for start in range(0, len(batch.indices), ROUND):
        indices = batch.indices[start : start + ROUND]
        streams = (seeded_choices(op, dtype, batch.seed, k, limits) for k in indices)
        plans = _plans(op, dtype, streams, terms)
        for plan, outcomes in executor.outcomes(plans):
            judge, position = Judge(op, plan.oracle), len(inquiry.survey.cases)
            checks = plan.checks[: len(outcomes)]
            verdicts = [judge.verdict(*pair) for pair in zip(checks, outcomes, strict=True)]
            _count(tally, plan, verdicts, sample=position % _SAMPLE_EVERY == 0)
            span = indices.start // shape_span(op, limits) if limits.shapes else start
            group = groups.setdefault((span, plan.case.draw.seat), position)
            inquiry.add(plan.calls, checks, plan.oracle, verdicts, group)


def _plans(op: Op, dtype: DType, streams: Iterator[Choices], terms: Terms) -> list[Plan]:
    """Raises Outside if there is no valid call. Should they only be very rare, some are lost."""
    plans: list[Plan] = []
    for position, choices in enumerate(streams):
        with suppress(Outside):
            plans.append(draw_plan(op, dtype, choices, terms))
        if position == _ENOUGH_TO_TELL and not any(plan.oracle for plan in plans):
            raise Outside
    return plans


def _count_failed(cell: Cell, causes: list[Cause]) -> None:
    """Failed checks are counted only now, as a diagnosis can change their severity."""
    checks: dict[str, set[int]] = {severity: set() for severity in SEVERITIES.values()}
    for cause in causes:
        checks[cause.severity] |= cause.checks
        if cause.severity != "gap":
            # These looked like gaps, and so were not yet counted as judged.
            cell.checks += sum(failure.fault.kind == "missing" for failure in cause.failures)
    cell.failed = len(checks["error"])
    cell.warned = len(checks["warning"] - checks["error"])


def _unexercised(cell: Cell) -> list[str]:
    op = OPS[cell.op]
    styles = dict.fromkeys(form.style for form in op.forms)
    has_gradients = DTYPES[cell.dtype].inexact and not op.is_procedure and op.derivatives > 0
    derivatives = [*["first"] * has_gradients, *derivatives_of(op, DTYPES[cell.dtype])]
    themes = [*THEMES, *(DERIVATIVES[derivative] for derivative in derivatives)]
    lacking = [f"{style} form" for style in styles if style not in cell.forms]
    return lacking + [theme for theme in themes if theme not in cell.triggers]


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
    for trigger in (*triggers, *(DERIVATIVES[s.derivative] for s in compared if s.gradients)):
        cell.triggers[trigger] = cell.triggers.get(trigger, 0) + 1
    for subject in compared:
        is_wanted = sample or not tally.decisive(subject.gradients)
        # An integer cell has gradients only of a stray float operand, which other cells check.
        is_own = DTYPES[cell.dtype].inexact or not subject.gradients
        if plan.oracle and is_wanted and is_own and subject.derivative == "first":
            shares = decisive_shares(plan.oracle, subject)
            tally.add_shares(subject.gradients, sum(shares), len(shares))
