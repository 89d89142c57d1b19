"""Cases with more than 65,535 elements along each axis in turn, which is where CUDA's grids end."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ..planning import Terms
from ..trial import Trial
from .lengthening import Way, trial_with

LENGTH = 2**16 + 3
_WIDEST = 64
"""Elements of a slice. Those that are wider are taken only if the scope's multiples ask for it."""

Axis = tuple[str, int, int]
"""A parameter, its rank, and one of its axes."""


def long_trials(ways: list[Way], terms: Terms, most_elements: int) -> Iterator[Trial | str]:
    """One for each axis of each parameter at each rank, or else in words what does not fit."""
    step, done = math.lcm(*terms.scope.multiples), set[Axis]()
    length = -(-LENGTH // step) * step
    too_large: dict[Axis, None] = {}
    # With one other element, most layouts are the same as a flat one.
    for way in sorted(ways, key=lambda way: (not _is_full(way), way.width)):
        axes = _axes_of(way)
        if axes <= done or not trial_with(way.op, way.with_length(7 * step), terms, False):
            continue
        if way.width * length > most_elements:
            too_large |= dict.fromkeys(axes)
        elif trial := trial_with(way.op, way.with_length(length), terms, with_gradients=True):
            done |= axes
            yield trial
    for name, rank, axis in sorted(too_large.keys() - done):
        yield f"{length:,} along axis {axis} of {name} at rank {rank}, for lack of memory"


def _is_full(way: Way) -> bool:
    return way.width <= _WIDEST and all(1 not in x.shape for x in way.tensors.values())


def _axes_of(way: Way) -> set[Axis]:
    return {
        (name.partition("[")[0], len(x.shape), way.axes[id(x)])
        for name, x in way.tensors.items()
        if id(x) in way.axes and name not in way.op.indices
    }
