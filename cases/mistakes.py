"""Building blocks for invalid calls. Unless told otherwise, they spoil a valid call of the op."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..protocol.arrays import Array, Shape, named_arrays
from ..protocol.dtypes import DTYPES, DType, float32, float64
from .declaration import Generator
from .draw import Arguments, Draw


def changed(generate: Generator | None = None, /, **options: Sequence[Any]) -> Generator:
    """With arguments replaced by one of their bad `options`."""
    return lambda d: (generate or d.generate)(d) | {k: d.pick(bad) for k, bad in options.items()}


def in_dtype(dtypes: Sequence[DType], generate: Generator | None = None) -> Generator:
    """A call that is valid but for its dtype."""

    def mistake(d: Draw) -> Arguments:
        d.dtype = d.pick(dtypes)
        d.scale = 3.0
        return (generate or d.generate)(d)

    return mistake


def _remade(name: str, make: Callable[[Draw, Shape, DType], Array]) -> Generator:
    """With another tensor for a parameter, if the call has one for it."""

    def mistake(d: Draw) -> Arguments:
        arguments = d.generate(d)
        if type(x := arguments.get(name)) is Array:
            arguments[name] = make(d, x.shape, DTYPES[x.dtype])
        return arguments

    return mistake


def _blank(d: Draw, shape: Shape, dtype: DType) -> Array:
    """Zeros are valid indices, so that only one rule is broken."""
    return d.tensor(shape, dtype) if dtype.inexact else d.array(np.zeros(shape), shape, dtype)


def misshapen(name: str, axis: int = -1) -> Generator:
    """That tensor is too long on an axis."""

    def longer(d: Draw, shape: Shape, dtype: DType) -> Array:
        lengths = list(shape or (1,))
        lengths[axis % len(lengths)] += d.between(1, 2)
        return _blank(d, tuple(lengths), dtype)

    return _remade(name, longer)


def of_rank(name: str, *ranks: int) -> Generator:
    """That tensor has one of these ranks, and its last lengths."""

    def reshaped(d: Draw, shape: Shape, dtype: DType) -> Array:
        rank = d.pick(ranks)
        return _blank(d, ((2,) * rank + shape)[len(shape) :], dtype)

    return _remade(name, reshaped)


def retyped(name: str, dtypes: Sequence[DType] = (float32, float64)) -> Generator:
    """That tensor alone has another dtype."""
    return _remade(
        name, lambda d, shape, dtype: _blank(d, shape, d.pick([t for t in dtypes if t != dtype]))
    )


def bad_dim(name: str = "dim", of: str = "input", extra: int = 0) -> Generator:
    """Just out of the range of a tensor's dims, of which the op may take some `extra`."""

    def mistake(d: Draw) -> Arguments:
        arguments = d.generate(d)
        tensors = named_arrays({of: arguments[of]}).values()
        dim = axis_beyond(d, max(len(x.shape) for x in tensors) + extra)
        given: Any = arguments.get(name)
        return arguments | {name: [*given[:-1], dim] if type(given) in (list, tuple) else dim}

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
