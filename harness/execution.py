"""Getting outcomes for planned cases from a backend that may crash or hang."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from ..cases.declaration import Op
from ..protocol.calls import Call, Outcome
from ..reference_impls.profile import Profile
from .backend import OUT_OF_MEMORY, Backend
from .declarations import scope_of
from .judge import Verdict
from .planning import Plan, Terms

if TYPE_CHECKING:
    from ..protocol.dtypes import DType
    from .causes.cause import Cause
    from .causes.symptoms import Symptom

PATIENCE = 2.0
"""Seconds after which a call is set aside, to be given the whole timeout in a fresh worker."""
_HASTE = 0.25
"""Once a round has met a hang, a case that takes longer waits until the others have run."""
TROUBLE_BUDGET = 6.0
"""Seconds that crashes and hangs may cost a round of cases. It has an error by then, and stops."""


class Executor:
    def __init__(self, backend: Backend, timeout: float, shrinks_warnings: bool = True) -> None:
        self.backend, self.timeout, self.shrinks_warnings = backend, timeout, shrinks_warnings
        self.confirmed: set[tuple[str, ...]] = set()
        """The ops and symptoms that have recurred alone in a fresh worker."""
        self.verdicts: dict[object, Verdict] = {}
        """Of this op's examples, where making a call again may take a compilation or a restart."""
        self.diagnosed: dict[Symptom, tuple[DType, list[Cause]]] = {}
        """The causes of this op, in the first dtype that showed their symptom."""
        self._op = ""
        self._hanging: set[str] = set()
        self._slow: set[str] = set()
        self._terms: dict[Op, Terms] = {}

    @cached_property
    def profile(self) -> Profile:
        return Profile(self.backend.describe().accuracy)

    def terms(self, op: Op) -> Terms:
        if op not in self._terms:
            backend = self.backend.describe()
            scope = scope_of(op, backend.supports)
            self._terms[op] = Terms(backend.limits, scope, self.profile, op.source)
        return self._terms[op]

    def turn_to(self, op: str) -> None:
        """A fresh worker for each op keeps one from being blamed for what another corrupted."""
        if op != self._op and self.backend.is_fork:
            self.backend.refresh()
        if op != self._op:
            self.verdicts.clear()
            self.diagnosed.clear()
        self._op = op

    def limit(self, op: str) -> float:
        if op in self._hanging:
            compiling = 3 * self.backend.longest_call if self.backend.limits.shapes else 0.0
            return min(max(PATIENCE, compiling), self.timeout)
        is_slow = op in self._slow or self.backend.limits.compiled
        return self.timeout if is_slow else min(PATIENCE, self.timeout)

    def outcomes(self, plans: Sequence[Plan]) -> Iterator[tuple[Plan, list[Outcome]]]:
        """Each plan with its checks' outcomes. A crash or a hang ends that plan's checks."""
        trouble, has_finding = 0.0, False
        waiting, put_off, crashed = list(plans), set[Plan](), set[object]()
        while waiting and not (has_finding and trouble > TROUBLE_BUDGET):
            op = waiting[0].case.op.name
            is_hasty = has_finding and op in self._hanging and waiting[0] not in put_off
            is_hasty = is_hasty and not self.backend.limits.shapes
            limit = min(_HASTE, self.timeout) if is_hasty else self.limit(op)
            batch = [plan.calls for plan in waiting if not (is_hasty and plan in put_off)]
            started = time.monotonic()
            self.backend.describe()
            trouble += time.monotonic() - started if len(waiting) < len(plans) else 0.0
            outcomes = self.backend.perform(batch, limit)
            start = 0
            for calls in batch:
                own, start = outcomes[start : start + len(calls)], start + len(calls)
                if not own:
                    break
                if own[-1].fault and own[-1].fault[0] == "timeout":
                    if self._was_only_slow(op, calls[: len(own)]):
                        break
                    trouble += limit
                    if is_hasty:
                        put_off.add(waiting[0])
                        waiting.append(waiting.pop(0))
                        break
                if own[-1].fault == OUT_OF_MEMORY:
                    trouble += time.monotonic() - started
                if len(own) <= len(waiting[0].earlier):
                    # That call is not judged, and may be in another dtype. Try the case without it.
                    waiting[0].earlier = []
                    break
                plan = waiting.pop(0)
                has_finding |= own[-1].fault is not None
                if own[-1].fault and own[-1].fault[0] == "crash" and self.backend.limits.shapes:
                    waiting = _without_lost_causes(waiting, plan, crashed)
                yield plan, own[len(plan.earlier) :]

    def outcome(self, call: Call) -> Outcome:
        op = call.signature.op
        outcome = self.backend.perform([[call]], self.limit(op))[-1]
        is_late = outcome.fault and outcome.fault[0] == "timeout"
        return self.outcome(call) if is_late and self._was_only_slow(op, [call]) else outcome

    def _was_only_slow(self, op: str, calls: list[Call]) -> bool:
        """Waiting out the whole timeout once settles whether an op hangs or just takes long."""
        if op in self._hanging or self.limit(op) == self.timeout:
            self._hanging.add(op)
            return False
        self.backend.describe()
        started = time.monotonic()
        fault = self.backend.perform([calls], self.timeout)[-1].fault
        hangs = fault is not None and fault[0] == "timeout"
        # If it is quick now, it may have hung on what an earlier call had corrupted.
        if hangs or time.monotonic() - started > _HASTE:
            (self._hanging if hangs else self._slow).add(op)
        self.backend.refresh()
        return not hangs


def _without_lost_causes(waiting: list[Plan], plan: Plan, crashed: set[object]) -> list[Plan]:
    """Once two cases with the same shapes have crashed, the others would only cost restarts."""
    seat = plan.case.draw.seat
    if seat not in crashed:
        crashed.add(seat)
        return waiting
    return [other for other in waiting if other.case.draw.seat != seat]
