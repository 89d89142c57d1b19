"""A call as a Python function of its tensors, which can be compiled or differentiated."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from .arrays import Array, map_arrays, named_arrays
from .calls import Call
from .dialect import Limits
from .dtypes import DType

RAN_EAGERLY = "the call ran eagerly, and not as a graph"


class Program(NamedTuple):
    source: str
    """It defines `call`."""
    tensors: dict[str, Array]
    """By the name of their parameter."""
    shapes: list[tuple[int | None, ...]]
    """With None for each unknown length."""
    key: tuple[object, ...]
    """Calls with equal keys can share one graph."""


def program_of(call: Call, spelling: str, is_tracing: str = "") -> Program:
    arrays = named_arrays(call.arguments)
    tensors = {variable_for(name): array for name, array in arrays.items()}
    variables = {id(array): name for name, array in tensors.items()}
    body = [f"return {_substituted(spelling, call, lambda _, value: literal(value, variables))}"]
    if is_tracing and tensors:
        body.insert(0, f"assert {is_tracing.format(tensor=next(iter(tensors)))}, {RAN_EAGERLY!r}")
    source = "\n    ".join([f"def call({', '.join(tensors)}):", *body]) + "\n"
    shapes = [
        tuple(
            None if (name, k) in call.unknown else n for k, n in enumerate(x.shape, -len(x.shape))
        )
        for name, x in arrays.items()
    ]
    uses = [(x.dtype, x.layout, any(x is y for y in call.differentiate)) for x in arrays.values()]
    return Program(source, tensors, shapes, (source, *shapes, *uses))


def outline_of(call: Call, limits: Limits) -> tuple[object, ...]:
    """Equal for calls that surely share what is compiled for them."""
    outline = map_arrays(lambda x: x._replace(data=b""), call.arguments)
    if limits.compiled:
        return repr(outline), call.form, len(call.differentiate), call.unknown
    static = {name: float if type(value) is float else value for name, value in outline.items()}
    return (repr(static),)


def with_scalars(spelling: str, call: Call) -> str:
    """A spelling with every argument that holds no tensor written out."""
    return _substituted(
        spelling, call, lambda name, value: name if named_arrays({name: value}) else repr(value)
    )


def with_dtypes(spelling: str, call: Call, root: str) -> str:
    """A spelling with the framework's own name for each argument that is a dtype."""
    dtypes = tuple(pair for pair in call.arguments.items() if type(pair[1]) is DType)
    return _with_dtypes(spelling, dtypes, root) if dtypes else spelling


@lru_cache(maxsize=4096)
def _with_dtypes(spelling: str, dtypes: tuple[tuple[str, DType], ...], root: str) -> str:
    return _inlined(spelling, {name: f"{root}.{dtype}" for name, dtype in dtypes})


def variable_for(name: str) -> str:
    """From `tensors[1]` to `tensors_1`."""
    return name.replace("[", "_").replace("]", "")


def literal(value: Any, variables: Mapping[int, str]) -> str:
    """`variables` has the name of each Array, by its identity."""
    if type(value) is Array:
        return variables[id(value)]
    if type(value) in (list, tuple):
        items = ", ".join(literal(item, variables) for item in value)
        return f"[{items}]" if type(value) is list else f"({items}{',' * (len(value) == 1)})"
    return repr(value)


def _substituted(spelling: str, call: Call, text_of: Callable[[str, Any], str]) -> str:
    given = call.signature.defaults | call.arguments
    return _inlined(spelling, {name: text_of(name, value) for name, value in given.items()})


def _inlined(spelling: str, texts: Mapping[str, str]) -> str:
    class Inline(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return ast.parse(texts[node.id], mode="eval").body if node.id in texts else node

    return ast.unparse(Inline().visit(ast.parse(spelling, mode="eval")))
