"""Arguments that the ops which work along a `dim` share."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from ..protocol.arrays import Array, Shape
from ..protocol.dtypes import COMPLEXES, FLOATS, INTEGERS, DType
from .chooser import weighted
from .draw import Arguments, Draw
from .mistakes import axis_beyond

Filler = Callable[[Draw, Shape], Array]

ANY_DIMS = weighted(("one", 9), ("several", 6), ("absent", 5), (None, 2))
ONE_DIM = ("one",)
ONE_DIM_OR_ABSENT = ("one", "one", "absent")


def reduction(
    d: Draw, sorts: Sequence[str | None] = ANY_DIMS, fill: Filler = Draw.tensor
) -> Arguments:
    """An input, and a `dim` of one of these sorts: absent, None, one, several, or no dims."""
    rank, axis = d.rank_and_axis((2, 1, 2, 3, 3, 4, 5, 1, int(d.size != "small")))
    arguments: Arguments = {"input": fill(d, d.shape_of_rank(rank, axis))}
    sort = d.deal("dim", sorts)
    sort = {"scalar": "one", "sequence": "several"}.get(d.scope.types.get("dim", ""), sort)
    if sort == "one":
        arguments["dim"] = d.axis(axis, rank)
    elif sort == "several":
        axes = d.shuffled([a for a in range(max(rank, 1)) if a == axis or d.chance(50)])
        arguments["dim"] = d.sequence(d.axis(a, rank) for a in axes)
    elif sort != "absent":
        arguments["dim"] = sort and ()
    return arguments


def along_default_dim(d: Draw, least_rank: int = 0) -> tuple[Arguments, int]:
    """An input and the axis to work along, which is the last if no `dim` is given."""
    rank, axis = d.rank_and_axis((2, 1, 2, 3, 3, 4, 1, max(least_rank, int(d.size != "small"))))
    is_default = "dim" not in d.fixed and d.chance(30)
    axis = max(rank - 1, 0) if is_default else axis
    arguments: Arguments = {"input": d.tensor(d.shape_of_rank(rank, axis))}
    return arguments if is_default else arguments | {"dim": d.axis(axis, rank)}, axis


def with_keepdim(d: Draw, arguments: Arguments, *, needs_dim: bool = False) -> Arguments:
    if needs_dim and "dim" not in arguments:
        return arguments
    return arguments | d.optional(50, keepdim=d.chance(70))


def accumulator(d: Draw, among: Sequence[DType] = INTEGERS + FLOATS + COMPLEXES) -> Arguments:
    """Now and then a `dtype`, which may be narrower than the input's, but is of no lower kind."""
    legal = [dtype for dtype in among if dtype.category >= d.dtype.category]
    if not d.chance(25):
        return d.optional(5, dtype=None)
    d.skipped_styles.add("in-place")
    return {"dtype": d.pick(legal)}


def factors(d: Draw, shape: Shape) -> Array:
    """Mostly such that a long product neither leaves the range nor wraps to 0."""
    if d.content.chance(70 if math.prod(shape) <= 16 else 12):
        return d.tensor(shape)

    def tamed(values: np.ndarray) -> np.ndarray:
        noise = d.content.normals(values.size).reshape(values.shape)
        if d.dtype.inexact:
            turns = np.where(values == 0, 1, values) / np.where(values == 0, 1, np.abs(values))
            near_one = turns * (1 + np.clip(noise, -2, 2) * min(0.3, 8 / max(values.size, 1)))
        else:
            near_one = np.where(values % 2 == 0, values + 1, values)
        is_kept = ~np.isfinite(near_one) | (noise > 0) & (noise < 4 / max(values.size, 8))
        return np.where(is_kept, values, near_one)

    with np.errstate(all="ignore"):
        return d.tensor(shape, transform=tamed if shape else None)


def sprinkled(value: float, percent: int) -> Filler:
    """In so many percent of cases, floats have that value in few, half or most places."""

    def fill(d: Draw, shape: Shape) -> Array:
        if not (d.dtype.inexact and d.content.chance(percent)):
            return d.tensor(shape)
        least = d.content.pick((1.0, 0.0, -1.0))

        def with_holes(values: np.ndarray) -> np.ndarray:
            is_hole = d.content.normals(values.size).reshape(values.shape) > least
            return np.where(is_hole, value, values)

        return d.tensor(shape, transform=with_holes)

    return fill


def norm_order(d: Draw) -> float:
    return d.deal("p", (2, 1, 2.0, math.inf, 3, 0, 0.5, 1.5, -math.inf, -1, -2.5, 1.0, 7))


def one_dim_out_of_range(d: Draw) -> Arguments:
    x = d.tensor(d.shape())
    return {"input": x, "dim": axis_beyond(d, len(x.shape))}


def dim_out_of_range(d: Draw) -> Arguments:
    arguments = one_dim_out_of_range(d)
    return arguments | {"dim": d.pick((arguments["dim"], (arguments["dim"],)))}


def repeated_dim(d: Draw) -> Arguments:
    x = d.tensor(d.shape(1))
    axis = d.below(len(x.shape))
    return {"input": x, "dim": (axis, d.axis(axis, len(x.shape)))}


def empty_dim(d: Draw) -> Arguments:
    shape = d.shuffled([0, *d.shape(0, 2)])
    return {"input": d.tensor(tuple(shape)), "dim": d.axis(shape.index(0), len(shape))}
