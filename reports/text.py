"""Making any text fit to show, whatever a backend put into it."""

from __future__ import annotations

import re

_LONGEST_MESSAGE = 2000

# What UTF-8 or XML cannot hold, what steers a terminal, and what reorders the text around it.
_ILLEGIBLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def legible(text: str) -> str:
    return _ILLEGIBLE.sub("\N{REPLACEMENT CHARACTER}", text)


def one_line(text: str, limit: int = _LONGEST_MESSAGE) -> str:
    line = legible(" ".join(text[:limit].splitlines()))
    return f"{line}..." if len(text) > limit else line


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}" if count else f"no {noun}s"


def percent(share: float | None) -> str:
    """Never rounded up to all, nor down to nothing."""
    if share is None:
        return "\N{EN DASH}"
    return "<1%" if 0 < share < 0.01 else f"{min(share, 0.99) if share < 1 else share:.0%}"
