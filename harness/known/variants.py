"""Whether a rare cause is a known fault, seen under other values or with another symptom.

The accepted run was a sample too. Without this, another seed would fail on what it left out.
"""

from __future__ import annotations

from ..causes.cause import Cause
from ..causes.survey import Survey
from ..causes.traits import CodePath
from ..causes.triggers import Trigger, code_paths, holds

MARGIN = 100
"""How much worse than an entry's worst error another sample's may be."""
_WRONG_NUMBERS = {"value", "gradient", "crash", "timeout", "state", "precision", "range"}
"""One fault, such as a stray read, can show as any of these."""


def is_variant(new: Cause, known: Cause, survey: Survey, *, is_stray: bool) -> bool:
    """`known` is an entry for this dtype. `is_stray` says that `new` has but a case or two."""
    same_symptom = new.has_symptom_of(known)
    if same_symptom and new.severity != "error":
        return True
    if (
        known.severity != "error"
        or new.severity == "gap"
        or not _takes_same_paths(new, known, survey)
    ):
        return False
    needs_no_more = new.needs.keys() <= known.trigger.keys()
    if same_symptom and needs_no_more:
        return len(known.cases) < 10 or _is_no_larger(new, known)
    if same_symptom:
        # Beside a trigger that predicts failure, more than a stray case is another fault.
        failing = survey.seen(known.failures)
        return is_stray or not survey.peers(new.failures[0]).predicts(known.trigger, failing)
    is_wrong_too = {known.kind, new.kind} <= _WRONG_NUMBERS
    if new.severity == "warning":
        return is_wrong_too
    is_explained = needs_no_more or (is_stray and bool(known.trigger))
    is_related = is_wrong_too or bool(code_paths(_typed(known.trigger, survey)))
    return is_explained and is_related and _has_trigger(new, known, survey)


def is_same_elsewhere(new: Cause, known: Cause, survey: Survey) -> bool:
    """`known` is an entry for other dtypes."""
    if not new.has_symptom_of(known) or new.severity != "error":
        return new.has_symptom_of(known)
    has_trigger = _has_trigger(new, known, survey)
    is_explained = has_trigger or new.needs.keys() <= known.trigger.keys()
    return is_explained and _takes_same_paths(new, known, survey) and _is_no_larger(new, known)


def _has_trigger(new: Cause, known: Cause, survey: Survey) -> bool:
    """A size from which an error is large enough to see is no sharp limit."""
    halved = {
        name: (least + 1) // 2 if least > 5 else least for name, least in known.trigger.items()
    }
    return holds(halved, survey.traits(new.failures[0]))


def _is_no_larger(new: Cause, known: Cause) -> bool:
    return all(known.is_as_large_as(failure, MARGIN) for failure in new.failures)


def _takes_same_paths(new: Cause, known: Cause, survey: Survey) -> bool:
    """It needs no code path but the entry's, and it is on all of those."""
    paths, traits = code_paths(_typed(known.trigger, survey)), survey.traits(new.failures[0])
    return code_paths(new.needs) <= paths <= code_paths(traits) | traits.keys()


def _typed(trigger: Trigger, survey: Survey) -> Trigger:
    """A file's words do not say which traits are code paths, so the batch must."""
    paths = {name for name in survey.vocabulary if type(name) is CodePath}
    return {CodePath(n) if n in paths or "=" in n else n: least for n, least in trigger.items()}
