"""From a call in PyTorch's terms to a Python expression in a framework's own."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ..protocol.calls import Call, Form, Style
from .errors import Inexpressible


class Spelling(NamedTuple):
    """How an op's calls differ from PyTorch's."""

    path: str
    """The function or class, such as `paddle.clip`. Its last part names the method."""
    arguments: str | Callable[[dict[str, Any]], str] | None = None
    """The argument list, if it is not PyTorch's: `"input, axis=dim"`. Those left out have
    PyTorch's defaults. A function gets them by name, tensors with only a `shape` and `dtype`."""
    styles: Collection[Style] = ()
    """With `arguments`: which of the forms "method" and "out" it has."""
    keywords: Mapping[str, str] = {}
    """Without `arguments`: the parameters that must go by keyword, and their names here."""
    replaces_method: bool = False
    """With `arguments`: PyTorch has only a method, and this function stands for it."""


Names = Mapping[str, str | Spelling]
"""By PyTorch's name of an op, alias or module. A string is just another path."""


def spell(call: Call, root: str, names: Names) -> str:
    signature, form = call.signature, call.form
    if form.expression and (form.style != "method" or signature.op not in names):
        path = names.get(form.path) or f"{root}.{form.path}"
        return form.expression.replace("{path}", path if isinstance(path, str) else path.path)
    name = form.path.removesuffix("_") if form.style == "in-place" else form.path
    spelling = names.get(name)
    if spelling is None and getattr(names.get(signature.op), "arguments", None):
        raise Inexpressible(f"the adapter has no spelling of {name}")
    if not isinstance(spelling, Spelling):
        spelling = Spelling(spelling or f"{root}.{name}")
    if spelling.arguments is not None:
        return _rewritten(call, spelling)
    # The keywords form tests that PyTorch's keywords are taken, so it keeps them.
    renamed = () if form.style == "keywords" else tuple(spelling.keywords.items())
    parameters = signature.positional, signature.variadic
    return _as_in_pytorch(spelling.path, form, *parameters, tuple(call.arguments), renamed)


def _rewritten(call: Call, spelling: Spelling) -> str:
    path, arguments, style = spelling.path, spelling.arguments, call.form.style
    is_main = style == "function" or (style == "module" and call.form.path == call.signature.op)
    if style == "method" and style not in spelling.styles and spelling.replaces_method:
        is_main, style = True, "function"
    if not is_main and style not in spelling.styles:
        raise Inexpressible(f"{path} has no such form")
    if call.resizes_out:
        raise Inexpressible(f"{path} does not resize `out`")
    defaults = call.signature.defaults
    listed = arguments(defaults | call.arguments) if callable(arguments) else str(arguments)
    for name in () if callable(arguments) else call.inputs.keys() & defaults.keys():
        if call.arguments[name] != defaults[name] and not re.search(rf"\b{name}\b(?!=)", listed):
            raise Inexpressible(f"{path} has no {name}")
    if style == "method":
        receiver, _, rest = listed.partition(",")
        return f"{receiver}.{path.rpartition('.')[2]}({rest.strip()})"
    return f"{path}({listed}{', out=out' if style == 'out' else ''})"


@lru_cache(maxsize=4096)
def _as_in_pytorch(
    path: str,
    form: Form,
    positional: tuple[str, ...],
    variadic: bool,
    given: tuple[str, ...],
    renamed: tuple[tuple[str, str], ...],
) -> str:
    keywords = dict(renamed)

    def listed(parameters: Sequence[str], names: Sequence[str]) -> str:
        """By position up to the first parameter that is left out, and by keyword from there."""
        leading: list[str] = []
        for parameter in parameters:
            if parameter not in names or parameter in keywords or form.style == "keywords":
                break
            leading.append(parameter)
        rest = (f"{keywords.get(name, name)}={name}" for name in names if name not in leading)
        return ", ".join([*leading, *rest])

    if variadic:
        return f"{path}(*{positional[0]}{''.join(f', {k}={k}' for k in given[1:])})"
    if form.style == "in-place" and "." in form.path:
        return f"{path}({listed(positional, given)}, inplace=True)"
    if form.style in ("method", "in-place"):
        method = path.rpartition(".")[2] + "_" * (form.style == "in-place")
        rest = [name for name in given if name != positional[0]]
        return f"{positional[0]}.{method}({listed(positional[1:], rest)})"
    if form.constructor or form.style == "module":
        settings = listed(
            [name for name in form.constructor if name in positional],
            [name for name in given if name in form.constructor],
        )
        inputs = [name for name in given if name not in form.constructor]
        return f"{path}({settings})({listed(positional, inputs)})"
    return f"{path}({listed(positional, given)})"
