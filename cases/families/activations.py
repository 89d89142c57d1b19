"""Activations that work along an axis."""

from __future__ import annotations

import math

import numpy as np

from ...protocol.dtypes import COMPLEXES, FLOATS, INTEGERS, bool_
from ..declaration import Op
from ..draw import Arguments, Draw
from ..mistakes import axis_beyond, in_dtype


def _along_an_axis(d: Draw) -> Arguments:
    rank, axis = d.rank_and_axis((2, 1, 2, 3, 3, 4, 2, int(d.size != "small")))

    def masked(values: np.ndarray) -> np.ndarray:
        """As attention does, with -inf or with a number that is only very low."""
        d.triggers.add("masked")
        fill = d.content.pick((-math.inf, -math.inf, -1e4, -d.dtype.max))
        is_masked = d.content.normals(values.size) > d.content.pick((0.0, 1.0, -1.0))
        return np.where(is_masked.reshape(values.shape), fill, values)

    is_masked = d.dtype.inexact and d.size != "huge" and d.content.chance(15)
    x = d.tensor(d.shape_of_rank(rank, axis), transform=masked if is_masked else None)
    return {"input": x, "dim": d.axis(axis, rank)}


def _dim_out_of_range(d: Draw) -> Arguments:
    x = d.tensor(d.shape())
    return {"input": x, "dim": axis_beyond(d, len(x.shape))}


def _normalising(name: str, module: str) -> Op:
    mistakes = [_dim_out_of_range, in_dtype((bool_, *INTEGERS, *COMPLEXES), _along_an_axis)]
    aliases = [f"nn.functional.{name}", f"special.{name}"]
    return Op(name, _along_an_axis, FLOATS, mistakes, ["method"], aliases, module)


OPS = [_normalising("softmax", "nn.Softmax"), _normalising("log_softmax", "nn.LogSoftmax")]
