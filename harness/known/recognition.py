"""Telling which failures of a batch are known, and whether they are as they were."""

from __future__ import annotations

import hashlib
import math
from collections import Counter
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from ... import cases
from ...cases.catalogue import OPS
from ...protocol.dtypes import DTYPES
from ...reports.model import SEVERITIES, ErrorSize
from .. import planning
from ..causes.cause import Cause, form_label
from ..causes.diagnosis import Diagnosis
from ..causes.symptoms import GROWTH, Failure, Symptom, by_error_size, passes, symptom_of
from ..causes.traits import CodePath
from ..causes.triggers import Trigger, code_paths, common, from_words, holds
from ..shrinking.calls import in_dtype, retried
from ..trial import verdict_of
from .entries import Entry, KnownOfOp
from .stored_calls import restored

_MARGIN = 100
"""How much worse than an entry's worst error another sample's may be."""
# In standard deviations of the difference between two samples' failing shares.
_STRAY, _BY_CHANCE, _BEYOND_CHANCE = 1.5, 2.7, 4.0
_WRONG_NUMBERS = ("value", "gradient", "crash", "state", "precision", "range")
"""One fault, such as a stray read, can show as any of these."""

Failures = dict[Symptom, list[Failure]]


@cache
def generators_digest() -> str:
    """Where it and the seed are the same, so are the cases."""
    sources = [*sorted(Path(cases.__file__).parent.rglob("*.py")), Path(planning.__file__)]
    return hashlib.sha256("".join(p.read_text("utf-8") for p in sources).encode()).hexdigest()[:8]


def failing_cases(failures: Failures) -> dict[str, int]:
    """By severity."""
    pairs = {(s.severity, failure.case) for s, group in failures.items() for failure in group}
    return dict(Counter(severity for severity, _ in pairs))


class Replayed(NamedTuple):
    failure: Failure | None = None
    is_gone: bool = False


