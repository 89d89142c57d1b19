"""Generators' only source of chance: a stream of integer choices, where 0 is the simplest."""

from __future__ import annotations

from functools import lru_cache
from random import Random
from typing import NamedTuple, Protocol
from zlib import crc32

ROUND = 100
"""Every run of this many cases has each theme in its exact share."""


class Seat(NamedTuple):
    """A case's place among the cases of its cell that have the same theme."""

    table: str
    place: int
    size: int


class Choices(Protocol):
    def below(self, limit: int) -> int:
        """An integer in range(limit)."""
        ...

    def dealt(self, deck: str, limit: int, seat: Seat | None) -> int:
        """Like `below`, but a driver may spread these evenly over a table, or the whole cell."""
        ...

    def shared_at(self, seat: Seat) -> Choices:
        """Choices that a driver may make the same for all cases that ask with this seat."""
        ...

    def again(self, attempt: int) -> Choices:
        """Others for the same seat, as those before led outside a scope."""
        ...


class SeededChoices:
    """The choices of one case. They depend on nothing but the cell's key and the case's index."""

    def __init__(self, cell_key: str, index: int, span: int = ROUND, attempt: int = 0) -> None:
        """`span` cases in a row share what is asked for with one seat."""
        self._cell_key, self._index, self._span, self._attempt = cell_key, index, span, attempt
        # Of Random's methods, only random() is promised the same stream in every Python version.
        self._random = Random(attempt << 72 | crc32(cell_key.encode()) << 40 | index).random

    def below(self, limit: int) -> int:
        return int(self._random() * limit)

    def dealt(self, deck: str, limit: int, seat: Seat | None) -> int:
        """Latin hypercube sampling: the cases at a table each get another slice of the range.

        So a rare trigger is never missed by luck, and each mode of an op meets each size class.
        """
        if self._attempt and seat:
            return self.below(limit)
        round_, place = divmod(self._index, ROUND)
        table, place, count = seat or Seat("", place, ROUND)
        card = _shuffled(f"{self._cell_key}/{round_}/{table}/{deck}", count)[place]
        return (card * limit + self.below(limit)) // count

    def shared_at(self, seat: Seat) -> SeededChoices:
        first = self._index // self._span * ROUND
        key = f"{self._cell_key}/{seat.table}"
        return SeededChoices(key, first + seat.place, attempt=self._attempt)

    def again(self, attempt: int) -> SeededChoices:
        return SeededChoices(self._cell_key, self._index, self._span, attempt) if attempt else self


@lru_cache(maxsize=64)
def _shuffled(key: str, cards: int) -> list[int]:
    random = Random(key).random
    return sorted(range(cards), key=lambda _: random())
