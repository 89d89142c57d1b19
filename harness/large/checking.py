"""The large cases of one cell."""

from __future__ import annotations

import time
from dataclasses import replace

from ...cases.catalogue import OPS
from ...protocol.arrays import named_arrays
from ...protocol.dtypes import DTYPES, DType
from ...reports.model import BEYOND, LONG_AXIS, SEVERITIES, Cell
from ..backend import WorkerBackend
from ..causes.cause import Cause, identifier
from ..causes.symptoms import Failure, Symptom, passes, symptom_of
from ..causes.traits import STRETCHED
from ..cell import Batch, Tally
from ..execution import Executor
from ..inquiry import Inquiry
from ..judge import Verdict
from ..known.entries import Entry
from ..known.samples import Baseline
from ..trial import Trial, verdict_of
from .lengthening import Way, ways_of
from .long_axes import long_trials
from .stretching import (
    Stretched,
    bytes_for,
    stretched_cases,
    stretched_verdict,
    window,
)

_REFERENCE_BYTES = 400
"""For each element of a case that the reference evaluates whole."""
_MOST_ELEMENTS = 2**23
"""Of such a case, whatever the memory: more would take the reference minutes."""


def check_large(batch: Batch, executor: Executor) -> Tally:
    op, dtype, started = OPS[batch.op], DTYPES[batch.dtype], time.perf_counter()
    terms, tally = executor.terms(op), Tally(Cell(batch.op, batch.dtype))
    if op.is_procedure or batch.dtype not in terms.scope.dtypes:
        return tally
    executor.turn_to(batch.op)
    ways = list(ways_of(op, dtype, batch.seed, terms))
    assert isinstance(executor.backend, WorkerBackend)
    checker = _Checker(tally, dtype, batch.known.entries, executor.backend.gigabytes, executor)
    checker.check_long_axes(ways)
    checker.check_stretched(ways)
    checker.diagnose()
    tally.cell.skipped = list(dict.fromkeys(tally.cell.skipped))
    tally.cell.seconds = time.perf_counter() - started
    return tally


