"""A function of each row of one matrix with each row of another, in little memory."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial

from ..autodiff import gradients
from ..primitives.movement import concatenate, narrow
from ..rules import broadcast_shapes
from ..tensor import Tensor

TERMS_AT_ONCE = 2**18


class RowPairs:
    """`function` is composed of primitives, and so holds a term for each column of each pair."""

    def __init__(self, function: Callable[[Tensor, Tensor], Tensor], a: Tensor, b: Tensor) -> None:
        self._function, self._operands = function, (a, b)
        batch = broadcast_shapes(a.shape[:-2], b.shape[:-2])
        self._terms = math.prod((*batch, a.shape[-2], *b.shape[-2:]))
        self.fit_at_once = self._terms <= TERMS_AT_ONCE

    def in_blocks(self) -> Tensor:
        parts = [self._function(*operands) for _, operands in self._blocks(0)]
        return self.differentiable(concatenate(parts, parts[0].ndim - 2))

    def differentiable(self, result: Tensor) -> Tensor:
        """Its gradients have no derivative, as keeping their graphs would take the memory."""
        return result.derived(self._operands, [partial(self._gradient, side) for side in (0, 1)])

    def _gradient(self, side: int, upstream: Tensor, *_: Tensor) -> Tensor:
        """A block of this side's rows meets all of the other's, so each sum stays whole."""
        parts = []
        for rows, operands in self._blocks(side):
            own = operands[side].tracked()
            g = narrow(upstream.detached(), upstream.ndim - 2 + side, *rows)
            parts.append(gradients([self._function(*operands)], [g], [own])[0].detached())
        return concatenate(parts, parts[0].ndim - 2)

    def _blocks(self, side: int) -> Iterator[tuple[tuple[int, int], list[Tensor]]]:
        whole = self._operands[side]
        count = whole.shape[-2]
        step = max(1, TERMS_AT_ONCE * count // self._terms)
        for start in range(0, count, step):
            rows, operands = (
                (start, min(start + step, count)),
                [x.detached() for x in self._operands],
            )
            operands[side] = narrow(operands[side], whole.ndim - 2, *rows)
            yield rows, operands
