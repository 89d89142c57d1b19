"""A call as plain text that a reviewer can read, such as `float32([1.5, nan], shape=(2, 1))`.

The text is parsed, never evaluated, and only names from the catalogue reach a worker.
"""

from __future__ import annotations

import ast
import base64
import math
import zlib
from typing import Any

import numpy as np
from msgspec import Struct

from ...cases.chooser import MAX_ELEMENTS
from ...cases.declaration import Op
from ...protocol.arrays import Array, Layout, named_arrays
from ...protocol.calls import Call, Derivative
from ...protocol.dtypes import DTYPES
from ...reference_impls.profile import IEEE, Profile
from ..causes.cause import form_label
from ..literals import period_of
from ..shrinking.tensors import components, with_components
from ..trial import Trial, trial_of

_MOST_LISTED = 64
LARGEST_STORAGE = 16 * MAX_ELEMENTS
_NAMES = {"nan": math.nan, "inf": math.inf, "Ellipsis": ..., **DTYPES}


class Table(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class StoredCall(Table, kw_only=True):
    form: str
    arguments: list[str]
    """Each as `name = value`."""
    gradients_of: list[str] = []
    upstream: list[str] = []
    derivative: Derivative = "first"
    unknown_axes: list[tuple[str, int]] = []
    earlier: list[StoredCall] = []


def stored(call: Call, earlier: tuple[Call, ...] = ()) -> StoredCall:
    names = {id(array): name for name, array in named_arrays(call.arguments).items()}

    def text(name: str, value: Any) -> str:
        if type(value) is Array:
            return _tensor_text(value) if names[id(value)] == name else names[id(value)]
        if type(value) in (list, tuple):
            items = ", ".join(text(f"{name}[{k}]", item) for k, item in enumerate(value))
            return f"[{items}]" if type(value) is list else f"({items}{',' * (len(value) == 1)})"
        return repr(value)

    return StoredCall(
        form=form_label(call.form),
        arguments=[f"{name} = {text(name, value)}" for name, value in call.arguments.items()],
        gradients_of=[names[id(array)] for array in call.differentiate],
        upstream=[_tensor_text(array) for array in call.upstream],
        derivative=call.derivative,
        unknown_axes=list(call.unknown),
        earlier=[stored(other) for other in earlier],
    )


def restored(op: Op, record: StoredCall, profile: Profile = IEEE) -> Trial:
    """Raises ValueError, which says what is wrong."""
    try:
        trial = trial_of(_call(op, record), profile)
        earlier = tuple(_call(op, other) for other in record.earlier)
    except ValueError:
        raise
    except Exception as error:  # Text that was edited by hand can upset any part of the reference.
        raise ValueError(f"it is not a call of {op.name} ({error})") from error
    if trial is None:
        raise ValueError(f"nothing says what {op.name} should do with these arguments")
    return trial._replace(earlier=earlier)


def _call(op: Op, record: StoredCall) -> Call:
    forms = {form_label(form): form for form in (*op.forms, *op.rare_forms)}
    if record.form not in forms:
        raise ValueError(f"the form {record.form!r} is not one of {', '.join(forms)}")
    # A module has one form that is given its options, and one that is not.
    names = dict.fromkeys(text.partition("=")[0].strip() for text in record.arguments)
    forms |= {
        form_label(f): f for f in op.forms if f.expression and op.signature.can_spell(f, names)
    }
    parameters = {*op.parameters, "out"}
    tensors: dict[str, Array] = {}
    arguments = {}
    for argument in record.arguments:
        name, _, text = (part.strip() for part in argument.partition("="))
        if name not in parameters:
            raise ValueError(f"{op.name} has no parameter {name!r}")
        arguments[name] = _parsed(text, name, tensors)
    if unknown := set(record.gradients_of) - set(tensors):
        raise ValueError(f"gradients_of names {unknown.pop()!r}, which is not a tensor")
    return Call(
        op.signature,
        forms[record.form],
        arguments,
        tuple(tensors[name] for name in record.gradients_of),
        tuple(_parsed(text, "upstream", {}) for text in record.upstream),
        unknown=tuple(record.unknown_axes),
        derivative=record.derivative,
    )


def _tensor_text(array: Array) -> str:
    values, layout = components(array), array.layout
    listed = values[: period_of(values)]
    if len(listed) > _MOST_LISTED:
        parts = [repr(base64.b64encode(zlib.compress(array.data)).decode())]
    else:
        narrow = listed.dtype.kind == "f" and DTYPES[array.dtype].real.itemsize < 8
        parts = [f"[{', '.join(map(str, listed.astype(np.float32) if narrow else listed))}]"]
    parts.append(f"shape={array.shape}")
    if layout:
        parts.append(f"strides={layout.strides}, offset={layout.offset}")
        parts.append(f"storage={layout.storage_size}")
    return f"{array.dtype}({', '.join(parts)})"


def _parsed(text: str, name: str, tensors: dict[str, Array]) -> Any:
    def value(node: ast.expr, name: str) -> Any:
        match node:
            case ast.Constant(value=bool() | int() | float() | complex() | str() | None):
                return node.value
            case ast.UnaryOp(op=ast.USub()):
                return -value(node.operand, name)
            case ast.BinOp(op=ast.Add() | ast.Sub(), right=ast.Constant(value=complex())):
                return ast.literal_eval(node)
            case ast.Call(func=ast.Name(id="slice")):
                return slice(*(value(end, name) for end in node.args))
            case ast.List() | ast.Tuple():
                items = (value(item, f"{name}[{k}]") for k, item in enumerate(node.elts))
                return list(items) if isinstance(node, ast.List) else tuple(items)
            case ast.Call(func=ast.Name(id=dtype), args=[values]) if dtype in DTYPES:
                options = {str(k.arg): value(k.value, name) for k in node.keywords}
                tensors[name] = _tensor(dtype, value(values, name), **options)
                return tensors[name]
        words = ast.unparse(node)
        if words not in _NAMES | tensors:
            raise ValueError(f"{words[:40]!r} is no number, tensor or earlier argument")
        return (_NAMES | tensors)[words]

    try:
        return value(ast.parse(text.strip(), mode="eval").body, name)
    except (SyntaxError, TypeError, ValueError, OverflowError, zlib.error) as error:
        raise ValueError(f"{name} cannot be read: {error}") from error


def _tensor(
    dtype: str,
    values: list[float] | str,
    shape: tuple[int, ...],
    strides: tuple[int, ...] | None = None,
    offset: int = 0,
    storage: int = 0,
) -> Array:
    """Too few values are repeated. Many are packed: base64 of zlib of the elements' bytes."""
    count = math.prod(shape)
    if not 0 <= max(count, storage) <= LARGEST_STORAGE or min((0, *shape, *(strides or ()))) < 0:
        raise ValueError(f"a tensor has from 0 to {LARGEST_STORAGE:,} elements")
    layout = None if strides is None else Layout("strided", tuple(strides), offset, storage)
    array = Array(dtype, tuple(shape), b"", layout)
    if isinstance(values, str):
        size = count * DTYPES[dtype].itemsize
        array = array._replace(
            data=zlib.decompressobj().decompress(base64.b64decode(values), size + 1)
        )
    else:
        numbers = np.array(values, np.float64 if DTYPES[dtype].inexact else np.int64)
        array = with_components(array, np.resize(numbers, count * (1 + DTYPES[dtype].is_complex)))
    array.storage()  # Raises if the elements or the strides do not fit.
    return array