class _Checker:
    def __init__(
        self, tally: Tally, dtype: DType, entries: list[Entry], gigabytes: float, executor: Executor
    ) -> None:
        self._tally, self._cell, self._dtype = tally, tally.cell, dtype
        self._entries, self._gigabytes, self._executor = entries, gigabytes, executor
        self._terms, self._inquiry = executor.terms(OPS[tally.cell.op]), Inquiry(dtype, executor)

    def check_long_axes(self, ways: list[Way]) -> None:
        most = min(_MOST_ELEMENTS, int(self._gigabytes * 1e9 / _REFERENCE_BYTES))
        for trial in long_trials(ways, self._terms, most, self._can_make):
            if isinstance(trial, str):
                self._cell.skipped.append(trial)
            else:
                self._count(self._verdict(trial), LONG_AXIS)
        if not (self._cell.cases or self._cell.skipped):
            self._cell.skipped.append(f"{LONG_AXIS}, as no such call could be made")

    def check_stretched(self, ways: list[Way]) -> None:
        skipped, failures = len(self._cell.skipped), {}
        sorts = stretched_cases(ways, self._terms)
        if not sorts:
            self._cell.skipped.append(f"{BEYOND}, as no call repeats along an axis")
        for cases in sorts:
            sound = (case for case in cases if self._warnings_of_tile(case, False) is not None)
            for failure, repeat in self._failures(next(sound, None)):
                failures.setdefault(symptom_of(failure.fault), []).append((failure, repeat))
        self._tally.add_drafts(list(map(self._cause_of, failures.values())), self._executor)
        if len(self._cell.skipped) == skipped:
            own = {e.id for e in self._entries if e.is_stretched and self._dtype.name in e.dtypes}
            self._tally.gone_when_large = sorted(own - self._tally.drafts.keys())

    def diagnose(self) -> None:
        """What has failed at a size that can be shrunk."""
        if self._inquiry.failures:
            baseline = Baseline.of_unsampled(self._dtype.name, self._terms)
            causes = self._inquiry.causes(self._entries, baseline)[0]
            self._tally.add_drafts([cause for cause in causes if cause.failures], self._executor)

    def _can_make(self, trial: Trial) -> bool:
        """A gap at a small size is for ordinary cases to report."""
        return verdict_of(trial, self._executor, self._executor.timeout).judged

    def _verdict(self, trial: Trial) -> Verdict:
        verdict = verdict_of(trial, self._executor, self._executor.timeout)
        self._inquiry.add_trial(trial, verdict)
        return verdict

    def _warnings_of_tile(self, case: Stretched, with_gradients: bool) -> set[Symptom] | None:
        """None if the tile alone has an error or a gap, which is then no matter of size."""
        trial = case.with_times(1).trial(self._terms, with_gradients)
        verdict = trial and self._verdict(trial)
        return set(map(symptom_of, verdict.faults)) if verdict and passes(verdict) else None

    def _failures(self, case: Stretched | None) -> list[tuple[Failure, int]]:
        """With gradients if that can be done, and else without."""
        lacking = f"{BEYOND}, as such calls fail when they are small"
        for with_gradients in (True, False):
            trial = case and case.trial(self._terms, with_gradients)
            if not (case and trial) or with_gradients != bool(trial.call.upstream):
                continue
            if (usual := self._warnings_of_tile(case, with_gradients)) is None:
                continue
            need, budget = bytes_for(trial) / 1e9, self._gigabytes
            if judged := need <= budget and stretched_verdict(trial, self._executor):
                self._count(judged[0], BEYOND)
                if not with_gradients and self._has_gradients(case):
                    self._cell.skipped.append(f"gradients with {lacking}")
                faults = [fault for fault in judged[0].faults if symptom_of(fault) not in usual]
                return [(Failure(trial, fault), judged[1]) for fault in faults]
            why = f"the budget is {budget:.3g}" if need > budget else "the memory ran out"
            lacking = f"{BEYOND} in {_shapes(trial)}: its tensors take {need:.3g} GB, and {why}"
        self._cell.skipped.append(lacking)
        return []

    def _has_gradients(self, case: Stretched) -> bool:
        """Where the backend has none at all, that is a gap already."""
        trial, dialect = case.trial(self._terms, True), self._executor.backend.describe().dialect
        return bool(trial and trial.call.upstream and dialect.gradients)

    def _cause_of(self, failures: list[tuple[Failure, int]]) -> Cause:
        """It is not shrunk, as each try would take the time of the whole case."""
        (first, repeat), needs = failures[0], {STRETCHED: 1}
        symptom, oracle, miss = symptom_of(first.fault), first.trial.oracle, first.fault.miss
        assert oracle and oracle.stretch
        cause = Cause(
            symptom, symptom.kind, [f._replace(case=k) for k, (f, _) in enumerate(failures)]
        )
        name = identifier(self._cell.op, symptom.kind, symptom.pattern, [STRETCHED])
        own = (entry for entry in self._entries if self._dtype.name in entry.dtypes)
        cause.entry = next((entry for entry in own if entry.id == name), None)
        cause.window = window(miss.expected.shape, oracle.stretch, repeat) if miss else ""
        return replace(cause, needs=needs, trigger=needs, is_predictable=True, is_repeatable=False)

    def _count(self, verdict: Verdict, trigger: str) -> None:
        cell, severities = self._cell, {SEVERITIES[fault.kind] for fault in verdict.faults}
        if verdict.judged:
            cell.cases += 1
            cell.checks += 1
            cell.triggers[trigger] = cell.triggers.get(trigger, 0) + 1
        cell.failed += "error" in severities
        cell.warned += "warning" in severities and "error" not in severities


def _shapes(trial: Trial) -> str:
    assert trial.oracle and trial.oracle.stretch
    stretch = trial.oracle.stretch
    return " and ".join(
        str(stretch.of(x.shape)) for x in named_arrays(trial.call.arguments).values()
    )
