"""The checks of one batch, and which of them have which traits."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from ...protocol.calls import Call, Form
from ...protocol.dtypes import DType
from ..planning import Check
from ..shrinking.domain import Domain
from .cause import Cause, form_label
from .symptoms import Failure, symptom_of
from .traits import Traits, input_traits, use_traits
from .triggers import Trigger, common, holds, worth_naming

CHANCE = 1e-3
"""A trait joins a trigger if the failures would gather on it by chance less often than this."""
_SURE_SHARE, _SURE_CASES = 0.7, 3


class Surveyed(NamedTuple):
    calls: list[Call]
    """All that were made, the unjudged earlier ones too."""
    checks: list[Check]
    result_size: int
    group: int
    """The position of the first case with its shapes. Those count as one in statistics."""


class Survey:
    def __init__(self, dtype: DType) -> None:
        self.dtype = dtype
        self.cases: list[Surveyed] = []
        self.unjudged: set[int] = set()
        """The identities of the checks that a gap left without a verdict."""
        self.variants: list[Failure] = []
        """Failures with a trigger taken out, whether or not they failed again."""
        self._traits: dict[int, tuple[Call, Traits]] = {}
        """By identity. Holding the call keeps that, and its arguments', from being reused."""
        self._input_traits: dict[object, Traits] = {}
        self._domains: dict[object, Domain] = {}

    def domain(self, failure: Failure) -> Domain:
        refusal = failure.trial.check.refusal
        if refusal not in self._domains:
            checks = (check for case in self.cases for check in case.checks)
            self._domains[refusal] = Domain(c.call for c in checks if c.refusal == refusal)
        return self._domains[refusal]

    def traits(self, failure: Failure) -> Traits:
        return self._traits_of(failure.trial.call, failure.trial.result_size)

    def peers(self, failure: Failure) -> Peers:
        """The checks that could have shown what this failure shows."""
        refusal, backward = failure.trial.check.refusal, failure.fault.in_backward
        derivative = failure.trial.call.derivative
        peers = Peers(
            (case.group, self._traits_of(check.call, case.result_size))
            for case in self.cases
            for check in case.checks
            if check.refusal == refusal
            if not backward or (check.call.differentiate and check.call.derivative == derivative)
            if id(check) not in self.unjudged
        )
        symptom = symptom_of(failure.fault)
        peers += self.seen(v for v in self.variants if symptom_of(v.fault) == symptom)
        return peers

    def seen(self, failures: Iterable[Failure]) -> Seen:
        return [(self.seat(failure), self.traits(failure)) for failure in failures]

    def seat(self, failure: Failure) -> int:
        """For counting. A variant is another case than the one that it was made from."""
        group = self.cases[failure.case].group if failure.case >= 0 else failure.case
        return ~group if failure.source else group

    def forms_without(self, failures: Sequence[Failure]) -> set[Form]:
        """The forms that were called like these failures, in their cases, and never failed so."""
        alike = {(f.case, bool(f.trial.call.differentiate)) for f in failures}
        calls = ((case, check.call) for case, _ in alike for check in self.cases[case].checks)
        seen = {call.form for case, call in calls if (case, bool(call.differentiate)) in alike}
        return seen - {failure.trial.call.form for failure in failures}

    def explains(self, cause: Cause, failure: Failure) -> bool:
        # Traits take time, and an op that is absent has thousands of failures with no trigger.
        return cause.explains(failure.trial.call, cause.trigger and self.traits(failure))

    def calls_with(self, cause: Cause) -> set[int]:
        """The identities of those that have its trigger, whether or not they failed."""
        calls = ((check.call, case.result_size) for case in self.cases for check in case.checks)
        return {id(call) for call, n in calls if cause.explains(call, self._traits_of(call, n))}

    def widen(self, cause: Cause, failures: Sequence[Failure]) -> None:
        """Adds failures to a cause, which keeps only the conditions that they meet."""
        cause.failures += failures
        traits = [self.traits(failure) for failure in (*failures, cause.example)]
        cause.needs, cause.trigger = (common([t, *traits]) for t in (cause.needs, cause.trigger))
        cause.spared -= {form_label(failure.trial.call.form) for failure in failures}

    @cached_property
    def vocabulary(self) -> Traits:
        """Every trait that some check has."""
        checks = ((check.call, case.result_size) for case in self.cases for check in case.checks)
        return {name: 1 for check in checks for name in self._traits_of(*check)}

    def history(self, failure: Failure) -> list[list[Call]]:
        """The calls of each case up to the failing one."""
        own = self.cases[failure.case].calls
        own = own[: [call is failure.trial.call for call in own].index(True)]
        return [*(case.calls for case in self.cases[: failure.case]), own]

    def _traits_of(self, call: Call, result_size: int) -> Traits:
        if id(call) not in self._traits:
            inputs = tuple((name, id(value)) for name, value in call.inputs.items())
            if inputs not in self._input_traits:
                self._input_traits[inputs] = input_traits(call, self.dtype, result_size)
            self._traits[id(call)] = call, self._input_traits[inputs] | use_traits(call)
        return self._traits[id(call)][1]


Seen = Sequence[tuple[int, Traits]]
"""Checks, each as its case's position and its traits. Cases are counted, as forms fail together."""


class Peers(list[tuple[int, Traits]]):
    def predicts(self, trigger: Trigger, failing: Seen) -> bool:
        """Whether most cases with the trigger fail, and enough do to tell."""
        return _is_sure(len(_cases(trigger, failing)), len(_cases(trigger, self)))

    def share(self, trigger: Trigger, failing: Seen) -> float:
        return len(_cases(trigger, failing)) / max(len(_cases(trigger, self)), 1)

    def narrowed(
        self, trigger: Trigger, among: Traits, failing: Seen, *, split: bool, chance: float = CHANCE
    ) -> Trigger:
        """Adds the traits on which the failures gather. With `split`, some may be left outside."""
        # Variants were made to lack a trait, which would pass for evidence.
        generated = [pair for pair in self if pair[0] >= 0]
        failing = [pair for pair in failing if pair[0] >= 0]
        while True:
            inside = [pair for pair in failing if holds(trigger, pair[1])]
            peers = [pair for pair in generated if holds(trigger, pair[1])]
            failed, total = _cases({}, inside), len(_cases({}, peers))
            may_split = split and not _is_sure(len(failed), total)
            likely = []
            for name, least in worth_naming(among).items():
                kept = [case for case, traits in inside if traits.get(name, 0) >= least]
                loses_some = len(kept) < len(inside)
                if name in trigger or not kept or (loses_some and not may_split):
                    continue
                having = len({case for case, traits in peers if traits.get(name, 0) >= least})
                both = len(set(kept))
                if not loses_some or _is_sure(both, having):
                    likely.append((loses_some, _chance(both, len(failed), having, total), name))
            likely = [candidate for candidate in likely if candidate[1] < chance]
            if not likely:
                return trigger
            name = min(likely)[2]
            trigger = trigger | {name: among[name]}


def _is_sure(failed: int, total: int) -> bool:
    return failed >= max(_SURE_CASES, _SURE_SHARE * total)


def _cases(trigger: Trigger, checks: Seen) -> set[int]:
    return {case for case, traits in checks if holds(trigger, traits)}


def _chance(both: int, failed: int, having: int, total: int) -> float:
    """That `both` or more of the failed cases have a trait which has nothing to do with them."""
    if both > having or failed > total:
        return 1.0
    ways = sum(
        math.comb(having, k) * math.comb(total - having, failed - k)
        for k in range(both, failed + 1)
    )
    return ways / math.comb(total, failed)
