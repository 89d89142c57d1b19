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
_BY_CHANCE, _BEYOND_CHANCE = 2.7, 4.0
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
        new = [cause for cause in new if cause.severity in doubted or not self._join(cause, known)]
        shown = [c for c in known if c.failures or (c.example and c.severity not in doubted)]
        for cause in shown:
            cause.failures.sort(key=lambda failure: (failure.trial.size, failure.case))
            cause.example = cause.example or self._diagnosis.shrunk(cause.failures[0])[0]
        return shown + new

    def _applies(self, entry: Entry) -> bool:
        """Once its example passes, what still fails like it is another fault. Rounding aside."""
        is_pinned = entry.example and self._dtype in entry.example.fails_in
        is_warning = SEVERITIES[entry.kind] == "warning"
        return is_warning or not (is_pinned and self._replayed[entry.id].is_gone)

    def _as_cause(self, entry: Entry) -> Cause:
        example = entry.example
        is_pinned = example and self._dtype in example.fails_in
        failure = self._replayed[entry.id].failure if is_pinned else None
        trigger, symptom = from_words(entry.trigger), Symptom(entry.kind, entry.symptom)
        spared = frozenset(entry.spares)
        cause = Cause(symptom, entry.kind, failure, [], trigger, trigger, spared, entry=entry)  # pyright: ignore
        if worst := entry.worst_error:
            cause.limit = ErrorSize(worst.relative, worst.absolute)
        was, now = example and example.error.get(self._dtype), failure and failure.error
        if was and now and now.absolute > GROWTH * was and cause.severity == "error":
            cause.grown = f"its example is off by {now.absolute:.3g}, and was by {was:.3g}"
        return cause

    def _is_taken(self, failure: Failure, takers: list[Cause], margin: float) -> bool:
        for cause in takers:
            if cause.severity == "warning" or (
                cause.explains(failure.trial.call, self._survey.traits(failure))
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
            if not alike[0].example:
                alike[0].example, alike[0].is_repeatable = new.example, new.is_repeatable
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
        if new.severity == "warning" and same_symptom:
            return True
        is_wrong_too = {entry.kind, new.kind} <= set(_WRONG_NUMBERS)
        if not (same_symptom or (is_wrong_too and SEVERITIES[entry.kind] == "error")):
            return False
        own = next((cause for cause in known if cause.entry is entry), None)
        if own is None:
            # It was fixed here. Or it is not listed here, and must not have spread.
            replayed = self._replayed_in(entry, self._dtype)
            if self._dtype in entry.dtypes or replayed.failure:
                return False
        trigger, traits = self._sorted_traits(entry), self._survey.traits(new.failures[0])
        if not code_paths(new.needs) <= code_paths(trigger) <= code_paths(traits) | traits.keys():
            return False
        is_gross = (
            own
            and len(own.cases) >= 10
            and not all(own.is_as_large_as(f, _MARGIN) for f in new.failures)
        )
        if is_gross and new.severity == "error" and new.needs.keys() <= trigger.keys():
            return False
        if new.is_predictable and not holds(trigger, traits) and own and own.failures:
            failing = self._survey.seen(own.failures)
            return not self._survey.peers(own.failures[0]).predicts(trigger, failing)
        return True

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
        if entry.example:
            return self._replayed[entry.id].is_gone
        return self._same_cases and entry.seed == self._seed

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
