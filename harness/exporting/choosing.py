"""Few calls that cover all that the candidates do."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ...protocol.calls import Outcome
from ...reports.model import SEVERITIES
from ..bounds import decisive_shares
from ..causes.confirming import defaults_that_mend, is_taken_spelled_otherwise
from ..causes.symptoms import Failure, Symptom, printable, symptom_of
from ..example import message_of
from ..execution import Executor
from ..judge import UNTOLD_VIEW, Fault, Judge
from ..oracle import GRADIENTS
from ..trial import Trial
from .candidates import Candidate

_OVERHEAD = 60
"""What a test costs its reader besides its numbers, in numbers."""
_TRIES = 3
"""After so many calls with something have failed, none that passes is looked for."""
_LEAST_DECISIVE = 0.5
_ASSERTED = "does not hold the result|of a strided destination|not a view"


class Test(NamedTuple):
    trial: Trial
    covers: list[str]
    """What no earlier test does."""
    outcome: Outcome
    failure: str = ""
    """What is wrong now, if anything."""
    symptom: Symptom | None = None
    has_right_error: bool = False
    """For an invalid call: whether the backend's error has PyTorch's class, and names the cause."""


class Choice(NamedTuple):
    tests: list[Test]
    left_out: list[str]
    """What only calls have that the backend lacks, or takes otherwise than PyTorch."""


def choose(candidates: Iterable[Candidate], executor: Executor) -> Choice:
    """A failing test may be marked, and then guards nothing. So others are tried for the same."""
    waiting = list(candidates)
    wanted = dict.fromkeys(name for candidate in waiting for name in candidate.covers)
    every, tried, strikes = list(wanted), list[Test](), Counter[str]()

    def merit(candidate: Candidate) -> float:
        return sum(name in wanted for name in candidate.covers) / (candidate.numbers + _OVERHEAD)

    while waiting := sorted(filter(merit, waiting), key=merit):
        test = None
        while waiting and not test:
            candidate = waiting.pop()
            test = _tried(candidate.trial, [n for n in candidate.covers if n in wanted], executor)
        if test:
            tried.append(test)
            is_settled = not test.failure or test.trial.check.refusal
            strikes.update(test.covers * (_TRIES if is_settled else 1))
            wanted = {name: None for name in wanted if strikes[name] < _TRIES}

    tests, covered, symptoms = [], set[str](), set[Symptom | None]()
    for test in sorted(tried, key=lambda test: bool(test.failure)):
        if not test.failure or test.symptom not in symptoms or not covered.issuperset(test.covers):
            tests.append(test)
            covered.update(test.covers)
            symptoms.add(test.symptom)
    return Choice(tests, [name for name in every if name not in covered])


def _tried(trial: Trial, new: list[str], executor: Executor) -> Test | None:
    if not _is_decisive(trial):
        return None
    outcome = executor.backend.perform([[trial.call]], executor.limit(trial.op.name))[0]
    verdict = Judge(trial.op, trial.oracle).verdict(trial.check, outcome)
    faults = [fault for fault in verdict.faults if fault.kind != "message" and fault != UNTOLD_VIEW]
    if not verdict.judged or not all(map(_fails_a_test, faults)):
        return None
    if not faults:
        return Test(trial, new, outcome, has_right_error=not verdict.faults)
    failure = Failure(trial, faults[0])
    if is_taken_spelled_otherwise([failure], executor) or defaults_that_mend(failure, executor):
        return None
    return Test(trial, new, outcome, printable(message_of(failure)[0]), symptom_of(failure.fault))


def _fails_a_test(fault: Fault) -> bool:
    """To stay short, tests leave out the device and the inputs' memory."""
    is_asserted = fault.kind not in ("alias", "device") or re.search(_ASSERTED, fault.message)
    return SEVERITIES[fault.kind] == "error" and bool(is_asserted)


def _is_decisive(trial: Trial) -> bool:
    if not trial.oracle or trial.check.refusal:
        return True
    subjects = [trial.check.subject, *[GRADIENTS] * bool(trial.call.upstream)]
    shares = [share for subject in subjects for share in decisive_shares(trial.oracle, subject)]
    return min(shares, default=1.0) >= _LEAST_DECISIVE
