"""Building blocks for invalid calls."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..protocol.dtypes import DType
from .declaration import Generator
from .draw import Arguments, Draw


def changed(generate: Generator, **options: Sequence[Any]) -> Generator:
    """A valid call with arguments replaced by one of their bad `options`."""
    return lambda d: generate(d) | {name: d.pick(bad) for name, bad in options.items()}


def in_dtype(dtypes: Sequence[DType], generate: Generator) -> Generator:
    """A call that is valid but for its dtype."""

    def mistake(d: Draw) -> Arguments:
        d.dtype = d.pick(dtypes)
        d.scale = 3.0
        return generate(d)

    return mistake


def not_broadcasting(first: str, second: str) -> Generator:
    def mistake(d: Draw) -> Arguments:
        shape = (d.between(2, 4), d.between(2, 4))
        # Twice the length, or the same count in another shape, is what a flat loop would take.
        other = d.pick(((shape[0], shape[1] + 1), (shape[1] * 2,), (shape[0] + 1, shape[1])))
        return dict(
            zip((first, second), d.shuffled([d.tensor(shape), d.tensor(other)]), strict=True)
        )

    return mistake


def axis_beyond(d: Draw, rank: int) -> int:
    """A dim just out of range, at either end."""
    return d.pick((max(rank, 1), -max(rank, 1) - 1))
