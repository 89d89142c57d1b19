"""From groups of failed checks to findings: confirming each, and telling what sort it is."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..protocol.calls import Call
from ..reports.model import SEVERITIES
from .example import Example, make_example
from .execution import Executor
from .failures import Failure, Group, Key
from .judge import Judge

History = list[list[Call]]

_TRIES = 3
"""How many of a group's cases are tried alone before it is put down to earlier calls."""


@dataclass(frozen=True)
class Draft:
    """A finding as far as some batches of its cell have shown it."""

    key: Key
    example: Example
    is_repeatable: bool
    checks: int
    forms: tuple[str, ...]

    @property
    def kind(self) -> str:
        return self.key[0]

    def merged(self, other: Draft) -> Draft:
        best = min(self, other, key=lambda draft: (not draft.is_repeatable, draft.example.size))
        forms = tuple(dict.fromkeys(self.forms + other.forms))
        return replace(best, checks=self.checks + other.checks, forms=forms)


def investigate(key: Key, group: Group, executor: Executor) -> Draft:
    failures = sorted(group.failures, key=lambda failure: failure.size)
    failure, earlier, note = failures[0], [], ""
    kind = failure.fault.kind
    if failure.fault.at_binding and _is_taken_spelled_otherwise(failure, executor):
        kind = "signature"
    symptom = failure.plan.case.op.name, *key
    is_familiar = symptom in executor.confirmed and not executor.backend.restarts_cheaply
    if SEVERITIES[kind] == "error" and not is_familiar:
        failure, earlier = _confirm(failures, executor)
        if earlier == []:
            executor.confirmed.add(symptom)
    if earlier is None:
        note = "not in a fresh worker, so by chance or after other cells: "
    elif earlier:
        kind, note = "state", "only after earlier calls: "
    elif kind in ("value", "gradient", "shape", "raised", "accepted"):
        wrong_anyway, default = _without_defaults(failures, executor)
        if not wrong_anyway:
            kind, note = "signature", f"a default differs ({default}): "
        elif wrong_anyway[0] is not failures[0]:
            failure = wrong_anyway[0]
    example = make_example(failure, earlier or [], note, executor.backend)
    key = (kind, *key[1:])
    return Draft(key, example, earlier is not None, len(group.checks), _labels(group))


def _is_taken_spelled_otherwise(failure: Failure, executor: Executor) -> bool:
    """Whether the same arguments work by keyword if they failed by position, or the reverse."""
    call, forms = failure.check.call, failure.plan.case.op.forms
    others = [
        form for form in forms if (form.style == "keywords") != (call.form.style == "keywords")
    ]
    if call.form.style == "out" or not others:
        return False
    plain = Call(call.signature, others[0], call.arguments)
    return executor.backend.perform([[plain]], executor.timeout)[0].outputs is not None


def _labels(group: Group) -> tuple[str, ...]:
    op = group.failures[0].plan.case.op
    own = (op.name, f"{op.name}_", op.module)
    return tuple(f.style if f.path in own else f"{f.style} {f.path}" for f in group.forms)


def _recurs(failure: Failure, history: History, executor: Executor) -> bool:
    """Whether a fresh worker fails the same way after just these earlier calls."""
    call = failure.check.call
    executor.backend.refresh()
    batch = [*history[:-1], [*(history[-1] if history else ()), call]]
    outcomes = executor.backend.perform(batch, executor.limit(call.signature.op))
    if len(outcomes) < sum(map(len, batch)):
        return failure.fault.kind == "crash"
    faults = Judge(failure.plan).verdict(failure.check, outcomes[-1]).faults
    return any(fault.kind == failure.fault.kind for fault in faults)


def _confirm(failures: list[Failure], executor: Executor) -> tuple[Failure, list[Call] | None]:
    """A failure that recurs, and the earlier calls that it needs; None for those if none recurs."""
    for failure in failures[:_TRIES]:
        if _recurs(failure, [], executor):
            return failure, []
    for failure in failures[:_TRIES]:
        own = failure.plan.calls
        own = own[: [call is failure.check.call for call in own].index(True)]
        history = [*failure.history[: failure.position], own]
        if _recurs(failure, history, executor):
            return failure, _needed_calls(failure, history, executor)
    return failures[0], None


def _needed_calls(failure: Failure, history: History, executor: Executor) -> list[Call]:
    """Halves the history for as long as one half still brings the failure about."""
    calls = [call for case in history for call in case]
    while len(calls) > 1:
        halves = calls[len(calls) // 2 :], calls[: len(calls) // 2]
        enough = next((half for half in halves if _recurs(failure, [half], executor)), None)
        if enough is None:
            break
        calls = enough
    return calls


def _without_defaults(failures: list[Failure], executor: Executor) -> tuple[list[Failure], str]:
    """The failures that remain when PyTorch's defaults are spelled out, and those defaults."""
    left_out: set[str] | None = None
    for position, failure in enumerate(failures):
        call = failure.check.call
        defaults = {
            name: value
            for name, value in call.signature.defaults.items()
            if name not in call.arguments and value is not None
        }
        if not defaults:
            return failures[position:], ""
        check = failure.check._replace(call=call._replace(arguments=call.arguments | defaults))
        [outcome] = executor.backend.perform([[check.call]], executor.timeout)
        verdict = Judge(failure.plan).verdict(check, outcome)
        if not verdict.judged or any(SEVERITIES[f.kind] == "error" for f in verdict.faults):
            return failures[position:], ""
        spelled = {f"{name}={value!r}" for name, value in defaults.items()}
        left_out = spelled if left_out is None else (left_out & spelled or left_out | spelled)
    return [], "PyTorch has " + ", ".join(sorted(left_out or ()))