class Recognition:
    def __init__(self, known: KnownOfOp, diagnosis: Diagnosis, seed: int, is_first: bool) -> None:
        self._known, self._diagnosis, self._survey = known, diagnosis, diagnosis.survey
        self._dtype, self._seed = diagnosis.survey.dtype.name, seed
        self._entries = [entry for entry in known.entries if self._dtype in entry.dtypes]
        self._sample = known.sample if known.sample and self._dtype in known.sample.dtypes else None
        self._same_cases = bool(self._sample and is_first) and (
            (seed, len(self._survey.cases), generators_digest())
            == (known.sample and (known.sample.seed, known.sample.cases, known.sample.generators))
        )
        self.gone: list[str] = []

    def causes(self, failures: Failures) -> list[Cause]:
        spread = self._spread(failures)
        causes = self._sorted(failures, doubted=set())
        # If more fails than was accepted, something hides behind a known trigger. Look afresh.
        doubted = set(spread) - {c.severity for c in causes if not c.entry or c.grown}
        if doubted:
            causes = self._sorted(failures, doubted)
            for cause in causes:
                cause.grown = spread[cause.severity] if cause.severity in doubted else cause.grown
        seen = {cause.entry.id for cause in causes if cause.entry}
        self.gone = [e.id for e in self._entries if e.id not in seen and self._is_gone(e)]
        return causes

    def _sorted(self, failures: Failures, doubted: set[str]) -> list[Cause]:
        known = [self._as_cause(entry) for entry in self._entries if self._applies(entry)]
        known.sort(key=lambda cause: -len(cause.trigger))
        new: list[Cause] = []
        for symptom, group in failures.items():
            takers = [c for c in known if c.symptom == symptom and c.kind == symptom.kind]
            takers = [] if symptom.severity in doubted else takers
            left = []
            for is_gross, part in enumerate(by_error_size(group) if takers else [group]):
                margin = GROWTH if is_gross or self._same_cases else _MARGIN
                left += [f for f in part if not self._is_taken(f, takers, margin)]
            for cause in takers:
                left += self._diagnosis.hidden_behind(cause, takers)
            if left:
                new += self._diagnosis.causes(symptom, left, takers)
            new += [cause for taker in takers for cause in self._split_off(taker, takers)]
        new = [cause for cause in new if cause.severity in doubted or not self._join(cause, known)]
        shown = [c for c in known if c.failures or (c.shrunk and c.severity not in doubted)]
        for cause in shown:
            cause.failures.sort(key=lambda failure: (failure.trial.size, failure.case))
            cause.shrunk = cause.shrunk or self._diagnosis.shrunk(cause.failures[0])[0]
        return shown + new

    def _split_off(self, known: Cause, takers: list[Cause]) -> list[Cause]:
        """The causes with a code path of their own that an entry's vague trigger has taken in."""
        if known.severity != "error" or not (known.shrunk and known.failures) or self._same_cases:
            return []
        others = [cause for cause in takers if cause is not known]
        cluster = self._diagnosis.cluster_in(known, others, chance=1e-6)
        causes = self._diagnosis.causes(known.symptom, cluster, others) if cluster else []
        causes = [c for c in causes if c.is_predictable and code_paths(c.needs) - {*known.trigger}]
        taken = {id(failure) for cause in causes for failure in cause.failures}
        known.failures = [failure for failure in known.failures if id(failure) not in taken]
        return causes

    def _applies(self, entry: Entry) -> bool:
        """Once its example passes, what still fails like it is another fault. Rounding aside."""
        is_pinned = entry.example and self._dtype in entry.example.fails_in
        is_warning = SEVERITIES[entry.kind] == "warning"
        return is_warning or not (is_pinned and self._replayed[entry.id].is_gone)

    def _as_cause(self, entry: Entry) -> Cause:
        example = entry.example
        is_pinned = example and self._dtype in example.fails_in
        failure = self._replayed[entry.id].failure if is_pinned else None
        cause = _cause_of(entry)
        cause.shrunk = failure
        was, now = example and example.error.get(self._dtype), failure and failure.error
        if was and now and now.absolute > GROWTH * was and cause.severity == "error":
            cause.grown = f"its example is off by {now.absolute:.3g}, and was by {was:.3g}"
        return cause

    def _is_taken(self, failure: Failure, takers: list[Cause], margin: float) -> bool:
        for cause in takers:
            if cause.severity == "warning" or (
                self._survey.explains(cause, failure)
                and (cause.grown or cause.is_as_large_as(failure, margin))
            ):
                cause.failures.append(failure)
                return True
        return False

    def _join(self, new: Cause, known: list[Cause]) -> bool:
        """Gives a cause's failures to the entry that they belong to, if there is one."""
        alike = [c for c in known if (c.kind, c.symptom.pattern) == (new.kind, new.symptom.pattern)]
        if alike and (new.kind in ("state", "signature") or not new.is_repeatable):
            alike[0].failures += new.failures
            if not alike[0].shrunk:
                alike[0].shrunk, alike[0].is_repeatable = new.example, new.is_repeatable
            alike[0].note = new.note
            return True
        if not self._may_have_been_missed(new):
            return False
        entry = next((e for e in self._known.entries if self._is_variant(new, e, known)), None)
        if entry is None:
            return False
        whole = next((cause for cause in alike if cause.entry is entry), None)
        if whole is None:
            new.entry = entry
            return False
        whole.failures += new.failures
        whole.trigger = common([whole.trigger, *map(self._survey.traits, new.failures)])
        whole.spared -= {form_label(failure.trial.call.form) for failure in new.failures}
        return True

    def _may_have_been_missed(self, new: Cause) -> bool:
        """Whether it is so rare that the accepted run, on other cases, may well have lacked it."""
        is_certain = new.severity != "warning" and not all(f.source for f in new.failures)
        if not self._sample or (self._same_cases and is_certain):
            return False
        return self._excess(0, len(new.cases)) <= _BY_CHANCE

    def _is_variant(self, new: Cause, entry: Entry, known: list[Cause]) -> bool:
        """Whether a rare cause is an entry's fault, seen under other values or in another dtype."""
        same_symptom = (entry.kind, entry.symptom) == (new.kind, new.symptom.pattern)
        if new.severity != "error" and same_symptom:
            return True
        trigger, traits = self._sorted_traits(entry), self._survey.traits(new.failures[0])
        if not code_paths(new.needs) <= code_paths(trigger) <= code_paths(traits) | traits.keys():
            return False
        own = next((cause for cause in known if cause.entry is entry), None)
        needs_nothing_else = new.needs.keys() <= trigger.keys()
        is_stray = self._excess(0, len(new.cases)) <= _STRAY
        if not same_symptom:
            is_wrong_too = {entry.kind, new.kind} <= set(_WRONG_NUMBERS)
            if not (own and own.severity == "error") or new.severity == "gap":
                return False
            if new.severity == "warning":
                return is_wrong_too
            is_alike = (needs_nothing_else or (is_stray and bool(trigger))) and (
                is_wrong_too or bool(code_paths(trigger))
            )
            return is_alike and holds(trigger, traits)
        fits = all((own or _cause_of(entry)).is_as_large_as(f, _MARGIN) for f in new.failures)
        if own is None:
            # The entry is fixed here. Or it is not listed here, and its example must still pass.
            is_unlisted = self._dtype not in entry.dtypes
            is_alike = is_unlisted and fits and (holds(trigger, traits) or needs_nothing_else)
            return is_alike and not self._replayed_in(entry, self._dtype).failure
        if needs_nothing_else:
            return fits or len(own.cases) < 10
        # Beside a trigger that predicts failure, more than a stray case or two is another fault.
        failing = self._survey.seen(own.failures)
        is_sharp = self._survey.peers(new.failures[0]).predicts(trigger, failing)
        return is_stray or not is_sharp

    def _sorted_traits(self, entry: Entry) -> Trigger:
        """Its trigger. The words do not say which traits are code paths, so the batch must."""
        paths = {name: name for name in self._survey.vocabulary() if type(name) is CodePath}
        return {
            CodePath(name) if name in paths or "=" in name else name: least
            for name, least in from_words(entry.trigger).items()
        }

    def _spread(self, failures: Failures) -> dict[str, str]:
        """For each severity in which clearly more cases fail than were accepted, how many."""
        sample, spread = self._sample, {}
        # A gap that is filled, or a crash that is mended, uncovers cases that were never judged.
        hid_cases = [e for e in self._entries if e.kind in ("missing", "fallback")]
        if not sample or any(self._is_gone(entry) for entry in hid_cases):
            return {}
        for severity, now in failing_cases(failures).items():
            was = getattr(sample, severity).get(self._dtype, 0)
            is_exact = self._same_cases and severity != "warning"
            if now > was + 1 + was // 10 if is_exact else self._excess(was, now) > _BEYOND_CHANCE:
                total = len(self._survey.cases)
                spread[severity] = f"{now} of {total} cases fail, and {was} of {sample.cases} did"
        return spread

    def _excess(self, was: int, now: int) -> float:
        assert self._sample
        before, after = self._sample.cases, len(self._survey.cases)
        share = (was + now) / (before + after)
        deviation = math.sqrt(max(share * (1 - share), 1e-9) * (1 / before + 1 / after))
        return (now / after - was / before) / deviation

    def _is_gone(self, entry: Entry) -> bool:
        """That no case failed proves nothing of a rare fault, unless the cases are the same."""
        example = entry.example
        if example and (self._replayed[entry.id].is_gone or self._dtype in example.fails_in):
            return self._replayed[entry.id].is_gone
        return self._same_cases and entry.seed == self._seed and not self._survey.unjudged

    @cached_property
    def _replayed(self) -> dict[str, Replayed]:
        """Each example in this dtype if it failed in that, and else in its own."""
        return {
            entry.id: self._replayed_in(
                entry, self._dtype if self._dtype in example.fails_in else example.dtype
            )
            for entry in self._entries
            if (example := entry.example)
        }

    def _replayed_in(self, entry: Entry, dtype: str) -> Replayed:
        if entry.example is None:
            return Replayed()
        trial = restored(OPS[entry.op], entry.example)
        if dtype != entry.example.dtype:
            trial = retried(trial, in_dtype(DTYPES[entry.example.dtype], DTYPES[dtype]))
        if trial is None:
            return Replayed()
        executor = self._diagnosis.executor
        if SEVERITIES[entry.kind] == "error" and executor.backend.restarts_cheaply:
            executor.backend.refresh()
        verdict = verdict_of(trial, executor)
        for fault in verdict.faults:
            symptom = symptom_of(fault)
            if symptom.pattern == entry.symptom and entry.kind in (
                symptom.kind,
                "state",
                "signature",
            ):
                return Replayed(Failure(trial, fault))
        return Replayed(is_gone=passes(verdict))


def _cause_of(entry: Entry) -> Cause:
    """With no failure yet."""
    trigger, worst = from_words(entry.trigger), entry.worst_error
    cause = Cause(Symptom(entry.kind, entry.symptom), entry.kind, [], None, trigger, trigger)
    cause.spared, cause.entry = frozenset(entry.spares), entry
    cause.limit = worst and ErrorSize(worst.relative, worst.absolute)
    return cause
