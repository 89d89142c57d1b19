"""Where a function has no derivative."""

from __future__ import annotations

from collections.abc import Callable

from ..readings import current
from ..tensor import Rule, Tensor
from .selection import unknown_where


def kinked(mask_of: Callable[..., Tensor], *rules: Rule | None) -> tuple[Rule | None, ...]:
    """Rules for a function with kinks where `mask_of(result, *operands)` holds.

    PyTorch has conventions for the gradient there, but not for forward mode or second derivatives.
    The mask must broadcast to the gradients.
    """

    def beside_kinks(rule: Rule) -> Rule:
        def limited(g: Tensor, *tensors: Tensor) -> Tensor:
            gradient = rule(g, *tensors)
            is_first = current.get().derivative == "first"
            return gradient if is_first else unknown_where(mask_of(*tensors), gradient)

        return limited

    return tuple(rule and beside_kinks(rule) for rule in rules)
