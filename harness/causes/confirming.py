"""Experiments that tell what sort of failure one is: of state, of a signature, or plain."""

from __future__ import annotations

from ...protocol.calls import Call
from ..execution import Executor
from ..judge import Judge
from ..trial import verdict_of
from .symptoms import Failure, passes, symptom_of

History = list[list[Call]]


def again(
    failure: Failure, executor: Executor, history: History | None = None, *, fresh: bool = True
) -> Failure | None:
    """The same failure once more, after the calls in `history`."""
    trial, symptom = failure.trial, symptom_of(failure.fault)
    *cases, own = history or [trial.earlier]
    batch = [*cases, [*own, trial.call]]
    if fresh:
        executor.backend.refresh()
    outcomes = executor.backend.perform(batch, executor.limit(trial.op.name))
    if len(outcomes) < sum(map(len, batch)):
        return failure if symptom.kind == "crash" else None
    fault = symptom.fault_in(Judge(trial.op, trial.oracle).verdict(trial.check, outcomes[-1]))
    return fault and failure._replace(fault=fault)


def after_needed_calls(failure: Failure, history: History, executor: Executor) -> Failure | None:
    """Halves the history for as long as one half still brings the failure about."""
    if not again(failure, executor, history):
        return None
    calls = [call for case in history for call in case]
    while len(calls) > 1:
        halves = calls[len(calls) // 2 :], calls[: len(calls) // 2]
        enough = next((half for half in halves if again(failure, executor, [half])), None)
        if enough is None:
            break
        calls = enough
    return failure._replace(trial=failure.trial._replace(earlier=tuple(calls)))


def is_taken_spelled_otherwise(failures: list[Failure], executor: Executor) -> bool:
    """Whether the same arguments work by keyword if they failed by position, or the reverse."""
    op = failures[0].trial.op
    forms = list(filter(executor.terms(op).scope.has_form, op.forms))
    calls = [
        f.trial.call for f in failures if f.fault.at_binding and "out" not in f.trial.call.arguments
    ]
    # One call alone may be refused for a reason of its own.
    for call in calls[:3]:
        others = [f for f in forms if (f.style == "keywords") != (call.form.style == "keywords")]
        plain = [Call(call.signature, form, call.arguments) for form in others[:1]]
        if plain and executor.backend.perform([plain], executor.timeout)[0].outputs is not None:
            return True
    return False


def defaults_that_mend(failure: Failure, executor: Executor) -> set[str]:
    """The defaults that the call leaves out, if it passes once they are spelled out."""
    trial = failure.trial
    call = trial.call
    defaults = {
        name: value
        for name, value in call.signature.defaults.items()
        if name not in call.arguments and value is not None
    }
    if not defaults or failure.fault.kind not in (
        "value",
        "gradient",
        "shape",
        "raised",
        "accepted",
    ):
        return set()
    check = trial.check._replace(call=call._replace(arguments=call.arguments | defaults))
    if not passes(verdict_of(trial._replace(check=check), executor)):
        return set()
    return {f"{name}={value!r}" for name, value in defaults.items()}
