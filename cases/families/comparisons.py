"""Comparisons, logic and choices."""

from __future__ import annotations

import numpy as np

from ...protocol.arrays import Array
from ...protocol.dtypes import ALL, COMPLEXES, float32, int64
from ...reference_impls.elements import widened
from ..declaration import Op
from ..draw import Arguments, Draw
from ..forms import method
from ..indices import MASK_MISTAKES, mask_shape
from ..mistakes import changed, retyped
from .pairs import SCALAR_SECOND, mapped, number, pair, pairwise


def _comparison(name: str, symbol: str, *aliases: str, is_ordering: bool = True) -> Op:
    invalid = COMPLEXES if is_ordering else ()
    return pairwise(name, *aliases, symbol=symbol, sorts=SCALAR_SECOND, invalid=invalid)


def _near_the_tolerance(d: Draw, arguments: Arguments) -> Arguments:
    """`input` is often off by about the tolerance, by half of it or by twice that."""
    c, (input, other) = d.content, arguments.values()
    tolerances = {"rtol": d.pick((0.0, 0.25, 0.01, 1e-3)), "atol": d.pick((0.0, 1.0, 0.5, 1e-3))}
    options = d.optional(60, **tolerances, equal_nan=d.chance(70))
    if input is not other and input.shape == other.shape and d.dtype.inexact and c.chance(50):
        goals = widened(other)
        allowed = options.get("atol", 1e-8) + options.get("rtol", 1e-5) * np.abs(goals)
        shares = np.rint(c.normals(len(goals)) * 8) / 8
        input = d.array(goals + shares * allowed, input.shape, d.dtype)
    return {"input": input, "other": other, **options}


def with_zeros(d: Draw, arguments: Arguments) -> Arguments:
    c = d.content

    def thinned(x: np.ndarray) -> np.ndarray:
        parts = x.view(np.float64) if x.dtype.kind == "c" else x
        return np.where(c.normals(len(parts)) > 0, parts, 0).view(x.dtype)

    return {name: mapped(x, thinned) if c.chance(70) else x for name, x in arguments.items()}


def _where(d: Draw) -> Arguments:
    sort = d.deal("overload", ("operands",) * 12 + ("numbers", "condition"))
    if sort == "condition":
        d.skipped_styles |= {"method", "out"}
        return with_zeros(d, {"condition": d.tensor(d.shape())})
    arguments = pair(d)
    shapes = [x.shape for x in arguments.values() if isinstance(x, Array)]
    whole = np.broadcast_shapes(*shapes)
    if len(shapes) < 2 or sort == "numbers":
        d.skipped_styles.add("out")
    if sort == "numbers" and d.dtype in (float32, int64):
        arguments = {"input": number(d), "other": number(d)}
    if not isinstance(arguments["input"], Array):
        d.skipped_styles |= {"method", "keywords"}  # That overload calls it `self`.
    return {"condition": d.mask(mask_shape(d, whole)), **arguments}


def filling(d: Draw, near: Array) -> complex | Array:
    """A number or 0-d tensor to write into a tensor of the cell's dtype."""
    kinds = [dtype for dtype in ALL if dtype.category <= d.dtype.category]
    if d.deal("value", ("scalar", "scalar", "tensor")) == "tensor":
        return d.tensor((), d.other_dtype((), kinds, 6))
    return number(d, near, kinds)


def _masked_fill(d: Draw) -> Arguments:
    x = d.tensor(d.shape(0, 5))
    return {"input": x, "mask": d.mask(mask_shape(d, x.shape)), "value": filling(d, x)}


def _where_in_tensors(d: Draw, condition: Array) -> Arguments:
    return {"condition": condition, "input": d.tensor((3,)), "other": d.tensor((3,))}


_EXTREME = {"invalid": COMPLEXES, "styles": ("method", "out")}

OPS = [
    _comparison("eq", "==", is_ordering=False),
    _comparison("ne", "!=", "not_equal", is_ordering=False),
    _comparison("lt", "<", "less"),
    _comparison("le", "<=", "less_equal"),
    _comparison("gt", ">", "greater"),
    _comparison("ge", ">=", "greater_equal"),
    pairwise(
        "isclose",
        others=(),
        refine=_near_the_tolerance,
        mistakes=[retyped("other"), changed(rtol=(-1e-3,)), changed(atol=(-1.0,))],
        styles=("method",),
    ),
    *(pairwise(f"logical_{name}", refine=with_zeros) for name in ("and", "or", "xor")),
    *(pairwise(name, **_EXTREME) for name in ("maximum", "minimum", "fmax", "fmin")),
    Op(
        "where",
        _where,
        ALL,
        [
            lambda d: _where_in_tensors(d, d.mask((d.pick((2, 4, 6)),))),
            lambda d: _where_in_tensors(d, d.tensor((3,), d.pick((int64, float32)))),
        ],
        styles=("out",),
        other_forms=[method("where", "input.where(condition, other)")],
        elementwise=True,
        core_axes=0,
        indices=("condition",),
    ),
    Op(
        "masked_fill",
        _masked_fill,
        ALL,
        [
            *MASK_MISTAKES,
            lambda d: _masked_fill(d) | {"value": d.tensor((d.between(1, 2),))},
        ],
        styles=("method", "in-place"),
        indices=("mask",),
    ),
]
