"""Variance, standard deviation and covariance."""

from __future__ import annotations

import numpy as np

from ...protocol.dtypes import COMPLEXES, FLOATS, INTEGERS, bool_, float32, int32, int64
from ..declaration import Op
from ..draw import Arguments, Draw
from ..mistakes import in_dtype, of_rank
from ..reducing import dim_out_of_range, reduction, repeated_dim

_CORRECTIONS = (0, 1, 0, 2, 3, 0.5, 7, None)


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


def _observations(d: Draw) -> Arguments:
    """The theme's length is that of the observations, or up to 65 that of the variables."""
    shape = d.shape(2, 2, focus=-1) if d.chance(80) else d.shape(0, 1)
    return {"input": d.tensor((min(shape[0], 65), shape[1]) if len(shape) == 2 else shape)}


def _cov(d: Draw) -> Arguments:
    arguments = _observations(d) | d.optional(50, correction=d.pick((0, 1, 2, -1, 5)))
    shape = (1, *arguments["input"].shape)[-1:]
    if d.chance(35):
        arguments["fweights"] = d.indices(shape, d.pick((3, 10)), dtype=d.pick((int64, int32)))
    if d.chance(35):
        dtype = d.other_dtype(shape, FLOATS).real
        dtype = dtype if dtype.inexact else float32
        arguments["aweights"] = d.tensor(shape, dtype, kind="ordinary", transform=np.abs)
    return arguments


def _bad_weights(d: Draw) -> Arguments:
    name, right, other = d.pick((("fweights", int64, float32), ("aweights", float32, int64)))
    wrong = ([1, 2], [[1, 2, 3]], [1, -1, 2], [0, 0, 0])
    values, dtype = d.pick([([1, 2, 3], other), *((values, right) for values in wrong)])
    return {"input": d.tensor((2, 3)), name: d.array(values, np.shape(values), dtype)}


_NUMBERS = INTEGERS + FLOATS + COMPLEXES
_NO_OBSERVATIONS = [of_rank("input", 3), in_dtype((bool_,))]
_MISTAKES = [dim_out_of_range, repeated_dim, in_dtype((bool_, *INTEGERS), reduction)]

OPS = [
    *(
        Op(name, _spread, FLOATS + COMPLEXES, _MISTAKES, ["method", "out"])
        for name in ("std", "var")
    ),
    *(Op(name, _spread, FLOATS + COMPLEXES, _MISTAKES) for name in ("std_mean", "var_mean")),
    Op(
        "cov",
        _cov,
        _NUMBERS,
        [*_NO_OBSERVATIONS, _bad_weights, _bad_weights],
        ["method"],
        indices=["fweights"],
    ),
    Op("corrcoef", _observations, _NUMBERS, _NO_OBSERVATIONS, ["method"]),
]
