"""Reverse-mode differentiation. The engine knows no op: rules live on the primitives."""

from __future__ import annotations

import heapq
from collections.abc import Sequence

import numpy as np

from .primitives.arithmetic import add
from .primitives.indexing import scatter_sum
from .primitives.movement import concatenate, insert_axis, reshape
from .primitives.reductions import sum_to
from .tensor import Tensor, full


def gradients(
    outputs: Sequence[Tensor], upstream: Sequence[Tensor], inputs: Sequence[Tensor]
) -> list[Tensor]:
    """The gradient of each input. Rules are compositions, so these can be differentiated again."""
    parts: dict[int, list[Tensor]] = {}
    totals: dict[int, Tensor] = {}
    earliest = min((x.serial for x in inputs), default=1)
    waiting: list[tuple[int, Tensor]] = []

    def send(tensor: Tensor, gradient: Tensor) -> None:
        if tensor.serial not in parts:
            parts[tensor.serial] = []
            heapq.heappush(waiting, (-tensor.serial, tensor))
        is_broadcast = gradient.shape != tensor.shape
        parts[tensor.serial].append(sum_to(gradient, tensor.shape) if is_broadcast else gradient)

    for output, gradient in zip(outputs, upstream, strict=True):
        if output.serial:
            send(output, gradient)
    # Latest first: every use of a tensor is later than the tensor, so all its parts are in.
    while waiting:
        serial, tensor = heapq.heappop(waiting)
        total = totals[-serial] = _total(parts.pop(-serial))
        for operand, rule in zip(tensor.operands, tensor.rules, strict=True):
            if operand.serial >= earliest and rule:
                send(operand, rule(total, tensor, *tensor.operands))
    return [totals.get(x.serial) or full(x.shape, 0, x.dtype) for x in inputs]


def _total(parts: list[Tensor]) -> Tensor:
    """A backend may add three or more parts in any order."""
    if len(parts) < 3:
        return parts[0] if len(parts) == 1 else add(*parts)
    stacked = concatenate([insert_axis(part, 0) for part in parts], 0)
    all_first = np.zeros(len(parts), np.int64)
    return reshape(scatter_sum(stacked, 0, all_first, 1), parts[0].shape)
