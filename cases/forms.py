"""The forms of a call that an op's name alone does not give.

One with an expression serves only the calls whose arguments it all names.
"""

from __future__ import annotations

from ..protocol.calls import Form


def method(name: str, expression: str = "") -> Form:
    """The expression is for one that is not called on the first parameter, or not called at all."""
    return Form("method", name, expression=expression)


def operator(expression: str) -> Form:
    """Such as `input + other`."""
    return Form("operator", expression, expression=expression)


def augmented(name: str, other: str = "other") -> Form:
    """`input += other`, by a name such as `iadd`."""
    return Form("in-place", f"__{name}__", expression=f"input.__{name}__({other})")


def layer(path: str, settings: str, state: str, inputs: str = "input") -> Form:
    """A module that is made from `settings`, and given the tensors that `state` names as its own.

    So `layer("nn.Linear", "weight.shape[1], weight.shape[0]", "weight bias")`.
    """
    tensors = ", ".join(f"{name}={name}" for name in state.split())
    made = f"with_state({{path}}({settings}), {tensors})" if state else f"{{path}}({settings})"
    return Form("module", path, expression=f"{made}({inputs})")
