"""Ops that users define outside the package."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from ..protocol.dtypes import DTYPES, FLOATS
from ..reference_impls.ops import REFERENCES
from ..reference_impls.ops.registry import Function
from .catalogue import FAMILIES, OPS
from .declaration import Generator, Op

OWN = "own"
"""Their family."""


def define(
    name: str,
    generate: Generator,
    *,
    dtypes: Sequence[Any] = FLOATS,
    mistakes: Sequence[Generator] = (),
    **facts: Any,
) -> Callable[[Function], Function]:
    """Makes the decorated function the reference of a new op, which backends call `name`.

    `facts` are further fields of `Op`. Defining an op again replaces it.
    """

    def register(reference: Function) -> Function:
        others = (op for op in OPS.values() if not op.source)
        if not all(part.isidentifier() for part in name.split(".")):
            raise ValueError(f"{name!r} is not a function's path, such as ops.mine.bias_gelu")
        if taken := next((op for op in others if name in op.names), None):
            raise ValueError(f"{name} is in the catalogue already, as {taken.name}")
        parameters = inspect.signature(reference).parameters.values()
        if untyped := [p.name for p in parameters if p.annotation is p.empty]:
            raise ValueError(f"{name} needs a type hint for {untyped[0]}, such as Tensor or float")
        if strangers := [dtype for dtype in dtypes if str(dtype) not in DTYPES]:
            raise ValueError(f"{strangers[0]!r} is not one of the dtypes {', '.join(DTYPES)}")
        own_dtypes, source = [DTYPES[str(x)] for x in dtypes], inspect.getfile(reference)
        OPS[name] = Op(name, generate, own_dtypes, mistakes, source=source, **facts)
        REFERENCES[name] = reference
        FAMILIES[OWN] = [op for op in OPS.values() if op.source]
        return reference

    return register
