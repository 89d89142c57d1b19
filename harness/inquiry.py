"""From the verdicts on some calls of one cell to its findings."""

from __future__ import annotations

from collections.abc import Sequence

from ..protocol.calls import Call
from ..protocol.dtypes import DType
from .causes.aftermath import without_aftermath
from .causes.cause import Cause
from .causes.diagnosis import Diagnosis
from .causes.survey import Survey, Surveyed
from .causes.symptoms import Failure, Failures, symptom_of
from .execution import Executor
from .judge import Verdict
from .known.entries import Entry
from .known.recognition import Recognition
from .known.samples import Baseline
from .oracle import Oracle
from .planning import Check
from .trial import Trial


class Inquiry:
    def __init__(self, dtype: DType, executor: Executor) -> None:
        self.survey, self.failures, self._executor = Survey(dtype), Failures(), executor

    def add(
        self,
        calls: list[Call],
        checks: list[Check],
        oracle: Oracle | None,
        verdicts: Sequence[Verdict],
        group: int,
    ) -> None:
        """One case. `Surveyed` says what the arguments are."""
        position = len(self.survey.cases)
        for check, verdict in zip(checks, verdicts, strict=True):
            if not verdict.judged:
                self.survey.unjudged.add(id(check))
            for fault in verdict.faults:
                failure = Failure(Trial(check, oracle), fault, position)
                self.failures.setdefault(symptom_of(fault), []).append(failure)
        self.survey.cases.append(
            Surveyed(calls, checks, oracle.result_size if oracle else 0, group)
        )

    def add_trial(self, trial: Trial, verdict: Verdict) -> None:
        self.add([trial.call], [trial.check], trial.oracle, [verdict], len(self.survey.cases))

    def causes(self, entries: list[Entry], baseline: Baseline) -> tuple[list[Cause], list[str]]:
        """With the ids of the entries that are gone. Those of stretched calls take no part."""
        own = [entry for entry in entries if not entry.is_stretched]
        recognition = Recognition(own, baseline, Diagnosis(self.survey, self._executor))
        causes = recognition.causes(self.failures)
        return without_aftermath(causes, self.survey, self._executor), recognition.gone
