"""Cases with more than 65,535 elements along each axis in turn, which is where CUDA's grids end."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ..planning import Terms
from ..trial import Trial
from .lengthening import Way, trial_with

LENGTH = 2**16 + 3
_WIDEST = 64
"""Elements of a slice. A wider one is taken only if there is no other."""

Axis = tuple[str, int, int]
"""A parameter, its rank, and one of its axes."""


def long_trials(ways: list[Way], terms: Terms, most_elements: int) -> Iterator[Trial | str]:
    """One for each axis of each parameter at each rank, or else in words what does not fit."""
    step, done = math.lcm(*terms.scope.multiples), set[Axis]()
    length = -(-LENGTH // step) * step
    too_large: set[Axis] = set()
    for way in sorted(
        ways, key=lambda way: (way.width > _WIDEST, not way.is_full, way.is_lone, way.width)
    ):
        axes = _axes_of(way)
        growth = None if axes <= done else _growth(way, terms, step)
        if growth is None:
            continue
        if growth * length > most_elements:
            too_large |= axes
        elif trial := trial_with(way.op, way.with_length(length), terms, with_gradients=True):
            done |= axes
            yield trial
    for name, rank, axis in sorted(too_large - done):
        yield f"{length:,} along axis {axis} of {name} at rank {rank}, for lack of memory"


def _growth(way: Way, terms: Terms, step: int) -> int | None:
    """The elements that each slice adds to the largest tensor, unless they come ever faster."""
    sizes = []
    for length in (16 * step, 32 * step, 48 * step):
        if not (trial := trial_with(way.op, way.with_length(length), terms, with_gradients=False)):
            return None
        sizes.append(trial.result_size)
    added = sizes[1] - sizes[0]
    return max(way.width, added // (16 * step)) if sizes[2] - sizes[1] == added else None


def _axes_of(way: Way) -> set[Axis]:
    return {
        (name.partition("[")[0], len(x.shape), way.axes[id(x)])
        for name, x in way.tensors.items()
        if id(x) in way.axes and name not in way.op.indices
    }
