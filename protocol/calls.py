"""One call that a backend is asked to make, and what came of it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from .arrays import Array

T = TypeVar("T")
Style = Literal["function", "keywords", "method", "operator", "in-place", "out", "module"]
Derivative = Literal["first", "second", "forward"]
DERIVATIVES = {"first": "gradients", "second": "second derivatives", "forward": "forward mode"}
Lack = Literal["op", "spelling", "kernel", "keyword", "overload", "native"]
"""What a refusal recognisably says that the backend, or for a spelling its adapter, has not got.

"native" is a way to run the call on the device, or in the graph, without falling back.
"""
MAX_ELEMENTS, MAX_EXPANSION = 2**18, 16
"""No case has results of more elements than the first, plus the second for each of its inputs'."""
MODULE_STATE = "nn.Module.load_state_dict"
"""The op that is a procedure of several calls, which a helper of the adapter makes."""


class Signature(NamedTuple):
    """An op's parameters under PyTorch's names."""

    op: str
    positional: tuple[str, ...]
    defaults: dict[str, Any]
    variadic: bool = False
    """The only positional parameter is `*args`."""
    updates: tuple[str, ...] = ()
    """The tensors that it changes besides its result. Those that are given follow its outputs."""

    def can_spell(self, form: Form, arguments: dict[str, Any]) -> bool:
        needs_tensor = form.style == "in-place" or (form.style == "method" and not form.expression)
        if needs_tensor and type(arguments.get(self.positional[0])) is not Array:
            return False
        return not form.expression or arguments.keys() <= set(re.findall(r"\w+", form.expression))


class Form(NamedTuple):
    """One way to spell a call."""

    style: Style
    path: str
    """The function or class below `torch.`, or the method's name."""
    constructor: tuple[str, ...] = ()
    """The parameters that go to a module's constructor."""
    expression: str = ""
    """Its text, if no rule gives it. `{path}` stands for the framework's."""


class Call(NamedTuple):
    signature: Signature
    form: Form
    arguments: dict[str, Any]
    """Only those that the caller gives: the backend's own defaults fill the rest."""
    differentiate: tuple[Array, ...] = ()
    """The arguments whose gradients are wanted."""
    upstream: tuple[Array, ...] = ()
    """The gradient that flows into each output.

    For a second derivative, the one that flows into each gradient follows. In forward mode, it is
    the tangent of each differentiated argument instead.
    """
    resizes_out: bool = False
    """`out` is empty, and must be given the result's shape."""
    unknown: tuple[tuple[str, int], ...] = ()
    """The lengths that its graph must leave unknown: a tensor's name, and an axis from the end."""
    room: int = 0
    """How many elements its results have, if that may be more than any ordinary case's."""
    derivative: Derivative = "first"
    """A second one is taken in the arguments, and then in the upstream of each inexact output.
    Forward mode gives a tangent for each of those outputs."""

    @property
    def inputs(self) -> dict[str, Any]:
        return {name: value for name, value in self.arguments.items() if name != "out"}

    @property
    def destination(self) -> Array | None:
        """The argument that takes a lone result."""
        if self.form.style == "in-place":
            return self.arguments[self.signature.positional[0]]
        return out if type(out := self.arguments.get("out")) is Array else None

    @property
    def outs(self) -> tuple[Array, ...]:
        out = self.arguments.get("out", ())
        return (out,) if type(out) is Array else out

    @property
    def written(self) -> tuple[Array, ...]:
        """The arguments that hold the last outputs afterwards."""
        if self.form.style == "in-place":
            return (self.arguments[self.signature.positional[0]],)
        return self.outs + tuple(filter(None, map(self.arguments.get, self.signature.updates)))


def seeded(derivative: Derivative, outputs: Sequence[T], inputs: Sequence[T]) -> list[T]:
    """What a call's `upstream` has one tensor for."""
    return [*outputs] * (derivative != "forward") + [*inputs] * (derivative != "first")


class Raised(NamedTuple):
    classes: tuple[str, ...]
    """The exception's class and its bases."""
    message: str
    lacks: Lack | None = None
    in_graph: bool = False
    """A compiler puts its own class and words around a refusal."""
    spoils_worker: bool = False


class Outcome(NamedTuple):
    outputs: tuple[Array, ...] | None = None
    """None when the call gave nothing that could be read."""
    is_sequence: bool = False
    views: tuple[bool | None, ...] = ()
    """Whether each output shares memory with an input; None if it is empty or none can tell."""
    gradients: tuple[Array | None, ...] | None = None
    """A None among them is an argument that the outputs do not depend on."""
    raised: Raised | None = None
    """By the call, or by its backward pass if there are outputs."""
    fault: tuple[str, str] | None = None
    """The kind and description of what needs no reference to be seen as wrong."""

    @property
    def is_fatal(self) -> bool:
        return self.fault is not None and self.fault[0] in ("crash", "timeout")

    def spoils_worker(self, is_fork: bool) -> bool:
        """A write that missed its destination may have hit the heap. A fork is cheap to replace."""
        has_strayed = is_fork and self.fault is not None and "destination" in self.fault[1]
        return has_strayed or bool(self.raised and self.raised.spoils_worker)


class Fold(NamedTuple):
    """For each element of a tile, an extreme of its repeats."""

    data: bytes
    repeats: bytes
    """Which repeat has it first, as int64. A complex element has one for each component."""


class Folded(NamedTuple):
    """What came of a stretched call."""

    outcome: Outcome
    """With the first repeat of each result."""
    folds: list[list[Fold]]
    """For each output and then each gradient. There are none if all its repeats are the same."""


class Probe(NamedTuple):
    """A test of the adapter itself, in which no op takes part."""

    test: Literal["round trip", "script", "gradients", "graph"]
    array: Array
    code: str = ""
    """For a script: the statements that build the array as `x`."""
    values: list[Any] = []
    """For a script: the elements as Python numbers."""
