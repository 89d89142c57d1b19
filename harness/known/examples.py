"""Making the entries' examples again."""

from __future__ import annotations

from typing import NamedTuple

from ...cases.catalogue import OPS
from ...protocol.dtypes import DTYPES
from ...reports.model import SEVERITIES
from ..causes.symptoms import NAMED_KINDS, Failure, passes, symptom_of
from ..execution import Executor
from ..shrinking.calls import in_dtype, retried
from ..trial import Trial, verdict_of
from .entries import Entry
from .stored_calls import restored


class Replayed(NamedTuple):
    """With neither, the example was not judged, or another fault hides it."""

    failure: Failure | None = None
    passes: bool = False


class Examples:
    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._replayed: dict[tuple[str, str], Replayed] = {}

    def replayed(self, entry: Entry, dtype: str) -> Replayed:
        if (entry.id, dtype) not in self._replayed:
            self._replayed[entry.id, dtype] = self._replay(entry, dtype)
        return self._replayed[entry.id, dtype]

    def pinned(self, entry: Entry, dtype: str) -> Replayed:
        """Nothing, unless the example was seen to fail in this dtype."""
        is_pinned = entry.example and dtype in entry.example.fails_in
        return self.replayed(entry, dtype) if is_pinned else Replayed()

    def _replay(self, entry: Entry, dtype: str) -> Replayed:
        example, backend = entry.example, self._executor.backend
        trial = example and restored(OPS[entry.op], example, self._executor.profile)
        if example and trial and dtype != example.dtype:
            trial = retried(trial, in_dtype(DTYPES[example.dtype], DTYPES[dtype]))
        if not trial:
            return Replayed()
        # Whether a call is refused, or what sort of result it has, seldom depends on earlier ones.
        if entry.kind in NAMED_KINDS and (replayed := self._outcome(entry, trial)).failure:
            return replayed
        if SEVERITIES[entry.kind] == "error" and backend.restarts_cheaply:
            backend.refresh()
        return self._outcome(entry, trial)

    def _outcome(self, entry: Entry, trial: Trial) -> Replayed:
        verdict = verdict_of(trial, self._executor)
        for fault in verdict.faults:
            if symptom_of(fault).pattern == entry.symptom:
                return Replayed(Failure(trial, fault))
        return Replayed(passes=passes(verdict))
