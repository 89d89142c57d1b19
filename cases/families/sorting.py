"""Sorting, and selecting by rank."""

from __future__ import annotations

import math

from ...protocol.calls import Form
from ...protocol.dtypes import COMPLEXES, FLOATS, INTEGERS, REALS
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..mistakes import bad_dim, changed, in_dtype
from ..reducing import (
    ONE_DIM_OR_ABSENT,
    along_default_dim,
    empty_dim,
    one_dim_out_of_range,
    reduction,
    sprinkled,
    with_keepdim,
)

_NUMBERS = INTEGERS + FLOATS
_STYLES = ("method", "out")
_complex = in_dtype(COMPLEXES)


def _sorting(name: str) -> Op:
    """With `stable`, PyTorch takes `dim` and `descending` only by keyword."""

    def generate(d: Draw) -> Arguments:
        arguments = along_default_dim(d)[0] | d.optional(60, descending=d.chance(70))
        arguments |= d.optional(55, stable=d.chance(80))
        if "stable" in arguments and "dim" in arguments:
            d.skipped_styles |= {"function", "method"}
        if name == "argsort" and "stable" not in arguments:
            d.skipped_styles.add("out")
        return arguments

    forms = [Form(style, name) for style in ("keywords", "function", "method")]
    forms.append(
        Form(
            "out",
            name,
            expression="{path}(input, dim=dim, descending=descending, stable=stable, out=out)",
        )
    )
    return Op(
        name,
        generate,
        REALS,
        [one_dim_out_of_range, _complex],
        is_function=False,
        other_forms=forms,
    )


def _ranked(d: Draw, least: int) -> Arguments:
    """With a `k` at either end, at a small share of the row, or anywhere."""
    arguments, axis = along_default_dim(d)
    shape = arguments["input"].shape
    length = shape[axis] if shape else 1
    k = d.pick((1, length, d.between(least, 5), length // 64, *[d.between(1, max(length, 1))] * 2))
    return arguments | {"k": max(min(k, length), least if shape else 1)}


def _topk(d: Draw) -> Arguments:
    return _ranked(d, 0) | d.optional(55, largest=d.chance(30), sorted=d.chance(30))


def _bad_k(*too_small: int) -> Generator:
    def mistake(d: Draw) -> Arguments:
        shape = d.shape(1)
        return {"input": d.tensor(shape), "k": d.pick((shape[-1] + 1, *too_small))}

    return mistake


def _median(nan_percent: int) -> Generator:
    def generate(d: Draw) -> Arguments:
        arguments = reduction(d, ONE_DIM_OR_ABSENT, sprinkled(math.nan, nan_percent))
        if "dim" not in arguments:
            d.skipped_styles.add("out")
        return with_keepdim(d, arguments, needs_dim=True)

    return generate


_NO_ELEMENT = [one_dim_out_of_range, empty_dim, _complex]

OPS = [
    _sorting("sort"),
    _sorting("argsort"),
    Op("msort", lambda d: {"input": d.tensor(d.shape(focus=0))}, REALS, [_complex], _STYLES),
    Op("topk", _topk, _NUMBERS, [bad_dim(), _bad_k(-1), _complex], _STYLES),
    Op(
        "kthvalue",
        lambda d: with_keepdim(d, _ranked(d, 1)),
        _NUMBERS,
        [bad_dim(), _bad_k(0, -1), changed(empty_dim, k=[1]), _complex],
        _STYLES,
    ),
    Op("median", _median(5), _NUMBERS, _NO_ELEMENT, _STYLES),
    Op("nanmedian", _median(50), _NUMBERS, _NO_ELEMENT, _STYLES),
    Op("mode", lambda d: with_keepdim(d, along_default_dim(d)[0]), REALS, _NO_ELEMENT, _STYLES),
]
