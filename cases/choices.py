"""The only source of chance for generators: a stream of integer choices, where 0 is the simplest."""

from __future__ import annotations

from functools import lru_cache
from random import Random
from typing import Protocol
from zlib import crc32


class Choices(Protocol):
    def below(self, limit: int) -> int:
        """An integer in range(limit)."""
        ...

    def dealt(self, deck: str, limit: int) -> int:
        """Like `below`, but a driver may spread these evenly over the cases of a cell."""
        ...


class SeededChoices:
    """The choices of one case. They depend on nothing but the cell's key and the case's index."""

    def __init__(self, cell_key: str, index: int) -> None:
        self._cell_key, self._index = cell_key, index
        # Of Random's methods, only random() is promised the same stream in every Python version.
        self._random = Random(crc32(cell_key.encode()) << 40 | index).random

    def below(self, limit: int) -> int:
        return int(self._random() * limit)

    def dealt(self, deck: str, limit: int) -> int:
        """Deals from a shuffled deck, so that a one-in-a-hundred trigger is never missed by luck."""
        cards = limit * -(-100 // limit)
        round_, position = divmod(self._index, cards)
        return _shuffled(f"{self._cell_key}/{deck}/{round_}", cards)[position] % limit


@lru_cache(maxsize=64)
def _shuffled(key: str, cards: int) -> list[int]:
    random = Random(key).random
    return sorted(range(cards), key=lambda _: random())
