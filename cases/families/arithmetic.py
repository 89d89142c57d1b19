"""Arithmetic."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...protocol.arrays import Array
from ...protocol.dtypes import (
    ALL,
    COMPLEXES,
    DTYPES,
    FLOATS,
    INTEGERS,
    REALS,
    DType,
    bool_,
    complex128,
    float64,
)
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..mistakes import changed, in_dtype, retyped
from ..values import scattered
from .pairs import (
    SCALAR_EITHER,
    SCALAR_SECOND,
    is_inexact,
    mapped,
    number,
    number_first_is_plain,
    pair,
    pairwise,
    reflected,
    tensors,
)
from .pointwise import STYLES

NUMBERS = ALL[1:]
_INEXACT = FLOATS + COMPLEXES
_POWER = ("input", "exponent")
_SHORTCUTS = (2, 0.5, 3, -1, 0, 1, -0.5, -2, 2.0, 4, 1.5, 1 / 3, 3.0, 10)
"""Exponents and bases that often have code of their own."""


def factor(d: Draw) -> complex:
    """An `alpha` or `value` that suits any result that the cell's dtype is promoted to."""
    value = number(d, others=[d.dtype])
    return int(value) if type(value) is bool else value


def _with_alpha(d: Draw, arguments: Arguments) -> Arguments:
    is_bool = all(type(x) is bool or getattr(x, "dtype", 0) == "bool" for x in arguments.values())
    return arguments | d.optional(40, alpha=d.chance(50) if is_bool and d.chance(70) else factor(d))


def _wrong_alpha(d: Draw) -> Arguments:
    wrong = [True] * (d.dtype is not bool_) + [1.5] * (not d.dtype.inexact)
    wrong += [2j] * (not d.dtype.is_complex)
    return tensors(d, ("input", "other"), ()) | {"alpha": d.pick(wrong)}


def _divisible(d: Draw, arguments: Arguments) -> Arguments:
    """One zero among integer divisors lets a backend refuse the call, so few calls have any."""
    c = d.content
    if any(map(is_inexact, arguments.values())) or c.chance(8):
        return arguments
    if c.chance(20):  # A quotient can only overflow where the ends of the range meet the units.
        corners = np.array((d.dtype.min or 2, d.dtype.max, -1 if d.dtype.signed else 3, 1))
        return {
            name: mapped(x, lambda x: corners[scattered(c, len(x), len(corners))])
            for name, x in arguments.items()
        }
    one = c.pick((1, -1)) if d.dtype.signed else 1
    return arguments | {"other": mapped(arguments["other"], lambda x: np.where(x == 0, one, x))}


def _div(d: Draw) -> Arguments:
    has_order = d.dtype is not bool_ and not d.dtype.is_complex
    mode = d.option("rounding_mode", (None, "trunc", "floor") if has_order else (None,))
    if mode is None:
        return pair(d) | d.optional(15, rounding_mode=None)
    return _divisible(d, pair(d, others=REALS)) | {"rounding_mode": mode}


def _powers(d: Draw, arguments: Arguments) -> Arguments:
    """The theme's values alone would mostly give NaNs, overflows and refusals."""
    (first, base), (second, exponent), c = *arguments.items(), d.content
    is_whole = not (is_inexact(base) or is_inexact(exponent))
    if not isinstance(base, Array):
        d.skipped_styles.add("keywords")  # That overload calls the base `self`.
        base = d.pick(_SHORTCUTS) if d.chance(40) else base
    if not isinstance(exponent, Array):
        exponent = d.pick(_SHORTCUTS) if d.chance(60) else exponent
        if not (is_inexact(base) or is_inexact(exponent)):
            exponent = min(abs(exponent), 2**63 - 1)
    elif is_whole and c.chance(85):
        exponent = mapped(exponent, lambda x: x % c.pick((4, 9, 70, 128)))
    elif not DTYPES[exponent.dtype].is_complex and c.chance(50):
        exponent = mapped(exponent, lambda x: np.rint(c.normals(len(x)) * 6) / c.pick((1, 2, 3)))
    if not is_whole and c.chance(25 if d.dtype.is_complex else 65):
        base = mapped(base, np.abs)
    return {first: base, second: exponent}


def _float_powers(d: Draw, arguments: Arguments) -> Arguments:
    """In place, it takes only a tensor of the result's own dtype."""
    arguments = _powers(d, arguments)
    base, exponent = arguments.values()
    is_complex = type(exponent) is complex or getattr(exponent, "dtype", "").startswith("complex")
    if getattr(base, "dtype", "") not in (complex128.name, *[float64.name] * (not is_complex)):
        d.skipped_styles.add("in-place")
    return arguments


