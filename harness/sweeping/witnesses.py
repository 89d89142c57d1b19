"""Findings for a sweep: its worst inputs become calls of their own, diagnosed as any are."""

from __future__ import annotations

import time
from collections.abc import Iterator

import numpy as np

from ...protocol.arrays import Array
from ...protocol.calls import Call, Outcome
from ...reference_impls.elements import packed
from ...reports.model import SEVERITIES, Cell
from ..cell import Tally
from ..execution import Executor
from ..inquiry import Inquiry
from ..judge import Judge, Verdict
from ..known.entries import KnownOfOp
from ..known.samples import Baseline
from ..planning import Check
from ..trial import Trial
from .inputs import Inputs, as_bytes
from .measures import Measures, Place, Point, Trouble
from .measuring import oracle_for
from .parts import HOST_RUN, Route
from .record import sweep_of

_ROW = 67
"""Long enough for a vectorised loop, and its tail."""
_PASSING_EVERY = 8
"""Bins. Inputs that pass show what the failing ones have in particular."""


def concluded(
    inputs: Inputs, measures: Measures, route: Route, known: KnownOfOp, executor: Executor
) -> Tally:
    started, judged = time.perf_counter(), measures.judged[False]
    cell = Cell(inputs.op_name, inputs.dtype_name, judged, judged, measures.failed, measures.warned)
    cell.sweep, cell.skipped = sweep_of(inputs, measures, str(route)), list(_lost(inputs, measures))
    cell.forms = {inputs.op.forms[0].style: judged} if judged else {}
    tally, witnesses = Tally(cell), _Witnesses(inputs, executor)
    for backward, share in measures.shares:
        tally.add_shares(backward, share, 1)
    for trouble in measures.troubles.values():
        witnesses.add_trouble(trouble)
    for (place, _), failing in measures.failing.items():
        witnesses.add_failing(place, failing.worst, failing.inputs)
    if witnesses.weights:
        failing_bins = {place.bin for place, _ in measures.failing}
        for place, point in measures.worst.items():
            if not (place.result or place.bin % _PASSING_EVERY or place.bin in failing_bins):
                witnesses.add_passing(point)
    baseline = Baseline.of_unsampled(inputs.dtype_name, executor.terms(inputs.op))
    causes, gone = witnesses.inquiry.causes(known.entries, baseline)
    for cause, draft in tally.add_drafts([c for c in causes if c.failures], executor):
        keys = {(f.case, f.fault.in_backward) for f in cause.failures if not f.source}
        count = sum(witnesses.weights.get(key, 0) for key in keys)
        draft.finding.cases = draft.finding.checks = count or draft.finding.cases
    cell.gone = [entry for entry in gone if entry not in tally.drafts and not cell.skipped]
    cell.seconds = measures.seconds + time.perf_counter() - started
    return tally


def _lost(inputs: Inputs, measures: Measures) -> Iterator[str]:
    """A gap that takes them all is a finding already."""
    outputs, gradients = measures.judged[False], measures.judged[True]
    if 0 < outputs < inputs.count:
        yield f"{inputs.count - outputs:,} inputs, as calls with some of them failed"
    if 0 < gradients < outputs:
        yield f"the gradients of {outputs - gradients:,} inputs, as calls with some of them failed"


class _Witnesses:
    """What the sweep saw counts, even if the same inputs pass in a call of their own."""

    def __init__(self, inputs: Inputs, executor: Executor) -> None:
        self._inputs, self._executor = inputs, executor
        self.inquiry = Inquiry(inputs.dtype, executor)
        self.weights: dict[tuple[int, bool], int] = {}
        """How many inputs each case stands for, by its position and whether in a gradient."""

    def add_trouble(self, trouble: Trouble) -> None:
        for size in dict.fromkeys((_ROW, min(trouble.size, HOST_RUN))):
            trial, _, verdict = self._tried(as_bytes(self._inputs.run(trouble.start, size)))
            if own := tuple(fault for fault in verdict.faults if fault.kind == trouble.fault.kind):
                return self.inquiry.add_trial(trial, verdict._replace(faults=own))
        trial = self._tried(as_bytes(self._inputs.run(trouble.start, 1)))[0]
        self.inquiry.add_trial(trial, Verdict((trouble.fault,)))

    def add_failing(self, place: Place, point: Point, count: int) -> None:
        backward = place.result > 0
        for times in (1, _ROW):
            call = self._inputs.repeated(point.number, point.upstream, times)
            trial, _, verdict = self._tried(call)
            # A wrong output hides its gradient, which is wrong as a consequence.
            if any(
                f.kind == "value" or f.miss and f.in_backward == backward for f in verdict.faults
            ):
                break
        else:
            trial = self._tried(self._inputs.repeated(point.number, point.upstream, 1))[0]
            verdict = self._as_seen(trial, place, point)
        faults = tuple(fault for fault in verdict.faults if SEVERITIES[fault.kind] != "gap")
        self.weights[len(self.inquiry.survey.cases), backward] = count
        self.inquiry.add_trial(trial, verdict._replace(faults=faults))

    def add_passing(self, point: Point) -> None:
        trial, _, verdict = self._tried(self._inputs.repeated(point.number, point.upstream, 1))
        faults = tuple(fault for fault in verdict.faults if SEVERITIES[fault.kind] != "gap")
        self.inquiry.add_trial(trial, verdict._replace(faults=faults))

    def _tried(self, call: Call) -> tuple[Trial, Outcome, Verdict]:
        trial = Trial(Check(call), oracle_for(call, self._executor.profile))
        outcome = self._executor.outcome(call)
        return trial, outcome, Judge(trial.op, trial.oracle).verdict(trial.check, outcome)

    def _as_seen(self, trial: Trial, place: Place, point: Point) -> Verdict:
        """With right numbers for its other results."""
        oracle, dtype = trial.oracle, self._inputs.dtype
        assert oracle
        results = oracle.strict.outputs + (
            oracle.strict.gradients(oracle.upstream) if place.result else []
        )
        values = [y.values for y in results]
        values[place.result] = np.array([point.actual])
        output, *gradients = (Array(dtype.name, (1,), packed(x, dtype)) for x in values)
        outcome = Outcome((output,), views=(False,), gradients=tuple(gradients) or None)
        return Judge(trial.op, oracle).verdict(trial.check, outcome)
