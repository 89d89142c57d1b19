"""The calls of one op that a `supports` declaration leaves."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any, get_args

from ..protocol.arrays import Array, Layout, Shape, named_arrays
from ..protocol.calls import Call, Derivative, Form
from ..protocol.declarations import LayoutKind
from ..protocol.dtypes import DTYPES, DType
from ..reference_impls.promotion import promote_types
from .layouts import kinds_of

INDEX_DTYPES = ("int64", "int32")
_TYPES = {"tensor": (Array,), "scalar": (bool, int, float), "sequence": (list, tuple)}


class Outside(Exception):
    """The choices made so far lead to no call in the scope."""


@dataclass(frozen=True, eq=False)
class Scope:
    dtypes: Collection[str] = tuple(DTYPES)
    mixed_dtypes: bool = True
    layouts: Collection[str] = get_args(LayoutKind)
    ranks: Sequence[int] = ()
    """Ascending. With none, any will do."""
    multiples: Sequence[int] = ()
    empty: bool = True
    broadcasting: bool = True
    options: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """The values of each parameter that has only some."""
    types: Mapping[str, str] = field(default_factory=dict)
    forms: Collection[Form] | None = None
    gradient_order: int = 2
    forward_mode: bool = True
    invalid_calls: bool = True
    indices: Collection[str] = ()
    """The op's parameters that hold indices, whose shapes follow from the other operands'."""
    core_axes: int | None = None

    @cached_property
    def limits_shapes(self) -> bool:
        return bool(self.ranks or self.multiples)

    @cached_property
    def _has_all_layouts(self) -> bool:
        return set(self.layouts) >= set(WHOLE.layouts) - {"aligned"}

    @cached_property
    def index_dtypes(self) -> Sequence[str]:
        return [name for name in INDEX_DTYPES if name in self.dtypes] or INDEX_DTYPES

    def steps(self, rank: int) -> list[int]:
        """What each axis's length is a multiple of."""
        return [*[1] * rank, *self.multiples][len(self.multiples) :]

    def has_shape(self, shape: Shape) -> bool:
        pairs = zip(shape, self.steps(len(shape)), strict=True)
        has_rank = not self.ranks or len(shape) in self.ranks
        return has_rank and (self.empty or all(shape)) and not any(n % step for n, step in pairs)

    def has_layout(self, shape: Shape, layout: Layout | None) -> bool:
        if layout is None or self._has_all_layouts:
            return True
        return all(kind in self.layouts for kind in kinds_of(shape, layout))

    def has_dtypes(self, *dtypes: DType) -> bool:
        """Whether operands may have these together."""
        if len(set(dtypes)) > 1:
            if not self.mixed_dtypes:
                return False
            dtypes += (reduce(promote_types, dtypes),)
        return all(dtype.name in self.dtypes for dtype in dtypes)

    def has_derivative(self, derivative: Derivative) -> bool:
        is_allowed = self.forward_mode or derivative != "forward"
        return is_allowed and self.gradient_order > (derivative == "second")

    def has_form(self, form: Form) -> bool:
        return self.forms is None or form in self.forms

    def has_inputs(self, inputs: dict[str, Any], defaults: dict[str, Any]) -> bool:
        given, arrays = defaults | inputs, named_arrays(inputs)
        operands = [x for name, x in arrays.items() if name not in self.indices]
        indices = [x for name, x in arrays.items() if name in self.indices]
        return (
            self.has_dtypes(*(DTYPES[x.dtype] for x in operands))
            and all(x.dtype in self.index_dtypes or x.dtype in self.dtypes for x in indices)
            and all(self.has_shape(x.shape) for x in operands)
            and all(self.has_layout(x.shape, x.layout) for x in arrays.values())
            and (self.broadcasting or not self._broadcast(operands))
            and all(_is_among(given.get(name), values) for name, values in self.options.items())
            and all(type(given.get(name)) in _TYPES[sort] for name, sort in self.types.items())
        )

    def has(self, call: Call, is_invalid: bool = False) -> bool:
        if self is WHOLE:
            return True
        return (
            (self.invalid_calls or not is_invalid)
            and (not call.differentiate or self.has_derivative(call.derivative))
            and self.has_form(call.form)
            and self.has_inputs(call.inputs, call.signature.defaults)
            and all(self.has_layout(x.shape, x.layout) for x in call.upstream)
            and all(
                x.dtype in self.dtypes and self.has_layout(x.shape, x.layout) for x in call.outs
            )
            and (self.empty or not call.resizes_out)
        )

    def step_of(self, call: Call, length: int) -> int:
        """By how much the operands' axes of this length can change together."""
        shapes = [x.shape for x in named_arrays(call.inputs).values()] if self.multiples else []
        pairs = (pair for s in shapes for pair in zip(s, self.steps(len(s)), strict=True))
        return math.lcm(*(step for n, step in pairs if n == length and n % step == 0))

    def _broadcast(self, operands: list[Array]) -> bool:
        core = self.core_axes
        return core is not None and len({x.shape[: len(x.shape) - core] for x in operands}) > 1


WHOLE = Scope()


def _is_among(value: Any, options: Sequence[Any]) -> bool:
    return (tuple(value) if type(value) is list else value) in options
