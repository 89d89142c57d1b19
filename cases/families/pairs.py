"""What the ops that combine the elements of two or more operands share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...protocol.arrays import Array
from ...protocol.dtypes import ALL, DTYPES, DType, bool_, complex64, float32
from ...reference_impls.elements import packed, widened
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..forms import augmented, method, operator
from ..mistakes import in_dtype, not_broadcasting
from .pointwise import STYLES

TENSORS = ("tensors",)
SCALAR_SECOND = TENSORS * 5 + ("second",) * 2
SCALAR_EITHER = TENSORS * 7 + ("second",) * 3 + ("first",)
"""Which operand is a Python number, if any."""

Refinement = Callable[[Draw, Arguments], Arguments]


def tensors(d: Draw, names: Sequence[str], others: Sequence[DType] = ALL) -> Arguments:
    """That broadcast. One has the cell's dtype, and the rest may have one of the `others`."""
    shapes = d.broadcasting(d.shape(0, 5), len(names))
    own = d.pick((0, 0, d.below(len(names))))
    dtypes = [
        d.other_dtype(shape, others) if others and k != own else d.dtype
        for k, shape in enumerate(shapes)
    ]
    return dict(zip(names, d.operands(shapes, dtypes), strict=True))


def number(d: Draw, near: Array | None = None, others: Sequence[DType] = ALL) -> complex:
    """Of a kind that one of the `others` is."""
    if complex64 in others and d.scope.has_dtypes(d.dtype, complex64) and d.chance(3):
        return complex(d.between(-4, 4), 1.5)
    value = d.number(near)
    if type(value) is bool and bool_ not in others:
        return int(value)
    is_too_wide = type(value) is float and float32 not in others and not d.dtype.inexact
    return int(value.real) if is_too_wide else value


def pair(
    d: Draw,
    names: Sequence[str] = ("input", "other"),
    sorts: Sequence[str] = SCALAR_EITHER,
    others: Sequence[DType] = ALL,
) -> Arguments:
    for name, sort in zip(names, ("first", "second"), strict=True):
        declared = "scalar" if name in d.fixed else d.scope.types.get(name)
        sorts = [s for s in sorts if not declared or (s == sort) == (declared == "scalar")] or sorts
    sort = d.deal("operands", sorts)
    if sort == "tensors":
        return tensors(d, names, others)
    x = d.tensor(d.shape(0, 5))
    operands = (x, number(d, x, others))
    if sort == "first":
        d.skipped_styles.add("operator")  # That is a reflected op.
    return dict(zip(names, operands[:: 1 if sort == "second" else -1], strict=True))


def number_first_is_plain(d: Draw, arguments: Arguments) -> Arguments:
    """For an op whose overload for a number first has no `out=`, and calls that number `self`."""
    if not isinstance(arguments["input"], Array):
        d.skipped_styles |= {"keywords", "out"}
    return arguments


def mapped(x: Any, function: Callable[[np.ndarray], np.ndarray]) -> Any:
    """A tensor or number with a function applied to its flat elements."""
    if not isinstance(x, Array):
        return type(x)(function(np.array([x]))[0])
    y = x._replace(data=packed(function(widened(x)), DTYPES[x.dtype]))
    if y.layout:  # Elements that share their memory get one value.
        y = y._replace(data=y.layout.view(y.storage(), y.shape).tobytes())
    return x if y.data == x.data else y


def is_inexact(x: Any) -> bool:
    return DTYPES[x.dtype].inexact if isinstance(x, Array) else not isinstance(x, int)


def pairwise(
    name: str,
    *aliases: str,
    dtypes: Sequence[DType] = ALL,
    others: Sequence[DType] | None = None,
    invalid: Sequence[DType] = (),
    sorts: Sequence[str] = TENSORS,
    names: Sequence[str] = ("input", "other"),
    symbol: str = "",
    in_place: str = "",
    refine: Refinement | None = None,
    mistakes: Sequence[Generator] = (),
    **fields: Any,
) -> Op:
    """A call in an `invalid` dtype is a mistake. One operand may have one of the `others`, which
    by default are all the rest. `refine` changes the operands, and adds options.

    `symbol` is its operator, and `in_place` the name of the augmented one.
    """
    among = [dtype for dtype in ALL if dtype not in invalid] if others is None else others

    def generate(d: Draw) -> Arguments:
        arguments = pair(d, names, sorts, among)
        return refine(d, arguments) if refine else arguments

    forms = [operator(f" {symbol} ".join(names))] if symbol else []
    forms += [augmented(in_place, names[1])] if in_place else []
    mistakes = [not_broadcasting(*names), *mistakes, *([in_dtype(invalid)] if invalid else [])]
    fields = {"styles": STYLES, "elementwise": True, "core_axes": 0, "other_forms": forms} | fields
    valid = [dtype for dtype in dtypes if dtype not in invalid]
    return Op(name, fields.pop("generate", generate), valid, mistakes, aliases=aliases, **fields)


def reflected(name: str, symbol: str, refine: Refinement | None = None, **fields: Any) -> Op:
    """An operator with the tensor on its right. `refine` sees the operands in the order written."""

    def swapped(d: Draw, arguments: Arguments) -> Arguments:
        written = {"input": arguments["other"], "other": arguments["input"]}
        left, right = (refine(d, written) if refine else written).values()
        return {"input": right, "other": left}

    forms = [operator(f"other {symbol} input"), method(name)]
    fields |= {"is_function": False, "other_forms": forms, "styles": ()}
    return pairwise(name, sorts=("second", "second", *TENSORS), refine=swapped, **fields)
