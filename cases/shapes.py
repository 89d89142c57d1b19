"""Drawing shapes that follow a case's size class, and stay in its scope."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ..protocol.arrays import Shape
from .chooser import MAX_ELEMENTS, Chooser
from .scope import Outside, Scope

MAX_RANK = 8
_POWERS = {
    "medium": (8, 16, 32, 32, 64, 64, 128),
    "wide": (8, 16, 32, 32, 64),
    "long": (256, 256, 512, 512, 1024, 1024, 2048),
    "large": (4096, 4096, 8192, 16384),
}
_HUGE = 65537
_BROADCASTS = ("none",) * 3 + ("parts",) * 3 + ("crossed", "0-d")
_SMALL = (2, 1, 3, 2, 3, 4, 5)
_ROOMY = 4200
"""Elements. Time goes into the theme's length, not into many rows of it."""


class Shapes(Chooser):
    size: str
    scope: Scope
    fixed: dict[str, Any]
    """This case's value of each parameter that the scope limits."""
    triggers: set[str]
    """What this case exercises, for the report."""

    def length(self, at_most: int = _HUGE) -> int:
        """A length in the theme's size class: mostly one on either side of a power of two."""
        if self.size == "empty":
            return 0
        if self.size == "huge" and at_most >= _HUGE:
            return _HUGE
        if self.size in ("small", "invalid"):
            return self.pick(_SMALL)
        power = min(self.pick(_POWERS.get(self.size, _POWERS["large"])), at_most - 1)
        return power + self.pick((0, 1, -1, 1, -self.below(power // 2), -self.below(power // 2)))

    def shape(self, min_rank: int = 0, max_rank: int = 4, *, focus: int | None = None) -> Shape:
        """The theme's length goes mostly on the axis `focus`, which the op works along."""
        least = min_rank
        if self.size not in ("small", "invalid"):
            min_rank = min(max_rank, max(min_rank, 2 if self.size == "wide" else 1))
        ranks = range(min_rank, max_rank + 1)
        rank = self.rank([*ranks, *(rank for rank in ranks if 1 <= rank <= 3)], least)
        return self.shape_of_rank(rank, focus)

    def rank(self, usual: Sequence[int], least: int = 0, most: int = MAX_RANK) -> int:
        """One of `usual`. If the scope names ranks, then one of those from `least` to `most`."""
        if not self.scope.ranks:
            return self.pick(usual)
        legal = [rank for rank in self.scope.ranks if least <= rank <= most]
        if not legal:
            raise Outside
        return self.pick([rank for rank in legal if rank >= min(usual)] or legal)

    def rank_and_axis(self, usual: Sequence[int]) -> tuple[int, int]:
        """The axis is the one that `dim` will name."""
        dim = self.fixed.get("dim")
        dims = [dim] if type(dim) is int else dim or []
        least = max((k + 1 if k >= 0 else -k for k in dims), default=0)
        rank = self.rank([max(rank, least) for rank in usual], least)
        return rank, dims[0] % rank if dims else self.below(max(rank, 1))

    def shape_of_rank(self, rank: int, focus: int | None = None) -> Shape:
        shape = [self.pick(_SMALL if rank <= 5 else (2, 1, 3)) for _ in range(rank)]
        if self.size in ("small", "invalid"):
            return self.fitted(shape)
        if rank < 1 + (self.size == "wide") and self.scope.ranks:
            self.triggers.discard(self.size)
        if rank == 0:
            return ()
        strays = focus is None or self.chance(60 if self.size == "empty" else 20)
        axis = self.pick((rank - 1, self.below(rank))) if strays else focus
        if focus is not None and self.size == "huge":
            axis = focus
        axes = [(axis or 0) % rank]
        if self.size == "wide" and rank > 1:
            axes.append((axes[0] + self.between(1, rank - 1)) % rank)
        for axis in axes:
            shape[axis] = self.length()
        while math.prod(shape) > _ROOMY and (
            others := [a for a in range(rank) if a not in axes and shape[a] > 1]
        ):
            shape[self.pick(others)] -= 1
        return self.fitted(shape)

    def fitted(self, shape: Sequence[int], steps: Sequence[int] = ()) -> Shape:
        """Rounded up to the scope's multiples, and cut back where that makes it far larger."""
        if not self.scope.multiples:
            return tuple(shape)
        steps = steps or self.scope.steps(len(shape))
        lengths = [_rounded_up(n, step) for n, step in zip(shape, steps, strict=True)]
        most = min(MAX_ELEMENTS, max(_ROOMY, 16 * math.prod(shape)))
        for axis in sorted(range(len(shape)), key=lambda axis: shape[axis]):
            while math.prod(lengths) > most and lengths[axis] > steps[axis]:
                lengths[axis] = lengths[axis] // steps[axis] // 2 * steps[axis]
        if 2 * max(lengths, default=0) < max(shape, default=0):
            self.triggers.discard(self.size)
        return tuple(lengths)

    def in_scope(self, shape: Shape) -> Shape:
        """For a shape that a generator made up. Lengths that were equal, or unequal, stay so."""
        if self.scope.has_shape(shape):
            return shape
        shape = self._lifted(shape)
        pairs = zip(shape, self.scope.steps(len(shape)), strict=True)
        return tuple(n * step if n % step else n for n, step in pairs)

    def _lifted(self, shape: Shape) -> Shape:
        rank = next((rank for rank in self.scope.ranks if rank >= len(shape)), len(shape))
        return (1,) * (rank - len(shape)) + shape

    def part_of(self, shape: Shape) -> Shape:
        """A shape that broadcasts to `shape`."""
        if not shape or self.chance(15):
            return ()
        kept = shape[self.pick((0, self.below(len(shape)))) :]
        return tuple(1 if self.chance(30) else length for length in kept)

    def broadcasting(self, shape: Shape, count: int, core: Shape = ()) -> list[Shape]:
        """Shapes that broadcast together, any of which may be the smaller one.

        Each operand's own axes, which are like `core`, will follow.
        """
        how = self.deal("broadcasting", _BROADCASTS)
        if how == "none" or not self.scope.broadcasting:
            return [shape] * count
        parts = self._parts(how, shape, count)
        if self.scope.limits_shapes:
            parts = [self._part_in_scope(part + core, shape + core) for part in parts]
            parts = [part[: len(part) - len(core)] for part in parts]
        if len(set(parts)) > 1 or not self.scope.limits_shapes:
            self.triggers.add("broadcasting")
        return parts

    def _part_in_scope(self, part: Shape, whole: Shape) -> Shape:
        part = self._lifted(part)
        lengths = self._lifted(whole)[-len(part) :] if part else ()
        triples = zip(part, lengths, self.scope.steps(len(part)), strict=True)
        return tuple(n if step == 1 else length for n, length, step in triples)

    def _parts(self, how: str, shape: Shape, count: int) -> list[Shape]:
        if how == "crossed" and self.size != "huge":
            owners = self.shuffled([axis % count for axis in range(len(shape))])
            return [
                tuple(n if owner == operand else 1 for n, owner in zip(shape, owners, strict=True))
                for operand in range(count)
            ]
        shapes = [() if how == "0-d" else self.part_of(shape) for _ in range(count)]
        if self.size == "huge" or self.chance(85):
            shapes[self.pick((0, self.below(count)))] = shape
        return shapes

    def axis(self, axis: int, rank: int) -> int:
        """An axis as a `dim`, counted from either end."""
        return axis - max(rank, 1) if self.chance(50) else axis


def _rounded_up(length: int, step: int) -> int:
    """Small lengths become a few steps, or they would all be one."""
    is_small = length <= max(_SMALL) and step > 1
    return step * math.ceil(length / (2 if is_small else step))
