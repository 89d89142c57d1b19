"""What the experiments of a finished search say that its failure needs."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from ...protocol.calls import DERIVATIVES
from ..shrinking.calls import in_form, on_argument, retried
from ..shrinking.search import OutOfBudget, Search
from .cause import form_label
from .traits import ELEMENTS, GRADIENTS, CodePath, Detail, Traits, changed_option, exact_option
from .triggers import Trigger, worth_naming


def needed_traits(search: Search, alike: Sequence[Traits]) -> Trigger:
    """Few traits of the shrunk call, of which each passing call near it lacks one.

    Where there is a choice, the trait wins that most of the failures `alike` have.
    """
    traits = {n: k for n, k in worth_naming(search.traits).items() if type(n) is not Detail}
    if search.failure.fault.in_backward:
        traits.pop(GRADIENTS, None)
        traits.pop(f"with {DERIVATIVES[search.call.derivative]}", None)

    def merit(name: str) -> tuple[int, bool, str]:
        having = sum(other.get(name, 0) >= traits[name] for other in alike)
        return having, name == ELEMENTS or type(name) is CodePath, name

    losses = [[n for n in traits if other.get(n, 0) < traits[n]] for other in search.passing]
    needs: Trigger = {}
    for lost in sorted(filter(None, losses), key=len):
        if needs.keys().isdisjoint(lost):
            name = max(lost, key=merit)
            needs[name] = traits[name]
    with suppress(OutOfBudget):
        for name, value in search.call.arguments.items():
            if changed_option(name) in needs and _needs_this_value(search, name):
                del needs[changed_option(name)]
                needs[CodePath(exact_option(name, value))] = 1
    return needs


def spared_forms(search: Search) -> set[str]:
    """Those in which the shrunk call passes."""
    example, spared = search.failure.trial, set()
    with suppress(OutOfBudget):
        for form in (*example.op.forms, *example.op.rare_forms):
            trial = None if form == example.call.form else retried(example, in_form(form))
            is_alike = trial and bool(trial.call.upstream) == bool(example.call.upstream)
            if trial and is_alike and search.outcome(trial)[1]:
                spared.add(form_label(form))
    return spared


def _needs_this_value(search: Search, name: str) -> bool:
    """Whether no other value of an option fails. A tolerance such as `eps` selects no code."""
    own, default = search.call.arguments[name], search.call.signature.defaults[name]
    others = [v for v in search.domain.options.get(name, []) if v not in (own, default)]
    changes = (on_argument(name, lambda _, value=value: value) for value in others)
    trials = filter(None, (retried(search.failure.trial, change) for change in changes))
    is_tolerance = type(default) is float and 0 < default < 1e-3
    return not is_tolerance and not any(search.outcome(trial)[0] for trial in trials)
