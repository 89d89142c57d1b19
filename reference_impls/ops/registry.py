"""Finds a reference by its op's name."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ..tensor import Tensor

Reference = Callable[..., Tensor | Sequence[Tensor]]
Function = TypeVar("Function", bound=Reference)

REFERENCES: dict[str, Callable[..., Any]] = {}


def reference(name: str) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        REFERENCES[name] = function
        return function

    return register
