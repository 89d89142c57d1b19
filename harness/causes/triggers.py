"""A trigger: the traits that all failures of one cause have."""

from __future__ import annotations

import re
from collections.abc import Iterable

from .traits import LEAST_WORTH_NAMING, Traits

Trigger = Traits


def holds(trigger: Trigger, traits: Traits) -> bool:
    return all(traits.get(name, 0) >= least for name, least in trigger.items())


def common(triggers: Iterable[Trigger]) -> Trigger:
    """The narrowest trigger that holds wherever one of these does."""
    first, *rest = triggers
    least = {name: min(t.get(name, 0) for t in (first, *rest)) for name in first}
    return worth_naming(least)


def worth_naming(traits: Traits) -> Trigger:
    return {name: n for name, n in traits.items() if n >= LEAST_WORTH_NAMING.get(name, 1)}  # pyright: ignore


def in_words(trigger: Trigger) -> list[str]:
    """Without the conditions that a narrower one repeats."""
    return [
        name.replace("N", str(least)) if name in LEAST_WORTH_NAMING else str(name)
        for name, least in sorted(trigger.items())
        if not any(other.startswith(f"{name} in ") for other in trigger)
    ]


def from_words(conditions: Iterable[str]) -> Trigger:
    trigger = {}
    for words in conditions:
        number = re.search(r"\d+", words)
        measure = words.replace(number[0], "N") if number else ""
        if number and measure in LEAST_WORTH_NAMING:
            trigger[measure] = int(number[0])
        else:
            trigger[words] = 1
    return trigger
