"""Keeping the smallest failure so far, and trying changes on it."""

from __future__ import annotations

import time
from collections.abc import Callable

from ...protocol.calls import Call
from ...protocol.dialect import Limits
from ...protocol.dtypes import DType
from ...protocol.programs import outline_of
from ..causes.cause import Cause
from ..causes.symptoms import Failure, Symptom, passes, symptom_of
from ..causes.traits import Detail, Traits, traits_of
from ..causes.triggers import worth_naming
from ..execution import Executor
from ..judge import Verdict
from ..trial import Trial, call_key, verdict_of
from .calls import Change, retried
from .domain import Domain

_MOST_CALLS = 400
_COMPILED_SHARES = {"error": 0.8, "warning": 0.25, "gap": 0.2}
"""Of the shapes that a compiling backend allows for 100 cases, for one finding."""
_HANG_LIMIT = 0.2
"""Seconds that count as a hang while shrinking. The result is confirmed with the usual limit."""


class OutOfBudget(Exception):
    pass


def quick_verdict(trial: Trial, symptom: Symptom, executor: Executor) -> Verdict:
    is_hurried = symptom.kind == "timeout" and not executor.backend.limits.shapes
    return verdict_of(trial, executor, _HANG_LIMIT if is_hurried else None)


def least(number: int, still_fails: Callable[[int], bool], floor: int) -> int:
    # Hypothesis's engine around this class would cost more for each call than judging it does.
    from hypothesis.internal.conjecture.shrinking import Integer

    if number <= floor:
        return number
    return floor + Integer.shrink(number - floor, lambda n: still_fails(n + floor))


class Search:
    """A change is kept if the call shows the same symptom, and cannot owe it to another cause.

    So it must gain no trait, stay clear of the causes found so far, and keep its error's size.
    """

    def __init__(
        self,
        failure: Failure,
        dtype: DType,
        domain: Domain,
        executor: Executor,
        deadline: float,
    ) -> None:
        self.failure, self.dtype, self.domain = failure, dtype, domain
        self.traits = self._traits_of(failure.trial)
        self.passing: list[Traits] = []
        """The traits of the changed calls that passed, and so lack something that is needed."""
        self.avoided: list[Cause] = []
        """The causes whose triggers the call must not come to have."""
        self.slighter: list[Cause] = []
        """Those whose triggers it has. An error that is only as large as theirs counts as none."""
        self._symptom = symptom_of(failure.fault)
        self._executor, self._deadline = executor, deadline
        error, room = failure.error, 100 if self._symptom.severity == "error" else 4
        self._least_error = error.relative / room if error else 0.0
        self._tried = {call_key(failure.trial.call)}
        self._calls = 0
        self._limits, self.scope, *_ = executor.terms(failure.trial.op)
        self._programs = {outline_of(self.call, self._limits)} if self._limits.shapes else set()
        self._most_programs = _COMPILED_SHARES[self._symptom.severity] * (self._limits.shapes or 0)

    @property
    def call(self) -> Call:
        return self.failure.trial.call

    def attempt(self, change: Change, start: Trial | None = None) -> bool:
        """Whether the change, made to `start` or else to the best call so far, was kept."""
        start = start or self.failure.trial
        key = call_key(changed := change(start.call))
        if key in self._tried:
            return False
        self._tried.add(key)
        may_be_made = self.domain.has(changed) and self.scope.has(changed)
        trial = retried(start, change) if may_be_made else None
        if trial is None:
            return False
        traits = self._traits_of(trial)
        gains = any(
            n > self.traits.get(name, 0) and type(name) is not Detail
            for name, n in worth_naming(traits).items()
        )
        if gains or any(cause.explains(trial.call, traits) for cause in self.avoided):
            return False
        failure, passed = self.outcome(trial)
        if passed:
            self.passing.append(traits)
        if failure is None or (failure.error or (0.0,))[0] < self._least_error:
            return False
        self.failure, self.traits = failure, traits
        self._tried.add(call_key(trial.call))
        return True

    def minimise(self, number: int, change_to: Callable[[int], Change], floor: int = 0) -> None:
        """Lowers a number that the call has now as far as it goes."""
        start = self.failure.trial
        least(number, lambda n: self.attempt(change_to(n), start), floor)

    def outcome(self, trial: Trial) -> tuple[Failure | None, bool]:
        """The trial's failure with the symptom, if it has one, and whether it passed."""
        # Where each new shape is compiled, only so many are tried. Other values cost nothing.
        program = self._limits.shapes and outline_of(trial.call, self._limits)
        if program and program not in self._programs and len(self._programs) > self._most_programs:
            return None, False
        self._calls += 1
        if self._calls > _MOST_CALLS or time.monotonic() > self._deadline:
            raise OutOfBudget
        verdict = quick_verdict(trial, self._symptom, self._executor)
        if program and _was_compiled(verdict, self._limits):
            self._programs.add(program)
        fault = self._symptom.fault_in(verdict)
        if fault is None:
            return None, passes(verdict)
        failure = Failure(trial, fault)
        is_slight = any(cause.is_as_large_as(failure) for cause in self.slighter)
        return None if is_slight else failure, is_slight

    def _traits_of(self, trial: Trial) -> Traits:
        return traits_of(trial.call, self.dtype, trial.result_size)


def _was_compiled(verdict: Verdict, limits: Limits) -> bool:
    is_accepted = any(fault.kind == "accepted" for fault in verdict.faults)
    return bool(verdict.compared) or is_accepted or (limits.compiled and verdict.judged)
