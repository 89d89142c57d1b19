"""The one declaration of an op that drives all of its checks."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, Literal, get_args, get_origin, get_type_hints

from ..protocol.arrays import Array, named_arrays
from ..protocol.calls import Form, Signature
from ..protocol.declarations import Supports, overridden
from ..protocol.dtypes import DTYPES, DType, float32
from ..reference_impls.ops import REFERENCES
from .choices import ROUND
from .draw import Arguments, Draw
from .scope import WHOLE, Scope

Generator = Callable[[Draw], Arguments]

_LEAST_CASES = 800


@dataclass(frozen=True, eq=False)
class Op:
    name: str
    generate: Generator
    dtypes: Sequence[DType]
    mistakes: Sequence[Generator] = ()
    """Generators of invalid calls, which break one rule each."""
    styles: Sequence[Literal["method", "in-place", "inplace=", "out"]] = ()
    """The forms that it and its aliases have beyond a function's.

    Only names without a dot are methods, and those in `nn` take `inplace=` and no `out=`.
    """
    aliases: Sequence[str] = ()
    module: str | None = None
    """A class that wraps it. If that is the op's own name, there is no function."""
    forward: int = 1
    """How many leading parameters go to the module's call, and not to its constructor."""
    elementwise: bool = False
    """Whether `out=` may be one of the inputs."""
    returns_views: bool | Callable[[Arguments], bool | None] = False
    """A function tells for each call, from its arguments and defaults. None allows either."""
    is_procedure: bool = False
    """Whether it is several calls, and so has one form, no gradient and no graph."""
    core_axes: int | None = None
    """If its operands broadcast: how many of their last axes do not."""
    indices: Sequence[str] = ()
    """The parameters that hold indices, lengths or masks."""
    other_forms: Sequence[Form] = ()
    """Those that `styles` and `module` do not give. `forms.py` makes them."""
    is_function: bool = True
    """If not, its first other form is the main one."""
    derivatives: int = 2
    """The highest order that is checked."""
    constants: Sequence[str] = ()
    """The float tensors that have no gradient."""
    updates: Sequence[str] = ()
    """As a Signature has them."""
    out_sets_dtype: bool = False
    """Whether it computes in the dtype of `out=`, as with `dtype=`, so that none is refused."""
    source: str = ""
    """For a user's own op, the file that defines it."""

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
            tuple(self.updates),
        )

    def differentiable(self, arguments: Arguments) -> tuple[Array, ...]:
        if self.is_procedure or not self.derivatives:
            return ()
        fixed = {id(arguments.get(name)) for name in (*self.constants, *self.updates)}
        arrays = named_arrays(arguments).values()
        return tuple(x for x in arrays if DTYPES[x.dtype].inexact and id(x) not in fixed)

    def views(self, arguments: Arguments) -> bool | None:
        """Whether the outputs must share memory with an input."""
        views = self.returns_views
        return views(self.signature.defaults | arguments) if callable(views) else views

    @property
    def names(self) -> list[str]:
        others = [form.path for form in self.other_forms if form.style in ("module", "function")]
        return [self.name, *self.aliases, *filter(None, [self.module]), *others]

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """With their types."""
        hints = get_type_hints(REFERENCES[self.name])
        return {name: hint for name, hint in hints.items() if name != "return"}

    @cached_property
    def words(self) -> dict[str, tuple[str, ...]]:
        """The values that each string parameter may take."""
        hints = self.parameters.items()
        return {name: get_args(hint) for name, hint in hints if get_origin(hint) is Literal}

    @cached_property
    def forms(self) -> tuple[Form, ...]:
        """The first is the main one."""
        if self.is_procedure:
            return (Form("function", self.name),)
        if not self.is_function:
            return tuple(self.other_forms)
        constructor = tuple(self.parameters)[self.forward :] if self.module else ()
        if self.module == self.name:
            return Form("module", self.name, constructor), Form("keywords", self.name, constructor)
        modules = [Form("module", self.module, constructor)] if self.module else []
        modules += self.other_forms
        aliases = [Form("function", alias) for alias in self.aliases]
        return (Form("function", self.name), *self._spellings(self.name), *modules, *aliases)

    @cached_property
    def rare_forms(self) -> tuple[Form, ...]:
        """The aliases' other forms, which take turns."""
        return tuple(form for alias in self.aliases for form in self._spellings(alias))

    def scope(self, supports: Supports) -> Scope:
        for pattern, own in supports.get("ops", {}).items():
            if any(fnmatchcase(name, pattern) for name in self.names):
                supports = overridden(supports, own)
        facts: dict[str, Any] = {key: fact for key, fact in supports.items() if key != "ops"}
        if not facts:
            return WHOLE
        options = facts.pop("one_of", {}) | {k: [v] for k, v in facts.pop("fixed", {}).items()}
        facts["options"] = {
            name: [tuple(value) if type(value) is list else value for value in values]
            for name, values in options.items()
            if name in self.parameters
        }
        facts["types"] = {k: v for k, v in facts.get("types", {}).items() if k in self.parameters}
        if "forms" in facts:
            facts["forms"] = [self.forms[0], *self._forms_among(facts["forms"])]
        if "permuted" in facts.get("layouts", ()):
            facts["layouts"] = [*facts["layouts"], "channels-last"]
        facts["ranks"] = sorted(facts.get("ranks", ()))
        if self.is_procedure:  # Its shapes are the module's.
            facts |= {"ranks": (), "multiples": ()}
        return Scope(**facts, indices=self.indices, core_axes=self.core_axes)

    def _forms_among(self, kinds: Sequence[str]) -> Iterator[Form]:
        for form in (*self.forms[1:], *self.rare_forms):
            is_alias = form.path.removesuffix("_") in self.aliases
            if form.style in (*kinds, "function") and (not is_alias or "alias" in kinds):
                yield form

    def _spellings(self, path: str) -> list[Form]:
        forms = [] if self.signature.variadic else [Form("keywords", path)]
        for style in self.styles:
            if style == "out":
                forms += [Form(style, path)] * (not path.startswith("nn."))
            elif style == "inplace=":
                forms += [Form("in-place", path)] * path.startswith("nn.")
            elif "." not in path:
                forms.append(Form(style, f"{path}_" if style == "in-place" else path))
        return forms
