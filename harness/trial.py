"""One call by value, with all that is needed to judge it. Shrinking and replay work on these."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..cases.catalogue import OPS
from ..cases.chooser import MAX_ELEMENTS
from ..cases.declaration import Op
from ..protocol.arrays import map_arrays, named_arrays
from ..protocol.calls import Call
from ..reference_impls.profile import IEEE, Profile
from ..reference_impls.rules import Refusal, Unspecified
from .execution import Executor
from .judge import Judge, Verdict
from .oracle import Oracle
from .planning import Check, expectation


class Trial(NamedTuple):
    check: Check
    oracle: Oracle | None
    """None if the arguments are invalid."""
    earlier: tuple[Call, ...] = ()
    """Calls that the same worker must have made before."""

    @property
    def call(self) -> Call:
        return self.check.call

    @property
    def op(self) -> Op:
        return OPS[self.call.signature.op]

    @property
    def result_size(self) -> int:
        return self.oracle.result_size if self.oracle else 0

    @property
    def elements(self) -> int:
        """Of its largest input."""
        inputs = named_arrays(self.call.inputs).values()
        stretch = self.oracle and self.oracle.stretch
        return max(
            (math.prod(stretch.of(x.shape) if stretch else x.shape) for x in inputs), default=0
        )

    @property
    def size(self) -> int:
        """How much there is to read."""
        arrays = named_arrays(self.call.arguments).values()
        return sum(math.prod(x.shape) + len(x.shape) for x in arrays)


def oracle_of(call: Call, profile: Profile) -> Oracle:
    """Raises Refusal or Unspecified if the reference has no result."""
    return Oracle(call.signature, call.inputs, call.differentiate, profile)


def trial_of(call: Call, profile: Profile = IEEE, oracle: Oracle | None = None) -> Trial | None:
    """None if nothing says what the call should do."""
    try:
        oracle = oracle or oracle_of(call, profile)
    except Refusal as refusal:
        return None if call.destination or call.outs else Trial(Check(call, refusal.cause), None)
    except Unspecified:
        return None
    if call.upstream and call.derivative in oracle.strict.context.lacking:
        return None
    oracle.upstream = call.upstream
    if oracle.result_size > max(call.room, MAX_ELEMENTS):
        call = call._replace(room=sum(y.size for y in oracle.strict.outputs))
    check = expectation(call, oracle.strict.outputs)
    return check and Trial(check, oracle)


def verdict_of(trial: Trial, executor: Executor, limit: float | None = None) -> Verdict:
    """A call outside the backend's scope is not made."""
    calls, scope = [*trial.earlier, trial.call], executor.terms(trial.op).scope
    if not (scope.has(trial.call, bool(trial.check.refusal)) and all(map(scope.has, calls[:-1]))):
        return Verdict(judged=False)
    if trial.earlier:
        executor.backend.refresh()
    outcomes = executor.backend.perform([calls], limit or executor.limit(trial.op.name))
    if len(outcomes) < len(calls):
        return Verdict(judged=False)
    return Judge(trial.op, trial.oracle).verdict(trial.check, outcomes[-1])


def call_key(call: Call) -> tuple[object, ...]:
    """Equal for equal calls. Which arguments are one tensor shows in the names that are listed."""
    arrays = named_arrays(call.arguments)
    tracked = [name for name, x in arrays.items() if any(x is y for y in call.differentiate)]
    rest = repr(map_arrays(lambda _: None, call.arguments))
    uses = call.upstream, call.derivative, call.resizes_out, call.unknown
    return call.form, rest, *arrays.items(), *tracked, *uses


def remembered_verdict(trial: Trial, executor: Executor) -> Verdict:
    """A cause mostly shrinks to the same example in each dtype, and tries the others from each."""
    if executor.backend.restarts_cheaply or trial.earlier:
        return verdict_of(trial, executor)
    if (key := call_key(trial.call)) not in executor.verdicts:
        executor.verdicts[key] = verdict_of(trial, executor)
    return executor.verdicts[key]
