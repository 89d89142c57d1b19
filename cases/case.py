"""Making one case of an op."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..protocol.arrays import Array, map_arrays, named_arrays
from ..protocol.dialect import NO_LIMITS, Limits
from ..protocol.dtypes import DTYPES, DType, float32, float64
from .choices import ROUND, Choices, SeededChoices
from .declaration import Op
from .draw import Arguments, Draw


class Case(NamedTuple):
    op: Op
    arguments: Arguments
    draw: Draw
    """The rest of the case's choices: upstream gradients, destinations, earlier calls."""


def make_case(op: Op, dtype: DType, choices: Choices, limits: Limits = NO_LIMITS) -> Case:
    draw = Draw(choices, dtype, limits)
    if draw.size == "invalid" and op.mistakes:
        arguments = draw.deal("mistakes", op.mistakes)(draw)
        # A mistake that has nothing of this dtype, such as another dtype, is charged to one cell.
        if dtype is op.main_dtype or any(
            x.dtype == dtype.name for x in named_arrays(arguments).values()
        ):
            return Case(op, arguments, draw)
        draw.dtype, draw.size = dtype, "small"
        draw.triggers = {draw.size, draw.kind}
    return Case(op, op.generate(draw), draw)


def seeded_case(op: Op, dtype: DType, seed: int, index: int, limits: Limits = NO_LIMITS) -> Case:
    choices = SeededChoices(f"{seed}/{op.name}/{dtype.name}", index, shape_span(op, limits))
    return make_case(op, dtype, choices, limits)


def shape_span(op: Op, limits: Limits) -> int:
    """How many cases share their shapes. Graphs are few, so an op with more cases gets more."""
    return ROUND if limits.compiled else op.default_cases


def lookalike(case: Case) -> Arguments:
    """The same shapes with one thing changed, to fill a cache that is keyed on too little.

    The result may be invalid.
    """
    draw, op = case.draw, case.op
    scalars = {
        name: value
        for name, value in (op.signature.defaults | case.arguments).items()
        if isinstance(value, int | float) or name in op.words or _is_integers(value)
    }
    change = draw.pick([*scalars, *scalars, "the values", "the dtype"])
    if change in scalars:
        return case.arguments | {change: _other(draw, scalars[change], op.words.get(change, ()))}

    def other_array(array: Array) -> Array:
        dtype = DTYPES[array.dtype]
        if dtype is not draw.dtype:
            return array
        if change == "the dtype":
            dtype = float64 if dtype is float32 else float32
        return draw.tensor(array.shape, dtype, kind="ordinary").dense()

    return map_arrays(other_array, case.arguments)


def _is_integers(value: Any) -> bool:
    return type(value) in (tuple, list) and len(value) > 0 and type(value[0]) is int


def _other(draw: Draw, value: Any, words: tuple[str, ...]) -> Any:
    if isinstance(value, str):
        return draw.pick([word for word in words if word != value])
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value - 1 if value > 0 else value + 1
    if isinstance(value, float):
        return 3.0 if value == 1.0 else 1.0
    return value[::-1]
