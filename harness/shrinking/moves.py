"""The changes that shrinking tries. None knows any op: the reference tells which are valid."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from ...protocol.arrays import Array, map_arrays, named_arrays
from ...protocol.calls import Call
from ...reports.model import SEVERITIES
from ..causes.traits import LARGE, SMALL, is_option
from . import tensors
from .calls import (
    UPSTREAM,
    Change,
    Values,
    in_form,
    is_index,
    on_argument,
    on_values,
    tensors_of,
    within,
    without_argument,
)
from .search import OutOfBudget, Search
from .sizes import shrink_sizes

VALUE_CLASSES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "ordinary": lambda x: (abs(x) >= SMALL) & (abs(x) < LARGE),
    f"with a magnitude of {LARGE} or more": lambda x: (abs(x) >= LARGE) & np.isfinite(x),
    f"with a magnitude below {SMALL}": lambda x: (abs(x) < SMALL) & (x != 0),
    "with a zero": lambda x: x == 0,
    "with infinity": np.isinf,
    "with NaN": np.isnan,
}
"""By the trait that a tensor has for holding such a value."""


def shrink(search: Search) -> None:
    """Until no move helps. Rounding errors come and go with any change, so they get one pass.

    So do gaps and wordings, which seldom depend on values or sizes.
    """
    kind = search.failure.fault.kind
    moves = [_form, _gradients, _known_axes, shrink_sizes, _layouts, _operands, _scalars, _values]
    with suppress(OutOfBudget):
        while True:
            before = search.failure
            for move in moves[:-1] if kind == "precision" else moves:
                move(search)
            if search.failure is before or SEVERITIES[kind] != "error":
                return


def _form(search: Search) -> None:
    op, form = search.failure.trial.op, search.call.form
    halfway = [
        other
        for other in op.forms[1:]
        if (other.style == form.style and other.path.removesuffix("_") == op.name)
        or (other.style == "function" and other.path == form.path.removesuffix("_"))
    ]
    any(search.attempt(in_form(other)) for other in (op.forms[0], *halfway))
    if search.call.resizes_out:
        search.attempt(lambda call: call._replace(resizes_out=False))


def _gradients(search: Search) -> None:
    if not search.failure.fault.in_backward:
        search.attempt(lambda call: call._replace(differentiate=(), upstream=()))
    for k in range(min(len(search.call.differentiate), 4)):
        if len(search.call.differentiate) > 1:
            search.attempt(lambda c, k=k: c._replace(differentiate=c.differentiate[k : k + 1]))


def _known_axes(search: Search) -> None:
    if search.call.unknown and not search.attempt(lambda call: call._replace(unknown=())):
        for axis in search.call.unknown:
            search.attempt(
                lambda c, axis=axis: c._replace(unknown=tuple(a for a in c.unknown if a != axis))
            )


def _by_argument(search: Search) -> list[str]:
    return list(dict.fromkeys(name.partition("[")[0] for name in tensors_of(search.call)))


def _layouts(search: Search) -> None:
    search.attempt(within(None, lambda _, x: x.dense()))
    for argument in _by_argument(search):
        for convert in (Array.dense, tensors.without_offset, tensors.with_dense_strides):
            search.attempt(within(argument, lambda _, x, convert=convert: convert(x)))


def _operands(search: Search) -> None:
    def plain(name: str, x: Array) -> Array:
        x, operand = tensors.converted(x, search.dtype), list(tensors_of(search.call)).index(name)
        return tensors.with_components(x, tensors.plain_components(x, operand))

    search.attempt(_unshared)
    for name, array in tensors_of(search.call).items():
        if array.dtype != search.dtype.name and not name.startswith(("out", UPSTREAM)):
            for convert in (lambda _, x: tensors.converted(x, search.dtype), plain):
                if search.attempt(within(name, convert)):
                    break


def _unshared(call: Call) -> Call:
    seen: set[int] = set()

    def own(array: Array) -> Array:
        array = copy.copy(array) if id(array) in seen else array
        seen.add(id(array))
        return array

    return call._replace(arguments=map_arrays(own, call.arguments))


def _scalars(search: Search) -> None:
    defaults = search.call.signature.defaults
    for name in list(search.call.arguments):
        # Spelling a default out first keeps a backend's other default from passing for this fault.
        if is_option(name, defaults):
            search.attempt(on_argument(name, lambda _, name=name: defaults[name]))
        value = search.call.arguments[name]
        may_go = name in defaults and (not is_option(name, defaults) or value == defaults[name])
        if may_go and search.attempt(without_argument(name)):
            continue
        if type(value) is float:
            for plain in (rounded(value, 1), rounded(value, 3)):
                if search.attempt(on_argument(name, lambda _, plain=plain: float(plain))):
                    break
        if not is_option(name, defaults) or name == "dim":
            _numbers(search, name, value)


def _numbers(search: Search, name: str, value: Any) -> None:
    if type(value) is float:
        for plain in (2.0, 1.0, -1.0):
            if value == plain or search.attempt(on_argument(name, lambda _, plain=plain: plain)):
                break
    elif type(value) is int:
        search.attempt(on_argument(name, lambda n: abs(n) if type(n) is int else n))
        value = search.call.arguments[name]
        sign, least = -1 if value < 0 else 1, 0 if name == "dim" and value >= 0 else 1
        search.minimise(abs(value), lambda n: on_argument(name, lambda _: sign * n), least)
    elif type(value) in (list, tuple) and value and not named_arrays({name: value}):
        for k, item in enumerate(value[:8]):
            if type(item) is int:
                search.minimise(abs(item), partial(_with_item, name, k, -1 if item < 0 else 1))


def _with_item(name: str, position: int, sign: int, size: int) -> Change:
    def replaced(items: Any) -> Any:
        if type(items) not in (list, tuple):
            return items
        return type(items)(sign * size if k == position else x for k, x in enumerate(items))

    return on_argument(name, replaced)


def _values(search: Search) -> None:
    def attempt(argument: str | None, make: Values) -> bool:
        return search.attempt(on_values(argument, search.dtype, make))

    def is_done(argument: str) -> bool:
        return argument == "out" or _is_plain(search, argument)

    attempt(None, lambda _, plain: plain)
    if all(map(is_done, _by_argument(search))):
        return
    for argument in _by_argument(search):
        attempt(argument, lambda _, plain: plain)
        if is_done(argument):
            continue
        for make in (without_signs, _signed, *map(without_class, VALUE_CLASSES)):
            attempt(argument, make)
        array = search.call.arguments.get(argument)
        if type(array) is Array and is_index(array, search.dtype) and array.data:
            # Indices and lengths must come down before the axes that they point into can.
            search.minimise(int(tensors.components(array).max()), partial(_capped, argument))
    for digits in (1, 2, 4):
        attempt(None, lambda x, plain, n=digits: np.where(abs(x) == plain, x, rounded(x, n)))


def without_signs(values: np.ndarray, _: np.ndarray) -> np.ndarray:
    return np.where(values < 0, -values, values)


def without_class(name: str) -> Values:
    return lambda x, plain: np.where(VALUE_CLASSES[name](x), _signed(x, plain), x)


def _is_plain(search: Search, argument: str) -> bool:
    return all(
        np.array_equal(tensors.components(x), tensors.plain_components(x, operand))
        for operand, (name, x) in enumerate(tensors_of(search.call).items())
        if name.partition("[")[0] == argument
    )


def _signed(values: np.ndarray, plain: np.ndarray) -> np.ndarray:
    return np.where(values < 0, -plain, plain)


def _capped(argument: str, most: int) -> Change:
    def convert(_: str, x: Array) -> Array:
        return tensors.with_components(x, np.minimum(tensors.components(x), most))

    return within(argument, convert)


def rounded(values: Any, digits: int) -> Any:
    """To so many significant digits. Long tensors gain nothing from it, as nobody reads them."""
    values = np.asarray(values)
    if values.dtype.kind != "f" or values.size > 64:
        return values
    short = np.reshape([float(f"{x:.{digits}g}") for x in values.flat], values.shape)
    return np.where(abs(short) == math.inf, values, short)
