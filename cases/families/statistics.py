"""Variance and standard deviation."""

from __future__ import annotations

from ...protocol.dtypes import COMPLEXES, FLOATS, INTEGERS, bool_
from ..declaration import Op
from ..draw import Arguments, Draw
from ..mistakes import axis_beyond, in_dtype

_CORRECTIONS = (0, 1, 0, 2, 3, 0.5, 7, None)


def reduction(d: Draw) -> Arguments:
    """An input, and a `dim` of each sort: absent, None, one, or several in any order."""
    rank, axis = d.rank_and_axis((2, 1, 2, 3, 3, 4, 5, 1, int(d.size != "small")))
    arguments: Arguments = {"input": d.tensor(d.shape_of_rank(rank, axis))}
    sort = d.deal("dim", ("one",) * 9 + ("several",) * 6 + ("absent",) * 5 + (None,) * 2)
    sort = {"scalar": "one", "sequence": "several"}.get(d.scope.types.get("dim", ""), sort)
    if sort == "one":
        arguments["dim"] = d.axis(axis, rank)
    elif sort == "several":
        axes = d.shuffled([a for a in range(max(rank, 1)) if a == axis or d.chance(50)])
        arguments["dim"] = d.sequence(d.axis(a, rank) for a in axes)
    elif sort != "absent":
        arguments["dim"] = sort
    return arguments


def _spread(d: Draw) -> Arguments:
    arguments = reduction(d)
    if d.fixed:
        return _in_one_overload(d, arguments)
    if len(arguments) == 1 and d.chance(45):
        return arguments  # The bare call is the commonest, and often has a path of its own.
    options = d.optional(50, keepdim=d.chance(70))
    sort = d.deal("correction", ("default", "unbiased", "correction", "correction"))
    if sort == "correction":
        options["correction"] = d.pick(_CORRECTIONS)
    elif sort == "unbiased":
        if "dim" not in arguments:
            # The overload without `dim` takes nothing but `unbiased`.
            options = {}
            d.skipped_styles.add("out")
        options["unbiased"] = d.chance(35)
    return arguments | options


def _in_one_overload(d: Draw, arguments: Arguments) -> Arguments:
    """Options that go with whichever are fixed: `unbiased` needs a `dim`, and no `correction`."""
    options = arguments | d.optional(50, keepdim=d.chance(70))
    if "correction" not in d.fixed and d.fixed.get("unbiased") is None:
        return options | d.optional(60, correction=d.pick(_CORRECTIONS))
    if d.fixed.get("correction", 1) == 1 and d.fixed.get("dim", 0) is not None:
        return {"dim": None} | options | d.optional(60, unbiased=d.chance(35))
    return options


def _dim_out_of_range(d: Draw) -> Arguments:
    x = d.tensor(d.shape())
    dim = axis_beyond(d, len(x.shape))
    return {"input": x, "dim": d.pick((dim, (dim,)))}


def _repeated_dim(d: Draw) -> Arguments:
    x = d.tensor(d.shape(1))
    axis = d.below(len(x.shape))
    return {"input": x, "dim": (axis, d.axis(axis, len(x.shape)))}


_MISTAKES = [_dim_out_of_range, _repeated_dim, in_dtype((bool_, *INTEGERS), reduction)]

OPS = [
    Op(name, _spread, FLOATS + COMPLEXES, _MISTAKES, ["method", "out"]) for name in ("std", "var")
]
