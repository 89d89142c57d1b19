"""Where a function has no derivative."""

from __future__ import annotations

from collections.abc import Callable

from ..readings import current
from ..tensor import Rule, Tensor, full
from .arithmetic import add, multiply
from .selection import unknown_where


def kinked(mask_of: Callable[..., Tensor], *rules: Rule | None) -> tuple[Rule | None, ...]:
    """Rules for a function with kinks where `mask_of(result, *operands)` holds.

    PyTorch has conventions for the gradient there, but not for forward mode or second derivatives.
    The mask must broadcast to the gradients.
    """

    def beside_kinks(rule: Rule) -> Rule:
        def limited(g: Tensor, *tensors: Tensor) -> Tensor:
            gradient = rule(g, *tensors)
            if current.get().derivative == "first":
                return gradient
            mask = mask_of(*tensors)
            zeros = full(mask.shape, 0, g.dtype)
            if (slope := unknown_where(mask, zeros)) is zeros:
                return gradient
            # As a term in g, so that a tangent is unknown too where the rule passes nothing on.
            return add(unknown_where(mask, gradient), multiply(g, slope))

        return limited

    return tuple(rule and beside_kinks(rule) for rule in rules)
