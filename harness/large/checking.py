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
from ..causes.symptoms import Failure, symptom_of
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
    warnings_when_small,
    window,
)

_REFERENCE_BYTES = 400
"""For each element of a case that the reference evaluates whole."""
_MOST_ELEMENTS = 2**25
"""Of such a case, whatever the memory."""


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
    tally.cell.seconds = time.perf_counter() - started
    return tally


class _Checker:
    def __init__(
        self, tally: Tally, dtype: DType, entries: list[Entry], gigabytes: float, executor: Executor
    ) -> None:
        self._tally, self._cell, self._dtype = tally, tally.cell, dtype
        self._entries, self._gigabytes, self._executor = entries, gigabytes, executor
        self._terms = executor.terms(OPS[tally.cell.op])

    def check_long_axes(self, ways: list[Way]) -> None:
        inquiry = Inquiry(self._dtype, self._executor)
        most = min(_MOST_ELEMENTS, int(self._gigabytes * 1e9 / _REFERENCE_BYTES))
        for trial in long_trials(ways, self._terms, most):
            if isinstance(trial, str):
                self._cell.skipped.append(trial)
                continue
            verdict = verdict_of(trial, self._executor, self._executor.timeout)
            self._count(verdict, LONG_AXIS)
            inquiry.add_trial(trial, verdict)
        if not (self._cell.cases or self._cell.skipped):
            self._cell.skipped.append(f"{LONG_AXIS}, as no such call could be made")
        if inquiry.failures:
            baseline = Baseline.of_unsampled(self._dtype.name, self._terms)
            causes = inquiry.causes(self._entries, baseline)[0]
            self._tally.add_drafts([cause for cause in causes if cause.failures], self._executor)

    def check_stretched(self, ways: list[Way]) -> None:
        cases = stretched_cases(ways, self._terms, self._executor)
        if not cases:
            self._cell.skipped.append(
                f"{BEYOND}, as no call that can be so large passes when small"
            )
        skipped, causes = len(self._cell.skipped), {}
        for case in cases:
            for failure, repeat in self._failures(case):
                causes.setdefault(symptom_of(failure.fault), []).append((failure, repeat))
        self._tally.add_drafts(list(map(self._cause_of, causes.values())), self._executor)
        if cases and len(self._cell.skipped) == skipped:
            own = (e for e in self._entries if e.is_stretched and self._dtype.name in e.dtypes)
            self._tally.gone_when_large = [
                entry.id for entry in own if entry.id not in self._tally.drafts
            ]

    def _failures(self, case: Stretched) -> list[tuple[Failure, int]]:
        """With gradients if the memory allows, and else without."""
        lacking = ""
        for with_gradients in (True, False) if self._dtype.inexact else (False,):
            trial = case.trial(self._terms, with_gradients)
            usual = warnings_when_small(case, self._executor, with_gradients)
            if trial is None or usual is None or (with_gradients and not trial.call.upstream):
                continue
            need = bytes_for(trial) / 1e9
            judged = need <= self._gigabytes and stretched_verdict(trial, self._executor)
            if judged:
                self._cell.skipped += [f"gradients with {lacking}"] * bool(lacking)
                verdict, repeat = judged
                self._count(verdict, BEYOND)
                faults = [fault for fault in verdict.faults if symptom_of(fault) not in usual]
                return [(Failure(trial, fault), repeat) for fault in faults]
            why = (
                f"the budget is {self._gigabytes:.3g}"
                if need > self._gigabytes
                else "the memory ran out"
            )
            lacking = f"{BEYOND} in {_shapes(trial)}: its tensors take {need:.3g} GB, and {why}"
        self._cell.skipped.append(lacking or f"{BEYOND}, as its tile did not pass again")
        return []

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
