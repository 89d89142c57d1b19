"""Findings for a sweep: its worst inputs become calls of their own, diagnosed as any are."""

from __future__ import annotations

import time
from collections.abc import Iterator

import numpy as np

from ...protocol.arrays import Array
from ...protocol.calls import Call, Outcome
from ...reference_impls.elements import packed
from ...reports.model import SEVERITIES, Cell, Sweep
from ..bounds import decisive_shares
from ..causes.cause import Cause
from ..cell import Tally
from ..execution import Executor
from ..inquiry import Inquiry
from ..judge import Judge, Verdict
from ..known.entries import Entry, KnownOfOp, KnownRange
from ..known.ranges import is_known
from ..known.samples import Baseline
from ..oracle import GRADIENTS, OUTPUTS
from ..planning import Check
from ..trial import Trial
from .inputs import Inputs, as_bytes
from .measures import Measures, Place, Point, Sort, Trouble
from .measuring import oracle_for
from .parts import HOST_RUN, Route
from .record import range_at, sweep_of

_ROW = 67
"""Long enough for a vectorised loop, and its tail."""
_SAMPLED = 8192
"""Inputs on which the decisive share is measured."""
_PASSING_EVERY = 8
"""Bins. Inputs that pass show what the failing ones have in particular."""


def concluded(
    inputs: Inputs, measures: Measures, route: Route, known: KnownOfOp, executor: Executor
) -> Tally:
    started, judged = time.perf_counter(), measures.judged[False]
    cell = Cell(inputs.op_name, inputs.dtype_name, judged, judged, measures.failed, measures.warned)
    cell.sweep, cell.skipped = sweep_of(inputs, measures, str(route)), list(_lost(inputs, measures))
    cell.forms = {inputs.op.forms[0].style: judged} if judged else {}
    tally = Tally(cell)
    sample = oracle_for(inputs.sample(_SAMPLED), executor.profile)
    for subject in (
        subject for subject in (OUTPUTS, GRADIENTS) if measures.judged[subject.gradients]
    ):
        shares = decisive_shares(sample, subject)
        tally.add_shares(subject.gradients, sum(shares), len(shares))

    # Errors outside the known ranges are new whatever the entries say, and have one of two sorts.
    plain, special, rest = (_Witnesses(inputs, measures, executor) for _ in range(3))
    for trouble in measures.troubles.values():
        rest.add_trouble(trouble)
    ranges = known.ranges.get(cell.dtype, [])
    # The first of a cause becomes its example.
    for (place, sort), failing in sorted(measures.failing.items(), key=lambda x: -x[1].inputs):
        is_new = sort.explanation == "wrong" and not _is_known(cell.sweep, place, sort, ranges)
        group = (special if sort.is_special else plain) if is_new else rest
        group.add_failing(place, sort, failing.worst, failing.inputs)
    counts: dict[Cause, int] = {}
    for group in (plain, special):
        counts |= group.causes([])[0]
    others, gone = rest.causes(known.entries)
    for cause, draft in tally.add_drafts(list(counts := others | counts), executor):
        draft.finding.cases = draft.finding.checks = counts[cause] or draft.finding.cases
    cell.gone = [entry for entry in gone if entry not in tally.drafts and not cell.skipped]
    cell.seconds = measures.seconds + time.perf_counter() - started
    return tally


def _is_known(sweep: Sweep, place: Place, sort: Sort, ranges: list[KnownRange]) -> bool:
    curve = sweep.curves[place.result]
    return is_known(curve, range_at(curve, place, sort), ranges)


def _lost(inputs: Inputs, measures: Measures) -> Iterator[str]:
    """A fault that takes them all is a finding already."""
    outputs, gradients = measures.judged[False], measures.judged[True]
    if 0 < outputs < inputs.count:
        yield f"{inputs.count - outputs:,} inputs, as calls with some of them failed"
    if 0 < gradients < outputs:
        yield f"the gradients of {outputs - gradients:,} inputs, as calls with some of them failed"


