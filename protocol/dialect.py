"""How a framework says all that is not the op itself, and what it can take."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from .calls import Derivative

Mode = Literal["eager", "graph"]

PRELUDE = "import sys\nfrom math import inf, nan\n\nimport numpy as np\n"
"""What every expression may use, besides its dialect's imports and helpers."""


class Dialect(NamedTuple):
    """Python expressions with `{placeholders}`. An empty one is something the framework lacks.

    The worker evaluates them and reproduction scripts quote them, so the two cannot disagree.
    """

    imports: str
    """The statements that import and set up the framework."""
    tensor: str
    """A flat tensor from the Python list `{values}`, in the dtype that `{dtype}` names."""
    is_tensor: str
    """Whether `{tensor}`, which may be anything, is one."""
    device: str = "'cpu'"
    """The name of the device that `{tensor}` is on."""
    reshape: str = "{flat}.reshape({shape})"
    to_numpy: str = "np.array({tensor}.tolist()).reshape(tuple({tensor}.shape))"
    """`{tensor}` as a NumPy array, which may have a wider dtype."""
    view: str = ""
    """`{flat}` seen with `{shape}`, `{strides}` or `{byte_strides}`, and `{offset}` or
    `{byte_offset}`."""
    address: str = ""
    """Where the first element of `{tensor}` is, or 0 if that cannot be told."""
    wait: str = ""
    """Returns once `{tensor}`, a result or a list of them, is computed, if that can be later."""
    gradients: str = ""
    """A gradient, or None, for each of `{inputs}`, given `{upstream}`. It takes either the
    `{outputs}`, or the `{function}` that makes a list of them from the inputs."""
    track: str = "{tensor}"
    """`{tensor}`, or the same memory, marked as needing a gradient."""
    is_tracked: str = "{tensor}.requires_grad"
    """Whether the output `{tensor}` has a gradient. Not used with `{function}`."""
    copy: str = "{tensor}"
    """A copy of `{tensor}` that gradients flow through, and that an op may overwrite or resize."""
    compile: str = ""
    """`{function}` as a graph, for calls with tensors like `{inputs}`. If it uses `{shapes}`,
    a length of None there must be left unknown."""
    is_tracing: str = "True"
    """Within that function, whether a graph is being made. `{tensor}` is one of its inputs."""
    helpers: Mapping[str, str] = {}
    """The source of each function that expressions call, by name."""
    second_gradients: str = ""
    """The gradients of `{function}` for `{upstream}` get `{directions}` as their own upstream.
    This gives the gradient, or None, that reaches each of `{inputs}`, and then of `{upstream}`."""
    tangents: str = ""
    """The forward-mode derivative, or None, of each output of `{function}`, as `{inputs}` move
    along `{directions}`."""

    @property
    def derivatives(self) -> dict[Derivative, str]:
        """Those beyond the first that it has."""
        both: dict[Derivative, str] = {"second": self.second_gradients, "forward": self.tangents}
        return {name: expression for name, expression in both.items() if expression}

    @property
    def differentiates_functions(self) -> bool:
        return "{function}" in self.gradients

    def helpers_for(self, code: str) -> list[str]:
        """The sources of those that `code` calls, and of those that they call."""
        needed: dict[str, str] = {}
        while found := [
            name
            for name in self.helpers.keys() - needed.keys()
            if re.search(rf"(?<![\w.]){name}\(", "\n".join([code, *needed.values()]))
        ]:
            needed |= {name: self.helpers[name] for name in found}
        return [source for name, source in self.helpers.items() if name in needed]


class Limits(NamedTuple):
    """What cases must keep to. Backends with the same limits get the same cases."""

    shapes: int | None = None
    """About how many sets of shapes and options 100 valid cases share, as each is compiled."""
    layouts: bool = True
    compiled: bool = False
    """Whether calls become graphs, which have their scalars built in."""
    unknown_axes: bool = False
    """Whether a graph can leave lengths unknown."""
    derivatives: tuple[Derivative, ...] = ("second", "forward")
    """Beyond the first."""
    checks_values: bool = True
    """Whether a bad index is refused. On a device it may fail an assertion, which ends all work."""


NO_LIMITS = Limits()
