"""What a kernel or a backend says of itself. Both are plain tables, as in a settings file."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

LayoutKind = Literal["aligned", "contiguous", "channels-last", "permuted", "strided", "expanded"]
FormKind = Literal[
    "function", "keywords", "method", "operator", "in-place", "out", "module", "alias"
]
ArgumentType = Literal["tensor", "scalar", "sequence"]
MatrixPrecision = Literal["float32", "tf32", "bfloat16"]


class Supports(TypedDict, total=False):
    """The calls that are taken. A key that is left out limits nothing."""

    dtypes: Sequence[Any]
    """Of all operands, by name or as the framework's own."""
    mixed_dtypes: bool
    layouts: Sequence[LayoutKind]
    ranks: Sequence[int]
    multiples: Sequence[int]
    """What the lengths of the last axes are multiples of: `[16, 8]` for the last two."""
    empty: bool
    broadcasting: bool
    fixed: Mapping[str, Any]
    """The one value of a parameter."""
    one_of: Mapping[str, Sequence[Any]]
    types: Mapping[str, ArgumentType]
    forms: Sequence[FormKind]
    """An op's main form is always called."""
    gradient_order: int
    forward_mode: bool
    invalid_calls: bool
    ops: Mapping[str, Any]
    """By an op's name or a pattern: the keys that are otherwise there."""


class Accuracy(TypedDict, total=False):
    """The errors that the arithmetic makes beyond IEEE 754's."""

    flush_subnormals: bool | Sequence[Any]
    """In all dtypes, or in these."""
    ulps: Mapping[str, float | Mapping[str, float]]
    """By primitive: a number, or one for each dtype."""
    absolute: Mapping[str, float | Mapping[str, float]]
    matrix_precision: MatrixPrecision
    """What the float32 operands of a matrix product are rounded to."""


def plain(declaration: object) -> Any:
    """With lists for all collections, and names for a framework's dtypes."""

    def simpler(value: Any) -> Any:
        if isinstance(value, Iterable):
            return dict(value) if isinstance(value, Mapping) else list(value)
        return getattr(value, "__name__", None) or str(value).rpartition(".")[2]

    return json.loads(json.dumps(declaration, default=simpler))


def overridden(base: Supports, changes: Supports) -> Supports:
    """Key by key, but parameter by parameter and op by op within the tables of those."""
    old: dict[str, Any] = dict(base)
    new: dict[str, Any] = dict(changes)
    named = {name for key in _BY_PARAMETER for name in new.get(key, ())}
    for key in old.keys() & _BY_PARAMETER:
        kept = {name: value for name, value in old[key].items() if name not in named}
        new[key] = kept | new.get(key, {})
    for pattern, own in old.get("ops", {}).items():
        others = new.get("ops", {})
        new["ops"] = {pattern: {}} | others | {pattern: overridden(own, others.get(pattern, {}))}
    return Supports(**old | new)


_BY_PARAMETER = ("fixed", "one_of", "types")
