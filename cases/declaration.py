"""The one declaration of an op that drives all of its checks."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args, get_origin, get_type_hints

from ..protocol.calls import Form, Signature
from ..protocol.dtypes import DType, float32
from ..reference_impls.ops import REFERENCES
from .choices import ROUND
from .draw import Arguments, Draw

Generator = Callable[[Draw], Arguments]

_LEAST_CASES = 800


@dataclass(frozen=True, eq=False)
class Op:
    name: str
    generate: Generator
    dtypes: Sequence[DType]
    mistakes: Sequence[Generator] = ()
    """Generators of invalid calls, which break one rule each."""
    styles: Sequence[Literal["method", "in-place", "out"]] = ()
    """The forms that it has beyond a function's."""
    aliases: Sequence[str] = ()
    module: str | None = None
    """A class that wraps it. If that is the op's own name, there is no function."""
    forward: int = 1
    """How many leading parameters go to the module's call, and not to its constructor."""
    elementwise: bool = False
    """Whether `out=` may be one of the inputs."""
    returns_views: bool = False
    is_procedure: bool = False
    """Whether it is several calls, and so has one form, no gradient and no graph."""

    @property
    def main_dtype(self) -> DType:
        return float32 if float32 in self.dtypes else self.dtypes[-1]

    @property
    def default_cases(self) -> int:
        """For each dtype. Ops with few dtypes have the most options, and get more of their own."""
        if self.is_procedure:
            return ROUND
        return ROUND * math.ceil(_LEAST_CASES / (ROUND * len(self.dtypes)))

    @cached_property
    def signature(self) -> Signature:
        parameters = inspect.signature(REFERENCES[self.name]).parameters.values()
        return Signature(
            self.name,
            tuple(p.name for p in parameters if p.kind is not p.KEYWORD_ONLY),
            {p.name: p.default for p in parameters if p.default is not p.empty},
            any(p.kind is p.VAR_POSITIONAL for p in parameters),
        )

    @cached_property
    def words(self) -> dict[str, tuple[str, ...]]:
        """The values that each string parameter may take."""
        hints = get_type_hints(REFERENCES[self.name])
        return {name: get_args(hint) for name, hint in hints.items() if get_origin(hint) is Literal}

    @cached_property
    def forms(self) -> tuple[Form, ...]:
        """The first is the main one."""
        if self.is_procedure:
            return (Form("function", self.name),)
        constructor = self.signature.positional[self.forward :]
        if self.module == self.name:
            return Form("module", self.name, constructor), Form("keywords", self.name, constructor)
        modules = [Form("module", self.module, constructor)] if self.module else []
        aliases = [Form("function", alias) for alias in self.aliases]
        return (Form("function", self.name), *self._spellings(self.name), *modules, *aliases)

    @cached_property
    def rare_forms(self) -> tuple[Form, ...]:
        """The aliases' other forms, which take turns."""
        return tuple(form for alias in self.aliases for form in self._spellings(alias))

    def _spellings(self, path: str) -> list[Form]:
        forms = [] if self.signature.variadic else [Form("keywords", path)]
        for style in self.styles:
            if style == "out":
                forms.append(Form(style, path))
            elif "." not in path:
                forms.append(Form(style, f"{path}_" if style == "in-place" else path))
        return forms