def _negative_power(d: Draw) -> Arguments:
    return {"input": d.tensor(d.shape()), "exponent": -d.between(1, 3)}


def _lerp(d: Draw) -> Arguments:
    c, arguments = d.content, tensors(d, ("input", "end", "weight"), ())
    weight = arguments["weight"]
    if d.deal("weight", ("tensor", "tensor", "scalar")) == "scalar":
        weight = c.pick((0.5, 0.0, 1.0, 0.25, 0.9, 1)) if c.chance(50) else number(d, others=FLOATS)
    elif not weight.shape:
        weight = d.tensor((), d.other_dtype((), FLOATS), scale=1.0)
    elif c.chance(60):  # Implementations switch ends at one half.
        steps = c.pick((2, 4, 1000))
        weight = mapped(weight, lambda x: np.rint((c.normals(len(x)) + 1) / 2 * steps) / steps)
    return arguments | {"weight": weight}


def _three_tensors(is_division: bool) -> Generator:
    def generate(d: Draw) -> Arguments:
        others = _INEXACT if is_division else ALL
        return tensors(d, ("input", "tensor1", "tensor2"), others) | d.optional(value=factor(d))

    return generate


def _longer_than_the_rest(name: str) -> Generator:
    def mistake(d: Draw) -> Arguments:
        length, arguments = d.between(2, 4), d.generate(d)
        given = [key for key, x in arguments.items() if isinstance(x, Array)]
        return arguments | {key: d.tensor((length + (key == name),)) for key in given}

    return mistake


def _ternary(name: str, generate: Generator, dtypes: Sequence[DType], *mistakes: Generator) -> Op:
    return Op(name, generate, dtypes, mistakes, STYLES, elementwise=True, core_axes=0)


def _in_own_dtype(*names: str) -> Generator:
    return lambda d: tensors(d, names, ())


_ANY: dict[str, Any] = {"sorts": SCALAR_EITHER}
_SUM: dict[str, Any] = {"refine": _with_alpha, "mistakes": [_wrong_alpha]}
_DIFFERENCE: dict[str, Any] = {"dtypes": NUMBERS, "invalid": (bool_,)}
_WHOLE: dict[str, Any] = {"dtypes": NUMBERS, "invalid": COMPLEXES}
_FUSED = ("input", "tensor1", "tensor2")

OPS = [
    pairwise("add", symbol="+", in_place="iadd", **_SUM, **_ANY),
    pairwise("sub", "subtract", symbol="-", in_place="isub", **_DIFFERENCE, **_SUM, **_ANY),
    pairwise("rsub", sorts=SCALAR_SECOND, styles=(), **_DIFFERENCE, **_SUM),
    pairwise("mul", "multiply", symbol="*", in_place="imul", **_ANY),
    pairwise(
        "div",
        "divide",
        symbol="/",
        in_place="itruediv",
        generate=_div,
        mistakes=[
            changed(rounding_mode=("ceil", "round")),
            in_dtype(COMPLEXES, changed(_in_own_dtype("input", "other"), rounding_mode=("floor",))),
        ],
    ),
    pairwise("true_divide", **_ANY),
    pairwise(
        "floor_divide",
        symbol="//",
        in_place="ifloordiv",
        refine=_divisible,
        derivatives=0,
        **_WHOLE,
        **_ANY,
    ),
    pairwise(
        "remainder",
        symbol="%",
        in_place="imod",
        refine=lambda d, arguments: _divisible(d, number_first_is_plain(d, arguments)),
        **_WHOLE,
        **_ANY,
    ),
    pairwise("fmod", sorts=SCALAR_SECOND, refine=_divisible, **_WHOLE),
    pairwise(
        "pow",
        dtypes=NUMBERS,
        names=_POWER,
        symbol="**",
        in_place="ipow",
        refine=_powers,
        mistakes=[in_dtype(INTEGERS, _negative_power)],
        **_ANY,
    ),
    pairwise("float_power", names=_POWER, refine=_float_powers, **_ANY),
    reflected("__radd__", "+"),
    reflected("__rsub__", "-", **_DIFFERENCE),
    reflected("__rmul__", "*"),
    reflected("__rdiv__", "/"),
    reflected("__rmod__", "%", _divisible, **_WHOLE),
    reflected("__rpow__", "**", _powers, dtypes=NUMBERS),
    _ternary("addcmul", _three_tensors(False), NUMBERS, *map(_longer_than_the_rest, _FUSED)),
    _ternary(
        "addcdiv",
        _three_tensors(True),
        _INEXACT,
        *map(_longer_than_the_rest, _FUSED),
        in_dtype(INTEGERS, _in_own_dtype(*_FUSED)),
    ),
    _ternary("lerp", _lerp, _INEXACT, _longer_than_the_rest("end"), retyped("end")),
]
