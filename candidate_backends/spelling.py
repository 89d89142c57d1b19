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
    PyTorch's defaults. A function gets them by name, tensors with only a `shape` and `dtype`.

    So does an expression in braces, whose value is written out. `axis=dim?` is left out while
    `dim` has its default."""
    styles: Collection[Style] = ()
    """With `arguments`: which of the forms "method" and "out" it has."""
    keywords: Mapping[str, str] = {}
    """Without `arguments`: the parameters that must go by keyword, and their names here."""
    replaces_method: bool = False
    """With `arguments`: PyTorch has only a method, and this function stands for it."""
    when: str = ""
    """With `arguments`: an expression that tells which calls it stands for, if not all."""


Line = str | Spelling | list[Spelling]
"""A string is just another path. Of a list, the first that can say the call is taken."""
Names = Mapping[str, Line]
"""By PyTorch's name of an op, alias or module."""


class AllNames(dict[str, Line]):
    """A table that leaves nothing to `root`, where a namesake may be another operation.

    An alias without a line is spelled as its op, and an op without one is a gap.
    """

    def __or__(self, other: Any) -> Any:
        return AllNames({**self, **other})

    def __ror__(self, other: Any) -> Any:
        return AllNames({**other, **self})


def spell(call: Call, root: str, names: Names) -> str:
    signature, form = call.signature, call.form
    name = form.path
    if form.style == "in-place" and not form.expression:
        name = name.removesuffix("_")
    line = names.get(name)
    is_operator = form.style == "operator" or name.startswith("__")
    if isinstance(names, AllNames) and not is_operator:
        line = line or (None if form.style == "module" else names.get(signature.op))
        if line is None:
            raise Inexpressible(f"the framework has no function for {name}")
        if _is_rewritten(line):
            return _first_that_says(call, line)
    if form.expression and (form.style != "method" or signature.op not in names):
        path = line[0].path if isinstance(line, list) else getattr(line, "path", line)
        return form.expression.replace("{path}", str(path or f"{root}.{name}"))
    if line is None and _is_rewritten(names.get(signature.op)):
        raise Inexpressible(f"the adapter has no spelling of {name}")
    if _is_rewritten(line):
        return _first_that_says(call, line)
    spelling = line if isinstance(line, Spelling) else Spelling(str(line or f"{root}.{name}"))
    # The keywords form tests that PyTorch's keywords are taken, so it keeps them.
    renamed = () if form.style == "keywords" else tuple(spelling.keywords.items())
    parameters = signature.positional, signature.variadic
    return _as_in_pytorch(spelling.path, form, *parameters, tuple(call.arguments), renamed)


def _is_rewritten(line: Line | None) -> bool:
    return isinstance(line, list) or getattr(line, "arguments", None) is not None


def _first_that_says(call: Call, line: Any) -> str:
    gaps = []
    for spelling in line if isinstance(line, list) else [line]:
        try:
            return _rewritten(call, spelling)
        except Inexpressible as gap:
            gaps.append(gap)
    raise gaps[0]


def _rewritten(call: Call, spelling: Spelling) -> str:
    path, form, style = spelling.path, call.form, call.form.style
    is_main = style == "function" or (style == "module" and form.path == call.signature.op)
    if style == "method" and style not in spelling.styles and spelling.replaces_method:
        is_main, style = True, "function"
    if not is_main and style not in spelling.styles:
        raise Inexpressible(f"{path} has no such form")
    if call.resizes_out:
        raise Inexpressible(f"{path} does not resize `out`")
    listed = _argument_list(call, spelling)
    if style == "method":
        receiver, _, rest = listed.partition(",")
        member = f"{receiver}.{path.rpartition('.')[2]}"
        is_attribute = form.expression and "(" not in form.expression
        return member if is_attribute else f"{member}({rest.strip()})"
    return f"{path}({listed}{', out=out' if style == 'out' else ''})"


def _argument_list(call: Call, spelling: Spelling) -> str:
    path, arguments, when = spelling.path, spelling.arguments, spelling.when
    defaults = call.signature.defaults
    given = defaults | call.arguments

    def value_of(expression: str) -> Any:
        try:
            return eval(expression, dict(given))
        except (TypeError, ValueError, LookupError, ZeroDivisionError) as error:
            raise Inexpressible(f"{path} cannot be given these invalid arguments") from error

    if when and not value_of(when):
        raise Inexpressible(f"{path} stands only for calls where {when}")
    if callable(arguments):
        return arguments(given)
    changed = [k for k in call.inputs if k not in defaults or given[k] != defaults[k]]
    for name in changed:
        if name in defaults and not re.search(rf"\b{name}\b(?!=)", f"{arguments} {when}"):
            raise Inexpressible(f"{path} has no {name}")
    listed = re.sub(r"(, \w+=(\w+))\?", lambda m: m[1] * (m[2] in changed), str(arguments))
    return re.sub(r"\{([^{}:]*)\}", lambda m: repr(value_of(m[1])), listed)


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
