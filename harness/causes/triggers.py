"""A trigger: the traits that all failures of one cause have."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from .traits import LEAST_WORTH_NAMING, NOT_FINITE, CodePath, Traits

Trigger = Traits

_IMPLIES = (
    (r"(with .*) in \w+", r"\1"),
    (r"when (?!out )\w+ is non-contiguous", "when non-contiguous"),
    (r"when (?!out )\w+ has a storage offset", "with a storage offset"),
    (r"when \w+ is empty", "when empty"),
    (r"when \w+ is 0-d", "with a 0-d tensor"),
    (r"with (NaN|infinity)", NOT_FINITE),
    (r"with -0\.0", "with a zero"),
)


def holds(trigger: Trigger, traits: Traits) -> bool:
    for name, least in trigger.items():  # noqa: SIM110 (a third of the time of `all`)
        if traits.get(name, 0) < least:
            return False
    return True


def common(triggers: Iterable[Trigger]) -> Trigger:
    """The narrowest trigger that holds wherever one of these does."""
    shared: Trigger | None = None
    for other in triggers:
        shared = worth_naming({n: min(k, other.get(n, 0)) for n, k in (shared or other).items()})
        if not shared:
            break
    return shared or {}


def worth_naming(traits: Traits) -> Trigger:
    return {name: n for name, n in traits.items() if n >= LEAST_WORTH_NAMING.get(name, 1)}


def in_words(trigger: Trigger) -> list[str]:
    """Without the conditions that a narrower one implies."""
    implied = {wider for name in trigger for wider in _implied_by(name)}
    return [
        name.replace("N", str(least)) if name in LEAST_WORTH_NAMING else str(name)
        for name, least in sorted(trigger.items())
        if name not in implied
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
    return with_implied(trigger)


def with_implied(trigger: Trigger) -> Trigger:
    """So that the wider condition is left when failures turn up that lack the narrower."""
    return trigger | {wider: 1 for name in trigger for wider in _implied_by(name)}


def code_paths(trigger: Trigger) -> set[str]:
    """NaN and infinity count as one, as arithmetic turns the one into the other."""
    return {"with NaN" if n == "with infinity" else n for n in trigger if type(n) is CodePath}


def _implied_by(name: str) -> Iterator[str]:
    for pattern, wider in _IMPLIES:
        if match := re.fullmatch(pattern, name):
            yield from (match.expand(wider), *_implied_by(match.expand(wider)))
