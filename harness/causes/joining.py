"""One fault can show under several conditions. Causes with one symptom stay apart on evidence."""

from __future__ import annotations

from .cause import Cause, form_label
from .survey import Survey
from .traits import changed_option
from .triggers import code_paths, common

_READABLE = 16
_MANY = 12


def joined(parts: list[Cause], survey: Survey) -> list[Cause]:
    causes: list[Cause] = []
    for part in sorted(parts, key=lambda part: (not part.is_predictable, -len(part.cases))):
        whole = next((cause for cause in causes if not are_distinct(cause, part, survey)), None)
        if whole is None:
            causes.append(part)
            continue
        # The example stays that of the most failures, unless it is long or another needs less.
        sizes = [max(cause.example.trial.elements, _READABLE) for cause in (part, whole)]
        if sizes[0] < sizes[1] or (
            sizes[0] == _READABLE and part.needs.keys() < whole.needs.keys()
        ):
            whole.shrunk, whole.is_steady = part.shrunk, part.is_steady
        survey.widen(whole, part.failures)
        peers = survey.peers(whole.failures[0])
        whole.is_predictable = peers.predicts(whole.trigger, survey.seen(whole.failures))
    return causes


def are_distinct(a: Cause, b: Cause, survey: Survey) -> bool:
    if _spares(a, b) or _spares(b, a):
        return True
    if _is_one_value_of(a, b) or _is_one_value_of(b, a):
        return False
    a, b = sorted((a, b), key=lambda cause: len(cause.needs))
    both_predict = a.is_predictable and b.is_predictable
    other_paths = code_paths(a.needs) != code_paths(b.needs)
    if not a.needs.keys() <= b.needs.keys():
        # A stray failure must not wipe out a trigger that many have.
        is_wiped = a.needs.keys().isdisjoint(b.needs) and max(len(a.cases), len(b.cases)) >= _MANY
        return other_paths or both_predict or is_wiped
    # All of b's cases could be a's, unless what they share fails far less often than b does.
    failing = survey.seen(a.failures + b.failures)
    shared = common([a.needs, *(traits for _, traits in failing)])
    is_vague = survey.peers(a.failures[0]).share(shared, failing) < 0.5
    return is_vague and (both_predict or (other_paths and b.is_predictable))


def _spares(cause: Cause, other: Cause) -> bool:
    return form_label(other.failures[0].trial.call.form) in cause.spared


def _is_one_value_of(narrow: Cause, wide: Cause) -> bool:
    """Whether `narrow` needs one value of an option, of which `wide` fails with several."""
    names = (name.removeprefix("with ").partition("=")[0] for name in narrow.needs if "=" in name)
    options = set(map(changed_option, names))
    return bool(options & wide.needs.keys()) and wide.needs.keys() <= narrow.needs.keys() | options
