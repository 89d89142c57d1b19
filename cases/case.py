"""Making one case of an op."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..protocol.arrays import Array, map_arrays, named_arrays
from ..protocol.dialect import NO_LIMITS, Limits
from ..protocol.dtypes import DTYPES, DType, float32, float64
from .choices import ROUND, Choices, SeededChoices
from .declaration import Op
from .draw import Arguments, Draw
from .scope import WHOLE, Outside, Scope


class Case(NamedTuple):
    op: Op
    arguments: Arguments
    draw: Draw
    """The rest of the case's choices: upstream gradients, destinations, earlier calls."""


def make_case(
    op: Op,
    dtype: DType,
    choices: Choices,
    limits: Limits = NO_LIMITS,
    scope: Scope = WHOLE,
    size: str | None = None,
    kind: str | None = None,
) -> Case:
    """Raises Outside if these choices lead to no call in the scope."""
    draw = Draw(choices, dtype, limits, scope, size, kind)
    arguments, defaults = _arguments(op, draw), op.signature.defaults
    for name, value in draw.fixed.items():
        arguments[name] = value
        if name in defaults and value == defaults[name]:
            del arguments[name]
    if scope is not WHOLE and not scope.has_inputs(arguments, defaults):
        raise Outside
    return Case(op, arguments, draw)


def _arguments(op: Op, draw: Draw) -> Arguments:
    dtype, draw.generate = draw.dtype, op.generate
    if draw.size == "invalid" and op.mistakes:
        arguments = draw.deal("mistakes", op.mistakes)(draw)
        # A mistake that has nothing of this dtype, such as another dtype, is charged to one cell.
        is_charged = dtype is op.main_dtype or op.main_dtype.name not in draw.scope.dtypes
        if is_charged or any(x.dtype == dtype.name for x in named_arrays(arguments).values()):
            return arguments
        draw.dtype, draw.size = dtype, "small"
        draw.triggers = {draw.size, draw.kind}
    return op.generate(draw)


def seeded_choices(op: Op, dtype: DType, seed: int, index: int, limits: Limits) -> Choices:
    return SeededChoices(f"{seed}/{op.name}/{dtype.name}", index, shape_span(op, limits))


def seeded_case(op: Op, dtype: DType, seed: int, index: int, limits: Limits = NO_LIMITS) -> Case:
    return make_case(op, dtype, seeded_choices(op, dtype, seed, index, limits), limits)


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
        if isinstance(value, int | float) or value in op.words.get(name, ()) or _is_integers(value)
        if name not in draw.fixed
    }
    change = draw.pick([*scalars, *scalars, "the values", "the dtype"])
    if change in scalars:
        return case.arguments | {change: _other(draw, scalars[change], op.words.get(change, ()))}

    def other_array(array: Array) -> Array:
        dtype = DTYPES[array.dtype]
        if dtype is not draw.dtype:
            return array
        if change == "the dtype":
            others = (d for d in (float32, float64, *op.dtypes) if d.name in draw.scope.dtypes)
            dtype = next((other for other in others if other is not dtype), dtype)
        return draw.tensor(array.shape, dtype, kind="ordinary").dense()

    operands = {name: x for name, x in case.arguments.items() if name not in op.indices}
    return case.arguments | map_arrays(other_array, operands)


def _is_integers(value: Any) -> bool:
    return type(value) in (tuple, list) and len(value) > 0 and type(value[0]) is int


def _other(draw: Draw, value: Any, words: tuple[str, ...]) -> Any:
    if isinstance(value, str):
        return draw.pick([word for word in words if word != value] or words)
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value - 1 if value > 0 else value + 1
    if isinstance(value, float):
        return 3.0 if value == 1.0 else 1.0
    return value[::-1]
