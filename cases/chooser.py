"""Convenient choices on top of the integer stream."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import TypeVar

import numpy as np

from .choices import Choices, Seat

Option = TypeVar("Option")

MAX_ELEMENTS = 2**18
"""No generator makes a larger tensor."""


def weighted(*pairs: tuple[Option, int]) -> tuple[Option, ...]:
    """Options, each repeated by its weight. The simplest goes first."""
    return tuple(option for option, weight in pairs for _ in range(weight))


class Chooser:
    def __init__(self, choices: Choices) -> None:
        self.below = choices.below
        self._dealt = choices.dealt
        self.seat: Seat | None = None

    def between(self, low: int, high: int) -> int:
        """Both ends included."""
        return low + self.below(high - low + 1)

    def chance(self, percent: int) -> bool:
        return self.below(100) >= 100 - percent

    def pick(self, options: Sequence[Option]) -> Option:
        return options[self.below(len(options))]

    def deal(self, deck: str, options: Sequence[Option]) -> Option:
        """Like `pick`, with each option getting its share of the cases that have this theme."""
        return options[self._dealt(deck, len(options), self.seat)]

    def shuffled(self, items: Sequence[Option]) -> list[Option]:
        left = list(items)
        return [left.pop(self.below(len(left))) for _ in items]

    def normals(self, count: int) -> np.ndarray:
        """Standard normal numbers, read-only. One choice picks a window of a fixed table."""
        start = self.below(MAX_ELEMENTS)
        return _normal_table()[start : start + count]


@cache
def _normal_table() -> np.ndarray:
    # RandomState's stream is frozen across NumPy versions, unlike Generator's.
    table = np.random.RandomState(0).standard_normal(3 * MAX_ELEMENTS)
    table.flags.writeable = False
    return table
