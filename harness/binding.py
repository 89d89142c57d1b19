"""Matching a user's function to an op's parameters."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Collection
from inspect import Parameter
from typing import Any

from ..candidate_backends.spelling import spell
from ..cases.declaration import Op
from ..protocol.calls import Call, Form
from .errors import RunError

NAME = "kernel"
"""What calls name the function by."""


class Binding:
    """A function with a plain signature gets just the parameters that it names. Any other is
    called as PyTorch's function would be."""

    def __init__(self, function: Callable[..., Any], op: Op) -> None:
        self._op = op
        self._own = _parameters(function)
        self._bound = None if self._own is None or op.signature.variadic else self._bind(self._own)

    def unreachable(self, fixed: Collection[str]) -> dict[str, Any]:
        """The parameters that the function lacks, with the defaults that they must keep."""
        if self._bound is None:
            return {}
        defaults = self._op.signature.defaults
        lacking = [name for name in self._op.parameters if name not in (*self._bound, *fixed)]
        if required := [name for name in lacking if name not in defaults]:
            raise RunError(
                f"the function has no parameter for `{required[0]}` of {self._op.name}"
                f"({', '.join(self._op.parameters)}). Add one, or give the value that it stands "
                f"for: supports={{'fixed': {{{required[0]!r}: ...}}}}"
            )
        return {name: defaults[name] for name in lacking}

    def spell(self, call: Call) -> str:
        if self._bound is None:
            as_function = call._replace(form=Form("function", NAME))
            return spell(as_function, "", {NAME: NAME})
        listed, by_keyword = [], False
        for name, own in self._bound.items():
            if (
                name in call.arguments
                or own.default is own.empty
                or own.kind is own.POSITIONAL_ONLY
            ):
                by_keyword |= own.kind is own.KEYWORD_ONLY or self._follows_a_gap(own, len(listed))
                listed.append(f"{own.name}={name}" if by_keyword else name)
        return f"{NAME}({', '.join(listed)})"

    def _follows_a_gap(self, own: Parameter, count: int) -> bool:
        return (self._own or []).index(own) != count

    def _bind(self, parameters: list[Parameter]) -> dict[str, Parameter]:
        """By name; else, for one with no default, by position among those that are left."""
        names = {own.name for own in parameters}
        free = (name for name in self._op.signature.positional if name not in names)
        bound = {}
        for own in parameters:
            if own.name in self._op.parameters:
                bound[own.name] = own
            elif own.default is own.empty:
                name = None if own.kind is own.KEYWORD_ONLY else next(free, None)
                if name is None:
                    raise RunError(
                        f"the function needs `{own.name}`, which {self._op.name}"
                        f"({', '.join(self._op.parameters)}) cannot give. Wrap it in a lambda."
                    )
                bound[name] = own
        return bound


def _parameters(function: Callable[..., Any]) -> list[Parameter] | None:
    if stated := _of_schema(function) or _of_docstring(function):
        kind = Parameter.POSITIONAL_OR_KEYWORD
        return [
            Parameter(name, kind, default=... if has else Parameter.empty) for name, has in stated
        ]
    try:
        # A module's `__call__` takes anything, and hands it to `forward`.
        parameters = inspect.signature(getattr(function, "forward", function)).parameters.values()
    except (TypeError, ValueError):
        return None
    takes_anything = any(own.kind in (own.VAR_POSITIONAL, own.VAR_KEYWORD) for own in parameters)
    return None if takes_anything else list(parameters)


def _of_schema(function: Any) -> list[tuple[str, bool]]:
    """Of a custom op of PyTorch: each parameter's name, and whether it has a default."""
    overload = getattr(function, "_opoverload", None) or getattr(function, "default", function)
    schema = getattr(overload, "_schema", None)
    return [(own.name, own.has_default_value()) for own in schema.arguments] if schema else []


def _of_docstring(function: Any) -> list[tuple[str, bool]]:
    """pybind11 and nanobind write `name(x: Tensor, eps: float = 0.1) -> Tensor` there."""
    if inspect.isfunction(function) or inspect.ismethod(function):
        return []
    match = re.match(r"\w+\((\w+: .*)\) -> ", str(function.__doc__))
    parts = re.split(r", (?=\w+: )", match[1]) if match else []
    return [(part.partition(":")[0], " = " in part) for part in parts]
