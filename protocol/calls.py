"""One call that a backend is asked to make, and what came of it."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from .arrays import Array

Style = Literal["function", "keywords", "method", "in-place", "out", "module"]
Lack = Literal["op", "spelling", "kernel", "keyword", "overload"]
"""What a refusal recognisably says that the backend, or for a spelling its adapter, has not got."""


class Signature(NamedTuple):
    """An op's parameters under PyTorch's names."""

    op: str
    positional: tuple[str, ...]
    defaults: dict[str, Any]
    variadic: bool = False
    """The only parameter is `*args`."""


class Form(NamedTuple):
    """One way to spell a call."""

    style: Style
    path: str
    """The function or class below `torch.`, or the method's name."""
    constructor: tuple[str, ...] = ()
    """The parameters that go to a module's constructor."""


class Call(NamedTuple):
    signature: Signature
    form: Form
    arguments: dict[str, Any]
    """Only those that the caller gives: the backend's own defaults fill the rest."""
    differentiate: tuple[Array, ...] = ()
    """The arguments whose gradients are wanted."""
    upstream: tuple[Array, ...] = ()
    """The gradient that flows into each output."""
    resizes_out: bool = False
    """`out` is empty, and must be given the result's shape."""

    @property
    def inputs(self) -> dict[str, Any]:
        return {name: value for name, value in self.arguments.items() if name != "out"}

    @property
    def destination(self) -> Array | None:
        """The argument that the call may write to."""
        if self.form.style == "in-place":
            return self.arguments[self.signature.positional[0]]
        return self.arguments.get("out")


class Raised(NamedTuple):
    classes: tuple[str, ...]
    """The exception's class and its bases."""
    message: str
    lacks: Lack | None = None


class Outcome(NamedTuple):
    outputs: tuple[Array, ...] | None = None
    """None when the call gave nothing that could be read."""
    is_sequence: bool = False
    views: tuple[bool | None, ...] = ()
    """Whether each output shares memory with an input; None where that has no meaning."""
    gradients: tuple[Array | None, ...] | None = None
    """A None among them is an argument that the outputs do not depend on."""
    raised: Raised | None = None
    """By the call, or by its backward pass if there are outputs."""
    fault: tuple[str, str] | None = None
    """The kind and description of what needs no reference to be seen as wrong."""


class Dialect(NamedTuple):
    """Format strings with which a standalone script does what the adapter does."""

    imports: str
    tensor: str
    """A flat tensor from the Python list `{values}` in `{dtype}`."""
    reshape: str
    """`{flat}` as a dense tensor of `{shape}`."""
    view: str
    """`{flat}` seen with `{shape}`, `{strides}` and `{offset}`, in elements."""
    to_numpy: str
    """`{tensor}` as a NumPy array, widened if NumPy lacks its dtype."""
    dtype_name: str
    address: str
    is_on_device: str
    """Whether `{tensor}` is a tensor on the device under test."""
    track: str = ""
    """`{tensor}`, marked as needing a gradient."""
    intermediate: str = ""
    """A tracked `{tensor}` in a state that may be overwritten."""
    gradients: str = ""
    """The gradients of `{outputs}` with respect to `{inputs}` under `{upstream}`."""
