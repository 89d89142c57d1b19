"""Cases with more than 65,535 elements along each axis in turn, which is where CUDA's grids end."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

from ..planning import Terms
from ..trial import Trial
from .lengthening import Way, trial_with

LENGTH = 2**16 + 3
_WIDEST = 64
"""Elements of a slice. A wider one is taken only if there is no other."""

Axis = tuple[str, int, int]
"""A parameter, its rank, and one of its axes."""


def long_trials(
    ways: list[Way], terms: Terms, most_elements: int, can_make: Callable[[Trial], bool]
) -> Iterator[Trial | str]:
    """One for each axis of each parameter at each rank, and then in words those that have none."""
    step, done = math.lcm(*terms.scope.multiples), set[Axis]()
    length = -(-LENGTH // step) * step
    obstacles: dict[Axis, str] = {}
    for way in sorted(ways, key=lambda w: (w.width > _WIDEST, not w.is_full, w.is_lone, w.width)):
        axes = _axes_of(way)
        if axes <= done or not (probed := _probed(way, terms, step)):
            continue
        if probed[1] * length > most_elements:
            obstacles |= dict.fromkeys(axes, "as such calls are too large")
        elif not can_make(probed[0]):
            obstacles = dict.fromkeys(axes, "as the backend lacks such calls") | obstacles
        elif trial := trial_with(way.op, way.with_length(length), terms, with_gradients=True):
            done |= axes
            yield trial
    for why in sorted(set(obstacles.values())):
        left = sorted(axis for axis in obstacles.keys() - done if obstacles[axis] == why)
        listed = ", ".join(f"axis {axis} of {name} at rank {rank}" for name, rank, axis in left)
        yield from [f"{length:,} along {listed}, {why}"] * bool(left)


def _probed(way: Way, terms: Terms, step: int) -> tuple[Trial, int] | None:
    """A short call, and what each slice adds to its largest tensor, if that is steady."""
    trials = []
    for length in (16 * step, 32 * step, 48 * step):
        if not (trial := trial_with(way.op, way.with_length(length), terms, with_gradients=False)):
            return None
        trials.append(trial)
    first, second, third = (trial.result_size for trial in trials)
    added = max(way.width, (second - first) // (16 * step))
    return (trials[-1], added) if third - second == second - first else None


def _axes_of(way: Way) -> set[Axis]:
    return {
        (name.partition("[")[0], len(x.shape), way.axes[id(x)])
        for name, x in way.tensors.items()
        if id(x) in way.axes and name not in way.op.indices
    }
