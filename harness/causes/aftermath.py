"""A kernel that writes out of bounds makes later calls fail at random. Those are no faults."""

from __future__ import annotations

from ..execution import Executor
from .cause import Cause
from .confirming import again
from .survey import Survey
from .symptoms import Failure

_MAY_CORRUPT = ("value", "gradient", "alias", "crash")


def may_corrupt(cause: Cause) -> bool:
    return cause.kind in (*_MAY_CORRUPT, "state") and bool(cause.failures)


def without_aftermath(causes: list[Cause], survey: Survey, executor: Executor) -> list[Cause]:
    """Drops the causes that need earlier calls, unless they also come after only sound ones."""
    faulty = [c for c in causes if c.kind in _MAY_CORRUPT and c.is_repeatable]
    culprits = {id(failure.trial.call) for cause in faulty for failure in cause.failures}

    def is_aftermath(failure: Failure, is_repeatable: bool) -> bool:
        suspects = culprits
        # A stray write need not show at all.
        if failure.fault.kind in ("crash", "timeout") or not is_repeatable:
            suspects = culprits.union(*(survey.calls_with(c) for c in faulty if c.trigger))
        history = survey.history(failure)
        sound = [[call for call in calls if id(call) not in suspects] for calls in history]
        sound = [*filter(None, sound[:-1]), sound[-1]]
        has_suspect = sum(map(len, sound)) < sum(map(len, history))
        return has_suspect and not again(failure, executor, sound)

    return [
        cause
        for cause in causes
        if (cause.is_repeatable and cause.kind != "state")
        or not (
            cause.failures and all(is_aftermath(f, cause.is_repeatable) for f in cause.failures)
        )
    ]
