"""Sorting the failures with one symptom by cause.

The smallest failure is shrunk. What it cannot lose and still fail is its trigger, which accounts
for all failures that have it. The smallest of the rest comes next.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from ...reports.model import SEVERITIES
from ..execution import Executor
from ..shrinking.calls import in_dtype, retried
from ..shrinking.moves import shrink
from ..shrinking.search import Search
from ..trial import remembered_verdict
from .cause import Cause, form_label
from .confirming import after_needed_calls, again, defaults_that_mend, is_taken_spelled_otherwise
from .counterfactuals import still_failing
from .joining import joined
from .needs import needed_traits, spared_forms
from .survey import CHANCE, Peers, Survey
from .symptoms import NAMED_KINDS, Failure, Symptom, by_error_size, error_size
from .traits import (
    ELEMENTS,
    form_traits,
)
from .triggers import Trigger, common, holds, with_implied

SHRINK_SECONDS, BATCH_SECONDS = 4.0, 12.0
"""The time for shrinking one failure, and all of a batch's."""
_COMPILER_PATIENCE = 3
"""In graph mode these times are so many times as long."""
_FATAL = ("crash", "timeout")
_MOST_SHRUNK = 8
"""For one symptom. Any failures left by then are one finding."""
_TRIES = 3
"""So many failures must pass alone before the rest are put down to earlier calls."""


