"""Reverse-mode differentiation. The engine knows no op: rules live on the primitives."""

from __future__ import annotations

import heapq
from collections.abc import Sequence

from .primitives.arithmetic import add
from .primitives.casts import by_components
from .primitives.reductions import sum_to
from .tensor import Tensor, full


def gradients(
    outputs: Sequence[Tensor], upstream: Sequence[Tensor], inputs: Sequence[Tensor]
) -> list[Tensor]:
    """The gradient of each input. Rules are compositions, so these can be differentiated again."""
    totals: dict[int, Tensor] = {}
    waiting: list[tuple[int, Tensor]] = []

    def send(tensor: Tensor, gradient: Tensor) -> None:
        if gradient.shape != tensor.shape:
            gradient = sum_to(gradient, tensor.shape)
        if tensor.serial in totals:
            gradient = by_components(add, totals[tensor.serial], gradient)
        else:
            heapq.heappush(waiting, (-tensor.serial, tensor))
        totals[tensor.serial] = gradient

    for output, gradient in zip(outputs, upstream, strict=True):
        if output.serial:
            send(output, gradient)
    # Latest first: every use of a tensor is later than the tensor, so its total is complete.
    while waiting:
        _, tensor = heapq.heappop(waiting)
        for operand, rule in zip(tensor.operands, tensor.rules, strict=True):
            if operand.serial and rule:
                send(operand, rule(totals[tensor.serial], tensor, *tensor.operands))
    return [totals.get(x.serial) or full(x.shape, 0, x.dtype) for x in inputs]