class _Witnesses:
    """What the sweep saw counts, even if the same inputs pass in a call of their own."""

    def __init__(self, inputs: Inputs, measures: Measures, executor: Executor) -> None:
        self._inputs, self._measures, self._executor = inputs, measures, executor
        self._inquiry = Inquiry(inputs.dtype, executor)
        self._weights: dict[tuple[int, bool], int] = {}
        """How many inputs each case stands for, by its position and whether in a gradient."""

    def causes(self, entries: list[Entry]) -> tuple[dict[Cause, int], list[str]]:
        """With the inputs that each stands for, and the ids of the entries that are gone."""
        failing_bins = {place.bin for place, _ in self._measures.failing}
        for place, point in self._measures.worst.items() if self._weights else ():
            if not (place.result or place.bin % _PASSING_EVERY or place.bin in failing_bins):
                self._add(*self._tried(self._inputs.repeated(point.number, point.upstream, 1)))
        terms = self._executor.terms(self._inputs.op)
        baseline = Baseline.of_unsampled(self._inputs.dtype_name, terms)
        causes, gone = self._inquiry.causes(entries, baseline)
        return {cause: self._weight(cause) for cause in causes if cause.failures}, gone

    def add_trouble(self, trouble: Trouble) -> None:
        for size in dict.fromkeys((_ROW, min(trouble.size, HOST_RUN))):
            trial, verdict = self._tried(as_bytes(self._inputs.run(trouble.start, size)))
            if own := tuple(fault for fault in verdict.faults if fault.kind == trouble.fault.kind):
                return self._inquiry.add_trial(trial, verdict._replace(faults=own))
        trial = self._trial(as_bytes(self._inputs.run(trouble.start, 1)))
        self._inquiry.add_trial(trial, Verdict((trouble.fault,)))

    def add_failing(self, place: Place, sort: Sort, point: Point, count: int) -> None:
        backward = place.result > 0
        self._weights[len(self._inquiry.survey.cases), backward] = count
        for times in (1, _ROW):
            trial, verdict = self._tried(self._inputs.repeated(point.number, point.upstream, times))
            # A wrong output hides its gradient, which is wrong as a consequence.
            shown = {(f.in_backward, f.miss.explanation) for f in verdict.faults if f.miss}
            if shown & {(backward, sort.explanation), (False, "wrong")}:
                return self._add(trial, verdict)
        trial = self._trial(self._inputs.repeated(point.number, point.upstream, 1))
        self._add(trial, self._as_seen(trial, place, point))

    def _add(self, trial: Trial, verdict: Verdict) -> None:
        faults = tuple(fault for fault in verdict.faults if SEVERITIES[fault.kind] != "gap")
        self._inquiry.add_trial(trial, verdict._replace(faults=faults))

    def _weight(self, cause: Cause) -> int:
        keys = {(f.case, f.fault.in_backward) for f in cause.failures if not f.source}
        return sum(self._weights.get(key, 0) for key in keys)

    def _trial(self, call: Call) -> Trial:
        return Trial(Check(call), oracle_for(call, self._executor.profile))

    def _tried(self, call: Call) -> tuple[Trial, Verdict]:
        trial, outcome = self._trial(call), self._executor.outcome(call)
        return trial, Judge(trial.op, trial.oracle).verdict(trial.check, outcome)

    def _as_seen(self, trial: Trial, place: Place, point: Point) -> Verdict:
        """With right numbers for its other results."""
        oracle, dtype = trial.oracle, self._inputs.dtype
        assert oracle
        results = oracle.strict.outputs + (oracle.expected(GRADIENTS) if place.result else [])
        values = [y.values for y in results]
        values[place.result] = np.array([point.actual])
        output, *gradients = (Array(dtype.name, (1,), packed(x, dtype)) for x in values)
        outcome = Outcome((output,), views=(False,), gradients=tuple(gradients) or None)
        return Judge(trial.op, oracle).verdict(trial.check, outcome)