class Diagnosis:
    def __init__(self, survey: Survey, executor: Executor) -> None:
        self.survey, self.executor = survey, executor
        self._seconds_left = dict.fromkeys((False, True), BATCH_SECONDS)
        """Crashes and hangs (True) have time of their own, or would leave none for the rest."""

    def causes(
        self, symptom: Symptom, failures: list[Failure], known: Sequence[Cause] = ()
    ) -> list[Cause]:
        """`known` are the causes that have already taken their failures with this symptom."""
        failures = _by_size(failures)
        if symptom.severity == "warning":
            return [self._single(symptom, symptom.kind, failures)]
        if is_taken_spelled_otherwise(failures, self.executor):
            return [self._single(symptom, "signature", failures)]
        if symptom.severity == "gap":
            spared = frozenset(map(form_label, self.survey.forms_without(failures)))
            return [replace(self._single(symptom, symptom.kind, failures), spared=spared)]
        causes: list[Cause] = []
        smallest = failures[0]
        if defaults_that_mend(smallest, self.executor) and self._recurs_alone(symptom, smallest):
            causes.append(self._of_other_default(symptom, failures))
            mended = {id(failure) for failure in causes[0].failures}
            failures = [failure for failure in failures if id(failure) not in mended]
        slight: list[Cause] = []
        for part in by_error_size(failures):
            for cause in slight:
                cause.limit = error_size(cause.failures)
            slight += self._split(symptom, part, [*known, *slight])
        return causes + slight

    def shrunk(self, failure: Failure) -> tuple[Failure, Trigger]:
        """The smallest form of a failure, and the traits that it needs."""
        search = self._search(failure, ())
        return search.failure, needed_traits(search, [])

    def hidden_behind(self, cause: Cause, causes: Sequence[Cause]) -> list[Failure]:
        """What is left of its failures once its trigger is taken out, and no cause explains."""
        variants = still_failing(cause, self.survey, self.executor)
        return [f for f in variants if not any(self.survey.explains(other, f) for other in causes)]

    def cluster_in(
        self, cause: Cause, others: Sequence[Cause], chance: float = CHANCE
    ) -> list[Failure]:
        """A vague trigger takes in another cause's failures, which gather on a trait of theirs."""
        survey, failing = self.survey, self.survey.seen(cause.failures)
        peers, own = self._peers(cause.failures[0], others), survey.traits(cause.example)
        if peers.predicts(cause.trigger, failing):
            return []
        foreign = {name: 1 for _, traits in failing for name in traits if name not in own}
        foreign[ELEMENTS] = max(4 * own[ELEMENTS], 128)
        cluster = peers.narrowed(cause.trigger, foreign, failing, split=True, chance=chance)
        if cluster == cause.trigger:
            return []
        return [failure for failure in cause.failures if holds(cluster, survey.traits(failure))]

    def _split(self, symptom: Symptom, left: list[Failure], known: Sequence[Cause]) -> list[Cause]:
        found: list[Cause] = []
        set_aside: list[Failure] = []
        if symptom.kind in _FATAL and not self.executor.backend.restarts_cheaply:
            found, left = self._as_in_other_dtypes(symptom, left)
        while left and len(set_aside) < _TRIES:
            if not self._recurs_alone(symptom, left[0]):
                set_aside += [failure for failure in [left.pop(0)] if not failure.source]
                continue
            may_shrink = len(found) < _MOST_SHRUNK
            cause = self._explain(symptom, left, [*known, *found], may_shrink)
            found.append(cause)
            # A failure that passes alone may still be this cause's, as with a stray read.
            cause.failures += [f for f in set_aside if self.survey.explains(cause, f)]
            taken = {id(failure) for failure in cause.failures}
            left, set_aside = ([f for f in fs if id(f) not in taken] for fs in (left, set_aside))
            if may_shrink and (self._seconds_left[True] > 0 or symptom.kind != "crash"):
                left = _by_size([*left, *self.hidden_behind(cause, [*known, *found])])
        left = [failure for failure in left if not failure.source]
        of_state = [self._of_state(symptom, set_aside + left)] if set_aside else []
        found = joined(found, self.survey)
        self.executor.diagnosed.setdefault(symptom, (self.survey.dtype, found))
        return found + of_state

    def _as_in_other_dtypes(
        self, symptom: Symptom, left: list[Failure]
    ) -> tuple[list[Cause], list[Failure]]:
        """Where each experiment costs a slow restart, an earlier cell's causes are tried first."""
        dtype, earlier = self.executor.diagnosed.get(symptom, (self.survey.dtype, []))
        found = []
        for cause in earlier:
            own = [failure for failure in left if self.survey.explains(cause, failure)]
            trial = (
                retried(cause.example.trial, in_dtype(dtype, self.survey.dtype)) if own else None
            )
            if trial and (fault := symptom.fault_in(remembered_verdict(trial, self.executor))):
                found.append(replace(cause, failures=own, shrunk=Failure(trial, fault), entry=None))
                left = [failure for failure in left if not self.survey.explains(cause, failure)]
        return found, left

    def _recurs_alone(self, symptom: Symptom, failure: Failure) -> bool:
        executor, key = self.executor, (failure.trial.op.name, *symptom)
        is_named = symptom.kind in NAMED_KINDS  # The shrunk example is confirmed alone in any case.
        if key in executor.confirmed and (is_named or not executor.backend.restarts_cheaply):
            return True
        if recurs := bool(again(failure, executor)):
            executor.confirmed.add(key)
        return recurs

    def _explain(
        self, symptom: Symptom, left: list[Failure], others: list[Cause], may_shrink: bool
    ) -> Cause:
        pivot, survey = left[0], self.survey
        search = self._search(pivot, others, may_shrink)
        example = again(search.failure, self.executor, fresh=self.executor.backend.restarts_cheaply)
        needs = needed_traits(search, list(map(survey.traits, left))) if example else {}
        if any(form_label(pivot.trial.call.form) in other.spared for other in others):
            needs |= dict.fromkeys(form_traits(pivot.trial.op.name, search.call.form), 1)
        spared = frozenset(spared_forms(search) - {form_label(pivot.trial.call.form)})
        cause = Cause(symptom, symptom.kind, [], example or pivot, needs, needs, spared)
        cause.is_steady = cause.example.error == search.failure.error
        peers = self._peers(pivot, others)
        failing = self.survey.seen([f for f in left if form_label(f.trial.call.form) not in spared])
        shared = common([search.traits, survey.traits(pivot)])
        cause.trigger = peers.narrowed(with_implied(needs), shared, failing, split=may_shrink)
        cause.is_predictable = peers.predicts(cause.trigger, failing)
        cause.failures = [pivot, *(f for f in left[1:] if self.survey.explains(cause, f))]
        if may_shrink and all(other.needs != needs for other in others):
            cluster = set(map(id, self.cluster_in(cause, others)))
            cause.failures = [f for f in cause.failures if f is pivot or id(f) not in cluster]
        return cause

    def _search(self, failure: Failure, others: Sequence[Cause], may_shrink: bool = True) -> Search:
        started, survey = time.monotonic(), self.survey
        is_fatal = failure.fault.kind in _FATAL
        patience = (
            _COMPILER_PATIENCE if self.executor.backend.limits.compiled and not is_fatal else 1
        )
        seconds = min(SHRINK_SECONDS, self._seconds_left[is_fatal])
        deadline = started + seconds * may_shrink * patience
        search = Search(failure, survey.dtype, survey.domain(failure), self.executor, deadline)
        for other in others:
            if not self.survey.explains(other, failure):
                search.avoided.append(other)
            elif not other.is_as_large_as(failure):
                search.slighter.append(other)
        shrink(search)
        self._seconds_left[is_fatal] -= (time.monotonic() - started) / patience
        return search

    def _single(self, symptom: Symptom, kind: str, failures: list[Failure]) -> Cause:
        """A gap's message names its cause, and rounding has no trigger but bad luck."""
        is_wanted = self.executor.shrinks_warnings or SEVERITIES[kind] != "warning"
        example, needs = self.shrunk(failures[0]) if is_wanted else (failures[0], {})
        if kind in ("precision", "range") and len({failure.case for failure in failures}) < 3:
            needs = {}
        trigger = common(chain([needs], map(self.survey.traits, failures)))
        return Cause(symptom, kind, failures, example, {}, trigger)

    def _of_other_default(self, symptom: Symptom, left: list[Failure]) -> Cause:
        differing: set[str] = set()
        failures = []
        for failure in left:
            if defaults := defaults_that_mend(failure, self.executor):
                differing = differing & defaults or differing | defaults
                failures.append(failure)
        note = f"a default differs (PyTorch has {', '.join(sorted(differing))}): "
        return replace(self._single(symptom, "signature", failures or left[:1]), note=note)

    def _of_state(self, symptom: Symptom, failures: list[Failure]) -> Cause:
        executor = self.executor
        for failure in failures[:_TRIES]:
            if example := after_needed_calls(failure, self.survey.history(failure), executor):
                if len(example.trial.earlier) <= 2 and executor.backend.restarts_cheaply:
                    small = self.shrunk(example)[0]
                    alone = small._replace(trial=small.trial._replace(earlier=()))
                    example = example if again(alone, executor) else small
                note = "only after earlier calls: "  # As with memory that is read but never set.
                return Cause(symptom, "state", failures, example, is_steady=False, note=note)
        note = "not in a fresh worker, so by chance or after other cells: "
        return Cause(symptom, symptom.kind, failures, is_repeatable=False, note=note)

    def _peers(self, failure: Failure, others: Sequence[Cause]) -> Peers:
        """Without the cases that other causes have taken, which say nothing about this one."""
        seat = self.survey.seat
        taken = {seat(f) for other in others for f in other.failures} - {seat(failure)}
        return Peers(pair for pair in self.survey.peers(failure) if pair[0] not in taken)


def _by_size(failures: list[Failure]) -> list[Failure]:
    return sorted(failures, key=lambda failure: (failure.trial.size, failure.case))
