"""Rounding, signs, the parts of numbers, and tests of what sort they are."""

from __future__ import annotations

import math
from typing import Any

from ...protocol.dtypes import ALL, COMPLEXES, FLOATS, INTEGERS, REALS, bool_
from ..declaration import Op
from ..draw import Arguments, Draw
from ..forms import method, operator
from .pointwise import pointwise, real_pointwise

_SIGNED = (*INTEGERS, *FLOATS)
_JUMPS = (0.0, 0.5, -0.5, 1.0, -1.0, 1.5, 2.5, -2.5, -3.5, 7.0, 126.5, -255.0)
_ZERO = (0.0,)
_NO_IN_PLACE = ("method", "out")


def _decimals(d: Draw) -> Arguments:
    """PyTorch rounds only floats to decimals."""
    finest = 4 if d.size == "small" else 12
    return d.optional(60 * d.dtype.inexact, decimals=d.pick((1, 0, -1, 2, 3, -3, -2, finest)))


def _replacements(d: Draw) -> Arguments:
    def one() -> float | None:
        return d.pick(
            (None, 0.0, -0.0, 1, -2.5, 0.1, 1e5, 1e39, -1e300, math.inf, -math.inf, math.nan)
        )

    if d.dtype.inexact and d.size != "invalid" and d.content.chance(50):
        d.kind = d.content.pick(("some specials", "only specials"))
    return d.optional(50, nan=one(), posinf=one(), neginf=one())


def _real_result(d: Draw) -> Arguments:
    """PyTorch does not write a real result over its complex input."""
    if d.dtype.is_complex:
        d.skipped_styles.add("in-place")
    return {}


def _rounding(name: str, *aliases: str) -> Op:
    return real_pointwise(name, *aliases, dtypes=_SIGNED, landmarks=_JUMPS)


def _component(name: str, **fields: Any) -> Op:
    forms = [method(name, f"input.{name}")]
    return pointwise(name, styles=(), other_forms=forms, returns_views=True, **fields)


OPS = [
    _rounding("floor"),
    _rounding("ceil"),
    _rounding("trunc", "fix"),
    pointwise(
        "round",
        "special.round",
        dtypes=_SIGNED,
        options=_decimals,
        landmarks=lambda given: [x / 10.0 ** given["decimals"] for x in _JUMPS],
    ),
    pointwise("frac", dtypes=FLOATS, landmarks=_JUMPS),
    pointwise(
        "frexp",
        invalid=(bool_, *INTEGERS, *COMPLEXES),
        landmarks=(0.0, 0.5, 1.0, -2.0, 1024.0),
        styles=_NO_IN_PLACE,
    ),
    pointwise(
        "abs",
        "absolute",
        dtypes=ALL[1:],
        landmarks=_ZERO,
        options=_real_result,
        other_forms=[operator("abs(input)")],
    ),
    pointwise("neg", "negative", invalid=[bool_], other_forms=[operator("-input")]),
    pointwise(
        "positive",
        invalid=[bool_],
        styles=["method"],
        other_forms=[operator("+input")],
        returns_views=True,
    ),
    pointwise("bitwise_not", invalid=(*FLOATS, *COMPLEXES), other_forms=[operator("~input")]),
    pointwise("logical_not", landmarks=_ZERO),
    real_pointwise("sign", landmarks=_ZERO),
    pointwise("sgn", landmarks=_ZERO),
    pointwise("angle", landmarks=(0.0, -1.0), styles=_NO_IN_PLACE),
    _component("real"),
    _component("imag", invalid=REALS),
    pointwise("conj", styles=["method"], returns_views=True),
    pointwise(
        "conj_physical",
        returns_views=lambda given: False if given["input"].dtype.startswith("complex") else None,
    ),
    *(pointwise(name, styles=["method"]) for name in ("isfinite", "isinf", "isnan", "isreal")),
    *(real_pointwise(name, styles=_NO_IN_PLACE) for name in ("isneginf", "isposinf", "signbit")),
    pointwise("nan_to_num", options=_replacements),
]
