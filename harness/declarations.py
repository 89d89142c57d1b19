"""Checking `supports` and `accuracy`, wherever they were written."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_
from types import UnionType
from typing import Any, Union, get_args, get_origin

from ..cases.catalogue import OPS
from ..cases.declaration import Op
from ..cases.scope import Scope
from ..cases.shapes import MAX_RANK
from ..protocol.declarations import Accuracy, Supports, plain
from ..protocol.dtypes import FLOATS, DType
from ..reference_impls.profile import APPROXIMABLE, Profile
from ..reference_impls.tensor import Tensor
from .errors import RunError, naming, require_among, unknown
from .selection import dtypes_among, select_ops, split_list
from .tables import checked_table, checked_value

_LARGEST_BLOCK = 2**16
_LARGEST_ERROR = 0.125
_SUPPORTS_HINTS = {
    "contiguous": "layouts",
    "multiple_of": "multiples",
    "size_multiples": "multiples",
    "arguments": "fixed",
    "fixed_arguments": "fixed",
    "gradients": "gradient_order",
    "grad": "gradient_order",
    "ndim": "ranks",
    "errors": "invalid_calls",
}
_ACCURACY_HINTS = {"ftz": "flush_subnormals", "atol": "absolute", "tf32": "matrix_precision"}
_PRIMITIVE_HINTS = {"div": "divide", "reciprocal": "divide", "rsqrt": "sqrt", "power": "pow"}


def checked_supports(table: object, place: str, ops: Sequence[Op] = ()) -> Supports:
    """With each dtype under its usual name. Parameters must be those of one of the `ops`."""
    with naming(place):
        supports = checked_table(table, Supports, _SUPPORTS_HINTS)
        for key, value in supports.items():
            with naming(key):
                supports[key] = _checked_key(key, value, ops or list(OPS.values()))
        return Supports(**supports)


def _checked_key(key: str, value: Any, ops: Sequence[Op]) -> Any:
    if value == [] and key in ("dtypes", "ranks"):
        raise RunError("with none, nothing could be checked")
    if key == "dtypes":
        return dtypes_among(value)
    if key == "layouts" and not {"contiguous", "aligned"} & set(value):
        raise RunError("it must have 'contiguous' or 'aligned', as such tensors are always given")
    if key == "ranks" and not all(0 <= rank <= MAX_RANK for rank in value):
        raise RunError(f"a rank is from 0 to {MAX_RANK}")
    if key == "multiples" and (min(value, default=1) < 1 or math.prod(value) > _LARGEST_BLOCK):
        raise RunError(f"each is 1 or more, and their product is at most {_LARGEST_BLOCK:,}")
    if key == "gradient_order" and value < 0:
        raise RunError("it is 0 for no gradients, or more")
    if key in ("fixed", "one_of", "types"):
        for name, given in value.items():
            values = {"fixed": [given], "one_of": given, "types": [None]}[key]
            _check_parameter(name, values, ops, is_typed=key == "types")
    if key == "ops":
        return dict(pair for pattern, own in value.items() for pair in _for_ops(pattern, own))
    return value


def _for_ops(pattern: str, table: object) -> list[tuple[str, Supports]]:
    """Under each op's own name, or under the pattern if it is one."""
    names = sorted(select_ops(pattern))
    own = checked_supports(table, pattern, [OPS[name] for name in names])
    if "ops" in own:
        raise RunError(f"{pattern}: it cannot have `ops` of its own")
    is_pattern = any(mark in pattern for mark in "*?[") and len(split_list(pattern)) == 1
    return [(name, own) for name in ([pattern.removeprefix("torch.")] if is_pattern else names)]


def _check_parameter(name: str, values: list[Any], ops: Sequence[Op], is_typed: bool) -> None:
    """A value need suit only one of the ops. The others then have no valid call."""
    require_among("parameter", name, dict.fromkeys(name for op in ops for name in op.parameters))
    if not values:
        raise RunError(f"{name} has no value")
    for value in () if is_typed else values:
        errors = [_misfit(value, op, name) for op in ops if name in op.parameters]
        if all(errors):
            raise RunError(f"{name}: {max(errors, key=lambda error: 'Did you mean' in error)}")


def _misfit(value: Any, op: Op, name: str) -> str:
    kind = op.parameters[name]
    parts = get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)
    # No settings file can spell a complex number or a dtype.
    kinds = [part for part in parts if not {Tensor, complex, DType} & {part, *get_args(part)}]
    if not kinds:
        return "it is a tensor or a dtype, and so has no fixed value"
    try:
        checked = checked_value(value, reduce(or_, kinds))
    except RunError as error:
        return str(error)
    is_wrapped = isinstance(checked, list) and not isinstance(value, list)
    return f"{value!r} will not do. Did you mean {checked}?" if is_wrapped else ""


def scope_of(op: Op, supports: Supports) -> Scope:
    """Without the values that were fixed with another op in mind."""
    scope = op.scope(supports)
    options = {
        name: [value for value in values if not _misfit(plain(value), op, name)]
        for name, values in scope.options.items()
    }
    return replace(scope, options=options) if options else scope


def checked_accuracy(table: object, place: str) -> Accuracy:
    with naming(place):
        accuracy = checked_table(table, Accuracy, _ACCURACY_HINTS)
        if isinstance(flushed := accuracy.get("flush_subnormals"), list) and flushed:
            with naming("flush_subnormals"):
                accuracy["flush_subnormals"] = _floats_among(flushed)
        for key in accuracy.keys() & {"ulps", "absolute"}:
            with naming(key):
                accuracy[key] = {name: _allowance(name, x) for name, x in accuracy[key].items()}
        for name, by_dtype in Profile(Accuracy(**accuracy)).allowances.items():
            for dtype, errors in by_dtype.items():
                if max(errors) > _LARGEST_ERROR:
                    raise RunError(
                        f"{name} could be off by over {_LARGEST_ERROR} in {dtype}, relatively or "
                        "absolutely, and then next to nothing would be checked"
                    )
        return Accuracy(**accuracy)


def _allowance(primitive: str, size: float | Mapping[str, float]) -> float | dict[str, float]:
    if primitive not in APPROXIMABLE:
        hints = {name: name for name in APPROXIMABLE} | _PRIMITIVE_HINTS
        advice = f"Ops get their allowance from {', '.join(sorted(APPROXIMABLE))}."
        raise unknown("primitive", primitive, hints, advice)
    with naming(primitive):
        sizes = list(size.values()) if isinstance(size, Mapping) else [size]
        if not all(0 <= x < math.inf for x in sizes):
            raise RunError(f"{size} will not do. An allowance is finite, and 0 or more.")
        if isinstance(size, Mapping):
            return {name: x for key, x in size.items() for name in _floats_among([key])}
        return size


def _floats_among(names: Sequence[object]) -> list[str]:
    for name in (dtypes := dtypes_among(names)):
        require_among("floating-point dtype", name, (dtype.name for dtype in FLOATS))
    return dtypes
