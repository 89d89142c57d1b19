"""Activations."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...protocol.calls import Form
from ...protocol.dtypes import COMPLEXES, FLOATS, INTEGERS, REALS, DType, bool_
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..forms import layer
from ..mistakes import bad_dim, changed, in_dtype, of_rank, retyped
from .pointwise import pointwise, pointwise_input

_F = "nn.functional."
_NUMBERS = INTEGERS + FLOATS
_FACTORS = (1.0, 0.5, 2, 0.1, 0.2, 1.5, 3.7, 1e-3, 100.0, -0.3, -2)
_LEVELS = (0.5, 1, 0.1, 0.3, 2.0, 0.0, 6, 1e-3, 100.0)


def _along_an_axis(d: Draw) -> Arguments:
    rank, axis = d.rank_and_axis((2, 1, 2, 3, 3, 4, 2, int(d.size != "small")))

    def masked(values: np.ndarray) -> np.ndarray:
        """As attention does, with -inf or with a number that is only very low."""
        d.triggers.add("masked")
        fill = d.content.pick((-math.inf, -math.inf, -1e4, -source.max))
        is_masked = d.content.normals(values.size) > d.content.pick((0.0, 1.0, -1.0))
        return np.where(is_masked.reshape(values.shape), fill, values)

    source, conversion = _conversion(d)
    is_masked = source.inexact and d.size != "huge" and d.content.chance(15)
    shape = d.shape_of_rank(rank, axis)
    x = d.tensor(shape, source, transform=masked if is_masked else None)
    return {"input": x, "dim": d.axis(axis, rank), **conversion}


def _conversion(d: Draw) -> tuple[DType, Arguments]:
    """The input's dtype, and a `dtype` argument. One of the two is the cell's."""
    way = d.deal("dtype", ("absent",) * 8 + ("from", "to"))
    if way == "absent" or "dtype" in d.fixed or d.size in ("huge", "invalid"):
        return d.dtype, {}
    d.skipped_styles.add("module")
    if way == "from":
        return d.other_dtype((), REALS, 100), {"dtype": d.dtype}
    return d.dtype, {"dtype": d.other_dtype((), FLOATS, 100) if d.chance(85) else None}


def _normalising(name: str, module: str, *aliases: str) -> Op:
    mistakes = [bad_dim(), in_dtype((bool_, *INTEGERS, *COMPLEXES))]
    return Op(name, _along_an_axis, FLOATS, mistakes, ["method"], aliases, module)


def _halves(d: Draw) -> Arguments:
    rank, axis = d.rank_and_axis((2, 1, 2, 3, 3, 4))
    shape = tuple(n * 2 if k == axis else n for k, n in enumerate(d.shape_of_rank(rank, axis)))
    dim = d.optional(50 if axis == rank - 1 else 100, dim=d.axis(axis, rank))
    return {"input": d.tensor(shape), **dim}


def _odd_halves(d: Draw) -> Arguments:
    return {"input": d.tensor(d.pick(((3,), (2, 1), (4, 2, 5), ())))}


def _with_slopes(d: Draw) -> Arguments:
    x = pointwise_input(d, (0,))
    shape = d.deal("weights", (x.shape[1:2],) * 3 + ((1,), ()))
    if not shape:
        d.skipped_styles.add("module")
    return {"input": x, "weight": d.tensor(shape, kind=d.content.pick(("ordinary", d.kind)))}


def _too_many_slopes(d: Draw) -> Arguments:
    shape = d.shape(0, 4)
    return {"input": d.tensor(shape), "weight": d.tensor((sum(shape[1:2]) + d.between(2, 3),))}


def _factor(name: str, *more: float) -> Generator:
    def options(d: Draw) -> Arguments:
        factor = d.option(name, (*_FACTORS, *more))
        if factor < 0:  # The result would not tell the backward pass which side the input was on.
            d.skipped_styles.add("in-place")
        return d.optional(**{name: factor})

    return options


def _level(d: Draw) -> float:
    level = d.scalar() if d.chance(40) else d.pick(_LEVELS) * d.pick((1, -1))
    return level if level == level else 0.0


def _limits(d: Draw) -> Arguments:
    limits = sorted(_level(d) if d.dtype.inexact else round(_level(d), 0) for _ in range(2))
    given = d.optional(80, min_val=limits[0], max_val=limits[1])
    low, high = given.get("min_val", -1), given.get("max_val", 1)
    if limits[0] == limits[1] or low == high:  # The module wants room between them.
        d.skipped_styles |= {"module", "in-place"}
    return given if low <= high else {"min_val": limits[0], "max_val": limits[1]}


def _softplus_options(d: Draw) -> Arguments:
    thresholds = (20, 10.0, 5, 1.0, 0.3, 0, -2.0, 40.0, 100.0)
    return d.optional(55, beta=d.pick(_FACTORS), threshold=d.pick(thresholds))


def _activation(name: str, module: str, *aliases: str, **fields: Any) -> Op:
    fields = {"dtypes": FLOATS, "invalid": COMPLEXES, "landmarks": (0,), "styles": ()} | fields
    return pointwise(_F + name, *aliases, module=f"nn.{module}", **fields)


def _overwriting(name: str, module: str, *aliases: str, has_twin: bool = True, **fields: Any) -> Op:
    """It takes `inplace=`, as its module does. Its twin is a function such as `elu_`."""
    op = _activation(name, module, *aliases, **{"styles": ["inplace="]} | fields)
    settings = "".join(f"{parameter}, " for parameter in op.signature.positional[1:])
    calls = {f"nn.{module}": f"({settings}inplace=True)(input)"}
    if has_twin:
        calls[f"{op.name}_"] = f"({', '.join(op.signature.positional)})"
    forms = [Form("in-place", path, expression="{path}" + call) for path, call in calls.items()]
    return replace(op, other_forms=forms)


def _shrinking(name: str, *aliases: str, signs: Sequence[int], **fields: Any) -> Op:
    return _activation(
        name,
        name.title(),
        *aliases,
        styles=["method"],
        options=lambda d: d.optional(lambd=abs(_level(d)) * d.pick(signs)),
        landmarks=lambda a: (a["lambd"], -a["lambd"]),
        **fields,
    )


OPS = [
    _normalising("softmax", "nn.Softmax", _F + "softmax", "special.softmax"),
    _normalising("log_softmax", "nn.LogSoftmax", _F + "log_softmax", "special.log_softmax"),
    _normalising(_F + "softmin", "nn.Softmin"),
    _overwriting(
        "relu", "ReLU", "relu", dtypes=_NUMBERS, styles=["method", "in-place", "inplace="]
    ),
    _overwriting("relu6", "ReLU6", has_twin=False, dtypes=_NUMBERS, landmarks=(0, 6)),
    _overwriting("leaky_relu", "LeakyReLU", options=_factor("negative_slope", 0)),
    _overwriting("elu", "ELU", options=_factor("alpha", 0)),
    _overwriting(
        "celu",
        "CELU",
        "celu",
        options=_factor("alpha"),
        mistakes=[changed(alpha=(0, 0.0))],
    ),
    _overwriting(
        "selu",
        "SELU",
        "selu",
    ),
    _activation(
        "gelu",
        "GELU",
        landmarks=(0, -0.75, -3, -5, 5),
        options=lambda d: d.optional(80, approximate=d.deal("form", ("none", "tanh", "tanh"))),
        mistakes=[changed(approximate=("erf", "Tanh", ""))],
    ),
    _overwriting("silu", "SiLU", has_twin=False, dtypes=FLOATS + COMPLEXES, invalid=()),
    _overwriting("mish", "Mish", has_twin=False, landmarks=(0, 20, -20)),
    _activation(
        "softplus",
        "Softplus",
        options=_softplus_options,
        landmarks=lambda a: (a["threshold"] / a["beta"],),
    ),
    _activation("softsign", "Softsign", dtypes=_NUMBERS + COMPLEXES, invalid=()),
    _activation("tanhshrink", "Tanhshrink", dtypes=_NUMBERS + COMPLEXES, invalid=()),
    _activation(
        "logsigmoid",
        "LogSigmoid",
    ),
    _overwriting(
        "hardtanh",
        "Hardtanh",
        dtypes=_NUMBERS,
        options=_limits,
        landmarks=lambda a: (a["min_val"], a["max_val"]),
        mistakes=[changed(min_val=(2, 3.0), max_val=(1, 0.0))],
    ),
    _overwriting("hardsigmoid", "Hardsigmoid", has_twin=False, landmarks=(-3, 3)),
    _overwriting("hardswish", "Hardswish", has_twin=False, landmarks=(-3, 0, 3)),
    _shrinking("hardshrink", "hardshrink", signs=(1, 1, 1, 1, -1)),
    _shrinking("softshrink", signs=[1], mistakes=[changed(lambd=(-1, -0.5))]),
    _overwriting(
        "threshold",
        "Threshold",
        "threshold",
        dtypes=_NUMBERS,
        options=lambda d: {"threshold": _level(d), "value": d.scalar()},
        landmarks=lambda a: (a["threshold"],),
    ),
    Op(
        _F + "prelu",
        _with_slopes,
        FLOATS,
        [_too_many_slopes, of_rank("weight", 2), retyped("weight"), in_dtype(COMPLEXES)],
        styles=["method"],
        aliases=["prelu"],
        other_forms=[layer("nn.PReLU", "weight.shape[0]", "weight")],
    ),
    Op(_F + "glu", _halves, FLOATS, [_odd_halves, bad_dim(), in_dtype(COMPLEXES)], module="nn.GLU"),
]
