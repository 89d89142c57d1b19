"""What generators draw shapes, tensors and scalars from.

Each case has a theme, a size class and a kind of values, which the methods here follow. So every op
meets every trigger without having to remember it.

For a backend that compiles for each shape, several cases share all choices but those of `content`,
which makes their values. No other choice may then depend on a value.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ..protocol.arrays import Array, Layout, Shape, guards
from ..protocol.dialect import NO_LIMITS, Limits
from ..protocol.dtypes import ALL, DType, bool_, float32, int64
from ..reference_impls.elements import packed, widened
from . import values as value_kinds
from .choices import Choices, Seat
from .chooser import MAX_ELEMENTS, Chooser, Option
from .layouts import LAYOUTS, draw_layout
from .scope import WHOLE, Outside, Scope
from .shapes import Shapes

Arguments = dict[str, Any]

_SHARES = {
    "small": 32,
    "medium": 22,
    "empty": 7,
    "wide": 6,
    "long": 16,
    "large": 2,
    "huge": 2,
    "invalid": 13,
}
_SEATS = [Seat(size, place, count) for size, count in _SHARES.items() for place in range(count)]
_KINDS = {
    "long": value_kinds.KINDS_FOR_LONG_ROWS,
    "large": value_kinds.KINDS_FOR_LONG_ROWS,
    "huge": ("same sign", "sparse"),  # These two test a long sum best.
    "invalid": ("ordinary",),
}
THEMES = (*_SHARES, *value_kinds.MAKERS, *LAYOUTS)
"""What the cases of every op should come to have."""


def _distinct_shapes(seat: Seat, total: int) -> int:
    """Each size class keeps one at least. An invalid call is refused before it is compiled."""
    if seat.table == "invalid":
        return min(seat.size, total)
    return min(max(1, round(total * seat.size / len(_SEATS))), seat.size)


class Draw(Shapes):
    generate: Callable[[Draw], Arguments]
    """The op's generator of valid calls, for mistakes to start from."""

    def __init__(
        self,
        choices: Choices,
        dtype: DType,
        limits: Limits = NO_LIMITS,
        scope: Scope = WHOLE,
        size: str | None = None,
        kind: str | None = None,
    ) -> None:
        """`size` and `kind` stand in for the seat's own size class and kind of values."""
        self.dtype, self.limits, self.scope = dtype, limits, scope
        self.content = content = Chooser(choices)
        seat = content.seat = content.deal("size", _SEATS)
        self.size, self.repeat = size or seat.table, 0
        """`repeat` tells apart the cases that share their shapes."""
        if not {"invalid": scope.invalid_calls, "empty": scope.empty}.get(self.size, True):
            self.size = "medium"
        if limits.shapes:
            count = _distinct_shapes(seat, limits.shapes)
            self.repeat, place = divmod(seat.place, count)
            seat = Seat(seat.table, place, count)
            choices = choices.shared_at(seat)
        super().__init__(choices)
        self.seat = seat
        if not all(scope.options.values()):
            raise Outside
        self.fixed = {name: self.deal(name, values) for name, values in scope.options.items()}
        self.kind = kind or content.deal("values", _KINDS.get(self.size, value_kinds.KINDS))
        self.scale = value_kinds.draw_scale(content, self.kind, dtype.real)
        if self.size == "huge" and dtype.inexact:
            self.scale = 1.0  # Keeps a float16 sum of squares in range, and so decisive.
        self.strided = self.deal("layouts", (False, True, True)) and limits.layouts
        self.triggers = {self.size, self.kind}
        self.skipped_styles: set[str] = set()
        """The styles, or paths, of the forms that these arguments cannot be given in."""

    def option(self, name: str, values: Sequence[Option]) -> Option:
        """For a parameter that other choices depend on. The rest are fixed afterwards."""
        return self.fixed[name] if name in self.fixed else self.deal(name, values)

    def other_dtype(self, shape: Shape, among: Sequence[DType] = ALL, percent: int = 18) -> DType:
        """For an operand of this shape: mostly the cell's own dtype."""
        # A 0-d operand promotes by a rule of its own, which shows when it is the wider one.
        if not self.chance(percent if shape else 3 * percent):
            return self.dtype
        if self.scope is not WHOLE:
            among = [dtype for dtype in among if self.scope.has_dtypes(self.dtype, dtype)]
            if set(among) <= {self.dtype}:
                return self.dtype
        self.triggers.add("mixed dtypes")
        widest = [dtype for dtype in among if dtype.category is self.dtype.category][-1:]
        return self.pick(widest if widest and self.chance(20 if shape else 50) else among)

    def sequence(self, items: Iterable[Any]) -> Sequence[Any]:
        return list(items) if self.chance(50) else tuple(items)

    def tensor(
        self,
        shape: Shape,
        dtype: DType | None = None,
        *,
        kind: str | None = None,
        scale: float | None = None,
        near: Array | None = None,
        transform: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> Array:
        """Values of the theme's kind, some of which may coincide with those of `near`."""
        shape = self.in_scope(shape) if self.scope.limits_shapes else shape
        return self._filled(shape, dtype or self.dtype, kind, scale, near, transform)

    def _filled(
        self,
        shape: Shape,
        dtype: DType,
        kind: str | None,
        scale: float | None,
        near: Array | None = None,
        transform: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> Array:
        content, repeated_axis, distinct = self.content, None, shape
        may_repeat = self.strided and self.size != "huge" and "expanded" in self.scope.layouts
        if may_repeat and shape and self.chance(10):
            repeated_axis = self.below(len(shape))
            distinct = tuple(min(n, 1) if a == repeated_axis else n for a, n in enumerate(shape))
        kind = kind or self.kind
        if scale is None:
            shared = kind == self.kind and (dtype is self.dtype or self.size == "huge")
            scale = self.scale if shared else value_kinds.draw_scale(content, kind, dtype.real)
        values = self._values(math.prod(distinct), dtype, kind, scale)
        if near and near.dtype == dtype.name and near.data and len(values) and content.chance(40):
            values = self._coinciding(values, near, dtype)
        if transform:
            values = transform(values.reshape(distinct))
        if repeated_axis is not None:
            values = values.reshape(distinct).repeat(shape[repeated_axis], repeated_axis)
        return self.array(values, shape, dtype, repeated_axis)

    def array(
        self, values: Any, shape: Shape, dtype: DType, repeated_axis: int | None = None
    ) -> Array:
        """Given values, rounded to `dtype` and laid out as the theme has it."""
        layout = None
        if repeated_axis is not None or (self.strided and self.chance(75)):
            layout = self._layout(shape, repeated_axis)
        if layout:
            self.triggers.add(layout.name)
        return Array(dtype.name, shape, packed(np.asarray(values), dtype), layout)

    def operands(self, shapes: Sequence[Shape], dtypes: Sequence[DType] = ()) -> list[Array]:
        """Tensors that meet in one op: the theme may be in any, and they may be equal or one."""
        dtypes = dtypes or [self.dtype] * len(shapes)
        themed = self.content.below(len(shapes)) if shapes else 0
        shared = self.size == "huge" or self.kind in ("large mean", "ties")
        tensors: list[Array] = []
        for position, (shape, dtype) in enumerate(zip(shapes, dtypes, strict=True)):
            previous = self.pick(tensors) if tensors and self.size != "huge" else None
            if previous and previous[:2] == (dtype.name, shape) and self.chance(8):
                self.triggers.add("same tensor twice")
                tensors.append(previous)
            else:
                follows = position == themed or shared or self.content.chance(55)
                kind = self.kind if follows else "ordinary"
                tensors.append(self.tensor(shape, dtype, kind=kind, near=previous))
        return tensors

    def indices(
        self, shape: Shape, limit: int, *, from_end: bool = False, dtype: DType = int64
    ) -> Array:
        """Into an axis of length `limit`: spread out, crowded on a few places, or at its ends."""
        count, c = math.prod(shape), self.content
        places = value_kinds.scattered(c, count, max(limit, 1))
        how = c.below(5)
        if how == 3:
            places = places[np.arange(count) % c.between(1, 3)]
        elif how == 4:
            places = np.where(c.normals(count) > 0, max(limit - 1, 0), places * c.below(2))
        if from_end and c.chance(50):
            places = places - limit * (c.normals(count) > 0)
        return self.array(places, shape, dtype)

    def distinct_indices(self, shape: Shape, limit: int, axis: int = -1) -> Array:
        """None comes twice along that axis, which is no longer than `limit`."""
        whole = list(shape or (1,))
        length, whole[axis] = whole[axis], limit
        order = self.content.normals(math.prod(whole)).reshape(whole).argsort(axis)
        return self.array(order.take(range(length), axis), shape, int64)

    def mask(self, shape: Shape) -> Array:
        """Now and then all true, all false or nearly so."""
        least = self.content.pick((0.0, 0.0, 0.0, 1.5, -1.5, 9.0, -9.0))
        return self.array(self.content.normals(math.prod(shape)) > least, shape, bool_)

    def upstream(self, shape: Shape, dtype: DType) -> Array:
        """A gradient to send into an output: random, and never all ones."""
        # These two themes test long sums, which the backward pass of a broadcast also has.
        follows = self.kind in ("sparse", "same sign") and self.content.chance(50)
        return self._filled(shape, dtype, self.kind if follows else "ordinary", 1.0)

    def destination(self, shape: Shape, dtype: DType) -> Array:
        """A tensor for `out=`, full of guard values and with more of them around it."""
        layout = self._layout(shape) if self.chance(60) and self.limits.layouts else None
        return Array(dtype.name, shape, guards(dtype.name, math.prod(shape)), layout)

    def scalar(self, near: Array | None = None) -> int | float:
        """A Python number: an element of `near`, or a plain, special or out-of-range one."""
        dtype, c, scale = self.dtype.real, self.content, self.scale
        source = c.below(20)
        if self.limits.compiled:
            # It is a part of the graph. There are few of those, so the odd ones come more often.
            c, scale, near = self, 3.0, None
            source = self.deal("scalar", (0, 19, 10, 17, 0, 19, 16))
        if source < 6:
            return c.between(-4, 4) if dtype.signed else c.between(0, 40)
        if source < 10 and near and near.data:
            value = widened(near)[c.below(math.prod(near.shape))].real.item()
            return bool(value) if near.dtype == "bool" else value
        if source < 17:
            value = c.between(-20, 20) / 10 * scale
            promotes = source == 16 and self.scope.has_dtypes(dtype, float32)
            return value if dtype.inexact or promotes else self._int64(value)
        if source < 19:
            value = c.pick(value_kinds.specials(dtype))
            return value if dtype.inexact else self._int64(min(max(value, dtype.min), dtype.max))
        self.triggers.add("scalar outside the dtype")
        if dtype.inexact:
            return c.pick((1, -1)) * min(dtype.max * 16, 1e300)
        beyond = c.pick((1, 2, 44, 129, 1000))
        return self._int64(c.pick((dtype.max + beyond, dtype.min - beyond)))

    def number(self, near: Array | None = None) -> complex:
        """As `scalar`, but it may be a bool, or in a complex cell a finite complex number."""
        c = self if self.limits.compiled else self.content
        if self.dtype.is_complex and c.chance(50):
            return complex(c.between(-20, 20) / 8, c.between(1, 20) / c.pick((10, -4)))
        return c.chance(50) if c.chance(60 if self.dtype is bool_ else 4) else self.scalar(near)

    def optional(self, percent: int = 70, /, **arguments: Any) -> Arguments:
        """Some of these arguments, so that the backend's own defaults are tested too."""
        return {name: value for name, value in arguments.items() if self.chance(percent)}

    def _layout(self, shape: Shape, repeated_axis: int | None = None) -> Layout | None:
        layout = draw_layout(self, shape, repeated_axis, self.scope.layouts)
        return layout if self.scope.has_layout(shape, layout) else None

    @staticmethod
    def _int64(value: float) -> int:
        return min(max(round(value), -(2**63)), 2**63 - 1)

    def _values(self, count: int, dtype: DType, kind: str, scale: float) -> np.ndarray:
        if count > MAX_ELEMENTS:
            raise Outside  # The case is drawn again.
        if count == 0:
            return np.empty(0)
        make, c = value_kinds.MAKERS[kind], self.content
        if dtype.is_complex:
            return make(c, 2 * count, dtype.real, scale).view(np.complex128)
        values = make(c, count, dtype, scale)
        return values if dtype.inexact else value_kinds.to_integers(c, values, dtype)

    def _coinciding(self, values: np.ndarray, near: Array, dtype: DType) -> np.ndarray:
        """Equal in some elements, equal in whole rows, or very close in all."""
        self.triggers.add("coinciding operands")
        count, source, c = len(values), widened(near), self.content
        copies = source[np.arange(count) % len(source)]
        how = c.below(4)
        if how == 0 and dtype.inexact:
            return copies * (1 + c.normals(count) * dtype.roundoff ** c.pick((0.4, 0.6, 0.8)))
        # Operands that are equal throughout hide most faults, so a long case is not spent on them.
        rows = np.arange(count) // (near.shape[-1] if near.shape else 1)
        if how <= 2 and (rows[-1] > 0 or count < 20) and c.chance(70):
            return np.where(rows % 2 == 0, copies, values)
        least = c.pick((0.0, -1.0, -9.0 if count < 100 else 0.0))
        return np.where(c.normals(count) > least, copies, values)
