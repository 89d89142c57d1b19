"""Telling which failures of a batch are known, and whether they are as they were."""

from __future__ import annotations

from ...reports.model import SEVERITIES, ErrorSize
from ..causes.cause import Cause
from ..causes.diagnosis import Diagnosis
from ..causes.joining import are_distinct
from ..causes.symptoms import GROWTH, Failure, Failures, Symptom, by_error_size
from ..causes.triggers import code_paths, from_words
from .entries import Entry
from .examples import Examples
from .samples import BY_CHANCE, STRAY, Baseline
from .variants import MARGIN, is_same_elsewhere, is_variant


class Recognition:
    def __init__(self, entries: list[Entry], baseline: Baseline, diagnosis: Diagnosis) -> None:
        """`entries` are the op's, in any dtype."""
        self._baseline, self._diagnosis, self._survey = baseline, diagnosis, diagnosis.survey
        self._examples, self._dtype = Examples(diagnosis.executor), diagnosis.survey.dtype.name
        self._entries = [entry for entry in entries if self._dtype in entry.dtypes]
        self._elsewhere = [entry for entry in entries if self._dtype not in entry.dtypes]
        self.gone: list[str] = []

    def causes(self, failures: Failures) -> list[Cause]:
        """The known ones and the new ones. Also fills `gone`."""
        causes = self._sorted(failures, doubted={})
        seen = {cause.entry.id for cause in causes if cause.entry}
        gone = [entry for entry in self._entries if entry.id not in seen and self._is_gone(entry)]
        self.gone = [entry.id for entry in gone]
        if any(SEVERITIES[entry.kind] == "gap" for entry in gone):
            return causes  # A gap that is filled uncovers cases that were never judged.
        # If more fails than was accepted and nothing new says why, it hides behind a known trigger.
        explained = {cause.symptom.severity for cause in causes if not cause.entry or cause.grown}
        spread = self._baseline.spread(
            failures,
            all(entry.example for entry in self._entries if SEVERITIES[entry.kind] == "error"),
        )
        doubted = {severity: how for severity, how in spread.items() if severity not in explained}
        return self._sorted(failures, doubted) if doubted else causes

    def _sorted(self, failures: Failures, doubted: dict[str, str]) -> list[Cause]:
        """The entries of a severity in `doubted` are not used."""
        entries = [
            e for e in self._entries if SEVERITIES[e.kind] not in doubted and self._applies(e)
        ]
        known = sorted(map(self._with_example, entries), key=lambda cause: -len(cause.trigger))
        new: list[Cause] = []
        # Should the time for shrinking run out, it has gone to the commonest.
        for symptom, group in sorted(failures.items(), key=lambda item: -len(item[1])):
            new += self._beside([c for c in known if c.symptom == symptom], symptom, group)
        for cause in new:
            cause.grown = doubted.get(cause.severity, "")
        new = [cause for cause in new if cause.grown or not self._join(cause, known)]
        known = [cause for cause in known if cause.failures or cause.shrunk]
        for cause in known:
            cause.failures.sort(key=lambda failure: (failure.trial.size, failure.case))
            cause.shrunk = cause.shrunk or self._diagnosis.shrunk(cause.failures[0])[0]
        return known + new

    def _beside(self, known: list[Cause], symptom: Symptom, failures: list[Failure]) -> list[Cause]:
        """Gives the known causes their failures, and returns the causes of the others."""
        left = []
        for is_gross, part in enumerate(by_error_size(failures) if known else [failures]):
            margin = GROWTH if is_gross or self._baseline.has_same_cases else MARGIN
            left += [failure for failure in part if not self._is_taken(failure, known, margin)]
        for cause in known:
            left += self._diagnosis.hidden_behind(cause, known)
        new = self._diagnosis.causes(symptom, left, known) if left else []
        return new + [other for cause in known for other in self._split_off(cause, known)]

    def _is_taken(self, failure: Failure, known: list[Cause], margin: float) -> bool:
        for cause in known:
            if cause.severity == "warning" or (
                self._survey.explains(cause, failure)
                and (cause.grown or cause.is_as_large_as(failure, margin))
            ):
                cause.failures.append(failure)
                return True
        return False

    def _split_off(self, vague: Cause, known: list[Cause]) -> list[Cause]:
        """The causes with a code path of their own that an entry's trigger has taken in."""
        is_counted = self._baseline.has_same_cases
        if vague.severity != "error" or not (vague.shrunk and vague.failures) or is_counted:
            return []
        others = [cause for cause in known if cause is not vague]
        cluster = self._diagnosis.cluster_in(vague, others, chance=1e-6)
        causes = self._diagnosis.causes(vague.symptom, cluster, others) if cluster else []
        causes = [c for c in causes if c.is_predictable and code_paths(c.needs) - {*vague.trigger}]
        causes = [cause for cause in causes if are_distinct(vague, cause, self._survey)]
        taken = {id(failure) for cause in causes for failure in cause.failures}
        vague.failures = [failure for failure in vague.failures if id(failure) not in taken]
        return causes

    def _join(self, new: Cause, known: list[Cause]) -> bool:
        """Whether an entry has taken its failures. One that has another symptom is only named."""
        whole = next(filter(new.has_symptom_of, known), None)
        if whole and new.kind in ("state", "signature"):  # Only a diagnosis tells these kinds.
            whole.failures += new.failures
            whole.shrunk, whole.note = whole.shrunk or new.example, new.note
            return True
        if not self._may_have_been_missed(new):
            return False
        is_stray = self._baseline.excess(len(new.cases)) <= STRAY
        for cause in sorted(known, key=lambda cause: not new.has_symptom_of(cause)):
            if is_variant(new, cause, self._survey, is_stray=is_stray):
                if new.has_symptom_of(cause):
                    self._survey.widen(cause, new.failures)
                    return True
                new.entry = cause.entry
                return False
        for entry in self._elsewhere if self._baseline.sample else ():
            # The example passed in this dtype then. If it fails now, the fault has spread.
            if is_same_elsewhere(new, _cause_of(entry), self._survey) and (
                new.severity != "error" or not self._examples.replayed(entry, self._dtype).failure
            ):
                new.entry = entry
                break
        return False

    def _may_have_been_missed(self, new: Cause) -> bool:
        """Whether it is so rare that the accepted run, on other cases, may well have lacked it."""
        was_tried = new.severity != "warning" and not all(f.source for f in new.failures)
        if (self._baseline.has_same_cases and was_tried) or not self._baseline.is_sample:
            return False
        return self._baseline.excess(len(new.cases)) <= BY_CHANCE

    def _applies(self, entry: Entry) -> bool:
        """Once its example passes, what still fails like it is another fault. Rounding aside."""
        is_warning = SEVERITIES[entry.kind] == "warning"
        return is_warning or not self._examples.pinned(entry, self._dtype).passes

    def _with_example(self, entry: Entry) -> Cause:
        cause = _cause_of(entry)
        cause.shrunk = self._examples.pinned(entry, self._dtype).failure
        was = entry.example and entry.example.error.get(self._dtype)
        now = cause.shrunk and cause.shrunk.error
        if was and now and now.absolute > GROWTH * was and cause.severity == "error":
            cause.grown = f"its example is off by {now.absolute:.3g}, and was by {was:.3g}"
        return cause

    def _is_gone(self, entry: Entry) -> bool:
        """That no case failed proves nothing of a rare fault, unless the cases are the same."""
        example, survey = entry.example, self._survey
        if example and self._dtype in example.fails_in:
            return self._examples.pinned(entry, self._dtype).passes
        if len(survey.unjudged) == sum(len(case.checks) for case in survey.cases):
            return False
        if self._baseline.has_same_cases and self._dtype in entry.sampled_in:
            return True
        return bool(example and self._examples.replayed(entry, example.dtype).passes)


def _cause_of(entry: Entry) -> Cause:
    """With no failure yet."""
    trigger, worst = from_words(entry.trigger), entry.worst_error
    cause = Cause(Symptom(entry.kind, entry.symptom), entry.kind, [], None, trigger, trigger)
    cause.spared, cause.entry = frozenset(entry.spares), entry
    cause.limit = worst and ErrorSize(worst.relative, worst.absolute)
    return cause
